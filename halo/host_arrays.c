#include "halo/host_arrays.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "halo/aliasing.h"
#include "halo/buffer_loads.h"

enum { WIDEST_HALO = 1 << 20 };

/* Among the arrays that have one; INT_MAX if none has. */
static int narrowest_halo(const sundog_host_array *arrays, int count)
{
    int narrowest = INT_MAX;
    for (int n = 0; n < count; n++) {
        for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
            int width = max_int(arrays[n].before[axis], arrays[n].after[axis]);
            narrowest = width > 0 ? min_int(narrowest, width) : narrowest;
        }
    }
    return narrowest;
}

bool host_arrays_prepare(plan_t *plan, const program_t *program, const sundog_host_array *arrays,
                         int count, int blocks[2])
{
    if (!count)
        return true;
    if (count < 0 || !arrays)
        return fail_call("`arrays` is %s", arrays ? "given a negative count" : "NULL");
    for (int n = 0; n < count; n++)
        if (!arrays[n].field)
            return fail_call("array number %d needs the name of a field", n);
    if (domain_lacks(&program->domain, FEATURE_HOST_ARRAYS))
        return true;
    if ((blocks[AXIS_I] || blocks[AXIS_J]) &&
        (min_int(blocks[AXIS_I], blocks[AXIS_J]) < 1 ||
         (int64_t)blocks[AXIS_I] * blocks[AXIS_J] > MOST_BLOCKS_PER_RANK))
        return fail_call("a rank can have between 1 and %d blocks", MOST_BLOCKS_PER_RANK);
    blocks[AXIS_I] = blocks[AXIS_J] = 1;
    plan->target.host_arrays = true;
    plan->target.host_halo = narrowest_halo(arrays, count);

    /* Threads that compute for their neighbours in a warp load past the ends of rows. */
    plan->target.no_warps = true;
    return true;
}

/* ---- Descriptions ---- */

static int extent(const host_array_t *wrapped, int axis)
{
    return wrapped->array.before[axis] + range_count(wrapped->points.along[axis]) +
           wrapped->array.after[axis];
}

static bool check_halo(host_array_t *wrapped, const field_t *field, int axis)
{
    int before = wrapped->array.before[axis], after = wrapped->array.after[axis];
    if (min_int(before, after) < 0 || max_int(before, after) > WIDEST_HALO)
        return fail_call("the array of '%s' would have a halo of %d and %d points along %c",
                         field->name, before, after, axis_letter(axis));
    if (axes_have(field->axes, axis))
        return true;
    wrapped->array.before[axis] = wrapped->array.after[axis] = 0;
    return wrapped->array.size[axis] <= 1 || (wrapped->array.nproma && axis != AXIS_K) ||
           fail_call("the array of '%s' has %d points along %c, but the field has no such axis",
                     field->name, wrapped->array.size[axis], axis_letter(axis));
}

static bool fill_sizes(host_array_t *wrapped, const char *name, int rank)
{
    sundog_host_array *array = &wrapped->array;
    int wanted[] = {extent(wrapped, AXIS_I), extent(wrapped, AXIS_J), extent(wrapped, AXIS_K)};
    if (array->nproma) {
        int64_t plane = (int64_t)wanted[AXIS_I] * wanted[AXIS_J];
        int64_t blocks = (plane + array->nproma - 1) / array->nproma;
        if (blocks > (array->size[AXIS_J] && rank != ANY_RANK ? array->size[AXIS_J] : INT_MAX))
            return fail_call("the array of '%s' has %d blocks of %d on rank %d, too few for %d x "
                             "%d points",
                             name, array->size[AXIS_J], array->nproma, rank, wanted[AXIS_I],
                             wanted[AXIS_J]);
        wanted[AXIS_I] = array->nproma;
        wanted[AXIS_J] = max_int(array->size[AXIS_J], (int)blocks);
    }
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (array->size[axis] && array->size[axis] != wanted[axis] && rank != ANY_RANK)
            return fail_call("the array of '%s' has %d points along %c on rank %d, where %d are "
                             "expected: the rank's %d, with a halo of %d before and %d after",
                             name, array->size[axis], axis_letter(axis), rank, wanted[axis],
                             range_count(wrapped->points.along[axis]), array->before[axis],
                             array->after[axis]);
        array->size[axis] = wanted[axis];
    }
    return true;
}

/* Strides suffice if there is one piece, if each is a row, or if each follows the one before. */
static void shape_pieces(host_array_t *wrapped, axes_t axes)
{
    const sundog_host_array *array = &wrapped->array;
    int64_t width = extent(wrapped, AXIS_I);
    if (width == array->nproma)
        return;
    wrapped->shape.stride[AXIS_J] = axes_have(axes, AXIS_J) ? width * array->stride[AXIS_I] : 0;
    wrapped->in_pieces = width * extent(wrapped, AXIS_J) > array->nproma &&
                         array->stride[AXIS_J] != array->nproma * array->stride[AXIS_I];
}

static void fill_shape(host_array_t *wrapped, axes_t axes)
{
    sundog_host_array *array = &wrapped->array;
    if (!array->stride[AXIS_I] && !array->stride[AXIS_J] && !array->stride[AXIS_K]) {
        int second = array->nproma ? AXIS_K : AXIS_J, third = AXIS_J + AXIS_K - second;
        array->stride[AXIS_I] = 1;
        array->stride[second] = array->size[AXIS_I];
        array->stride[third] = array->stride[second] * array->size[second];
    }
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (array->size[axis] == 1)
            array->stride[axis] = 1;
        wrapped->shape.stride[axis] = axes_have(axes, axis) ? array->stride[axis] : 0;
    }
    if (array->nproma)
        shape_pieces(wrapped, axes);
}

static bool check_memory(const plan_t *plan, host_array_t *wrapped, const char *name, int rank)
{
    const sundog_host_array *array = &wrapped->array;
    address_set_t own, other;
    bool apart = address_set_make(&own, array);

    /* A plan's subdomain may be larger than the one that the strides are for. */
    if (!apart && rank != ANY_RANK)
        return fail_call("the strides of the array of '%s' make its elements overlap", name);
    wrapped->shape.elements =
        (int64_t)array->size[AXIS_I] * array->size[AXIS_J] * array->size[AXIS_K];
    if (!apart)
        return true;
    wrapped->shape.elements = (own.end - own.begin) / own.element;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        wrapped->shape.origin += array->before[axis] * wrapped->shape.stride[axis];
    if (rank == ANY_RANK)
        return true;
    if (!array->data || (uintptr_t)array->data % (uintptr_t)own.element)
        return fail_call("the data of '%s' is %s on rank %d", name,
                         array->data ? "not aligned for its type" : "NULL", rank);
    FOR_EACH (earlier, plan->host_arrays->arrays) {
        if (region_is_empty(earlier->points) || !address_set_make(&other, &earlier->array))
            continue;
        if (address_sets_overlap(&own, &other))
            return fail_call("the arrays of '%s' and '%s' overlap in memory on rank %d",
                             earlier->array.field, name, rank);

        /* StarPU moves all that lies between the ends of an array. */
        if (array->on_gpu && address_sets_interleave(&own, &other))
            earlier->copied = wrapped->copied = "it is interleaved with another array";
    }
    return true;
}

static bool find_points(const decomposition_t *decomp, host_array_t *wrapped, const field_t *field,
                        int rank)
{
    int last = decomp->rank_count - 1; /* whose subdomain is among the largest */
    wrapped->points =
        decomp->functions->rank_part(decomp, rank == ANY_RANK ? last : rank, field->axes, false);
    wrapped->copied = domain_lacks(decomp->domain, FEATURE_HOST_ARRAYS);
    wrapped->listed = decomp->functions->host_points;
    if (!wrapped->listed || rank == ANY_RANK)
        return true;
    return wrapped->array.on_gpu
               ? fail_call("the array of '%s' is on a GPU; on a mesh it must be in main memory",
                           field->name)
               : decomp->functions->host_points(decomp, field, &wrapped->points);
}

static bool add_array(plan_t *plan, const sundog_host_array *array, int rank)
{
    const program_t *program = plan->graph->program;
    host_array_t wrapped = {.array = *array, .field = program_find_field(program, array->field)};
    if (wrapped.field < 0)
        return false;
    const field_t *field = &program->fields.items[wrapped.field];
    const char *name = wrapped.array.field = field->name;
    FOR_EACH (earlier, plan->host_arrays->arrays)
        if (earlier->field == wrapped.field)
            return fail_call("the field '%s' is given two arrays", name);
    if (rank == ANY_RANK)
        wrapped.array.type = field->type;
    if (wrapped.array.type != field->type)
        return fail_call("the field '%s' is %s, and its array is %s", name, type_name(field->type),
                         (unsigned)array->type > SUNDOG_I32 ? "not" : type_name(array->type));
    if (array->nproma < 0 || (array->nproma && !axes_have(field->axes, AXIS_I)))
        return fail_call("the array of '%s' cannot have blocks of %d points", name, array->nproma);
    if (!find_points(plan->decomp, &wrapped, field, rank))
        return false;
    if (!region_is_empty(wrapped.points)) {
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (!check_halo(&wrapped, field, axis))
                return false;
        if (!fill_sizes(&wrapped, name, rank))
            return false;
        fill_shape(&wrapped, field->axes);
        if (!check_memory(plan, &wrapped, name, rank))
            return false;
    }
    LIST_PUSH(&plan->arena, plan->host_arrays->arrays, wrapped);
    return true;
}

/* ---- In place, or copied ---- */

static void find_swapped(plan_t *plan)
{
    int count = plan->graph->buffers.count;
    bool *swapped = plan->host_arrays->swapped = ARENA_NEW(&plan->arena, bool, count);
    for (int buffer = 0; buffer < count; buffer++)
        if (plan->swap_set[buffer] != buffer)
            swapped[buffer] = swapped[plan->swap_set[buffer]] = true;
}

static const char *narrow_halo(plan_t *plan, const host_array_t *wrapped, const loads_t *loads,
                               int rank)
{
    axes_t axes = plan->graph->fields.items[wrapped->field].axes;
    if (axes_have(axes, AXIS_K) &&
        loads->levels > wrapped->points.along[AXIS_K].end + wrapped->array.after[AXIS_K])
        return "a kernel on faces goes one level past its last, where it has no halo";
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        range_t own = wrapped->points.along[axis], loaded = loads->points[axis];
        const int has[] = {wrapped->array.before[axis], wrapped->array.after[axis]};
        const int beyond[] = {own.begin - loaded.begin, loaded.end - own.end};

        /* Kernels that also compute faces go one point past the last cell. */
        const domain_t *domain = plan->decomp->domain;
        const int overhang[] = {0, axes_have(axes & domain->staggered, axis) &&
                                       own.end == domain_cells(domain, axis)};
        for (int side = SIDE_LOW; side <= SIDE_HIGH; side++) {
            int read = loads->depth[axis][side] + overhang[side];
            if (rank != ANY_RANK || range_count(own) >= domain_cells(domain, axis))
                read = min_int(read, beyond[side]);
            if (has[side] < read)
                return arena_format(
                    &plan->arena, "its halo towards %s %c is %d wide, and the kernels read %d",
                    side == SIDE_LOW ? "lower" : "higher", axis_letter(axis), has[side], read);
        }
    }
    return NULL;
}

static bool same_shape(const host_array_t *a, const host_array_t *b)
{
    return memcmp(a->shape.stride, b->shape.stride, sizeof(a->shape.stride)) == 0 &&
           a->shape.origin == b->shape.origin && a->shape.elements == b->shape.elements;
}

static const char *why_copied(plan_t *plan, const host_array_t *wrapped, const loads_t *loads,
                              int rank)
{
    const sundog_host_array *array = &wrapped->array;
    const int64_t *stride = wrapped->shape.stride;
    loads += plan_swap_set(plan, wrapped->field);
    if (wrapped->in_pieces && (loads->leave_columns || plan->target.gpu))
        return arena_format(&plan->arena, "its points lie in blocks of %d, and %s", array->nproma,
                            plan->target.gpu ? "the run is on a GPU"
                                             : "not all of its uses stay within a column");
    if (stride[AXIS_I] < 0 || array->stride[AXIS_J] < 0 || stride[AXIS_K] < 0)
        return "an index runs backwards through it";
    if (stride[AXIS_I] > 1)
        return "its points along i are not neighbours in memory";
    if (plan->target.gpu && !array->on_gpu)
        return "it is in main memory, and the run is on a GPU";
    if (array->on_gpu && wrapped->shape.elements > UINT32_MAX)
        return "it has more elements than StarPU can count";
    const host_array_t *first = host_array_of_buffer(plan, plan->graph->buffer_of[wrapped->field]);
    if (first && first < wrapped && !same_shape(first, wrapped))
        return arena_format(&plan->arena, "it is swapped with %s, which has another shape",
                            first->array.field);
    return narrow_halo(plan, wrapped, loads, rank);
}

static int count_set_conflicts(const host_arrays_t *host_arrays)
{
    int most = 0;
    FOR_EACH (first, host_arrays->arrays) {
        int count = 0;
        FOR_EACH (other, host_arrays->arrays)
            count += host_array_in_place(other) &&
                     same_cache_set((intptr_t)other->array.data - (intptr_t)first->array.data);
        most = max_int(most, count);
    }
    return most;
}

/* Kernels that are compiled ahead of time have their staging buffers for a cache with few ways. */
static void describe_cache(target_t *target, int set_conflicts)
{
    enum { MANY_WAYS = 12 };
    bool many_ways = sysconf(_SC_LEVEL1_DCACHE_ASSOC) >= MANY_WAYS;
    if (target->aot) {
        target->set_conflicts = !many_ways && set_conflicts >= MANY_CONFLICTS ? ALL_CONFLICT : 0;
    } else {
        target->set_conflicts = set_conflicts;
        target->many_ways = many_ways;
    }
}

const host_array_t *host_array_of_buffer(const plan_t *plan, int buffer)
{
    if (!plan->host_arrays || buffer < 0)
        return NULL;
    FOR_EACH (wrapped, plan->host_arrays->arrays)
        if (host_array_in_place(wrapped) &&
            plan_swap_set(plan, wrapped->field) == plan->swap_set[buffer])
            return wrapped;
    return NULL;
}

bool host_arrays_plan(plan_t *plan, const sundog_host_array *arrays, int count, int rank)
{
    const graph_t *graph = plan->graph;
    if (!count)
        return true;
    plan->host_arrays = ARENA_NEW(&plan->arena, host_arrays_t, 1);
    for (int n = 0; n < count; n++)
        if (!add_array(plan, &arrays[n], rank))
            return false;
    find_swapped(plan);
    if (!plan->target.host_arrays)
        return true;
    arena_t scratch = {0};
    const loads_t *loads = find_buffer_loads(&scratch, plan);
    FOR_EACH (wrapped, plan->host_arrays->arrays) {
        if (host_array_in_place(wrapped))
            wrapped->copied = why_copied(plan, wrapped, loads, rank);
        plan->host_arrays->any_in_pieces |= host_array_in_place(wrapped) && wrapped->in_pieces;
    }
    arena_free(&scratch);
    describe_cache(&plan->target, count_set_conflicts(plan->host_arrays));

    const array_shape_t **shapes =
        ARENA_NEW(&plan->arena, const array_shape_t *, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++) {
        const host_array_t *swap_set = host_array_of_buffer(plan, graph->buffer_of[field]);
        shapes[field] = swap_set                ? &swap_set->shape
                        : plan->storage.of_host ? plan->storage.of_host[field]
                                                : NULL;
    }
    plan->storage.of_host = shapes;
    return true;
}

double host_arrays_bytes(const plan_t *plan)
{
    double bytes = 0;
    for (int n = 0; plan->host_arrays && n < plan->host_arrays->arrays.count; n++)
        if (host_array_in_place(&plan->host_arrays->arrays.items[n]))
            bytes += (double)plan_array_bytes(plan, plan->host_arrays->arrays.items[n].field);
    return bytes;
}
