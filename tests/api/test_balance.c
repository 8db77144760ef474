/* Blocks leave a busy worker. No result shows where a block is, so this looks at the engine. */
#include <pthread.h>
#include <stdlib.h>

#include "runtime/api/api.h"
#include "runtime/tasks/engine/task_engine.h"
#include "runtime/tasks/state.h"
#include "tests/api/harness.h"

enum { COSTLY_ROWS = 2 };

static pthread_t last_thread[COSTLY_ROWS];
static atomic_int changes_of_thread;

static int dawdle(const sundog_block *block)
{
    int row = block->begin[1];
    if (row >= COSTLY_ROWS)
        return 0;
    changes_of_thread += last_thread[row] && !pthread_equal(last_thread[row], pthread_self());
    last_thread[row] = pthread_self();
    pause_for(30);
    return 0;
}

/* Each row is a block, and both costly ones start on the first worker. Whether they end apart. */
static bool costly_blocks_part(const char *balance)
{
    const sundog_access access = {.field = "a", .mode = SUNDOG_READ_WRITE};
    const sundog_stage stage = {
        .name = "dawdle", .accesses = &access, .access_count = 1, .cpu = dawdle};
    int workers = context->workers->cpu_count;
    arena_t arena = {0};
    sundog_program *program = program_from(
        arena_format(&arena, "grid 4, %d\nfield a\nstep { dawdle }", 2 * workers), &stage, 1);
    setenv("SUNDOG_BALANCE", balance, 1);
    engine_t *engine = task_engine_create(context, &program->checked,
                                          &(sundog_run_options){.blocks = {1, 2 * workers}});
    unsetenv("SUNDOG_BALANCE");
    CHECK(engine);
    const block_t *blocks = ((tasks_t *)engine)->blocks.items;
    CHECK(blocks[0].cpu_worker == blocks[1].cpu_worker);
    for (int step = 1; step <= 10 + workers && blocks[0].cpu_worker == blocks[1].cpu_worker; step++)
        CHECK(engine->functions->submit(engine, SECTION_STEP, step, 1) &&
              engine->functions->wait(engine));
    bool apart = blocks[0].cpu_worker != blocks[1].cpu_worker;
    engine->functions->destroy(engine);
    sundog_program_destroy(program);
    arena_free(&arena);
    return apart;
}

static void blocks_move_unless_fixed(void)
{
    if (skipped_if(rank_count > 1 || device != SUNDOG_DEVICE_CPU, "it is for one rank on a CPU"))
        return;
    CHECK(workers_start(context));
    if (skipped_if(context->workers->cpu_count < 2, "there is only one worker"))
        return;
    CHECK(!costly_blocks_part("off") && changes_of_thread == 0);
    CHECK(costly_blocks_part("on"));
}

int main(void)
{
    const test_t tests[] = {TEST(blocks_move_unless_fixed)};
    return harness_run(tests, COUNT(tests));
}
