#include "bench/plain_mpi.h"

#include <string.h>

#include "bench/bench.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/launch.h"
#include "runtime/tasks/scalars.h"

/* The exchange before a node, which is the same in every step once they have settled. */
typedef struct post {
    requirement_list_t requirements;
    message_list_t messages;
    char **buffers;
    MPI_Request *requests;
} post_t;

static post_t *posts; /* for each node */

static void *field_data(const tasks_t *tasks, int field)
{
    return starpu_data_handle_to_pointer(*array_of(tasks, tasks->blocks.items, field),
                                         STARPU_MAIN_RAM);
}

static const post_t *post_before(tasks_t *tasks, const node_t *node)
{
    static requirement_list_t stale;
    arena_t *arena = &tasks->arena;
    freshness_before(&tasks->freshness, node, arena, &stale);
    post_t *post = &posts[node->number];
    size_t bytes = sizeof(requirement_t) * (size_t)stale.count;
    if (stale.count == post->requirements.count &&
        (!bytes || memcmp(stale.items, post->requirements.items, bytes) == 0))
        return post;
    post->requirements =
        (requirement_list_t){arena_copy(arena, stale.items, bytes), stale.count, stale.count};
    post->messages =
        exchange_of_rank(arena, &tasks->plan, &(exchange_t){.requirements = post->requirements},
                         tasks->context->rank);
    post->buffers = ARENA_NEW(arena, char *, post->messages.count);
    post->requests = ARENA_NEW(arena, MPI_Request, post->messages.count);
    for (int n = 0; n < post->messages.count; n++)
        post->buffers[n] = ARENA_NEW(arena, char, post->messages.items[n].bytes);
    return post;
}

static void copy_segments(const tasks_t *tasks, const message_t *message, void *buffer)
{
    const block_t *block = tasks->blocks.items;
    FOR_EACH (segment, message->segments) {
        copy_end_t from = {message->from == NO_SOURCE ? NULL : buffer, NULL}, to = {buffer, NULL};
        if (message->from == block->number)
            from = (copy_end_t){field_data(tasks, segment->source_field), &block->box};
        if (message->to == block->number)
            to = (copy_end_t){field_data(tasks, segment->field), &block->box};
        sd_copy copy = segment_copy(&tasks->plan, segment, from, to);
        copy_on_cpu(&copy);
    }
}

static void exchange(const tasks_t *tasks, const post_t *post)
{
    int rank = tasks->context->rank, count = 0;
    for (int n = 0; n < post->messages.count; n++) {
        const message_t *message = &post->messages.items[n];
        if (message->from != rank && message->from != NO_SOURCE)
            MPI_Irecv(post->buffers[n], (int)message->bytes, MPI_BYTE, message->from, 0,
                      MPI_COMM_WORLD, &post->requests[count++]);
    }
    for (int n = 0; n < post->messages.count; n++) {
        const message_t *message = &post->messages.items[n];
        if (message->to == rank)
            continue;
        copy_segments(tasks, message, post->buffers[n]);
        MPI_Isend(post->buffers[n], (int)message->bytes, MPI_BYTE, message->to, 0, MPI_COMM_WORLD,
                  &post->requests[count++]);
    }
    MPI_Waitall(count, post->requests, MPI_STATUSES_IGNORE);
    for (int n = 0; n < post->messages.count; n++)
        if (post->messages.items[n].to == rank)
            copy_segments(tasks, &post->messages.items[n], post->buffers[n]);
}

static void compute(tasks_t *tasks, const node_t *node)
{
    const kernel_t *kernel = &node->kernel;
    const plan_t *plan = &tasks->plan;
    box_t block = tasks->blocks.items->box;
    double scalars[node->accesses.scalars.count + 1], uniforms[kernel->uniforms.count + 1];
    for (int n = 0; n < node->accesses.scalars.count; n++)
        scalars[n] = scalars_get(&tasks->base, node->accesses.scalars.items[n]);
    dag_evaluate(&node->formula, scalars, uniforms);
    void *arrays[kernel->fields.count + 1];
    for (int n = 0; n < kernel->fields.count; n++) {
        int field = kernel->fields.items[n];
        arrays[n] =
            (char *)field_data(tasks, field) + storage_offset(plan_shape(plan, field), block) *
                                                   type_size(plan->graph->fields.items[field].type);
    }
    kernel_call_t call = {.kernel = kernel,
                          .code = tasks->modules->kernels[node->number],
                          .box = plan_points(plan, node, tasks->blocks.items->number, NULL),
                          .first_column = block.along[AXIS_I].begin,
                          .first_row = block.along[AXIS_J].begin,
                          .arrays = arrays,
                          .uniforms = uniforms};
    if (!region_is_empty(call.box))
        launch_on_cpu(&call);
}

static void run_node(tasks_t *tasks, const node_t *node)
{
    exchange(tasks, post_before(tasks, node));
    if (node->kind == NODE_KERNEL && !kernel_reduces(&node->kernel)) {
        compute(tasks, node);
    } else if (node->kind == NODE_SCALAR) {
        scalars_submit(tasks, node);
    } else if (node->kind == NODE_SWAP) {
        starpu_data_handle_t *first =
            array_of(tasks, tasks->blocks.items, node->accesses.writes.items[0]);
        starpu_data_handle_t *second =
            array_of(tasks, tasks->blocks.items, node->accesses.writes.items[1]);
        starpu_data_handle_t kept = *first;
        *first = *second;
        *second = kept;
    } else {
        give_up("the plain MPI version knows only kernels, swaps and scalars");
    }
    freshness_after(&tasks->freshness, node);
}

void plain_mpi_steps(engine_t *engine, int64_t first, int count)
{
    tasks_t *tasks = (tasks_t *)engine;
    const graph_t *graph = tasks->plan.graph;
    if (!posts)
        posts = ARENA_NEW(&tasks->arena, post_t, graph->nodes.count);
    for (int64_t step = first; step < first + count; step++) {
        scalars_set(engine, SCALAR_STEP_NUMBER, (double)step);
        FOR_EACH (node, graph->sections[SECTION_STEP])
            run_node(tasks, *node);
    }
}
