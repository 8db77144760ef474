/* Regions on a staggered grid.
 *
 * A slice counts from the end of an axis, and the faces end one index after the cells. So the
 * context keeps each slice both ways, and its `region` holds both until a statement chooses between
 * them. An assignment goes by its target. Along an axis that the target lacks, and in a report or a
 * reduction, it takes the faces only if all the fields that it reads are on faces. */
#ifndef SUNDOG_STENCILS_LANGUAGE_FACES_H
#define SUNDOG_STENCILS_LANGUAGE_FACES_H

#include "stencils/language/lowered.h"

enum { ON_CELLS, ON_FACES };

/* It is immutable, so that restoring a context restores it too. */
typedef struct staggering {
    range_t along[AXIS_COUNT][2];
    const ast_t *beyond_cells[AXIS_COUNT]; /* a single index that only the faces have; or NULL */
    int beyond_index[AXIS_COUNT];
    axes_t target; /* of the assignment whose value is being lowered; or 0 */
} staggering_t;

/* Narrows the context along a plain axis. `beyond_cells` and `index` are as above. */
void faces_narrow(checker_t *checker, int axis, const range_t ranges[2], const ast_t *beyond_cells,
                  int index);

/* Tells the reductions along one axis that are lowered next what they are for: a field with these
 * axes, or with 0, nothing in particular. */
void faces_expect(checker_t *checker, axes_t target);
axes_t faces_expected(const checker_t *checker);

/* Chooses the context's region along the axes of `target`, which are a field's. Along the other
 * axes of `value` and `condition`, and along `more`, it goes by what those two read. The condition
 * may be NULL. Gives the axes along which it took the faces. */
axes_t faces_choose(checker_t *checker, location_t at, axes_t target, axes_t more,
                    const expr_t *value, const expr_t *condition);

/* The same for the call of a hand-written stage, which goes by the fields that it writes. */
void faces_choose_for_call(checker_t *checker, location_t at, const call_t *call);

/* A condition serves statements on cells and on faces, so it is checked where they agree. */
void faces_confine_condition(checker_t *checker, lowered_t *lowered);

/* How many indices an axis of any sort has in a subscript of this value. */
int faces_axis_size(checker_t *checker, location_t at, const expr_t *value, int axis);

/* The place of an index among `size`, where a negative one counts from the end. */
int index_among(checker_t *checker, location_t at, double index, int axis, int size);

#endif
