/* Lowering reads of the neighbours on a mesh, and reductions over them.
 *
 * The slots of a neighbourhood are an extra dimension. A read of a neighbour has that axis, and a
 * path whose slot is ANY_SLOT until the axis is bound. The axes `cell`, `edge` and `vertex` have
 * the numbers of their locations' bits. */
#ifndef SUNDOG_STENCILS_LANGUAGE_NEIGHBOURS_H
#define SUNDOG_STENCILS_LANGUAGE_NEIGHBOURS_H

#include "stencils/connectivity.h"
#include "stencils/language/extra_dims.h"

enum { FIRST_LOCATION = AXIS_COUNT, ANY_SLOT = -1 };

static inline bool axis_is_location(int axis)
{
    return axis >= FIRST_LOCATION && axis < FIRST_LOCATION + MOST_LOCATIONS;
}

/* NULL if the axis is no neighbourhood. */
const neighbourhood_t *axis_neighbourhood(const checker_t *checker, int axis);
axes_t neighbourhood_axes(const checker_t *checker);

/* Refuses a neighbourhood, which may be NULL, if some element has too many neighbours for it. */
void require_whole_table(checker_t *checker, location_t at, const neighbourhood_t *around);

/* value[axis]: NaN where the slot is empty. */
const expr_t *neighbours_read(checker_t *checker, location_t at, const expr_t *value, int axis);

/* The reduction `node`, of its lowered first argument, over the slots that are not empty. */
const expr_t *neighbours_reduce(checker_t *checker, const ast_t *node, const expr_t *value,
                                int axis);

/* What an assignment stores in a field array: each slot reads its neighbour, or is 0 if empty. */
const expr_t *neighbours_store(checker_t *checker, location_t at, const expr_t *target,
                               const expr_t *value);

/* The leaf with the binding's slots in its path. */
const expr_t *neighbours_bind(checker_t *checker, const expr_t *leaf, const binding_t *binding);

/* The path through which a hand-written stage reads its access of this number, or 0. `location`
 * gets the location that the path starts from, which is where the stage works; or -1. */
int neighbours_of_access(checker_t *checker, location_t at, const lowered_t *lowered, int number,
                         int *location);

/* Refuses a value that is on another location than `axes`, or on two. `subject` has those axes. */
void require_one_location(checker_t *checker, location_t at, const expr_t *value,
                          const char *subject, axes_t axes);

#endif
