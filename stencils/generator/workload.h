/* What the choice of a kernel's variants goes by: an estimate of the loads and the arithmetic for
 * one point of its fast region. cpu/variants.c and gpu/variants.c make the choice. Their thresholds
 * come from tuning the benchmark's kernels; see docs/performance.md. */
#ifndef SUNDOG_STENCILS_GENERATOR_WORKLOAD_H
#define SUNDOG_STENCILS_GENERATOR_WORKLOAD_H

#include "stencils/generator/body.h"
#include "stencils/generator/reuse.h"

/* Costs are counted in additions. */
typedef struct workload {
    int loads, cost;
    int fields;    /* that it reads along i */
    int live_rows; /* of fields, that one row leaves in the cache for the next, or prefetches */
    bool deep;     /* it reads other levels */

    int rows;        /* that fit in registers together */
    int rows_cost;   /* of one point, when those rows are computed together */
    bool rows_pay;   /* that saves a good part of the work */
    int buffer_rows; /* that its reuse buffers would keep */
    int reuse_cost;  /* of one point, with those buffers */
    bool reuse_pays; /* they save most of the work, which pays for their loops */
} workload_t;

enum {
    MOST_ROW_COST = 600, /* of the rows that are computed together */
    HEAVY_COST = 250,    /* above which a GPU thread wants more registers than it can have */
    MANY_FIELDS = 8 /* more than a GPU thread has in flight; enough to keep a CPU's memory busy */
};

workload_t workload_of(const generator_t *generator);

/* Adds the first variant with some members changed. Needs an `arena` and `variants` in scope. */
#define ALSO(...)                                                                                  \
    do {                                                                                           \
        variant_t other = variants->items[0];                                                      \
        __VA_ARGS__;                                                                               \
        LIST_PUSH(arena, *variants, other);                                                        \
    } while (0)

#endif
