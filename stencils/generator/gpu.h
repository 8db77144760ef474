/* What the files of the GPU's generator share. */
#ifndef SUNDOG_STENCILS_GENERATOR_GPU_H
#define SUNDOG_STENCILS_GENERATOR_GPU_H

#include "stencils/generator/body.h"

/* Stores what body_values gave. */
void gpu_write_stores(const body_t *body, const char **values);

/* Prefetches what some of body_leading_reads will load so many rows and levels on. */
void gpu_prefetch(generator_t *generator, const read_list_t *reads, int rows, int levels);

/* Whether it would gain from quick division. */
bool gpu_divides(const body_t *body);

/* The body of a kernel of sweeps, in which a thread has a column. */
launch_t gpu_write_sweeps(generator_t *generator);

/* "", or " && " and the test that `count` points from `index` on lie in the kernel's bulk. */
const char *gpu_bulk_test(generator_t *generator, int axis, const char *index, int count);

/* A thread's rows start at `first`. The second function opens a loop that computes them the general
 * way; `test` is "", or a further condition and " && ". */
void gpu_declare_first_row(generator_t *generator);
void gpu_write_rows(generator_t *generator, const char *test);

#endif
