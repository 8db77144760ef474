#include "runtime/tasks/scalars.h"

#include "runtime/tasks/arrays.h"
#include "runtime/tasks/launch.h"

/* Where a scalar has its latest value. */
typedef enum { KNOWN = 1, STORED = 2 } places_t;

typedef struct scalars {
    double *known, *stored; /* the submitting thread's, and the buffer's home in main memory */
    unsigned char *places;
    starpu_data_handle_t buffer;
    int_list_t unknown; /* those that are only stored, and some that have been set since */
    bool *is_listed;    /* for each scalar, whether it is among those */

    /* For each section, the scalars that it computes, and those that it reads as known. */
    int_list_t computed[GRAPH_SECTION_COUNT], read[GRAPH_SECTION_COUNT];
    codelet_t *store, **codelets; /* for each node that assigns a scalar */
} scalars_t;

/* ---- On a worker ---- */

double *scalars_place(const work_t *work, int scalar)
{
    return &work->tasks->scalars->stored[scalar];
}

static bool store(const work_t *work)
{
    *scalars_place(work, (int)work->scalars[0]) = work->scalars[1];
    return true;
}

static bool assign_on_cpu(const work_t *work)
{
    const node_t *node = work->subject;
    dag_evaluate(&node->formula, work->scalars, scalars_place(work, node->statement->target));
    return true;
}

static bool assign_on_gpu(const work_t *work)
{
    const node_t *node = work->subject;
    double givens[node->givens.roots.count + 1];
    dag_evaluate(&node->givens, work->scalars, givens);
    kernel_call_t call = {.kernel = &node->kernel,
                          .code = modules_first(work->tasks, node, true),
                          .box = {{{0, 1, 1}, {0, 1, 1}, {0, 1, 1}}},
                          .arrays = (void *[]){work->buffers[0]},
                          .givens = givens};
    return launch_on_gpu(&call, &work->tasks->gpu, work->stream);
}

bool scalars_skip(const work_t *work, const node_t *node)
{
    double holds = 1;
    dag_evaluate(&node->condition, work->scalars, &holds);
    return holds == 0;
}

/* ---- The submitting thread ---- */

static void list_uses(tasks_t *tasks, int section, bool *is_read)
{
    const graph_t *graph = tasks->plan.graph;
    FOR_EACH (node, graph->nodes)
        for (int n = 0; (*node)->section == section && n < (*node)->accesses.scalars.count; n++)
            is_read[(*node)->accesses.scalars.items[n]] = true;
    for (int scalar = 0; scalar < graph->scalars.count; scalar++) {
        if (graph_computes(graph, section, scalar))
            LIST_PUSH(&tasks->arena, tasks->scalars->computed[section], scalar);
        else if (is_read[scalar] && graph->scalars.items[scalar].computed_in)
            LIST_PUSH(&tasks->arena, tasks->scalars->read[section], scalar);
    }
}

void scalars_create(tasks_t *tasks)
{
    const graph_t *graph = tasks->plan.graph;
    arena_t *arena = &tasks->arena;
    int count = graph->scalars.count;
    scalars_t *scalars = tasks->scalars = ARENA_NEW(arena, scalars_t, 1);
    scalars->known = ARENA_NEW(arena, double, count);
    scalars->places = ARENA_NEW(arena, unsigned char, count);
    scalars->is_listed = ARENA_NEW(arena, bool, count);
    scalars->codelets = ARENA_NEW(arena, codelet_t *, graph->nodes.count);
    scalars->store = codelet_create(tasks, "scalar store", store, NULL);
    scalars->buffer = buffer_create(tasks, sizeof(double) * (size_t)count, true);
    scalars->stored = starpu_data_handle_to_pointer(scalars->buffer, STARPU_MAIN_RAM);
    for (int n = 0; n < count; n++) {
        scalars->known[n] = scalars->stored[n] = graph->scalars.items[n].first_value;
        scalars->places[n] = KNOWN | STORED;
    }
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        list_uses(tasks, section, ARENA_NEW(arena, bool, count));
}

void scalars_set(engine_t *engine, int scalar, double value)
{
    scalars_t *scalars = ((tasks_t *)engine)->scalars;
    scalars->known[scalar] = value;
    scalars->places[scalar] = KNOWN;
}

double scalars_get(engine_t *engine, int scalar)
{
    scalars_t *scalars = ((tasks_t *)engine)->scalars;
    if (scalars->places[scalar] == STORED) {
        batch_flush((tasks_t *)engine);
        buffer_acquire(scalars->buffer, STARPU_R);
        FOR_EACH (other, scalars->unknown) {
            scalars->is_listed[*other] = false;
            if (scalars->places[*other] == STORED) {
                scalars->known[*other] = scalars->stored[*other];
                scalars->places[*other] |= KNOWN;
            }
        }
        scalars->unknown.count = 0;
        starpu_data_release(scalars->buffer);
    }
    return scalars->known[scalar];
}

bool scalars_wait(tasks_t *tasks, const node_t *node)
{
    bool computed = false;
    FOR_EACH (scalar, node->accesses.scalars) {
        computed |= graph_computes(tasks->plan.graph, node->section, *scalar);
        scalars_get(&tasks->base, *scalar);
    }
    return computed;
}

double scalars_evaluate(tasks_t *tasks, const node_t *node)
{
    const int_list_t *read = &node->accesses.scalars;
    double values[read->count + 1], result;
    for (int n = 0; n < read->count; n++)
        values[n] = tasks->scalars->known[read->items[n]];
    dag_evaluate(&node->formula, values, &result);
    return result;
}

/* ---- Calls ---- */

block_t *scalars_home(tasks_t *tasks)
{
    return tasks->blocks.count == 1 ? tasks->blocks.items : &tasks->whole_rank;
}

/* Calls on different blocks keep their order only if each block's are submitted in time. */
static void change_block(tasks_t *tasks)
{
    if (tasks->blocks.count != 1)
        batch_flush(tasks);
}

static void mark_stored(tasks_t *tasks, int scalar)
{
    scalars_t *scalars = tasks->scalars;
    if (!scalars->is_listed[scalar])
        LIST_PUSH(&tasks->arena, scalars->unknown, scalar);
    scalars->is_listed[scalar] = true;
    scalars->places[scalar] = STORED;
}

void scalars_expect(tasks_t *tasks, int scalar)
{
    batch_guard(tasks, scalars_home(tasks), tasks->scalars->buffer, STARPU_RW);
    mark_stored(tasks, scalar);
}

void scalars_enter(tasks_t *tasks, int section)
{
    scalars_t *scalars = tasks->scalars;
    block_t *home = scalars_home(tasks);
    FOR_EACH (scalar, scalars->read[section])
        scalars_get(&tasks->base, *scalar);
    FOR_EACH (scalar, scalars->computed[section]) {
        if (scalars->places[*scalar] & STORED)
            continue;
        change_block(tasks);
        batch_call(tasks, home, scalars->store, NULL, 0);
        batch_scalar(tasks, home, *scalar, NULL);
        batch_scalar(tasks, home, scalars->known[*scalar], NULL);
        batch_guard(tasks, home, scalars->buffer, STARPU_RW);
        scalars->places[*scalar] |= STORED;
        change_block(tasks);
    }
}

void scalars_pass(tasks_t *tasks, block_t *block, const node_t *node)
{
    const scalars_t *scalars = tasks->scalars;
    const scalar_code_t *code = &node->kernel.scalar_code;
    if (code->is_used)
        batch_use(tasks, block, scalars->buffer, code->finishes ? STARPU_RW : STARPU_R);
    FOR_EACH (scalar, node->accesses.scalars) {
        bool waits = scalars->places[*scalar] == STORED && (!code->is_used || block->on_cpu);
        batch_scalar(tasks, block, scalars->known[*scalar],
                     waits ? &scalars->stored[*scalar] : NULL);
        if (waits)
            batch_guard(tasks, block, scalars->buffer, STARPU_R);
    }
}

static void submit_assignment(tasks_t *tasks, const node_t *node)
{
    codelet_t **codelet = &tasks->scalars->codelets[node->number];
    if (!*codelet) {
        *codelet =
            codelet_create(tasks, arena_format(&tasks->arena, "scalar %s", node->name),
                           assign_on_cpu, node->kernel.scalar_code.finishes ? assign_on_gpu : NULL);
        (*codelet)->urgent = true;
    }
    batch_call(tasks, scalars_home(tasks), *codelet, node, 0);
    scalars_pass(tasks, scalars_home(tasks), node);
    scalars_expect(tasks, node->statement->target);
}

void scalars_submit(tasks_t *tasks, const node_t *node)
{
    if (node->kind == NODE_SCALAR && !node->in_epilogue) {
        scalars_set(&tasks->base, node->statement->target, scalars_evaluate(tasks, node));
    } else if (node->kernel.scalar_code.finishes) {
        if (node->kind == NODE_SCALAR)
            submit_assignment(tasks, node);
        FOR_EACH (scalar, node->accesses.assigned)
            mark_stored(tasks, *scalar);
        FOR_EACH (assignment, node->epilogue)
            mark_stored(tasks, (*assignment)->statement->target);
    } else if (node->epilogue.count || kernel_reduces(&node->kernel)) {
        if (node->kind == NODE_SCALAR)
            change_block(tasks);
        FOR_EACH (assignment, node->epilogue)
            submit_assignment(tasks, *assignment);
        change_block(tasks);
    }
}
