/* A patch is a copy, in main memory, of what a hand-written stage may read to compute a box. The
 * stage check works on patches, so it costs the same on a grid of any size and on any device.
 *
 * On a mesh, the box keeps the numbers that its block gives its elements. The neighbours outside
 * it are numbered anew, after its end, and the patch has tables of its own that lead to them. */
#ifndef SUNDOG_STENCILS_DEBUG_STAGE_PATCH_H
#define SUNDOG_STENCILS_DEBUG_STAGE_PATCH_H

#include "stencils/program.h"

/* Rows of bytes that move between a device's buffer and main memory. Pitches are in bytes. */
typedef struct stage_rows {
    void *buffer;
    size_t offset, pitch;
    char *host;
    size_t host_pitch, width, count;
    bool to_host;
} stage_rows_t;

/* The memory of a GPU. A copy follows the work in the stream, and is over when it returns. */
typedef struct stage_device {
    const char *name; /* such as "CUDA" */
    void *(*allocate)(void *stream, size_t bytes);
    void (*release)(void *buffer);
    bool (*copy)(void *stream, const stage_rows_t *rows);
} stage_device_t;

/* A call of a stage's function, which is about to be made. */
typedef struct stage_call {
    const statement_t *statement;
    const domain_t *domain;
    const field_t *fields;
    const sundog_block *block;
    sundog_stage_function function;
    const stage_device_t *device; /* that holds the block's arrays; NULL for main memory */
} stage_call_t;

typedef struct stage_patch {
    const stage_call_t *call;
    box_t box;
    range_t reach;                     /* along i: the box, and on a mesh all its neighbours */
    sundog_array *arrays, *neighbours; /* as in a block */
} stage_patch_t;

box_t stage_block_box(const sundog_block *block);

/* The block with the same arguments, for another box. */
sundog_block stage_block_over(const sundog_block *block, box_t box);

/* The axes along which the array of an access has more than one place. */
axes_t stage_call_axes(const stage_call_t *call, int access);

/* Strides for an array that holds just this box, in the same order as those of the block's own
 * array, since a stage may count on the axis that is fastest. */
sundog_array stage_call_layout(const stage_call_t *call, int access, box_t box);

/* These fail only if the device does. The second writes the patch's outputs back to the block. */
bool stage_patch_fetch(arena_t *arena, const stage_call_t *call, box_t box, stage_patch_t *patch);
bool stage_patch_store(const stage_patch_t *patch);

/* Sets a flag for each index from reach.begin that a part of the patch may read through the table
 * of an access. Its own elements are among them if the field lies where the stage works. */
void stage_patch_mark_neighbours(const stage_patch_t *patch, int access, range_t elements,
                                 bool *marks);

#endif
