/* Layers on a mesh: the parts of a pass that belong to a neighbour, such as the divergence in a
 * cell beside an edge. Elements that follow each other have most neighbours in common, so the
 * columns of a layer are computed once for a number of them, and kept on the chip. */
#ifndef SUNDOG_STENCILS_GENERATOR_MESH_REUSE_H
#define SUNDOG_STENCILS_GENERATOR_MESH_REUSE_H

#include "stencils/generator/reuse.h"

typedef struct mesh_reuse_buffer {
    int symbol;          /* of its reads, which have one of the paths */
    const expr_t *value; /* at the element that they end on */
    int_list_t paths;
} mesh_reuse_buffer_t;

typedef struct mesh_reuse {
    LIST(mesh_reuse_buffer_t) buffers; /* none reads another */
    loop_nest_t nest;
} mesh_reuse_t;

/* `price` is as for reuse_find. */
mesh_reuse_t mesh_reuse_find(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price);

#endif
