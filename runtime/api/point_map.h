/* Point maps as sets of points. Each rank has the part of a map for its own points, so the counts
 * are collective. A map with a single level stands for the same points on every level. */
#ifndef SUNDOG_RUNTIME_API_POINT_MAP_H
#define SUNDOG_RUNTIME_API_POINT_MAP_H

#include <mpi.h>

#include "runtime/engine.h"

/* An empty map, whose pages take up no memory until a point is marked. The caller frees `words`. */
bool point_map_create(point_map_t *map, engine_t *engine, const program_t *program, int field);

void point_map_clear(point_map_t *map);
void point_map_add(point_map_t *map, const point_map_t *more);

/* For a map that has been marked only once. */
int64_t point_map_count(MPI_Comm ranks, const point_map_t *map);

/* How many points `map` has and `other` has not. `other` has the most levels. */
int64_t point_map_excess(MPI_Comm ranks, const point_map_t *map, const point_map_t *other);

#endif
