/* The GPU's back ends. A kernel is one text that is both CUDA and OpenCL C, written with the macros
 * of device/threads.h. On a grid, threads lie along i, so that their loads and stores coalesce. A
 * thread of a parallel kernel first tries the fast region's code for all its rows, and takes the
 * fallback path, row by row, if that does not apply. A kernel whose points share much work marches
 * instead; see march.h. */
#ifndef SUNDOG_STENCILS_GENERATOR_GPU_GPU_H
#define SUNDOG_STENCILS_GENERATOR_GPU_GPU_H

#include "stencils/generator/body.h"

/* ---- function.c ---- */

void gpu_open_function(generator_t *generator);

/* The store of a value to one of the kernel's reductions. */
void gpu_add_term(generator_t *generator, int field, const char *value);

/* Closes the loops of a kernel that has reductions, which no thread may leave by `return`. */
void gpu_end_reductions(generator_t *generator);

/* ---- loops.c ---- */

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

/* A thread's rows start at `first`. The first function gives the statement that ends the work on
 * them. The second opens a loop that computes them on the fallback path; `test` is "", or a further
 * condition and " && ". */
const char *gpu_declare_first_row(generator_t *generator);
void gpu_write_rows(generator_t *generator, const char *test);

/* The insides of the kernels of sweeps.c and pairs.c, and whether a kernel can have pairs. */
launch_t gpu_write_sweeps(generator_t *generator);
launch_t gpu_write_pairs(generator_t *generator);
bool gpu_pairs_suit(const generator_t *generator);

/* Whether a kernel on a mesh has reuse buffers in this variant, and they fit in shared memory. */
bool gpu_mesh_has_tiles(const generator_t *generator, variant_t variant);

/* ---- shared_planes.c ---- */

typedef struct planes {
    int_list_t fields;
    box_t shifts; /* the hull of their reads, and along i of whole copies */
    int reads, element_bytes, bytes;
} planes_t;

/* Those of the kernel's fast region, for a variant. There are none unless all fit. */
planes_t planes_find(arena_t *arena, const generator_t *generator, const variant_t *variant);

/* Before the first level, and at the start of each. All threads must come to them, with a variable
 * k, and a `level` that counts from 0. */
void planes_fill(generator_t *generator, const planes_t *planes);
void planes_advance(generator_t *generator, const planes_t *planes);

/* The value of a read, or NULL if its field has no planes. */
const char *planes_value(const generator_t *generator, const planes_t *planes, const expr_t *read);

#endif
