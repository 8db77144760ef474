#include "runtime/tasks/stages/cpu_call.h"

#include <math.h>
#include <string.h>

#include "runtime/starpu/scheduler.h"
#include "runtime/starpu/team.h"
#include "runtime/tasks/shares.h"
#include "runtime/tasks/stages/subnormals.h"

static const double SLICE_BYTES = 1e6; /* take about 100 µs */

/* Into slices of `thickness` rows or levels. */
typedef struct cut {
    int axis, thickness, count;
} cut_t;

typedef struct job {
    kernel_call_t call;
    bool flushes;
    cut_t cut;
    shares_t shares; /* of a team, which has no cut */

    _Alignas(128) _Atomic int64_t nanoseconds;
    _Atomic bool underflowed;
} job_t;

static cut_t finest_cut(const kernel_call_t *call, double bytes, stealing_t stealing)
{
    cut_t finest = {AXIS_J, range_count(call->box.along[AXIS_J]), 1};
    if (stealing != STEAL_ALWAYS && (stealing != STEAL_AUTO || bytes < FEWEST_SLICES * SLICE_BYTES))
        return finest;
    for (int axis = AXIS_K; axis >= AXIS_J; axis--) {
        int length = range_count(call->box.along[axis]);
        int tile = call->code->source->launch.tile[axis];
        if (!tile)
            continue;
        int thickness =
            stealing == STEAL_ALWAYS ? 1 : tile * (int)ceil(SLICE_BYTES / bytes * length / tile);
        int count = (length - 1) / thickness + 1;
        if (count > finest.count)
            finest = (cut_t){axis, thickness, count};
    }
    return finest;
}

/* The modes and flags of floating point are each thread's own. Other slices, and the calls on other
 * ranges of rows, add to the same accumulators meanwhile. */
static void compute_box(job_t *job, box_t box)
{
    kernel_call_t call = job->call;
    int fields = call.kernel->fields.count, reductions = call.kernel->reductions.count;
    void *arrays[fields + MOST_REDUCTIONS];
    sd_accumulator totals[MOST_REDUCTIONS];
    memcpy(arrays, call.arrays, sizeof(void *) * (size_t)fields);
    for (int n = 0; n < reductions; n++)
        arrays[fields + n] = memset(&totals[n], 0, sizeof(sd_accumulator));
    call.arrays = arrays;
    call.box = box;

    if (job->flushes)
        subnormals_flush(true);
    subnormals_forget();
    launch_on_cpu(&call);
    if (subnormals_met())
        job->underflowed = true;
    if (job->flushes)
        subnormals_flush(false);
    for (int n = 0; n < reductions; n++)
        accumulator_merge_atomically(job->call.arrays[fields + n], &totals[n]);
}

static void do_slices(void *data, int first, int end)
{
    job_t *job = data;
    box_t box = job->call.box;
    range_t *range = &box.along[job->cut.axis];
    if (end < job->cut.count)
        range->end = range->begin + end * job->cut.thickness;
    range->begin += first * job->cut.thickness;
    double start = starpu_timing_now();
    compute_box(job, box);
    job->nanoseconds += (int64_t)(1e3 * (starpu_timing_now() - start));
}

static void do_share(void *data, int member, int end)
{
    (void)end;
    job_t *job = data;
    box_t box = shares_confine(&job->shares, member, job->call.box);
    if (!region_is_empty(box))
        compute_box(job, box);
}

/* Each row takes at least a cache line in each array. */
static bool team_pays(const kernel_call_t *call, double bytes)
{
    double rows =
        (double)range_count(call->box.along[AXIS_J]) * range_count(call->box.along[AXIS_K]);
    return axes_have(call->kernel->axes, AXIS_J) &&
           shares_pay(fmax(bytes / LINE_BYTES, rows * call->kernel->fields.count));
}

effort_t cpu_call(const work_t *work, const kernel_call_t *call, double bytes, stealing_t stealing,
                  bool flushes)
{
    job_t job = {.call = *call, .flushes = flushes};
    if (stealing == STEAL_AS_TEAM && team_pays(call, bytes)) {
        bool whole_columns =
            kernel_is_sweep(call->kernel) || !axes_have(call->kernel->axes, AXIS_K);
        job.shares =
            shares_make(&work->tasks->plan, work->block->box, team_members(), whole_columns);
        double start = starpu_timing_now();
        scheduler_share(team_members(), do_share, &job, stealing);
        return (effort_t){1e-6 * team_members() * (starpu_timing_now() - start), job.underflowed};
    }
    job.cut = finest_cut(call, bytes, stealing);
    scheduler_share(job.cut.count, do_slices, &job, stealing);
    return (effort_t){1e-9 * (double)job.nanoseconds, job.underflowed};
}
