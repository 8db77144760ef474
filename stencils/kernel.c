#include "stencils/kernel.h"

#include <string.h>

enum { ALIGNED_FROM = 24 }; /* narrower blocks would be mostly padding */

void nest_add_store(arena_t *arena, loop_nest_t *nest, int field, const expr_t *value)
{
    if (value->op != OP_READ || value->symbol != field || expr_is_shifted(value))
        LIST_PUSH(arena, nest->stores, {field, value});
}

bool nest_stores(const loop_nest_t *nest, int field)
{
    FOR_EACH (store, nest->stores)
        if (store->field == field)
            return true;
    return false;
}

bool kernel_stores(const kernel_t *kernel, int field)
{
    FOR_EACH (nest, kernel->nests)
        if (nest_stores(nest, field))
            return true;
    return false;
}

bool kernel_computes_uniform(const kernel_t *kernel, int uniform)
{
    return nest_stores(&(loop_nest_t){.stores = kernel->scalar_code.prologue}, uniform);
}

int kernel_find_argument(const kernel_t *kernel, argument_t argument)
{
    for (int n = 0; n < kernel->arguments.count; n++)
        if (memcmp(&kernel->arguments.items[n], &argument, sizeof(argument)) == 0)
            return kernel->uniforms.count - kernel->arguments.count + n;
    return -1;
}

dag_t stores_dag(arena_t *arena, expr_pool_t *pool, const store_list_t *stores)
{
    const expr_t **values = ARENA_NEW(arena, const expr_t *, stores->count);
    for (int n = 0; n < stores->count; n++)
        values[n] = stores->items[n].value;
    return dag_make(arena, pool, values, stores->count);
}

static int64_t round_up(int64_t count, int64_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

/* Strides that are multiples of a large power of two would put neighbouring rows or planes in the
 * same cache set. */
static int64_t pad_stride(int64_t stride, int64_t alignment)
{
    stride = round_up(stride, alignment);
    return stride % (8 * alignment) == 0 && alignment > 1 ? stride + alignment : stride;
}

static array_shape_t make_shape(const domain_t *domain, axes_t axes, const int size[2],
                                const int halo[2], bool by_columns)
{
    array_shape_t shape = {.aligned = axes_have(axes, AXIS_I) && size[AXIS_I] >= ALIGNED_FROM};
    int64_t alignment = shape.aligned ? ROW_ALIGNMENT : 1;
    int64_t span = 1;
    for (int rank = 0; rank < AXIS_COUNT; rank++) {
        int axis = by_columns && rank > 0 ? AXIS_COUNT - rank : rank;
        if (!axes_have(axes, axis))
            continue;
        shape.stride[axis] = axis == AXIS_I ? 1 : pad_stride(span, alignment);
        span = shape.stride[axis] *
               (axis == AXIS_K ? domain_size(domain, axes, axis) : size[axis] + 2L * halo[axis]);
        if (axis != AXIS_K)
            shape.origin += halo[axis] * shape.stride[axis];
    }
    int64_t lead = ARRAY_MARGIN + round_up(shape.origin, alignment) - shape.origin;
    shape.origin += lead;
    shape.elements = lead + span + ARRAY_MARGIN;
    return shape;
}

storage_t storage_make(const domain_t *domain, const int size[2], const int halo[2],
                       bool by_columns)
{
    storage_t storage = {.size = {size[AXIS_I], size[AXIS_J]}};
    for (axes_t axes = 0; axes <= AXES_ALL; axes++)
        storage.of[axes] = make_shape(domain, axes, size, halo, by_columns);
    return storage;
}

int64_t storage_offset(const array_shape_t *shape, box_t block)
{
    return shape->origin - block.along[AXIS_I].begin * shape->stride[AXIS_I] -
           block.along[AXIS_J].begin * shape->stride[AXIS_J];
}
