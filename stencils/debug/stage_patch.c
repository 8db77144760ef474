#include "stencils/debug/stage_patch.h"

#include <stdlib.h>
#include <string.h>

#include "stencils/access.h"

enum { LONGEST_PITCH = 1 << 27 }; /* in elements; CUDA refuses rows that lie 2 GiB apart */

/* ---- Boxes and layouts ---- */

box_t stage_block_box(const sundog_block *block)
{
    box_t box;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        box.along[axis] = range_make(block->begin[axis], block->end[axis], 1);
    return box;
}

sundog_block stage_block_over(const sundog_block *block, box_t box)
{
    sundog_block part = *block;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        part.begin[axis] = box.along[axis].begin;
        part.end[axis] = box.along[axis].end;
    }
    return part;
}

static axes_t field_axes(const stage_call_t *call, int access)
{
    return call->fields[call->statement->call.fields[access]].axes;
}

axes_t stage_call_axes(const stage_call_t *call, int access)
{
    return field_axes(call, access) & AXES_ALL & ~(call->domain->indirect & AXES_J);
}

sundog_array stage_call_layout(const stage_call_t *call, int access, box_t box)
{
    const ptrdiff_t *model = call->block->arrays[access].stride;
    axes_t axes = stage_call_axes(call, access);
    sundog_array array = {0};
    FOR_EACH_AXIS (axis, axes) {
        array.stride[axis] = 1;
        for (int other = 0; other < AXIS_COUNT; other++)
            if (axes_have(axes, other) &&
                (model[other] < model[axis] || (model[other] == model[axis] && other < axis)))
                array.stride[axis] *= range_count(box.along[other]);
        array.offset -= box.along[axis].begin * array.stride[axis];
    }
    return array;
}

/* ---- Moving boxes ---- */

/* Between one of the block's arrays and one of the patch's, where i is greater by `shift`. */
typedef struct transfer {
    const stage_call_t *call;
    sundog_array theirs, ours;
    size_t size; /* of an element */
    int shift;
    bool to_host;
} transfer_t;

static bool copy_rows(const stage_call_t *call, const stage_rows_t *rows)
{
    if (call->device)
        return call->device->copy(call->block->stream, rows);
    for (size_t n = 0; n < rows->count; n++) {
        char *theirs = (char *)rows->buffer + rows->offset + n * rows->pitch;
        char *ours = rows->host + n * rows->host_pitch;
        memcpy(rows->to_host ? ours : theirs, rows->to_host ? theirs : ours, rows->width);
    }
    return true;
}

/* Takes all but the first index along an axis out of a box, and gives how many there were. */
static size_t take_axis(box_t *box, int axis)
{
    range_t range = box->along[axis];
    box->along[axis] = range_make(range.begin, range.begin + 1, 1);
    return (size_t)range_count(range);
}

/* Each copy from a GPU takes microseconds, so it covers two axes where it can. */
static bool transfer_box(const transfer_t *transfer, box_t box)
{
    const ptrdiff_t *theirs = transfer->theirs.stride, *ours = transfer->ours.stride;
    size_t size = transfer->size;
    stage_rows_t rows = {transfer->theirs.data, .width = size, .count = 1,
                         .to_host = transfer->to_host};
    int across = -1;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (theirs[axis] == 1 && ours[axis] == 1)
            rows.width *= take_axis(&box, axis);
    rows.pitch = rows.host_pitch = rows.width;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (theirs[axis] < LONGEST_PITCH &&
            range_count(box.along[axis]) > (across < 0 ? 1 : range_count(box.along[across])))
            across = axis;
    if (across >= 0) {
        rows.count = take_axis(&box, across);
        rows.pitch = (size_t)theirs[across] * size;
        rows.host_pitch = (size_t)ours[across] * size;
    }
    FOR_EACH_POINT (point, box) {
        ptrdiff_t place =
            stage_array_position(&transfer->ours, point) + transfer->shift * ours[AXIS_I];
        rows.offset = (size_t)stage_array_position(&transfer->theirs, point) * size;
        rows.host = (char *)transfer->ours.data + (size_t)place * size;
        if (!copy_rows(transfer->call, &rows))
            return false;
    }
    return true;
}

static transfer_t transfer_of(const stage_patch_t *patch, int access, bool to_host)
{
    const stage_call_t *call = patch->call;
    sundog_type type = call->statement->call.stage->accesses[access].type;
    return (transfer_t){call, call->block->arrays[access], patch->arrays[access],
                        (size_t)type_size(type), .to_host = to_host};
}

/* ---- The neighbours on a mesh ---- */

static int compare_ints(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static size_t entry_count(const stage_patch_t *patch, int access)
{
    return (size_t)range_count(patch->box.along[AXIS_I]) *
           (size_t)patch->neighbours[access].stride[AXIS_I];
}

/* Copies the box's rows of a table, and adds the neighbours outside the box to a list. */
static bool fetch_table(arena_t *arena, stage_patch_t *patch, int access, int_list_t *outside)
{
    sundog_array theirs = patch->call->block->neighbours[access],
                 *ours = &patch->neighbours[access];
    range_t elements = patch->box.along[AXIS_I];
    ptrdiff_t width = theirs.stride[AXIS_I];
    *ours = (sundog_array){NULL, -elements.begin * width, {width, 1}};
    int *entries = ours->data = ARENA_NEW(arena, int, entry_count(patch, access));
    box_t slots = {{elements, range_make(0, (int)width, 1), range_make(0, 1, 1)}};
    if (!transfer_box(&(transfer_t){patch->call, theirs, *ours, sizeof(int), .to_host = true},
                      slots))
        return false;
    for (size_t n = 0; n < entry_count(patch, access); n++)
        if (entries[n] >= 0 && !range_has(elements, entries[n]))
            LIST_PUSH(arena, *outside, entries[n]);
    return true;
}

/* Leaves `outside` with the block's number for each of the patch's that follows its box. */
static void renumber(stage_patch_t *patch, int_list_t *outside)
{
    range_t elements = patch->box.along[AXIS_I];
    qsort(outside->items, (size_t)outside->count, sizeof(int), compare_ints);
    int count = 1;
    FOR_EACH (element, *outside)
        if (*element != outside->items[count - 1])
            outside->items[count++] = *element;
    outside->count = count;
    patch->reach.end += count;
    for (int access = 0; access < patch->call->statement->call.stage->access_count; access++) {
        int *entry = patch->neighbours[access].data;
        for (size_t n = 0; n < entry_count(patch, access); n++, entry++) {
            const int *found =
                bsearch(entry, outside->items, (size_t)count, sizeof(int), compare_ints);
            *entry = found ? elements.end + (int)(found - outside->items) : *entry;
        }
    }
}

void stage_patch_mark_neighbours(const stage_patch_t *patch, int access, range_t elements,
                                 bool *marks)
{
    const sundog_array table = patch->neighbours[access];
    bool own = axes_location(field_axes(patch->call, access)) ==
               axes_location(patch->call->statement->axes);
    for (int element = elements.begin; element < elements.end; element++) {
        marks[element - patch->reach.begin] |= own;
        for (int slot = 0; slot < table.stride[AXIS_I]; slot++)
            if (SUNDOG_AT(int, table, element, slot, 0) >= 0)
                marks[SUNDOG_AT(int, table, element, slot, 0) - patch->reach.begin] = true;
    }
}

/* Elements that follow each other in both numberings move together. */
static bool fetch_neighbours(arena_t *arena, const stage_patch_t *patch, int access, box_t box,
                             const int_list_t *outside)
{
    range_t elements = patch->box.along[AXIS_I];
    int count = range_count(patch->reach), own = range_count(elements);
    bool *marks = ARENA_NEW(arena, bool, count);
    stage_patch_mark_neighbours(patch, access, elements, marks);
    transfer_t transfer = transfer_of(patch, access, true);
    for (int n = 0, end = 1; n < count; n = end++) {
        if (!marks[n])
            continue;
        int first = n < own ? elements.begin + n : outside->items[n - own];
        while (end < count && marks[end] &&
               (end < own || (n >= own && outside->items[end - own] == first + end - n)))
            end++;
        transfer.shift = elements.begin + n - first;
        box.along[AXIS_I] = range_make(first, first + end - n, 1);
        if (!transfer_box(&transfer, box))
            return false;
    }
    return true;
}

/* ---- Patches ---- */

static bool fetch_array(arena_t *arena, stage_patch_t *patch, int number, const int_list_t *outside)
{
    const sundog_access *access = &patch->call->statement->call.stage->accesses[number];
    axes_t axes = stage_call_axes(patch->call, number);
    box_t box = stage_access_box(region_project(patch->box, axes), access, axes);
    if (patch->neighbours[number].data)
        box.along[AXIS_I] = patch->reach;
    patch->arrays[number] = stage_call_layout(patch->call, number, box);
    patch->arrays[number].data =
        arena_allocate(arena, (size_t)region_count(box) * (size_t)type_size(access->type));
    transfer_t transfer = transfer_of(patch, number, true);
    return patch->neighbours[number].data ? fetch_neighbours(arena, patch, number, box, outside)
                                          : transfer_box(&transfer, box);
}

bool stage_patch_fetch(arena_t *arena, const stage_call_t *call, box_t box, stage_patch_t *patch)
{
    int count = call->statement->call.stage->access_count;
    *patch = (stage_patch_t){call, box, box.along[AXIS_I], ARENA_NEW(arena, sundog_array, count),
                             ARENA_NEW(arena, sundog_array, count)};
    int_list_t outside = {ARENA_NEW(arena, int, 1), .capacity = 1};
    for (int n = 0; n < count; n++)
        if (call->block->neighbours[n].data && !fetch_table(arena, patch, n, &outside))
            return false;
    if (outside.count)
        renumber(patch, &outside);
    for (int n = 0; n < count; n++)
        if (!fetch_array(arena, patch, n, &outside))
            return false;
    return true;
}

bool stage_patch_store(const stage_patch_t *patch)
{
    const sundog_stage *stage = patch->call->statement->call.stage;
    for (int n = 0; n < stage->access_count; n++) {
        transfer_t transfer = transfer_of(patch, n, false);
        if (stage->accesses[n].mode & SUNDOG_WRITE &&
            !transfer_box(&transfer, region_project(patch->box, stage_call_axes(patch->call, n))))
            return false;
    }
    return true;
}
