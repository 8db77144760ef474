#include "runtime/tasks/lines.h"

#include <math.h>

#include "halo/reduction.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/messages.h"
#include "runtime/tasks/modules.h"

/* One call of the kernel. On a GPU, `sharers` thread blocks along y and z may share each line. They
 * then leave their partial results in a third buffer, and a second launch merges those. */
typedef struct lines_call {
    lines_job_t job;
    unsigned sharers[2];
    starpu_data_handle_t shares;
    double bytes;
} lines_call_t;

/* One of this rank's blocks. */
typedef struct member {
    block_t *block;
    team_place_t place;
    lines_call_t gather, merge, round, store;
    starpu_data_handle_t partials; /* its own, with those of its children; NULL if it is alone */
    starpu_data_handle_t *from_children;
    starpu_data_handle_t results; /* its leader's */
} member_t;

struct line_reduction {
    const statement_t *statement;
    codelet_t *gather, *merge;
    LIST(member_t) members;
    int64_t first_tag;
};

/* ---- On a worker ---- */

static int divide_up(int64_t count, int64_t size)
{
    return (int)((count + size - 1) / size);
}

static void reduce_slices(void *data, int first, int end)
{
    const sliced_work_t *sliced = data;
    const work_t *work = sliced->work;
    const modules_t *modules = work->tasks->modules;
    const lines_job_t *job = &((const lines_call_t *)work->subject)->job;
    sd_lines_function *function = (modules->for_cores ? modules->for_cores : modules)->lines;
    int64_t lines = sd_line_count(&job->lines);
    function(&job->lines, (char *)work->buffers[0] + job->from, (char *)work->buffers[1] + job->to,
             lines * first / sliced->count, lines * end / sliced->count);
}

static bool reduce_on_cpu(const work_t *work)
{
    enum { SLICE_BYTES = 1 << 16, MOST_SLICES = 256, WIDE_ENOUGH = 32 };
    const tasks_t *tasks = work->tasks;
    const lines_call_t *call = work->subject;
    stealing_t stealing = tasks->plan.as_team ? STEAL_AS_TEAM : tasks->stealing;
    double count =
        fmin((double)sd_line_count(&call->job.lines) / (call->job.lines.across ? WIDE_ENOUGH : 1),
             call->bytes / SLICE_BYTES);
    sliced_work_t sliced = {work, (int)fmin(count, MOST_SLICES)};
    if (stealing == STEAL_AS_TEAM)
        sliced.count = sliced.count < 2 ? 1 : tasks->workers->cpu_count;
    else if (stealing == STEAL_NEVER || sliced.count < FEWEST_SLICES)
        sliced.count = 1;
    scheduler_share(sliced.count, reduce_slices, &sliced, stealing);
    return true;
}

static int thread_count(const tasks_t *tasks)
{
    return tasks->gpu.kind == GPU_CUDA ? SD_LINES_THREADS : SD_LINES_OPENCL_THREADS;
}

static int lines_in_thread_block(const tasks_t *tasks, const sd_lines *lines)
{
    return lines->across ? SD_LINES_SIDE_BY_SIDE : thread_count(tasks) / SD_LINES_SIDE_BY_SIDE;
}

static bool launch(const work_t *work, sd_lines lines, void *from, void *to,
                   const unsigned sharers[2])
{
    const tasks_t *tasks = work->tasks;
    int tiles = divide_up(sd_line_count(&lines), lines_in_thread_block(tasks, &lines));
    gpu_shape_t shape = {.grid = {(unsigned)tiles, sharers[0], sharers[1]},
                         .threads = {(unsigned)thread_count(tasks), 1, 1}};
    gpu_argument_t arguments[] = {GPU_VALUE(lines), GPU_ARRAY(from), GPU_ARRAY(to)};
    return gpu_launch(tasks->modules->lines, &shape, arguments, COUNT_OF(arguments), work->stream);
}

/* The same lines, from so many sets of partial results. */
static sd_lines from_partials(sd_lines lines, int sets)
{
    lines.from_type = SD_OF_PARTIALS;
    lines.points[0] = sets;
    lines.across = sets < SD_LINES_SIDE_BY_SIDE;
    return lines;
}

static bool reduce_on_gpu(const work_t *work)
{
    static const unsigned alone[] = {1, 1};
    const lines_call_t *call = work->subject;
    sd_lines lines = call->job.lines;
    void *from = (char *)work->buffers[0] + call->job.from;
    void *to = (char *)work->buffers[1] + call->job.to;
    if (!call->shares)
        return launch(work, lines, from, to, alone);
    sd_lines merge = from_partials(lines, (int)(call->sharers[0] * call->sharers[1]));
    lines.to_partials = true;
    return launch(work, lines, from, work->buffers[2], call->sharers) &&
           launch(work, merge, work->buffers[2], to, alone);
}

/* ---- Creating ---- */

/* Shares the lines among enough thread blocks to fill the GPU, while each thread has work to do. */
static void share_lines(tasks_t *tasks, const statement_t *statement, member_t *member)
{
    enum { PER_MULTIPROCESSOR = 8, FEWEST_POINTS = 16 };
    lines_call_t *call = &member->gather;
    const sd_lines *lines = &call->job.lines;
    int at_once = lines_in_thread_block(tasks, lines), threads = thread_count(tasks) / at_once;
    double rows = (double)lines->points[1] * lines->points[2];
    double wanted = fmin((double)PER_MULTIPROCESSOR * tasks->gpu.multiprocessors /
                             divide_up(sd_line_count(lines), at_once),
                         rows * lines->points[0] / (threads * FEWEST_POINTS));
    if (wanted < 2)
        return;
    call->sharers[1] = (unsigned)fmin(wanted, rows);
    call->sharers[0] = (unsigned)(wanted / call->sharers[1]);
    size_t bytes = reduction_partial_bytes(statement, member->place.results);
    call->shares = buffer_of_plan(tasks, bytes * call->sharers[0] * call->sharers[1], false);
}

/* In a team, the job's two ends come apart: to partial results, which are merged and rounded into
 * a dense array, and from there to the target. The greatest of one value is that value. */
static void divide_job(member_t *member)
{
    const lines_job_t whole = member->gather.job;
    const sd_i64 dense[] = {1, whole.lines.lines[0]};
    double bytes = 4.0 * sizeof(double) * (double)sd_line_count(&whole.lines);
    member->gather.job.lines.to_partials = true;
    member->gather.job.to = 0;
    member->round = (lines_call_t){{.lines = from_partials(whole.lines, 1)}, .bytes = bytes};
    member->merge = member->round;
    member->merge.job.lines.to_partials = member->merge.job.lines.continues = true;
    member->store = (lines_call_t){{.lines = {.points = {1, 1, 1},
                                              .reduction = SD_MAXVAL,
                                              .from_type = SD_OF_F64,
                                              .across = true},
                                    .to = whole.to},
                                   .bytes = bytes};
    for (int n = 0; n < 2; n++) {
        member->store.job.lines.lines[n] = whole.lines.lines[n];
        member->store.job.lines.to_stride[n] = whole.lines.to_stride[n];
        member->store.job.lines.from_stride[n] = member->round.job.lines.to_stride[n] = dense[n];
    }
}

static int rank_of(const tasks_t *tasks, int block)
{
    return decomp_rank_of(tasks->plan.decomp, block);
}

static bool is_remote(const tasks_t *tasks, int block)
{
    return block != NO_PARENT && rank_of(tasks, block) != tasks->context->rank;
}

static member_t *find_member(const line_reduction_t *reduction, int block)
{
    member_t *member = reduction->members.items;
    while (member->block->number != block)
        member++;
    return member;
}

static void add_member(tasks_t *tasks, line_reduction_t *reduction, block_t *block)
{
    const statement_t *statement = reduction->statement;
    member_t member = {.block = block,
                       .place =
                           reduction_place(&tasks->arena, &tasks->plan, statement, block->number)};
    const team_place_t *place = &member.place;
    if (region_is_empty(place->results))
        return;
    const sd_lines *lines = &member.gather.job.lines;
    member.gather.job = reduction_job(&tasks->plan, statement, block->number);
    member.gather.bytes = (double)sd_line_count(lines) * lines->points[0] * lines->points[1] *
                          lines->points[2] * type_size((sundog_type)lines->from_type);
    if (tasks->on_gpu && !block->on_cpu)
        share_lines(tasks, statement, &member);
    if (place->parent != NO_PARENT || place->children.count) {
        size_t bytes = reduction_partial_bytes(statement, place->results);
        divide_job(&member);
        member.partials = buffer_of_plan(tasks, bytes, is_remote(tasks, place->parent));
        member.from_children =
            ARENA_NEW(&tasks->arena, starpu_data_handle_t, place->children.count);
        for (int n = 0; n < place->children.count; n++)
            if (is_remote(tasks, place->children.items[n]))
                member.from_children[n] = buffer_of_plan(tasks, bytes, true);
        member.results =
            place->leader == block->number
                ? buffer_of_plan(tasks, sizeof(double) * (size_t)sd_line_count(lines), true)
                : find_member(reduction, place->leader)->results;
    }
    LIST_PUSH(&tasks->arena, reduction->members, member);
}

line_reduction_t *line_reduction_create(tasks_t *tasks, const node_t *node)
{
    arena_t *arena = &tasks->arena;
    line_reduction_t *reduction = ARENA_NEW(arena, line_reduction_t, 1);
    const char *word = REDUCTION_NAMES[node->statement->reduction];
    reduction->statement = node->statement;
    reduction->gather = codelet_create(tasks, arena_format(arena, "%s in %s", word, node->name),
                                       reduce_on_cpu, reduce_on_gpu);
    reduction->merge = codelet_create(tasks, arena_format(arena, "merge %s", node->name),
                                      reduce_on_cpu, reduce_on_gpu);
    reduction->merge->urgent = true;
    reduction->first_tag =
        workers_reserve_tags(tasks->workers, 2L * tasks->plan.decomp->blocks_per_rank);
    FOR_EACH (block, tasks->blocks)
        add_member(tasks, reduction, block);
    return reduction;
}

/* ---- Submitting ---- */

enum { UP, DOWN };

static int64_t tag_of(const tasks_t *tasks, const line_reduction_t *reduction, int child, int way)
{
    return reduction->first_tag + 2L * (child % tasks->plan.decomp->blocks_per_rank) + way;
}

static void submit_call(tasks_t *tasks, block_t *block, codelet_t *codelet,
                        const lines_call_t *call, starpu_data_handle_t from,
                        starpu_data_handle_t to, enum starpu_data_access_mode mode)
{
    batch_call(tasks, block, codelet, call, call->bytes);
    batch_use(tasks, block, from, STARPU_R);
    batch_use(tasks, block, to, mode);
    if (call->shares)
        batch_use(tasks, block, call->shares, STARPU_W);
}

static void submit_up(tasks_t *tasks, const line_reduction_t *reduction, const member_t *member)
{
    const team_place_t *place = &member->place;
    batch_flush_block(tasks, member->block);
    for (int n = 0; n < place->children.count; n++) {
        int child = place->children.items[n];
        starpu_data_handle_t partials = member->from_children[n];
        if (partials)
            messages_submit(tasks,
                            &(transfer_t){RECEIVE, partials, rank_of(tasks, child),
                                          tag_of(tasks, reduction, child, UP)},
                            1);
        submit_call(tasks, member->block, reduction->merge, &member->merge,
                    partials ? partials : find_member(reduction, child)->partials, member->partials,
                    STARPU_RW);
    }
    if (place->parent == NO_PARENT)
        submit_call(tasks, member->block, reduction->merge, &member->round, member->partials,
                    member->results, STARPU_W);
    batch_flush_block(tasks, member->block);
    if (is_remote(tasks, place->parent))
        messages_submit(tasks,
                        &(transfer_t){SEND, member->partials, rank_of(tasks, place->parent),
                                      tag_of(tasks, reduction, member->block->number, UP)},
                        1);
}

static void submit_down(tasks_t *tasks, const line_reduction_t *reduction, const member_t *member)
{
    const team_place_t *place = &member->place;
    if (is_remote(tasks, place->parent))
        messages_submit(tasks,
                        &(transfer_t){RECEIVE, member->results, rank_of(tasks, place->parent),
                                      tag_of(tasks, reduction, member->block->number, DOWN)},
                        1);
    FOR_EACH (child, place->children)
        if (is_remote(tasks, *child))
            messages_submit(tasks,
                            &(transfer_t){SEND, member->results, rank_of(tasks, *child),
                                          tag_of(tasks, reduction, *child, DOWN)},
                            1);
    submit_call(tasks, member->block, reduction->merge, &member->store, member->results,
                *array_of(tasks, member->block, reduction->statement->target), STARPU_RW);
}

/* Within a rank, a parent has a lower number than its children. */
void line_reduction_submit(tasks_t *tasks, const line_reduction_t *reduction)
{
    const statement_t *statement = reduction->statement;
    const member_t *members = reduction->members.items;
    FOR_EACH (member, reduction->members) {
        block_t *block = member->block;
        submit_call(tasks, block, reduction->gather, &member->gather,
                    *array_of(tasks, block, statement->source),
                    member->partials ? member->partials
                                     : *array_of(tasks, block, statement->target),
                    member->partials ? STARPU_W : STARPU_RW);
    }
    for (int n = reduction->members.count - 1; n >= 0; n--)
        if (members[n].partials)
            submit_up(tasks, reduction, &members[n]);
    FOR_EACH (member, reduction->members)
        if (member->partials)
            submit_down(tasks, reduction, member);
}
