/* A plan's parts in the user's terms, as pieces of JSON: names, places in the text, reads with
 * their extents, and stages. Every function gives a new reference. */
#ifndef SUNDOG_EXPLAIN_STAGES_JSON_H
#define SUNDOG_EXPLAIN_STAGES_JSON_H

#include <jansson.h>

#include "halo/plan.h"

/* "file:line" */
json_t *place_to_json(location_t at);

json_t *fields_to_json(const graph_t *graph, const int_list_t *fields);
json_t *scalars_to_json(const scalar_t *all, const int_list_t *scalars);

/* The extent of the reads of each field; those of each fixed level are kept apart. */
json_t *reads_to_json(const graph_t *graph, const extent_list_t *extents);

/* What each stage of a section reads and writes, over all its calls there. */
json_t *stages_to_json(const graph_t *graph, section_t section);

/* The read that asks for a requirement, with its stage and place. */
json_t *cause_to_json(const graph_t *graph, const requirement_t *requirement);

#endif
