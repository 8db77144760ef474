#include "halo/nproma.h"

const host_array_t *nproma_array(const plan_t *plan, int field)
{
    if (!plan->host_arrays || !plan->host_arrays->any_in_pieces || field < 0)
        return NULL;
    const host_array_t *wrapped = host_array_of_buffer(plan, plan->graph->buffer_of[field]);
    return wrapped && wrapped->in_pieces ? wrapped : NULL;
}

static int64_t place_in_list(const host_array_t *wrapped, box_t piece)
{
    int64_t place = 0;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        place += wrapped->shape.stride[axis] *
                 (piece.along[axis].begin - wrapped->points.along[axis].begin +
                  wrapped->array.before[axis]);
    return place;
}

box_t nproma_next(const host_array_t *const *arrays, int count, box_t box, box_t piece)
{
    int i = piece.along[AXIS_I].end, j = piece.along[AXIS_J].begin, end = box.along[AXIS_I].end;
    if (region_is_empty(piece) || i == end) {
        i = box.along[AXIS_I].begin;
        j = region_is_empty(piece) ? box.along[AXIS_J].begin : piece.along[AXIS_J].end;
    }
    if (j >= box.along[AXIS_J].end)
        return region_nothing();
    for (int n = 0; n < count; n++) {
        if (!arrays[n])
            continue;
        box.along[AXIS_I] = range_make(i, end, 1);
        box.along[AXIS_J] = range_make(j, j + 1, 1);
        int nproma = arrays[n]->array.nproma;
        end = i + min_int(end - i, nproma - (int)(place_in_list(arrays[n], box) % nproma));
        box.along[AXIS_I].end = end;
    }
    return box;
}

int64_t nproma_jump(const host_array_t *array, box_t piece)
{
    return array ? place_in_list(array, piece) / array->array.nproma *
                       (array->array.stride[AXIS_J] - array->array.nproma)
                 : 0;
}
