/* Submits the nodes of a section. The submitting thread runs ahead of the workers, but by a bounded
 * number of tasks, and waits for a value only where the program decides on it. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_SUBMIT_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_SUBMIT_H

#include "runtime/tasks/state.h"

/* As in engine_functions_t. */
bool submit_section(engine_t *engine, section_t section, int64_t step, int64_t count);
bool submit_wait(engine_t *engine);

#endif
