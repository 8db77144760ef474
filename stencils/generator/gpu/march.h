/* Marching kernels (2.5-D blocking in registers). A thread has a few neighbouring columns, which it
 * loads and stores as vectors, and marches along j or k. If that is k, it has several rows too.
 *
 * Each reuse buffer is a stage of a software pipeline. An iteration computes the stage's newest row
 * or level, and a sliding window of registers keeps the older ones for later stages. Other columns
 * come by warp shuffles, so the threads at the ends of a warp only serve the others. A tile starts
 * with some iterations that fill the pipeline. Fields have such windows too, as far as registers
 * go. */
#ifndef SUNDOG_STENCILS_GENERATOR_GPU_MARCH_H
#define SUNDOG_STENCILS_GENERATOR_GPU_MARCH_H

#include "stencils/generator/device_model.h"
#include "stencils/generator/gpu/gpu.h"

/* A vector of a field, or one element of it, that each iteration loads. Its offsets along the axis
 * of the march count from the iteration's own row or level. */
typedef struct load {
    const expr_t *read; /* of its first element, with no shift along that axis */
    unsigned elements;  /* a bit for each that is used */
    int oldest, newest; /* that its window holds */
    int earliest;       /* that a tile's first point needs */
    int stage;          /* before which it is made */
    bool leads;         /* it brings its points from memory, and the others find them in a cache */

} load_t;

typedef struct pipeline {
    int axis, width, rows; /* of the march, and of a thread */
    reuse_t reuse;
    LIST(load_t) loads;
    int warm_up; /* iterations */

} pipeline_t;

/* The pipeline of one of the kernel's nests, in the generator's variant. */
pipeline_t pipeline_make(generator_t *generator, const loop_nest_t *nest);

/* Its stages are its buffers, in their order, and then the nest's stores. */
static inline int pipeline_stages(const pipeline_t *pipeline)
{
    return pipeline->reuse.buffers.count + 1;
}

reuse_buffer_t pipeline_stage(const pipeline_t *pipeline, int stage);

/* All that a thread computes of a stage in one iteration: its columns are the stores. */
body_t pipeline_body(generator_t *generator, const pipeline_t *pipeline, int stage);

/* The load that serves a read of a stage which is `lead` ahead; NULL if the stage loads it itself.
 */
load_t *pipeline_load(const generator_t *generator, const pipeline_t *pipeline, const expr_t *read,
                      int lead);

/* The elements in a vector of this field. */
int pipeline_vector(const generator_t *generator, const pipeline_t *pipeline, int field);

/* The threads at the start and at the end of a warp that only serve the others. */
static inline int pipeline_margin(const pipeline_t *pipeline, int side)
{
    int columns =
        side == SIDE_LOW ? -pipeline->reuse.columns.begin : pipeline->reuse.columns.end - 1;
    return (columns + pipeline->width - 1) / pipeline->width;
}

launch_t gpu_write_march(generator_t *generator);

#endif
