#include "stencils/debug/stage_trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "stencils/access.h"

enum { MOST_PADDING = 1 << 16 }; /* elements, in which a far access does no harm */

/* ---- Decoys ---- */

/* A quiet NaN whose payload fits in a float. */
static const union {
    uint64_t bits;
    double value;
} MARKED_NAN = {UINT64_C(0x7ffd5ec0e0000000)};

/* Whatever a stage asks of a value, two of these should answer differently. */
static double decoy_value(sundog_type type, int decoy)
{
    const double reals[DECOY_COUNT] = {MARKED_NAN.value, 0, 1, 1e30, -1e30};
    static const double integers[DECOY_COUNT] = {-77, 0, 1, 2, -1};
    return (type == SUNDOG_I32 ? integers : reals)[decoy];
}

bool trial_is_marked(sundog_type type, double value)
{
    const union {
        double value;
        uint64_t bits;
    } size = {fabs(value)};
    return type == SUNDOG_I32 ? value == decoy_value(type, 0) : size.bits == MARKED_NAN.bits;
}

/* ---- Arrays ---- */

static size_t element_size(const trial_array_t *array)
{
    return (size_t)type_size(array->access->type);
}

static size_t array_bytes(const trial_array_t *array)
{
    return (size_t)array->length * element_size(array);
}

double trial_value(const trial_array_t *array, const int point[AXIS_COUNT])
{
    return element_load(array->access->type, array->array.data,
                        stage_array_position(&array->array, point));
}

double trial_given(const trial_array_t *array, const int point[AXIS_COUNT])
{
    return element_load(array->access->type, array->given,
                        stage_array_position(&array->array, point));
}

bool trial_locate(const trial_array_t *array, int64_t position, int point[AXIS_COUNT])
{
    position -= array->padding;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t range = array->all.along[axis];
        ptrdiff_t stride = array->array.stride[axis];
        point[axis] = range.begin + (stride ? (int)(position / stride % range_count(range)) : 0);
    }
    return position >= 0 && position < region_count(array->all);
}

int64_t trial_find_stray_write(const trial_array_t *array)
{
    enum { STRETCH = 64 };
    const char *now = array->array.data, *before = array->given;
    size_t size = element_size(array);
    for (int64_t n = 0; n < array->length; n++) {
        size_t at = (size_t)n * size;
        int point[AXIS_COUNT];
        if (n % STRETCH == 0 && n + STRETCH <= array->length &&
            memcmp(now + at, before + at, STRETCH * size) == 0)
            n += STRETCH - 1;
        else if (memcmp(now + at, before + at, size) != 0 &&
                 !(array->results && trial_locate(array, n, point) &&
                   region_has_point(&array->own, point)))
            return n;
    }
    return -1;
}

/* ---- Making a trial ---- */

/* All arrays cover the same points, since a stage may count on equal strides for equal axes. */
static box_t common_box(const trial_t *trial, int margin)
{
    const stage_call_t *call = trial->patch->call;
    const sundog_stage *stage = call->statement->call.stage;
    box_t box = trial->box, all = box;
    if (call->domain->indirect)
        all.along[AXIS_I] = trial->patch->reach;
    for (int n = 0; n < stage->access_count; n++)
        all = region_hull(all, stage_access_box(box, &stage->accesses[n], AXES_ALL));
    const sundog_access margins = {.before = {margin, margin, NARROW_MARGIN},
                                   .after = {margin, margin, NARROW_MARGIN}};
    return stage_access_box(all, &margins, AXES_ALL);
}

/* The rows of elements outside the box lead into the margin, so a second hop finds decoys. */
static void make_table(trial_t *trial, int number)
{
    const stage_patch_t *patch = trial->patch;
    trial_array_t *array = &trial->arrays.items[number];
    range_t elements = trial->box.along[AXIS_I];
    array->declared.along[AXIS_I] = patch->reach;
    array->neighbours = ARENA_NEW(&trial->arena, bool, range_count(patch->reach));
    stage_patch_mark_neighbours(patch, number, elements, array->neighbours);

    ptrdiff_t width = patch->neighbours[number].stride[AXIS_I];
    int *entry = ARENA_NEW(&trial->arena, int, range_count(trial->rows) * width);
    trial->tables[number] = (sundog_array){entry, -trial->rows.begin * width, {width, 1}};
    for (int row = trial->rows.begin; row < trial->rows.end; row++)
        for (int slot = 0; slot < width; slot++)
            *entry++ = range_has(elements, row)
                           ? SUNDOG_AT(int, patch->neighbours[number], row, slot, 0)
                           : patch->reach.end;
}

/* The memory is shared with child processes. */
static bool make_array(trial_t *trial, int number, box_t all)
{
    const stage_call_t *call = trial->patch->call;
    trial_array_t *array = &trial->arrays.items[number];
    array->axes = stage_call_axes(call, number);
    array->own = region_project(trial->box, array->axes);
    array->declared = stage_access_box(array->own, array->access, array->axes);
    array->all = region_project(all, array->axes);
    int64_t count = region_count(array->all);
    array->padding = count < MOST_PADDING ? count : MOST_PADDING;
    array->length = count + 2 * array->padding;
    array->array = stage_call_layout(call, number, array->all);
    array->array.offset += array->padding;
    trial->elements += array->length;

    void *memory =
        mmap(NULL, array_bytes(array), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    array->array.data = memory == MAP_FAILED ? NULL : memory;
    array->given = malloc(array_bytes(array));
    if (array->access->mode & SUNDOG_WRITE)
        array->results = ARENA_NEW(&trial->arena, double, region_count(array->own));
    return (array->array.data && array->given) || fail("there is no memory to check a stage");
}

bool trial_create(trial_t *trial, const stage_patch_t *patch, const stage_version_t *version,
                  box_t box, int margin)
{
    const sundog_stage *stage = patch->call->statement->call.stage;
    *trial = (trial_t){patch, version, .box = box};
    box_t all = common_box(trial, margin);
    trial->rows = all.along[AXIS_I];
    trial->tables = ARENA_NEW(&trial->arena, sundog_array, stage->access_count);
    for (int n = 0; n < stage->access_count; n++) {
        LIST_PUSH(&trial->arena, trial->arrays, {.access = &stage->accesses[n]});
        if (!make_array(trial, n, all))
            return false;
        if (patch->neighbours[n].data)
            make_table(trial, n);
    }
    return true;
}

void trial_destroy(trial_t *trial)
{
    FOR_EACH (array, trial->arrays) {
        if (array->array.data)
            munmap(array->array.data, array_bytes(array));
        free(array->given);
    }
    arena_free(&trial->arena);
}

/* ---- Running it ---- */

static void fill_with_decoy(const trial_array_t *array, int64_t begin, int64_t end, int decoy)
{
    sundog_type type = array->access->type;
    char *start = (char *)array->given + (size_t)begin * element_size(array);
    size_t bytes = (size_t)(end - begin) * element_size(array);
    if (bytes)
        element_store(type, start, 0, decoy_value(type, decoy));
    for (size_t done = element_size(array); done < bytes; done *= 2)
        memcpy(start + done, start, done < bytes - done ? done : bytes - done);
}

/* The choice is scattered, so that a row or a column of any stride meets all three values. */
static void scatter_infinities(const trial_array_t *array)
{
    for (int64_t n = 0; n < array->length && array->access->type != SUNDOG_I32; n++) {
        uint64_t choice = XXH3_64bits(&n, sizeof(n)) % 4;
        if (choice < 2)
            element_store(array->access->type, array->given, n, choice ? INFINITY : -INFINITY);
    }
}

/* For a point of the declared box. */
static bool may_read(const trial_array_t *array, const int point[AXIS_COUNT])
{
    const range_t *own = array->own.along;
    if (array->neighbours)
        return array->neighbours[point[AXIS_I] - array->declared.along[AXIS_I].begin];
    if (array->access->mode == SUNDOG_WRITE)
        return !range_has(own[AXIS_K], point[AXIS_K]);
    return !array->access->no_corners || range_has(own[AXIS_I], point[AXIS_I]) ||
           range_has(own[AXIS_J], point[AXIS_J]);
}

static void fill_array(const trial_array_t *array, const sundog_array *source, decoys_t decoys)
{
    int64_t count = decoys.count < 0               ? 0
                    : decoys.count < array->length ? decoys.count
                                                   : array->length;
    fill_with_decoy(array, 0, count, decoys.first);
    fill_with_decoy(array, count, array->length, decoys.rest);
    if (decoys.infinities)
        scatter_infinities(array);
    ptrdiff_t size = (ptrdiff_t)element_size(array);
    FOR_EACH_POINT (point, array->declared)
        if (may_read(array, point))
            memcpy((char *)array->given + stage_array_position(&array->array, point) * size,
                   (char *)source->data + stage_array_position(source, point) * size, (size_t)size);
    memcpy(array->array.data, array->given, array_bytes(array));
}

/* `arrays` has those of the accesses and then their tables, and `block` points into it. */
static bool run_on_device(const trial_t *trial, sundog_block *block, sundog_array *arrays,
                          int *status)
{
    const stage_device_t *device = trial->version->device;
    int count = trial->arrays.count;
    stage_rows_t copies[2 * count];
    bool well = true;
    for (int n = 0; n < 2 * count; n++) {
        size_t bytes = n < count ? array_bytes(&trial->arrays.items[n])
                                 : sizeof(int) * (size_t)range_count(trial->rows) *
                                       (size_t)trial->tables[n - count].stride[AXIS_I];
        void *buffer = well && bytes ? device->allocate(block->stream, bytes) : NULL;
        copies[n] = (stage_rows_t){buffer, 0, bytes, arrays[n].data, bytes, bytes, .count = 1};
        arrays[n].data = buffer;
        well = well && (!bytes || (buffer && device->copy(block->stream, &copies[n])));
    }
    if (well)
        *status = trial->version->function(block);
    for (int n = 0; n < count && well; n++) {
        copies[n].to_host = true;
        well = device->copy(block->stream, &copies[n]);
    }
    for (int n = 0; n < 2 * count; n++)
        if (copies[n].buffer)
            device->release(copies[n].buffer);
    return well;
}

bool trial_run(const trial_t *trial, decoys_t decoys, int *status)
{
    const stage_version_t *version = trial->version;
    int count = trial->arrays.count;
    sundog_array arrays[2 * count];
    memcpy(arrays + count, trial->tables, sizeof(sundog_array) * (size_t)count);
    for (int n = 0; n < count; n++) {
        fill_array(&trial->arrays.items[n], &trial->patch->arrays[n], decoys);
        decoys.count -= trial->arrays.items[n].length;
        arrays[n] = trial->arrays.items[n].array;
    }
    sundog_block block = stage_block_over(trial->patch->call->block, trial->box);
    block.arrays = arrays;
    block.neighbours = arrays + count;
    if (version->device)
        return run_on_device(trial, &block, arrays, status);
    block.stream = NULL;
    *status = version->call ? version->call(version->function, &block) : version->function(&block);
    return true;
}
