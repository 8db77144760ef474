/* Replacing fields by tasks, in the order of the steps, so that the submitting thread need not wait
 * for the workers. It is the reverse of a snapshot, and serves forcing. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_DELIVERIES_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_DELIVERIES_H

#include "runtime/engine.h"

/* As in engine_functions_t. */
void deliveries_submit(engine_t *engine, delivery_t *delivery);

#endif
