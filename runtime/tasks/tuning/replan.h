/* Gives a running engine another plan on the same blocks, between two steps.
 *
 * As at a restart, only the program's own fields and scalars are kept. Halos are then stale, and
 * derived fields are computed again. Fields move to their new arrays one at a time, so the engine
 * never holds the arrays of both plans. */
#ifndef SUNDOG_RUNTIME_TASKS_TUNING_REPLAN_H
#define SUNDOG_RUNTIME_TASKS_TUNING_REPLAN_H

#include "runtime/tasks/modules.h"

/* A plan with what an engine needs to run it. */
typedef struct compiled_plan {
    plan_t plan;
    modules_t *modules;        /* loaded */
    struct autotune *autotune; /* NULL until it has run */
} compiled_plan_t;

/* Collective. Whether this rank has the memory to take that plan in place of `held`, which is NULL
 * for none, and to compile it. */
bool replan_has_room(tasks_t *tasks, const plan_t *plan, const plan_t *held);

/* Collective. The engine's plan and the other change places. */
void replan(tasks_t *tasks, compiled_plan_t *other);

#endif
