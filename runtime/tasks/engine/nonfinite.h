/* Marking the NaNs and infinities of a field in a point map. Each block is scanned where it lies. A
 * GPU first sends only a digest: their number, and a hash of their places. It sends a bitmap, of
 * one bit for each point, only if there are some and no older map has the same digest. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_NONFINITE_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_NONFINITE_H

#include "runtime/engine.h"

/* As in engine_functions_t. */
int64_t nonfinite_level_words(engine_t *engine, int field);
void nonfinite_mark(engine_t *engine, point_map_t *map);

#endif
