/* The code generators turn a kernel into C for a CPU, or for a GPU into one text that is both CUDA
 * and OpenCL C. A back end (back_end.h) writes the loops, and body.h the arithmetic in them.
 *
 * For JIT compilation, strides, sizes and parameters are constants in the code; ahead of time they
 * are arguments. The bounds of the loops always are, and an array is passed as the address of the
 * global index (0, 0, 0), so one compilation serves every block. */
#ifndef SUNDOG_STENCILS_GENERATOR_GENERATOR_H
#define SUNDOG_STENCILS_GENERATOR_GENERATOR_H

#include "stencils/device/launch.h"
#include "stencils/kernel.h"
#include "stencils/target.h"

/* When the sides of a condition are computed only where they are chosen. */
typedef enum {
    BRANCH_NEVER,
    BRANCH_TO_SAVE_LOADS, /* if a side is just a field that nothing else reads */
    BRANCH_TO_SAVE_WORK
} branching_t;

/* One of the ways to write a kernel, among which autotuning chooses. All give the same bits. */
typedef struct variant {
    int rows;           /* along j, computed together so that they share loads and arithmetic */
    int levels;         /* that a GPU thread of a parallel kernel goes through */
    int window;         /* how much of other rows or levels a GPU thread holds in registers */
    int reuse_price;    /* for reuse_find */
    int columns;        /* a CPU's strip along i; the threads along i of a GPU's thread block */
    int threads;        /* of a thread block */
    int column_threads; /* on a mesh, the GPU threads that divide a column's levels among them */
    int occupancy; /* thread blocks that must fit on a multiprocessor, which limits registers */
    int prefetch_distance; /* in rows or levels; a GPU counts the present one as the first */
    branching_t branching;
    bool streaming;         /* non-temporal accesses for what will not be read again */
    bool prefetches_in_row; /* a CPU prefetches further along the same row */
    bool stages_loads;      /* a CPU copies host arrays to a staging buffer before it reads them */
    bool planes;   /* a GPU's thread block keeps the levels that it reads in shared memory */
    bool pairs;    /* a GPU's thread has two columns */
    int width;     /* if not 0, a GPU's thread has so many columns, and marches; see gpu/march.h */
    int unroll;    /* iterations of a march, which saves moving the windows along */
    bool preloads; /* a march loads what comes from memory one iteration before its use */
} variant_t;

typedef LIST(variant_t) variant_list_t;

/* How a kernel may load and store the rows of its arrays. Sundog's own arrays have margins and one
 * shape for each set of axes. Host arrays, which the host model has allocated, promise neither. */
typedef struct row_access {
    bool masked;      /* vector lanes past the ends of a row must touch no memory */
    bool own_strides; /* arrays with the same axes may differ in their strides */
    enum {
        ROWS_UNALIGNED,     /* they are too short to be worth padding */
        ROWS_ALIGNED_ALIKE, /* all start a cache line at the same index */
        ROWS_ALIGNED_EACH   /* each has its own alignment, which only its address tells */
    } alignment;
} row_access_t;

typedef struct generator {
    text_t code;
    bool code_has_single_lanes;
    expr_pool_t *pool;
    const field_t *fields;
    const storage_t *storage;
    target_t target;

    /* Set by generator_select. */
    const kernel_t *kernel;
    const struct back_end *back_end;
    row_access_t rows;
    int lane_axis;     /* along which a CPU's vectors lie, or NO_LANES for scalar code */
    bool single_lanes; /* they have as many lanes as floats fit in a register, and not doubles */

    /* Of the function being written. */
    variant_t variant;
    const char *name;
} generator_t;

enum { NO_LANES = 31 };

/* Makes this the kernel that the functions below work on, and chooses its back end. */
void generator_select(generator_t *generator, const kernel_t *kernel);

/* Whether the kernel may join the code so far, whose functions must all have the same vectors. */
bool generator_may_add(const generator_t *generator, const kernel_t *kernel);

/* The variants that are worth a trial. The first is the default, which should win. */
variant_list_t generator_variants(arena_t *arena, const generator_t *generator);

/* Saved results of autotuning are matched by this text. */
const char *variant_describe(arena_t *arena, variant_t variant);

/* The code so far, preceded by the headers of stencils/device that it needs. */
const char *generator_source(const generator_t *generator);

/* `arrays` holds one for each of the kernel's fields, and then one for each accumulator. */
typedef void cpu_function_t(const sd_bounds *bounds, void *const *arrays, const double *uniforms);

/* How a GPU kernel is launched: a grid of thread blocks, each of which computes a tile. The tiles
 * start at (i_aligned, j_begin, k_begin). Along a `strided` axis the grid may have any size, as
 * each thread block takes several tiles in turn.
 *
 * A CPU's kernel has only `tile`: along each axis, the thinnest slice of its bounds that is worth a
 * call of its own, or 0 if they cannot be cut there. */
typedef struct launch {
    int threads[2];
    int tile[AXIS_COUNT];
    int shared_bytes;
    axes_t strided;
    axes_t marched; /* there, tiles have any length up to `tile` */
    int warm_up;    /* iterations that each such tile takes beyond its length */
} launch_t;

enum { MOST_GROUPS = 65535 }; /* thread blocks along y or z in one launch */

/* Adds the function for the generator's variant and name. For a CPU it is a cpu_function_t. For a
 * GPU it takes an sd_bounds, each array, each uniform that it does not compute, and what its scalar
 * code is given. A kernel without loop nests has only scalar code. */
launch_t generate_kernel(generator_t *generator);

#endif
