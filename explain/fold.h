/* What the components of a field array have in common in a plan's description, so that the text can
 * say it once. A component is known by the indices in its name, as in "q[2]" or "q[2,0][i-1]". */
#ifndef SUNDOG_EXPLAIN_FOLD_H
#define SUNDOG_EXPLAIN_FOLD_H

#include <jansson.h>

#include "halo/plan.h"

typedef LIST(const char *) name_list_t;

/* Joins the components with adjacent indices, as in "q[0..15][i-1]". */
name_list_t fold_names(arena_t *arena, const name_list_t *names);

/* Joins the parts of an exchange that differ only in their component, and adds up their bytes.
 * Gives a new reference. */
json_t *fold_parts(const json_t *parts);

/* From some node on, `period` nodes come `times` times in a row, for other components each time. */
typedef struct repetition {
    size_t period, times;
} repetition_t;

/* What each of a list of nodes is, apart from its components and its place in the order. */
const char **fold_shapes(arena_t *arena, const json_t *nodes);

/* The repetition that starts with the first shape and covers most; or one node, once. */
repetition_t fold_repetition(const char *const *shapes, size_t count);

/* The names of an exchange's fields, with commas between. */
const char *exchange_name(arena_t *arena, const plan_t *plan, const exchange_t *exchange);

#endif
