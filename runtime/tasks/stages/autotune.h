/* Autotuning: some steps of a run take turns with the variants of each kernel, and the fastest
 * stays. As all give the same bits, those steps count like any others. The kernel cache keeps the
 * winners, and later runs start with them.
 *
 * If it is asked to, a run tunes in its first steps. Otherwise it does so by itself, once it has
 * gone on so long that compiling and trying the variants is a small part of its time. Each rank
 * decides that alone. */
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

/* A variant_chooser_t, whose data is the engine. */
void autotune_choose(const node_t *node, uint64_t hash, variant_list_t *variants, void *data);

/* After the modules have been loaded. Fails if SUNDOG_TUNE is wrong. */
bool autotune_create(tasks_t *tasks);

/* Follows each step or time block, and may start the trials. */
void autotune_step(tasks_t *tasks);

/* The node's next turn. The first after its trials waits for them. */
turn_t *autotune_turn(tasks_t *tasks, const node_t *node);

/* After all work has been waited for: keeps the winners that are known, and tells of the rest. */
void autotune_conclude(tasks_t *tasks, text_t *warnings);

#endif
