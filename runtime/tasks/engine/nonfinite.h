/* Marking the NaNs and infinities of a field in a point map. Each block is scanned where it lies,
 * into a bitmap of its own, which a task on the CPU then adds to the map. So a GPU sends one bit
 * for each point, and no field. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_NONFINITE_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_NONFINITE_H

#include "runtime/engine.h"

/* As in engine_functions_t. */
int64_t nonfinite_level_words(engine_t *engine, int field);
void nonfinite_mark(engine_t *engine, point_map_t *map);

#endif
