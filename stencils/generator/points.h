/* The kernel of a point statement, such as a source or a receiver. It loops over a table of
 * points. */
#ifndef SUNDOG_STENCILS_GENERATOR_POINTS_H
#define SUNDOG_STENCILS_GENERATOR_POINTS_H

#include "stencils/generator/generator.h"

/* A row of the table holds doubles: i, j, k, a count, and the point's columns. Rows that store to
 * one element are adjacent, so that one thread does them in order. The first counts them; the
 * others have 0. */
enum { POINT_COUNT = AXIS_COUNT, POINT_COLUMNS };

/* Adds a function like that of any kernel, whose bounds along i are the rows of the table. */
launch_t generate_points(generator_t *generator);

#endif
