/* Extra dimensions, such as tracers or spectral points, which lowering unrolls.
 *
 * Each is an axis with a number from FIRST_EXTRA on, and that bit in the `axes` of what varies
 * along it. Its index is an OP_INDEX, and a read of a field array is an OP_READ of the first
 * component. Binding the index turns the one into a constant and the other into a read of one
 * component. A statement is bound once for each combination of indices, which leaves only plain
 * axes. */
#ifndef SUNDOG_STENCILS_LANGUAGE_EXTRA_DIMS_H
#define SUNDOG_STENCILS_LANGUAGE_EXTRA_DIMS_H

#include "stencils/language/lowered.h"

/* ---- Any axis: plain, a location, or an extra dimension ---- */

const char *axis_name(const checker_t *checker, int axis);
int axis_size(const checker_t *checker, int axis);

/* The indices that the region around the code has. */
range_t axis_range(const checker_t *checker, int axis);

/* Those of the axes along which that region has more than one index. */
axes_t wide_axes(const checker_t *checker, axes_t axes);

/* The extra dimensions along which it has exactly one. */
axes_t single_extra_axes(const checker_t *checker);

/* "i, j and g". */
const char *axes_in_words(checker_t *checker, axes_t axes);

/* ---- Field arrays ---- */

/* Adds a field, or a field array if `extra` lists any axes. Gives a read of it. */
const expr_t *field_array_add(checker_t *checker, location_t at, field_t field, int_list_t extra);

/* The same for a temp of the compiler's, with plain axes and extra dimensions in one set. */
const expr_t *field_array_add_temp(checker_t *checker, location_t at, const char *name,
                                   sundog_type type, axes_t axes);

/* From a place among a field array's dimensions to the number of that axis, and back. */
int field_array_axis(const checker_t *checker, const field_array_t *field_array, int place);
int extra_dims_place(const checker_t *checker, const expr_t *read, int axis);

/* ---- Binding ---- */

/* An index for each of some extra dimensions. */
typedef struct binding {
    axes_t axes;
    bool whole; /* it runs over all their indices, and not just those of the region */
    bool done;
    int index[LIMIT_EXTRA_DIMS];
} binding_t;

binding_t binding_first(const checker_t *checker, axes_t axes, bool whole);
void binding_next(const checker_t *checker, binding_t *binding);

/* Visits the region's combinations of indices along the extra dimensions among the axes. If there
 * are none, the body runs once. */
#define FOR_EACH_BINDING(binding, checker, axes)                                                   \
    for (binding_t binding = binding_first(checker, axes, false); !(binding).done;                 \
         binding_next(checker, &(binding)))

/* The value at the statement's own indices. */
const expr_t *extra_dims_bind(checker_t *checker, location_t at, const expr_t *value,
                              const binding_t *binding);

/* The same for a read without a use site. Once all are bound, its symbol is the component. */
const expr_t *extra_dims_component(checker_t *checker, const expr_t *read,
                                   const binding_t *binding);

/* The value, bound along those axes of which the region has a single index. */
const expr_t *extra_dims_bind_single(checker_t *checker, location_t at, const expr_t *value);

/* value[axis=index] and value[axis+shift]. */
const expr_t *extra_dims_fix(checker_t *checker, location_t at, const expr_t *value, int axis,
                             int index);
const expr_t *extra_dims_shift(checker_t *checker, location_t at, const expr_t *value, int axis,
                               int shift);

/* The values at the region's indices of an axis, combined in ascending order. */
const expr_t *extra_dims_reduce(checker_t *checker, location_t at, const expr_t *value, int axis,
                                reduction_t reduction);

#endif
