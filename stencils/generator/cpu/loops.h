/* The CPU's back end for grids: C with the compiler's generic vectors along i. A kernel loops over
 * tiles of rows, levels, strips of columns and rows, and row.c writes the innermost loop.
 *
 * A parallel kernel becomes two functions. The first is the fallback, which can compute any part of
 * a row. The second computes the fast region, and calls the first for all other points. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_LOOPS_H
#define SUNDOG_STENCILS_GENERATOR_CPU_LOOPS_H

#include "stencils/generator/body.h"

/* Opens a cpu_function_t, or with `fallback` its helper for a part of one row. */
void cpu_open_function(generator_t *generator, bool fallback);

#endif
