/* The longitudes and latitudes of a list's points, by the coordinates of the run's grid. */
#ifndef SUNDOG_RUNTIME_IO_SERIES_PLACES_H
#define SUNDOG_RUNTIME_IO_SERIES_PLACES_H

#include "runtime/io/input/inputs.h"

/* On rank 0. The longitudes for AXIS_I and the latitudes for AXIS_J; or NULL if the grid has none.
 */
const double *places_of_points(arena_t *arena, const inputs_t *inputs, const point_list_t *list,
                               int axis);

#endif
