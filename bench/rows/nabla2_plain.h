/* The plain loops of nabla2, with the mesh, the factors and the input of a trial's run. Their
 * elements are renumbered for locality just as Sundog's are. */
#ifndef SUNDOG_BENCH_ROWS_NABLA2_PLAIN_H
#define SUNDOG_BENCH_ROWS_NABLA2_PLAIN_H

#include "bench/trial.h"

typedef struct plain plain_t;

/* `by_columns` makes the level the fastest index; otherwise it is the slowest. */
plain_t *plain_create(bench_t *bench, const trial_t *trial, bool by_columns);
void plain_destroy(plain_t *plain);

/* The seconds for each of these steps. */
double plain_time(plain_t *plain, int steps);

/* The largest difference from the run's Laplacian, relative to its largest value. */
double plain_error(plain_t *plain);

#endif
