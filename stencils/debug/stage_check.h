/* The checking mode: holds a hand-written stage to its description.
 *
 * The stage runs on copies of its arrays, in which all that it has not declared holds a decoy. If
 * another decoy changes a result, a bisection finds the element that was read. If an element other
 * than an output has changed, the stage wrote it. */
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

    /* NULL to call it directly. Each array may be overrun by its own extent on both sides.
     * False if the device failed. */
    bool (*call)(const struct stage_version *version, const sundog_block *block,
                 const stage_array_size_t *extents, int count, int *status);
    int device;
} stage_version_t;

/* In place of the statement's call on the block. If all versions keep to the description and agree,
 * the block's arrays get their results. */
bool stage_check(const statement_t *statement, const field_t *fields, const sundog_block *block,
                 const stage_version_t *versions, int version_count);

#endif
