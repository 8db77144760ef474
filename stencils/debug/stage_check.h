/* The stage check tests whether a hand-written stage keeps to its declared accesses.
 *
 * The stage runs on copies of its arrays, in which all that it has not declared is poisoned. If
 * another poison value changes a result, a bisection finds the element that was read. If an element
 * other than an output has changed, the stage wrote it. */
#ifndef SUNDOG_STENCILS_DEBUG_STAGE_CHECK_H
#define SUNDOG_STENCILS_DEBUG_STAGE_CHECK_H

#include "stencils/program.h"

typedef struct stage_array_size {
    int64_t elements;
    size_t bytes;
} stage_array_size_t;

/* One of a stage's functions, and how to call it on arrays in main memory. */
typedef struct stage_version {
    const char *name; /* such as "CPU" */
    sundog_stage_function function;

    /* NULL to call it directly. Each array may be overrun by its own size on both sides. Gives
     * false if the device failed. */
    bool (*call)(const struct stage_version *version, const sundog_block *block,
                 const stage_array_size_t *sizes, int count, int *status);
    int device;
} stage_version_t;

/* Runs in place of the statement's call on the block. If all versions keep to the description and
 * agree, the block's arrays get their results. */
bool stage_check(const statement_t *statement, const field_t *fields, const sundog_block *block,
                 const stage_version_t *versions, int version_count);

#endif
