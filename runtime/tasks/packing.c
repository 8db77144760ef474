#include "runtime/tasks/packing.h"

#include "halo/pack.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/starpu/team.h"
#include "runtime/tasks/launch.h"
#include "runtime/tasks/shares.h"

static copy_end_t end_at(const work_t *work, int argument)
{
    const pack_call_t *pack_call = work->subject;
    if (argument == NOWHERE)
        return (copy_end_t){0};
    const block_t *block = pack_call->buffers.items[argument].block;
    return (copy_end_t){work->buffers[argument], block ? &block->box : NULL};
}

static sd_copy strided_copy(const work_t *work, const pack_copy_t *entry)
{
    return segment_copy(&work->tasks->plan, entry->segment, end_at(work, entry->from),
                        end_at(work, entry->to));
}

/* A slice has the same part of each copy, as opposite sides lie in the same pages. */
static void copy_slices(void *data, int first, int end)
{
    const sliced_work_t *sliced = data;
    FOR_EACH (entry, ((const pack_call_t *)sliced->work->subject)->copies) {
        sd_copy copy = copy_slice(strided_copy(sliced->work, entry), first, end, sliced->count);
        copy_on_cpu(&copy);
    }
}

typedef struct shared_copies {
    const work_t *work;
    shares_t of_levels, of_plane;
} shared_copies_t;

static void copy_share(void *data, int member, int end)
{
    (void)end;
    const shared_copies_t *job = data;
    const graph_t *graph = job->work->tasks->plan.graph;
    FOR_EACH (entry, ((const pack_call_t *)job->work->subject)->copies) {
        bool has_levels = axes_have(graph->fields.items[entry->segment->field].axes, AXIS_K);
        box_t points = entry->segment->points;
        box_t part = shares_confine(has_levels ? &job->of_levels : &job->of_plane, member, points);
        if (!region_is_empty(part)) {
            sd_copy copy = copy_part(strided_copy(job->work, entry), points, part);
            copy_on_cpu(&copy);
        }
    }
}

static void copy_as_team(const work_t *work)
{
    const plan_t *plan = &work->tasks->plan;
    shared_copies_t job = {work, shares_make(plan, work->block->box, team_members(), false),
                           shares_make(plan, work->block->box, team_members(), true)};
    scheduler_share(team_members(), copy_share, &job, STEAL_AS_TEAM);
}

/* All the workers of a rank that has host arrays wait for its one pack call. */
static bool pack_call_on_cpu(const work_t *work)
{
    enum { SLICE_LINES = 1024, TEST_SLICES = 3 }; /* of the cache: about 20 µs */
    const tasks_t *tasks = work->tasks;
    int64_t lines = ((const pack_call_t *)work->subject)->lines;
    if (tasks->plan.as_team && shares_pay((double)lines)) {
        copy_as_team(work);
        return true;
    }
    sliced_work_t sliced = {work, (int)(lines / SLICE_LINES)};
    if (tasks->stealing == STEAL_ALWAYS)
        sliced.count = TEST_SLICES;
    else if (tasks->stealing == STEAL_NEVER || sliced.count < FEWEST_SLICES)
        sliced.count = 1;
    scheduler_share(sliced.count, copy_slices, &sliced, tasks->stealing);
    return true;
}

static bool pack_call_on_gpu(const work_t *work)
{
    const pack_call_t *pack_call = work->subject;
    bool launched = true;
    for (int first = 0; first < pack_call->copies.count && launched; first += SD_BATCH) {
        int count = min_int(SD_BATCH, pack_call->copies.count - first);
        sd_batch batch = {0}; /* so that equal launches have equal bytes */
        for (int n = 0; n < count; n++)
            batch.copies[n] = strided_copy(work, &pack_call->copies.items[first + n]);
        launched = launch_copies(work->tasks, &batch, count, work->stream);
    }
    return launched;
}

static bool pack_call_listed(const work_t *work)
{
    const pack_call_t *pack_call = work->subject;
    const int *list = work->buffers[pack_call->buffers.count];
    FOR_EACH (entry, pack_call->copies) {
        listed_copy_t copy =
            segment_listed_copy(&work->tasks->plan, entry->segment, end_at(work, entry->from),
                                end_at(work, entry->to), list + entry->first_listed);
        if (!work->stream)
            listed_copy_on_cpu(&copy);
        else if (!launch_listed_copy(work->tasks, &copy, work->stream))
            return false;
    }
    return true;
}

bool pack_call_run(const work_t *work)
{
    const pack_call_t *pack_call = work->subject;
    return (pack_call->list ? pack_call_listed
            : work->stream  ? pack_call_on_gpu
                            : pack_call_on_cpu)(work);
}
