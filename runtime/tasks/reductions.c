#include "runtime/tasks/reductions.h"

#include "runtime/tasks/arrays.h"
#include "runtime/tasks/messages.h"
#include "runtime/tasks/scalars.h"

enum {
    CHILDREN = RANK_CHILDREN,
    MOST_PARTS = 48 /* in one task, so that StarPU can convert its trace */
};

typedef struct part {
    starpu_data_handle_t accumulator;
    bool is_open; /* it has been cleared, and not yet merged */
} part_t;

/* What the reductions to one scalar need, made when it is first used. */
typedef struct total {
    part_t *parts; /* for each block */
    codelet_t *merge, *merge_more, *round;
    starpu_data_handle_t from_child[CHILDREN], whole;
    int64_t tag; /* for totals on their way up; the next is for the way down */
} total_t;

typedef struct reductions {
    total_t *totals; /* for each scalar */
    codelet_t *clear;
} reductions_t;

/* ---- On a worker ---- */

static bool clear(const work_t *work)
{
    if (work->stream)
        return gpu_zero(work->buffers[0], sizeof(sd_accumulator), work->stream);
    *(sd_accumulator *)work->buffers[0] = (sd_accumulator){0};
    return true;
}

static bool merge_more(const work_t *work)
{
    for (int n = 1; n < work->buffer_count; n++)
        accumulator_merge(work->buffers[0], work->buffers[n]);
    return true;
}

static bool merge(const work_t *work)
{
    return clear(work) && merge_more(work);
}

static bool round_total(const work_t *work)
{
    const kernel_reduction_t *reduction = work->subject;
    *scalars_place(work, reduction->scalar) = accumulator_value(work->buffers[0], reduction->kind);
    return true;
}

/* ---- Submitting ---- */

static total_t *total_of(tasks_t *tasks, int scalar)
{
    arena_t *arena = &tasks->arena;
    if (!tasks->reductions) {
        tasks->reductions = ARENA_NEW(arena, reductions_t, 1);
        *tasks->reductions =
            (reductions_t){ARENA_NEW(arena, total_t, tasks->plan.graph->scalars.count),
                           codelet_create(tasks, "clear total", clear, clear)};
    }
    total_t *total = &tasks->reductions->totals[scalar];
    if (!total->parts)
        total->parts = ARENA_NEW(arena, part_t, tasks->blocks.count);
    return total;
}

starpu_data_handle_t reduction_part(tasks_t *tasks, block_t *block, int scalar)
{
    part_t *part = &total_of(tasks, scalar)->parts[block - tasks->blocks.items];
    if (!part->accumulator)
        part->accumulator = buffer_create(tasks, sizeof(sd_accumulator), false);
    if (!part->is_open) {
        batch_call(tasks, block, tasks->reductions->clear, NULL, 0);
        batch_use(tasks, block, part->accumulator, STARPU_W);
    }
    part->is_open = true;
    return part->accumulator;
}

static int child_count(const sundog_context *context)
{
    int64_t first = (int64_t)context->rank * CHILDREN + 1;
    return first >= context->rank_count ? 0 : min_int(CHILDREN, context->rank_count - (int)first);
}

static codelet_t *urgent_codelet(tasks_t *tasks, const char *verb, const node_t *node,
                                 work_function_t *function)
{
    codelet_t *codelet = codelet_create(
        tasks, arena_format(&tasks->arena, "%s %s", verb, node->name), function, NULL);
    codelet->urgent = true;
    return codelet;
}

static void prepare_merges(tasks_t *tasks, const node_t *node, total_t *total)
{
    total->merge = urgent_codelet(tasks, "merge", node, merge);
    total->merge_more = urgent_codelet(tasks, "merge", node, merge_more);
    total->round = urgent_codelet(tasks, "round", node, round_total);
    total->whole = buffer_create(tasks, sizeof(sd_accumulator), true);
    for (int child = 0; child < child_count(tasks->context); child++)
        total->from_child[child] = buffer_create(tasks, sizeof(sd_accumulator), true);
    total->tag = workers_reserve_tags(tasks->workers, 2);
}

static void merge_parts(tasks_t *tasks, total_t *total)
{
    block_t *home = scalars_home(tasks);
    batch_call(tasks, home, total->merge, NULL, 0);
    batch_use(tasks, home, total->whole, STARPU_W);
    for (int block = 0, used = 0; block < tasks->blocks.count; block++) {
        part_t *part = &total->parts[block];
        if (!part->is_open)
            continue;
        if (++used % MOST_PARTS == 0) {
            batch_flush_block(tasks, home);
            batch_call(tasks, home, total->merge_more, NULL, 0);
            batch_use(tasks, home, total->whole, STARPU_RW);
        }
        batch_use(tasks, home, part->accumulator, STARPU_R);
        part->is_open = false;
    }
    for (int child = 0; child < child_count(tasks->context); child++)
        batch_use(tasks, home, total->from_child[child], STARPU_R);
}

/* Totals go up a tree of ranks, and the whole comes down it. */
static void merge_over_ranks(tasks_t *tasks, total_t *total)
{
    const sundog_context *context = tasks->context;
    int children = child_count(context), parent = (context->rank - 1) / CHILDREN;
    transfer_t up[CHILDREN], down[CHILDREN];
    for (int child = 0; child < children; child++) {
        int rank = context->rank * CHILDREN + 1 + child;
        up[child] = (transfer_t){RECEIVE, total->from_child[child], rank, total->tag};
        down[child] = (transfer_t){SEND, total->whole, rank, total->tag + 1};
    }
    if (tasks->blocks.count != 1)
        batch_flush(tasks);
    messages_submit(tasks, up, children);
    merge_parts(tasks, total);
    if (context->rank > 0) {
        messages_submit(tasks, &(transfer_t){SEND, total->whole, parent, total->tag}, 1);
        messages_submit(tasks, &(transfer_t){RECEIVE, total->whole, parent, total->tag + 1}, 1);
    }
    messages_submit(tasks, down, children);
}

void reductions_submit(tasks_t *tasks, const node_t *node)
{
    FOR_EACH (reduction, node->kernel.reductions) {
        if (reduction->is_continued || node->kernel.scalar_code.finishes)
            continue;
        total_t *total = total_of(tasks, reduction->scalar);
        if (!total->whole)
            prepare_merges(tasks, node, total);
        merge_over_ranks(tasks, total);
        batch_call(tasks, scalars_home(tasks), total->round, reduction, 0);
        batch_use(tasks, scalars_home(tasks), total->whole, STARPU_R);
        scalars_expect(tasks, reduction->scalar);
    }
}
