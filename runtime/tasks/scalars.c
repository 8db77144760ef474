#include "runtime/tasks/scalars.h"

#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/recorder.h"

enum {
    CHILDREN = RANK_CHILDREN,
    MOST_PARTS = 48 /* in one merge, so that StarPU can convert its trace */
};

typedef struct scalar_state {
    bool pending;
    double value;               /* the submitting thread's */
    double computed;            /* the workers' */
    starpu_data_handle_t guard; /* of `computed` */
    starpu_data_handle_t total; /* of the latest reduction to it */
} scalar_state_t;

/* What a node that assigns a scalar needs, made when it is first used. */
typedef struct assignment {
    codelet_t *assign, *merge, *merge_more;
    starpu_data_handle_t *parts; /* for each block, or NULL */
    starpu_data_handle_t from_child[CHILDREN], total;
    int64_t tag; /* for totals on their way up; the next is for the way down */
} assignment_t;

typedef struct scalars {
    scalar_state_t *states;
    assignment_t *assignments; /* for each node */
} scalars_t;

void scalars_create(tasks_t *tasks)
{
    const graph_t *graph = tasks->plan.graph;
    scalars_t *scalars = tasks->scalars = ARENA_NEW(&tasks->arena, scalars_t, 1);
    scalars->states = ARENA_NEW(&tasks->arena, scalar_state_t, graph->program->scalars.count);
    scalars->assignments = ARENA_NEW(&tasks->arena, assignment_t, graph->nodes.count);
    for (int n = 0; n < graph->program->scalars.count; n++)
        scalars->states[n].value = graph->program->scalars.items[n].first_value;
}

void scalars_set(engine_t *engine, int scalar, double value)
{
    scalar_state_t *state = &((tasks_t *)engine)->scalars->states[scalar];
    state->value = value;
    state->pending = false;
}

double scalars_get(engine_t *engine, int scalar)
{
    scalar_state_t *state = &((tasks_t *)engine)->scalars->states[scalar];
    if (state->pending) {
        batch_flush((tasks_t *)engine);
        starpu_data_acquire(state->guard, STARPU_R);
        scalars_set(engine, scalar, state->computed);
        starpu_data_release(state->guard);
    }
    return state->value;
}

void scalars_pass(tasks_t *tasks, block_t *block, const node_t *node)
{
    FOR_EACH (scalar, node->accesses.scalars) {
        const scalar_state_t *state = &tasks->scalars->states[*scalar];
        batch_scalar(tasks, block, state->value, state->pending ? &state->computed : NULL);
        if (state->pending)
            batch_guard(tasks, block, state->guard, STARPU_R);
    }
}

bool scalars_are_pending(const tasks_t *tasks, const node_t *node)
{
    FOR_EACH (scalar, node->accesses.scalars)
        if (tasks->scalars->states[*scalar].pending)
            return true;
    return false;
}

double scalars_evaluate(tasks_t *tasks, const node_t *node)
{
    const int_list_t *read = &node->accesses.scalars;
    double values[read->count + 1], result;
    for (int n = 0; n < read->count; n++)
        values[n] = scalars_get(&tasks->base, read->items[n]);
    dag_evaluate(&node->formula, values, &result);
    return result;
}

/* ---- Assignments ---- */

static scalar_state_t *target_of(const tasks_t *tasks, const node_t *node)
{
    return &tasks->scalars->states[node->accesses.assigned_scalar];
}

/* Ends a call that computes the node's scalar. */
static void make_pending(tasks_t *tasks, const node_t *node)
{
    scalar_state_t *target = target_of(tasks, node);
    if (!target->guard)
        target->guard = guard_create(tasks);
    batch_guard(tasks, &tasks->whole_rank, target->guard, STARPU_RW);
    target->pending = true;
    batch_flush(tasks);
}

static codelet_t *urgent_codelet(tasks_t *tasks, const char *verb, const node_t *node,
                                 work_function_t *function)
{
    codelet_t *codelet = codelet_create(
        tasks, arena_format(&tasks->arena, "%s %s", verb, node->name), function, NULL);
    codelet->urgent = true;
    return codelet;
}

static bool assign(const work_t *work)
{
    const node_t *node = work->subject;
    dag_evaluate(&node->formula, work->scalars, &target_of(work->tasks, node)->computed);
    return true;
}

void scalars_submit_assignment(tasks_t *tasks, const node_t *node)
{
    if (!scalars_are_pending(tasks, node)) {
        scalars_set(&tasks->base, node->accesses.assigned_scalar, scalars_evaluate(tasks, node));
        return;
    }
    assignment_t *assignment = &tasks->scalars->assignments[node->number];
    if (!assignment->assign)
        assignment->assign = urgent_codelet(tasks, "scalar", node, assign);
    batch_flush(tasks);
    batch_call(tasks, &tasks->whole_rank, assignment->assign, node, 0);
    scalars_pass(tasks, &tasks->whole_rank, node);
    make_pending(tasks, node);
}

/* ---- Reductions ---- */

starpu_data_handle_t scalars_part(tasks_t *tasks, const node_t *node, const block_t *block)
{
    assignment_t *assignment = &tasks->scalars->assignments[node->number];
    if (!assignment->parts)
        assignment->parts = ARENA_NEW(&tasks->arena, starpu_data_handle_t, tasks->blocks.count);
    starpu_data_handle_t *part = &assignment->parts[block - tasks->blocks.items];
    if (!*part)
        *part = buffer_create(tasks, sizeof(sd_accumulator), false);
    return *part;
}

static bool merge_more(const work_t *work)
{
    for (int n = 1; n < work->buffer_count; n++)
        accumulator_merge(work->buffers[0], work->buffers[n]);
    return true;
}

bool scalars_merge(const work_t *work)
{
    *(sd_accumulator *)work->buffers[0] = (sd_accumulator){0};
    return merge_more(work);
}

static bool round_total(const work_t *work)
{
    const node_t *node = work->subject;
    target_of(work->tasks, node)->computed =
        accumulator_value(work->buffers[0], node->kernel.reduction);
    return true;
}

static int child_count(const sundog_context *context)
{
    int64_t first = (int64_t)context->rank * CHILDREN + 1;
    return first >= context->rank_count ? 0 : min_int(CHILDREN, context->rank_count - (int)first);
}

static assignment_t *reduction_of(tasks_t *tasks, const node_t *node)
{
    assignment_t *reduction = &tasks->scalars->assignments[node->number];
    if (reduction->total)
        return reduction;
    reduction->merge = urgent_codelet(tasks, "merge", node, scalars_merge);
    reduction->merge_more = urgent_codelet(tasks, "merge", node, merge_more);
    reduction->assign = urgent_codelet(tasks, "round", node, round_total);
    reduction->total = buffer_create(tasks, sizeof(sd_accumulator), true);
    for (int child = 0; child < child_count(tasks->context); child++)
        reduction->from_child[child] = buffer_create(tasks, sizeof(sd_accumulator), true);
    reduction->tag = workers_reserve_tags(tasks->workers, 2);
    return reduction;
}

void scalars_submit_reduction(tasks_t *tasks, const node_t *node)
{
    const assignment_t *reduction = reduction_of(tasks, node);
    const sundog_context *context = tasks->context;
    int children = child_count(context), parent = (context->rank - 1) / CHILDREN;
    block_t *rank = &tasks->whole_rank;
    batch_flush(tasks);
    for (int child = 0; child < children; child++)
        recorded_receive(tasks, reduction->from_child[child], context->rank * CHILDREN + 1 + child,
                         reduction->tag);

    batch_call(tasks, rank, reduction->merge, node, 0);
    batch_use(tasks, rank, reduction->total, STARPU_W);
    for (int block = 0, used = 0; block < tasks->blocks.count && reduction->parts; block++) {
        if (!reduction->parts[block])
            continue;
        if (++used % MOST_PARTS == 0) {
            batch_call(tasks, rank, reduction->merge_more, node, 0);
            batch_use(tasks, rank, reduction->total, STARPU_RW);
        }
        batch_use(tasks, rank, reduction->parts[block], STARPU_R);
    }
    for (int child = 0; child < children; child++)
        batch_use(tasks, rank, reduction->from_child[child], STARPU_R);
    if (node->statement->continues && context->rank == 0)
        batch_use(tasks, rank, target_of(tasks, node)->total, STARPU_R);
    target_of(tasks, node)->total = reduction->total;

    if (context->rank_count > 1)
        batch_flush(tasks);
    if (context->rank > 0) {
        recorded_send(tasks, reduction->total, parent, reduction->tag);
        recorded_receive(tasks, reduction->total, parent, reduction->tag + 1);
    }
    for (int child = 0; child < children; child++)
        recorded_send(tasks, reduction->total, context->rank * CHILDREN + 1 + child,
                      reduction->tag + 1);

    batch_call(tasks, rank, reduction->assign, node, 0);
    batch_use(tasks, rank, reduction->total, STARPU_R);
    make_pending(tasks, node);
}
