/* The autotuning of kernels: some steps of a run take turns with the variants of each kernel, and
 * the fastest stays. The kernel cache keeps the winners, and later runs start with them. Each rank
 * chooses for itself; ../tuning/tuner.h says when. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_AUTOTUNE_H
#define SUNDOG_RUNTIME_TASKS_STAGES_AUTOTUNE_H

#include "runtime/tasks/modules.h"

/* One call of a kernel on all of a rank's blocks. */
typedef struct turn {
    const node_t *node;
    const loaded_kernel_t *code;
    bool timed;
    _Atomic int64_t nanoseconds; /* that the workers add up */
} turn_t;

/* Whether the run asks for enough steps at once to use the graph's time block, if there is one. */
static inline bool stretches_suit(const tasks_t *tasks, const graph_t *graph)
{
    return graph->time_block_steps + graph->time_block_skips <= tasks->longest_stretch;
}

/* What tells this rank's devices from others, for the keys of records. */
const char *autotune_device(tasks_t *tasks);

/* A variant_chooser_t for the plan that a run starts with, whose data is the engine. */
void autotune_choose(const node_t *node, uint64_t hash, variant_list_t *variants, void *data);

/* The kernels of a plan that is to take over in the middle of a run, with or without the variants
 * that have yet to be timed; and only those variants, for the engine's own plan. */
modules_t *autotune_generate(tasks_t *tasks, const plan_t *plan, bool with_variants);
modules_t *autotune_generate_unrecorded(tasks_t *tasks);

/* A guess for either, from the length of the code. */
double autotune_seconds_to_compile(tasks_t *tasks, const plan_t *plan, const sources_t *sources,
                                   bool whole_plan);

/* After the engine's modules have been loaded. Starts the trials of the variants in them. */
void autotune_create(tasks_t *tasks);
void autotune_start_trials(tasks_t *tasks, const modules_t *modules);

/* The node's next turn. The first after its trials waits for them. */
turn_t *autotune_turn(tasks_t *tasks, const node_t *node);

/* The most trials that a kernel of most passes still needs. */
int autotune_turns_left(const tasks_t *tasks);

/* After all work has been waited for: keeps the winners that are known. False if the cache could
 * not take some winner. */
bool autotune_settle(tasks_t *tasks);

#endif
