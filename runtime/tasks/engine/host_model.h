/* A run inside a host model: on that model's subdomains, and with its arrays as fields.
 *
 * The arrays start as the host model's, and are Sundog's from a release to the next acquire. An
 * array that is acquired holds its field, whatever swaps and copies lay between. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_HOST_MODEL_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_HOST_MODEL_H

#include "runtime/tasks/state.h"

/* Collective, and before plan_make. Tells the plan of the subdomains and the arrays, and sets the
 * blocks to ask for. */
bool host_model_prepare(tasks_t *tasks, const program_t *program, const sundog_run_options *options,
                        int blocks[2]);

/* After plan_make. Checks this rank's arrays, and finds which must be copied. */
bool host_model_wrap(tasks_t *tasks, const sundog_run_options *options);

/* Once the buffers exist. */
bool host_model_start(tasks_t *tasks, const sundog_run_options *options);

/* Tells of the copies that this rank makes. */
void host_model_warn(tasks_t *tasks, text_t *warnings);

void host_model_destroy(tasks_t *tasks);

/* As in engine_functions_t. */
bool host_model_acquire(engine_t *engine, int field, sundog_mode mode);
bool host_model_release(engine_t *engine, int field);

#endif
