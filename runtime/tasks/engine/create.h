/* Makes a task engine, in two steps, so that a plan can be tried and discarded before anything is
 * compiled. All is collective. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_CREATE_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_CREATE_H

#include "runtime/tasks/state.h"

/* An engine with a plan and nothing else, after the workers have started. A rank has up to
 * `most_blocks`, unless the options give its blocks. NULL on all ranks or on none. */
tasks_t *tasks_plan(sundog_context *context, program_t *program, const sundog_run_options *options,
                    bool on_gpu, int most_blocks);

/* Fails on the ranks of a node whose memory is too small for the plan. */
bool tasks_fit_node(const tasks_t *tasks);

/* Compiles and allocates. If that fails, on all ranks, the engine is destroyed. */
bool tasks_start(tasks_t *tasks, const sundog_run_options *options);

static inline void tasks_discard(tasks_t *tasks)
{
    tasks->base.functions->destroy(&tasks->base);
}

#endif
