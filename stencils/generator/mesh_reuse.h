/* Layers on a mesh: the parts of a pass that belong to a neighbour, such as the divergence in a
 * cell beside an edge. Elements that follow each other have most neighbours in common, so the
 * columns of a layer are computed once for a number of them, and kept on the chip. */
#ifndef SUNDOG_STENCILS_GENERATOR_MESH_REUSE_H
#define SUNDOG_STENCILS_GENERATOR_MESH_REUSE_H

#include "stencils/generator/reuse.h"

typedef struct mesh_layer {
    int symbol;          /* of its reads, which have one of the paths */
    const expr_t *value; /* at the element that they end on */
    int_list_t paths;
} mesh_layer_t;

typedef struct mesh_layering {
    LIST(mesh_layer_t) layers; /* none reads another */
    pass_t pass;
} mesh_layering_t;

/* `price` is as for layers_find. */
mesh_layering_t mesh_layers_find(arena_t *arena, expr_pool_t *pool, const pass_t *pass, int price);

#endif
