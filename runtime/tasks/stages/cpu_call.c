#include "runtime/tasks/stages/cpu_call.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/stages/subnormals.h"

/* A stolen slice takes about 100 µs. One of a team's must outweigh the microsecond of a fork. */
static const double SLICE_BYTES = 1e6, TEAM_SLICE_BYTES = 16e3;

/* The units, of `thickness` rows or levels, are spread evenly over `count` slices. */
typedef struct cut {
    int axis, thickness, units, count;
} cut_t;

/* What one worker has done of a call. Each has its own, so that no two write to one cache line. */
typedef struct share {
    _Alignas(128) bool started;
    effort_t effort;
    sd_accumulator totals[MOST_REDUCTIONS];
} share_t;

typedef struct job {
    const kernel_call_t *call;
    cut_t cut;
    bool flushes;
    share_t *shares; /* for each worker, or one if the call is not cut */
} job_t;

static cut_t cut_along(const kernel_call_t *call, int axis, double bytes, stealing_t stealing)
{
    const function_source_t *source = call->code->source;
    int length = range_count(call->box.along[axis]), tile = source->launch.tile[axis];
    if (stealing == STEAL_AS_TEAM) {
        int thickness = axis == AXIS_J ? max_int(source->variant.rows, 1) : 1;
        int units = (length - 1) / thickness + 1;
        int most = min_int(units, (int)starpu_cpu_worker_get_count());
        return (cut_t){axis, thickness, units, (int)fmin(ceil(bytes / TEAM_SLICE_BYTES), most)};
    }
    int thickness =
        stealing == STEAL_ALWAYS ? 1 : tile * (int)ceil(SLICE_BYTES / bytes * length / tile);
    int units = (length - 1) / thickness + 1;
    return (cut_t){axis, thickness, units, units};
}

/* Where it can, a team cuts along j, so that sweeps and other kernels give a worker the same rows.
 */
static cut_t finest_cut(const kernel_call_t *call, double bytes, stealing_t stealing)
{
    cut_t finest = {AXIS_J, range_count(call->box.along[AXIS_J]), 1, 1};
    if (stealing == STEAL_NEVER || (stealing == STEAL_AUTO && bytes < FEWEST_SLICES * SLICE_BYTES))
        return finest;
    for (int axis = AXIS_K; axis >= AXIS_J; axis--) {
        cut_t cut = call->code->source->launch.tile[axis] ? cut_along(call, axis, bytes, stealing)
                                                          : (cut_t){0};
        if (cut.count + (stealing == STEAL_AS_TEAM) > finest.count && cut.count > 1)
            finest = cut;
    }
    return finest;
}

static range_t slices_of(range_t all, cut_t cut, int first, int end)
{
    int64_t low = (int64_t)cut.units * first / cut.count * cut.thickness;
    int64_t high = (int64_t)cut.units * end / cut.count * cut.thickness;
    return range_make(all.begin + (int)low, end < cut.count ? all.begin + (int)high : all.end, 1);
}

/* The modes and flags of floating point are each thread's own. */
static void do_slices(void *data, int first, int end)
{
    const job_t *job = data;
    const kernel_t *kernel = job->call->kernel;
    share_t *share = &job->shares[job->cut.count > 1 ? starpu_worker_get_id() : 0];
    if (!share->started) {
        share->started = true;
        share->effort = (effort_t){0};
        memset(share->totals, 0, sizeof(sd_accumulator) * (size_t)kernel->reductions.count);
    }
    void *arrays[kernel->fields.count + MOST_REDUCTIONS];
    memcpy(arrays, job->call->arrays, sizeof(void *) * (size_t)kernel->fields.count);
    for (int n = 0; n < kernel->reductions.count; n++)
        arrays[kernel->fields.count + n] = &share->totals[n];
    kernel_call_t call = *job->call;
    call.arrays = arrays;
    call.box.along[job->cut.axis] = slices_of(call.box.along[job->cut.axis], job->cut, first, end);

    if (job->flushes)
        subnormals_flush(true);
    subnormals_forget();
    double start = starpu_timing_now();
    launch_on_cpu(&call);
    share->effort.seconds += 1e-6 * (starpu_timing_now() - start);
    share->effort.underflowed |= subnormals_met();
    if (job->flushes)
        subnormals_flush(false);
}

/* The calls on a block's ranges of rows add to the same accumulators, side by side. */
static void merge_share(const kernel_call_t *call, const share_t *share)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    for (int n = 0; n < call->kernel->reductions.count; n++)
        accumulator_merge(call->arrays[call->kernel->fields.count + n], &share->totals[n]);
    pthread_mutex_unlock(&lock);
}

effort_t cpu_call(const kernel_call_t *call, double bytes, stealing_t stealing, bool flushes)
{
    cut_t cut = finest_cut(call, bytes, stealing);
    int count = cut.count > 1 ? (int)starpu_worker_get_count() : 1;
    share_t shares[count];
    for (int n = 0; n < count; n++)
        shares[n].started = false;
    scheduler_share(cut.count, do_slices, &(job_t){call, cut, flushes, shares}, stealing);

    effort_t effort = {0};
    for (const share_t *share = shares; share < shares + count; share++) {
        if (!share->started)
            continue;
        effort.seconds += share->effort.seconds;
        effort.underflowed |= share->effort.underflowed;
        if (kernel_reduces(call->kernel))
            merge_share(call, share);
    }
    return effort;
}
