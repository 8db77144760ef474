/* The GPU's back ends. A kernel is one text that is both CUDA and OpenCL C, written with the macros
 * of device/threads.h. On a grid, threads lie along i, so that their loads and stores coalesce. A
 * thread of a parallel kernel first tries the fast region's code for all its rows, and takes the
 * fallback path, row by row, if that does not apply. This header has what the files of this folder
 * share. */
#ifndef SUNDOG_STENCILS_GENERATOR_GPU_LOOPS_H
#define SUNDOG_STENCILS_GENERATOR_GPU_LOOPS_H

#include "stencils/generator/body.h"

/* Opens the kernel's function. That of a reduction starts with an empty `partial` and `shared`. */
void gpu_open_function(generator_t *generator);

/* Whether a field's loads and stores may bypass the caches. They may not if a sweep stores it for
 * one component of a field array, since the next component's sweep will load it. */
bool gpu_may_stream(const generator_t *generator, int field);

/* Stores what body_values gave. */
void gpu_write_stores(const body_t *body, const char **values);

/* Prefetches what some of body_leading_reads will load so many rows and levels on. */
void gpu_prefetch(generator_t *generator, const read_list_t *reads, int rows, int levels);

/* Whether it divides doubles, and so would gain from the quick division of device/warp.h. */
bool gpu_divides(const body_t *body);

/* "", or " && " and the test that `count` points from `index` on lie in the fast region. */
const char *gpu_fast_test(generator_t *generator, int axis, const char *index, int count);

/* A thread's rows start at `first`. The second function opens a loop that computes them on the
 * fallback path; `test` is "", or a further condition and " && ". */
void gpu_declare_first_row(generator_t *generator);
void gpu_write_rows(generator_t *generator, const char *test);

/* The insides of the kernels of sweeps.c and pairs.c, and whether a kernel can have pairs. */
launch_t gpu_write_sweeps(generator_t *generator);
launch_t gpu_write_pairs(generator_t *generator);
bool gpu_pairs_suit(const generator_t *generator);

/* Whether a kernel on a mesh has reuse buffers in this variant, and they fit in shared memory. */
bool gpu_mesh_has_tiles(const generator_t *generator, variant_t variant);

#endif
