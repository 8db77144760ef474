/* A kernel is a fused group of statements, as the code generators take it: loop nests of stores.
 *
 * Regions, masks and boundary rules along k are all part of a kernel's expressions, which can be
 * evaluated at any point of its box. A read that the value does not depend on may land in a stale
 * halo, or past the top or bottom level; the generators keep such a load inside the array. */
#ifndef SUNDOG_STENCILS_KERNEL_H
#define SUNDOG_STENCILS_KERNEL_H

#include "stencils/dag.h"
#include "stencils/program.h"

/* The value of a store to a negative "field" goes into one of the kernel's reductions. */
enum { STORE_REDUCTION = -1, MOST_REDUCTIONS = 4 };

static inline int reduction_field(int number)
{
    return STORE_REDUCTION - number;
}

static inline int reduction_number(int field)
{
    return STORE_REDUCTION - field;
}

/* The last "fields" of a point statement's kernel: its table of points, and a sample buffer. In its
 * store, the OP_SCALARs after the uniforms are the columns of that table. */
enum { ARRAY_OF_POINTS = -1, ARRAY_OF_SAMPLES = -2 };

typedef struct store {
    int field;
    const expr_t *value;
} store_t;

typedef LIST(store_t) store_list_t;

typedef enum { ORDER_PARALLEL, ORDER_FORWARD, ORDER_BACKWARD } order_t;

/* At each point of the box, all loads come before all stores. */
typedef struct loop_nest {
    order_t order;
    box_t box;
    store_list_t stores;
    const expr_t *guard; /* a speculative nest is right only where this holds; else NULL */
} loop_nest_t;

/* A number that JIT code has as a constant, and AOT code takes as a uniform: an end of the fast
 * region, the size of an axis, an end of a region's test, or the stride of a field. */
typedef struct argument {
    enum { ARGUMENT_FAST_BOUND, ARGUMENT_SIZE, ARGUMENT_TEST_BOUND, ARGUMENT_STRIDE } kind;
    int axis, side;
    int subject;   /* the field of a stride, or the origin of a test */
    range_t range; /* of a test; all its shifts have one argument */
} argument_t;

typedef struct kernel_reduction {
    reduction_t kind;
    int scalar;
    bool is_continued; /* a later kernel adds to the same total, so it is not yet rounded */
} kernel_reduction_t;

/* Arithmetic that a GPU does on the scalars in its own memory, so that no kernel waits for a trip
 * to the host; see graph/passes/scalar_code.c. In these expressions, an OP_SCALAR with a number
 * n >= 0 is argument n, whose value the host gives. A negative one is a stored_scalar. */
typedef struct scalar_code {
    bool is_used;
    int given_count;
    const expr_t *condition; /* the kernel does nothing unless this holds; or NULL */
    store_list_t prologue;   /* these stores are to uniforms, which are then no arguments */

    /* The last thread block rounds the totals into their scalars, and then makes the stores of the
     * epilogue in turn, which are to scalars. */
    bool finishes;
    store_list_t epilogue;
} scalar_code_t;

/* From a scalar's number to its symbol in scalar code, and back. */
static inline int stored_scalar(int number)
{
    return -1 - number;
}

/* Either one parallel loop nest, or sweeps that each column goes through in turn. */
typedef struct kernel {
    LIST(const statement_t *) statements;
    axes_t axes; /* the box is [0, 1) along the others */
    box_t box;
    LIST(loop_nest_t) nests;

    /* The fast region of a parallel kernel, where the tests of regions are known and left out. */
    bool has_fast_region;
    loop_nest_t fast;

    LIST(kernel_reduction_t) reductions;
    scalar_code_t scalar_code;

    /* The kernel is passed an array for each field, an accumulator for each reduction, and the
     * uniforms: values that are the same at every point. In the nests, OP_SCALAR number n stands
     * for uniform n. A kernel that fills a part of a packed table has the place of that part as
     * uniform 0. */
    int_list_t fields;
    LIST(const expr_t *) uniforms;
    LIST(argument_t) arguments; /* what the last uniforms are, if it is compiled ahead of time */

    int_list_t columns; /* temporaries of a sweep that have no array */
    int carried;        /* the first so many of those are read only one level after their store */

    /* Its code serves all components of a field array: it names none of them, and takes what
     * follows from the component's index as uniforms. */
    bool shared;
} kernel_t;

/* The number of the uniform that is this argument, or -1. */
int kernel_find_argument(const kernel_t *kernel, argument_t argument);

static inline bool kernel_is_sweep(const kernel_t *kernel)
{
    return kernel->nests.count && kernel->nests.items[0].order != ORDER_PARALLEL;
}

static inline bool kernel_reduces(const kernel_t *kernel)
{
    return kernel->reductions.count;
}

/* Whether the GPU computes this uniform itself. */
bool kernel_computes_uniform(const kernel_t *kernel, int uniform);

/* The arrays of its fields, its accumulators, and any array of scalars. */
static inline int kernel_array_count(const kernel_t *kernel)
{
    return kernel->fields.count + kernel->reductions.count + kernel->scalar_code.is_used;
}

/* Leaves out the store of a field's own value. */
void nest_add_store(arena_t *arena, loop_nest_t *nest, int field, const expr_t *value);

bool nest_stores(const loop_nest_t *nest, int field);
bool kernel_stores(const kernel_t *kernel, int field);

/* The nest that computes most of a parallel kernel's points. */
static inline const loop_nest_t *kernel_main_nest(const kernel_t *kernel)
{
    return kernel->has_fast_region ? &kernel->fast : kernel->nests.items;
}

/* For passes over expressions that take stores. This one has no field. */
static inline store_list_t guard_as_store(arena_t *arena, const expr_t *guard)
{
    store_list_t stores = {0};
    LIST_PUSH(arena, stores, {STORE_REDUCTION, guard});
    return stores;
}

/* The DAG of the stores' values; its roots are in their order. */
dag_t stores_dag(arena_t *arena, expr_pool_t *pool, const store_list_t *stores);

enum { LINE_BYTES = 64 }; /* of a CPU's caches */

/* Whether rows that lie so far apart conflict in the same sets of a CPU's L1 cache. */
static inline bool same_cache_set(int64_t bytes)
{
    enum { PAGE = 4096 };
    return (uint64_t)(bytes + LINE_BYTES) % PAGE <= 2 * LINE_BYTES;
}

enum {
    ROW_ALIGNMENT = 16, /* elements: whole cache lines, and whole sectors for a warp */
    ARRAY_MARGIN = 64   /* elements at both ends, as vectors and warps load past the ends of rows */
};

/* Where the elements of one block's array lie. All blocks and all fields with the same axes share a
 * shape, so that one compilation serves them all. Only host arrays have shapes of their own. */
typedef struct array_shape {
    int64_t stride[AXIS_COUNT]; /* 0 along a missing axis */
    int64_t origin;             /* the position of the block's first point, at level 0 */
    int64_t elements;
    bool aligned; /* the first point of each row is at a multiple of ROW_ALIGNMENT */
} array_shape_t;

/* Stands for the axes of the array of a mesh's tables. */
enum { AXES_TABLES = AXES_LOCATIONS };

typedef struct storage {
    int size[2];                         /* of the largest block */
    array_shape_t of[AXES_FIRST_FACE];   /* for each set of plain axes */
    const array_shape_t *const *of_host; /* NULL; or for each field NULL or a host array's shape */
} storage_t;

static inline const array_shape_t *storage_shape(const storage_t *storage, const field_t *fields,
                                                 int field)
{
    return storage->of_host && storage->of_host[field]
               ? storage->of_host[field]
               : &storage->of[axes_plain(fields[field].axes)];
}

/* Shapes for blocks of up to `size` points along i and j, with `halo` more on each side. Rows
 * follow each other along j, or with `by_columns`, along k. */
storage_t storage_make(const domain_t *domain, const int size[2], const int halo[2],
                       bool by_columns);

/* The position of the global index (0, 0, 0) in the array of the block that owns `block`. */
int64_t storage_offset(const array_shape_t *shape, box_t block);

#endif
