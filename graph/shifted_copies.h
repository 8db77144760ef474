/* The terms of a DAG that are one expression at different points. Inlining a let or a temporary
 * leaves such a copy for each shift at which it was read, and a pass may store them once instead.
 */
#ifndef SUNDOG_GRAPH_SHIFTED_COPIES_H
#define SUNDOG_GRAPH_SHIFTED_COPIES_H

#include "stencils/dag.h"

/* A term apart from its shift: all its shifted copies have the same hash. */
typedef struct term_shape {
    uint64_t hash;
    int low[AXIS_COUNT], high[AXIS_COUNT]; /* the extreme shifts of its leaves */
} term_shape_t;

typedef struct shifted_terms {
    arena_t *arena;
    expr_pool_t *pool;
    dag_t dag;
    term_shape_t *shapes;
    const int *paths; /* on a mesh, to the element that each term belongs to */
} shifted_terms_t;

shifted_terms_t shifted_terms_find(arena_t *arena, expr_pool_t *pool, dag_t dag);

/* The shift of the point that a term belongs to. It is in the grid if the term's reads are. */
int shifted_centre(const shifted_terms_t *terms, int position, int axis);

typedef struct copies {
    const expr_t *value; /* at the point being computed */
    int_list_t positions;
} copies_t;

/* All the copies of the term at `position`, itself included. */
copies_t shifted_copies(const shifted_terms_t *terms, int position);

/* The read that takes a copy's place, if `field` holds the copies' value. */
const expr_t *shifted_read(const shifted_terms_t *terms, int position, int symbol,
                           const field_t *field);

/* A temporary for such a value. */
static inline field_t shared_temporary(const expr_t *value)
{
    return (field_t){"shared", value->single ? SUNDOG_F32 : SUNDOG_F64, value->axes,
                     .temporary = true};
}

#endif
