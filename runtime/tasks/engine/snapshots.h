/* Snapshots of fields for the writing thread, taken by tasks between the steps. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_SNAPSHOTS_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_SNAPSHOTS_H

#include "runtime/tasks/state.h"

/* As in engine_functions_t. */
void snapshots_submit(engine_t *engine, snapshot_t *snapshot);

#endif
