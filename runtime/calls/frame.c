#include "runtime/calls/frame.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "halo/pack.h"
#include "halo/strided_copy.h"

/* Between arrays, so that the same point of each does not fall in the same cache set. */
enum { STAGGER = 5 * LINE_BYTES };

/* A caller that is in a parallel region has divided the work itself. */
int threads_for(double bytes)
{
    static const double WORTH_A_THREAD = 1e5;
    return bytes < 2 * WORTH_A_THREAD || omp_in_parallel()
               ? 1
               : (int)fmin(bytes / WORTH_A_THREAD, omp_get_max_threads());
}

/* ---- A thread's memory ---- */

enum { FOR_TABLES, FOR_ARRAYS, USE_COUNT };

static pthread_key_t keys[USE_COUNT];

static void create_keys(void)
{
    for (int use = 0; use < USE_COUNT; use++)
        pthread_key_create(&keys[use], free);
}

static size_t whole_lines(size_t bytes)
{
    return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

/* It starts a cache line, and is freed when the thread ends. NULL after a failure. */
static char *thread_memory(int use, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local size_t room[USE_COUNT];
    pthread_once(&once, create_keys);
    char *memory = pthread_getspecific(keys[use]);
    if (!memory || bytes > room[use]) {
        free(memory);
        memory = calloc(1, bytes + LINE_BYTES);
        pthread_setspecific(keys[use], memory);
        room[use] = bytes;
    }
    if (memory)
        return memory + (whole_lines((uintptr_t)memory) - (uintptr_t)memory);
    fail("there is no memory for the %zu bytes of a call's own arrays", bytes);
    return NULL;
}

static bool make_tables(frame_t *frame, int view_room)
{
    const graph_t *graph = frame->routine->plan.graph;
    size_t views = sizeof(view_t) * (size_t)view_room,
           buffers = sizeof(frame_buffer_t) * (size_t)graph->buffers.count,
           scalars = sizeof(double) * (size_t)graph->scalars.count;
    char *memory = thread_memory(FOR_TABLES, views + buffers + scalars +
                                                 sizeof(total_t) * (size_t)graph->scalars.count);
    if (!memory)
        return false;
    frame->views.items = (view_t *)memory;
    frame->buffers = memset(memory + views, 0, buffers);
    frame->scalars = (double *)(memory + views + buffers);
    frame->totals = (total_t *)(memory + views + buffers + scalars);
    for (int n = 0; n < graph->scalars.count; n++) {
        frame->scalars[n] = graph->scalars.items[n].first_value;
        frame->totals[n].is_open = false;
    }
    frame->scalars[SCALAR_STEP_NUMBER] = 1;
    return true;
}

/* ---- In place, or copied ---- */

/* A load that passes the end of a row is harmless if it lands in another. */
static bool is_within_memory(const view_t *view, box_t box)
{
    int64_t before = 0, after = 0;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        before +=
            ((int64_t)box.along[axis].begin - view->held.along[axis].begin) * view->stride[axis];
        after += ((int64_t)view->held.along[axis].end - box.along[axis].end) * view->stride[axis];
    }
    return region_is_empty(box) || (before >= 0 && after >= 0);
}

static bool can_stay(const view_t *view, const footprint_t *footprint)
{
    const int64_t *stride = view->stride;
    return !footprint->needs_own_array && stride[AXIS_I] >= 0 && stride[AXIS_I] <= 1 &&
           stride[AXIS_J] >= 0 && stride[AXIS_K] >= 0 &&
           is_within_memory(view, footprint->loaded) &&
           (region_is_empty(footprint->stored) || region_covers(view->written, footprint->stored));
}

/* Gives the buffers that have no place yet theirs in `memory`, unless that is NULL. Returns the
 * bytes that they take. */
static size_t place_own_buffers(const frame_t *frame, char *memory)
{
    const plan_t *plan = &frame->routine->plan;
    size_t bytes = 0;
    for (int buffer = 0; buffer < plan->graph->buffers.count; buffer++) {
        int field = plan->graph->buffers.items[buffer];
        if (frame->buffers[buffer].view)
            continue;
        if (memory)
            frame->buffers[buffer].origin =
                memory + bytes +
                plan_shape(plan, field)->origin * type_size(plan->graph->fields.items[field].type);
        bytes += whole_lines(plan_array_bytes(plan, field)) + STAGGER;
    }
    return bytes;
}

static void copy_view(const frame_t *frame, const view_t *view, box_t box, bool inward)
{
    const int64_t *own_stride = plan_shape(&frame->routine->plan, view->field)->stride;
    if (frame_buffer(frame, view->field)->view || region_is_empty(box))
        return;
    char *own = first_of_box(frame_buffer(frame, view->field)->origin, own_stride, view->type, box);
    char *theirs = first_of_box(view->origin, view->stride, view->type, box);
    sd_copy copy = {inward ? own : theirs, inward ? theirs : own, .type = (short)view->type};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        copy.count[axis] = range_count(box.along[axis]);
        copy.to_stride[axis] = (inward ? own_stride : view->stride)[axis];
        copy.from_stride[axis] = (inward ? view->stride : own_stride)[axis];
    }
    int threads = threads_for(2.0 * (double)region_count(box) * type_size(view->type));
    if (threads == 1) {
        copy_strided(&copy);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (int n = 0; n < threads; n++) {
        sd_copy slice = copy_slice(copy, n, n + 1, threads);
        copy_strided(&slice);
    }
}

static box_t needed_points(const view_t *view, const footprint_t *footprint)
{
    return footprint->needs_own_array
               ? view->points
               : region_intersect(view->points, region_hull(footprint->loaded, view->written));
}

bool frame_open(frame_t *frame, const routine_t *routine, const sundog_call_arguments *arguments)
{
    *frame = (frame_t){.routine = routine};
    if (!make_tables(frame, views_room(routine, arguments)) ||
        !views_make(routine, arguments, &frame->views))
        return false;
    FOR_EACH (view, frame->views)
        if (can_stay(view, &routine->footprints[view->field]))
            *frame_buffer(frame, view->field) = (frame_buffer_t){view->origin, view};
    char *memory = thread_memory(FOR_ARRAYS, place_own_buffers(frame, NULL));
    if (!memory)
        return false;
    place_own_buffers(frame, memory);
    FOR_EACH (view, frame->views)
        if (!frame_buffer(frame, view->field)->view)
            copy_view(frame, view, needed_points(view, &routine->footprints[view->field]), true);
    for (int n = 0; n < arguments->scalar_count; n++)
        frame->scalars[routine->scalars[n]] = arguments->scalars[n].value;
    return true;
}

void frame_close(const frame_t *frame, const sundog_call_arguments *arguments)
{
    FOR_EACH (view, frame->views)
        copy_view(frame, view, view->written, false);
    for (int n = 0; n < arguments->scalar_count; n++)
        arguments->scalars[n].value = frame->scalars[frame->routine->scalars[n]];
}
