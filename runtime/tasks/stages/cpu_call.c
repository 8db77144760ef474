#include "runtime/tasks/stages/cpu_call.h"

#include <math.h>
#include <stdatomic.h>

#include "runtime/tasks/stages/subnormals.h"

/* A slice takes about 100 µs. */
static const double SLICE_BYTES = 1e6;

typedef struct cut {
    int axis, thickness, count;
} cut_t;

typedef struct job {
    const kernel_call_t *call;
    cut_t cut;
    bool flushes;
    _Atomic int64_t nanoseconds;
    _Atomic bool underflowed;
} job_t;

static cut_t finest_cut(const kernel_call_t *call, double bytes, stealing_t stealing)
{
    cut_t finest = {AXIS_J, range_count(call->box.along[AXIS_J]), 1};
    if (stealing == STEAL_NEVER || (stealing == STEAL_AUTO && bytes < FEWEST_SLICES * SLICE_BYTES))
        return finest;
    for (int axis = AXIS_K; axis >= AXIS_J; axis--) {
        int tile = call->code->source->launch.tile[axis];
        if (!tile)
            continue;
        int length = range_count(call->box.along[axis]);
        int thickness =
            stealing == STEAL_ALWAYS ? 1 : tile * (int)ceil(SLICE_BYTES / bytes * length / tile);
        int count = (length - 1) / thickness + 1;
        if (count > finest.count)
            finest = (cut_t){axis, thickness, count};
    }
    return finest;
}

/* The modes and flags of floating point are each thread's own. */
static void do_slices(void *data, int first, int end)
{
    job_t *job = data;
    kernel_call_t call = *job->call;
    range_t *range = &call.box.along[job->cut.axis];
    if (end < job->cut.count)
        range->end = range->begin + end * job->cut.thickness;
    range->begin += first * job->cut.thickness;

    if (job->flushes)
        subnormals_flush(true);
    subnormals_forget();
    double start = starpu_timing_now();
    launch_on_cpu(&call);
    job->nanoseconds += (int64_t)(1e3 * (starpu_timing_now() - start));
    if (subnormals_met())
        job->underflowed = true;
    if (job->flushes)
        subnormals_flush(false);
}

effort_t cpu_call(const kernel_call_t *call, double bytes, stealing_t stealing, bool flushes)
{
    job_t job = {.call = call, .cut = finest_cut(call, bytes, stealing), .flushes = flushes};
    if (job.cut.count > 1)
        stealing_offer(starpu_worker_get_id(), job.cut.count, do_slices, &job);
    else
        do_slices(&job, 0, 1);
    return (effort_t){1e-9 * (double)job.nanoseconds, job.underflowed};
}
