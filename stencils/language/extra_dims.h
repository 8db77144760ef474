/* Further axes, such as tracers or spectral points, while expressions are lowered.
 *
 * Such an axis has a number from FIRST_EXTRA on, and that bit in the `axes` of what varies along
 * it. Its index is an OP_INDEX, and a read of a family is an OP_READ of the first member. Binding
 * the index turns the one into a constant and the other into a read of a member. A statement is
 * bound once for each combination of indices, so the axes of a draft are plain ones. */
#ifndef SUNDOG_STENCILS_LANGUAGE_EXTRA_DIMS_H
#define SUNDOG_STENCILS_LANGUAGE_EXTRA_DIMS_H

#include "stencils/language/checker.h"

/* ---- Any axis, plain or further ---- */

const char *axis_name(const checker_t *checker, int axis);
int axis_size(const checker_t *checker, int axis);

/* The indices that the region around the code has. */
range_t axis_range(const checker_t *checker, int axis);

/* Those of the axes along which that region has more than one index. */
axes_t wide_axes(const checker_t *checker, axes_t axes);

/* "i, j and g". */
const char *axes_in_words(checker_t *checker, axes_t axes);

/* ---- Families ---- */

/* Adds a field, or a family of them if it has further axes, which are listed by number. Gives a
 * read of it. */
const expr_t *field_array_add(checker_t *checker, location_t at, field_t field, int_list_t extra);

/* The same for a temp of the compiler's, with plain and further axes in one set. */
const expr_t *field_array_add_temp(checker_t *checker, location_t at, const char *name,
                                   sundog_type type, axes_t axes);

/* The number of one of a family's further axes. */
int field_array_axis(const checker_t *checker, const field_array_t *field_array, int place);

/* ---- Binding ---- */

/* An index for each of some further axes. */
typedef struct binding {
    axes_t axes;
    bool whole; /* it runs over all their indices, and not just those of the region */
    bool done;
    int index[LIMIT_EXTRA_DIMS];
} binding_t;

binding_t binding_first(const checker_t *checker, axes_t axes, bool whole);
void binding_next(const checker_t *checker, binding_t *binding);

/* Visits the region's combinations of indices along the further ones among the axes; if there are
 * no such axes, that is one visit. */
#define FOR_EACH_BINDING(binding, checker, axes)                                                   \
    for (binding_t binding = binding_first(checker, axes, false); !(binding).done;                 \
         binding_next(checker, &(binding)))

/* The value at the statement's own indices. */
const expr_t *extra_dims_bind(checker_t *checker, location_t at, const expr_t *value,
                              const binding_t *binding);

/* The same for a read that has no note. If no further axis is left, its symbol is the member. */
const expr_t *extra_dims_component(checker_t *checker, const expr_t *read,
                                   const binding_t *binding);

/* The value, bound along those axes of which the region has a single index. */
const expr_t *extra_dims_settle(checker_t *checker, location_t at, const expr_t *value);

/* value[axis=index] and value[axis+shift]. */
const expr_t *extra_dims_fix(checker_t *checker, location_t at, const expr_t *value, int axis,
                             int index);
const expr_t *extra_dims_shift(checker_t *checker, location_t at, const expr_t *value, int axis,
                               int shift);

/* The values at the region's indices of an axis, combined in ascending order. */
const expr_t *extra_dims_reduce(checker_t *checker, location_t at, const expr_t *value, int axis,
                                reduction_t reduction);

#endif
