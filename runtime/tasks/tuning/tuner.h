/* Autotuning: a run times other plans and other variants of its kernels in its own steps, and goes
 * on with the fastest. All give the same bits, so those steps count like any others.
 *
 * It goes in rounds. The first tries the variants of the plan that the run started with, the
 * *champion*. Each further round makes a *challenger* (policy.h), compiles it in the background,
 * times the champion, changes to the challenger (replan.h), tries its variants (stages/autotune.h),
 * times it, and keeps the faster of the two. The cache has the outcome (plan_record.h).
 *
 * Unless the user asks for tuning, a round waits until the run is long enough to pay for it
 * (account.h). Ranks decide together, at the same steps; only the variants are each rank's own
 * choice. */
#ifndef SUNDOG_RUNTIME_TASKS_TUNING_TUNER_H
#define SUNDOG_RUNTIME_TASKS_TUNING_TUNER_H

#include "runtime/tasks/state.h"

/* Collective, and false on all ranks or on none. As plan_make, for the engine's plan, with the best
 * choice that the cache knows of. Fails too if SUNDOG_TUNE is wrong. */
bool tuner_plan(tasks_t *tasks, program_t *program, const int blocks[2], int workers);

/* Collective. Comes before each step or time block of a stretch, which ends before the step `end`.
 * It may change the engine's plan. */
void tuner_before_pass(tasks_t *tasks, int64_t step, int64_t end);
void tuner_after_stretch(tasks_t *tasks, int64_t end);

/* After all work has been waited for: keeps the winners that are known, and tells of the rest. */
void tuner_conclude(tasks_t *tasks, text_t *warnings);

void tuner_destroy(tasks_t *tasks);

#endif
