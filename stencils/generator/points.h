/* The code of a statement at listed points, for every device. */
#ifndef SUNDOG_STENCILS_GENERATOR_POINTS_H
#define SUNDOG_STENCILS_GENERATOR_POINTS_H

#include "stencils/generator/generator.h"

/* A row of the table of points holds doubles: i, j, k, a count, and the point's columns. The rows
 * of one element of the target stand together, and the first counts them; the others have 0. */
enum { POINT_COUNT = AXIS_COUNT, POINT_COLUMNS };

/* Adds a function like that of any kernel, whose bounds along i are the rows of the table. */
launch_t generate_points(generator_t *generator);

#endif
