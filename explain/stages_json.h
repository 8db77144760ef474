/* A plan's parts in the user's terms, as pieces of JSON: names, places in the text, reads with
 * their extents, and stages. Every function gives a new reference. */
#ifndef SUNDOG_EXPLAIN_STAGES_JSON_H
#define SUNDOG_EXPLAIN_STAGES_JSON_H

#include <jansson.h>

#include "halo/plan.h"

/* "file:line" */
json_t *outline_place(location_t at);

json_t *outline_fields(const graph_t *graph, const int_list_t *fields);
json_t *outline_scalars(const program_t *program, const int_list_t *scalars);

/* The extent of the reads of each field; those of each fixed level are kept apart. */
json_t *outline_reads(const graph_t *graph, const reach_list_t *reaches);

/* What each stage of a section reads and writes, over all its calls there. */
json_t *outline_stages(const graph_t *graph, section_t section);

/* The read that asks for a need, with its stage and place. */
json_t *outline_cause(const graph_t *graph, const need_t *need);

#endif
