/* A plan: a graph on a layout, with the halos that each node needs.
 * Planning is a pure function, so any layout can be planned in one process. */
#ifndef SUNDOG_HALO_PLAN_H
#define SUNDOG_HALO_PLAN_H

#include "graph/graph.h"
#include "halo/decomposition.h"
#include "halo/mesh_blocks.h"

/* One of the four sides or four corners of a field's halo, for every block. On a mesh it is some
 * rings, with no side or depth, and of the boxes only the levels count. */
typedef struct requirement {
    int field;
    int side[2];   /* -1, 0 or 1 along i and j */
    int depth[2];  /* 0 where the side is */
    box_t points;  /* only those of the halo that are in here; they may lie past the grid's edges */
    box_t readers; /* only for the blocks that have some of these points */
    ring_set_t rings;

    /* The deepest read that asks for it, and its node. */
    int offset[AXIS_COUNT], path;
    int node;
} requirement_t;

typedef LIST(requirement_t) requirement_list_t;

typedef struct plan {
    arena_t arena;
    target_t target;
    const subdomains_t *subdomains;       /* of the ranks, if they are given */
    const struct pass_observer *observer; /* may be given at the start */
    graph_t *graph;
    decomposition_t decomp;
    int halo[2];                /* the points that arrays have beyond their block */
    int *cell_ranks;            /* may be given at the start, for a mesh */
    mesh_blocks_t *mesh_blocks; /* NULL on a rectangular grid */
    storage_t storage;
    struct host_arrays *host_arrays; /* a host's arrays, or NULL; see wrapped.h */

    /* For each node: what it reads; and that, with what the nodes after it will read of fields that
     * do not change first. If a node needs an exchange, all that is due goes along. */
    requirement_list_t *requirements, *due;
    bool *changes; /* for each field, whether a step may write it */
} plan_t;

/* A plan starts as {.target = ..., .shares = ...}, and does not move. It is freed through its
 * arena, also if this fails. */
bool plan_make(plan_t *plan, program_t *program, int ranks, const int blocks[2], int workers);

/* As decomp_part, but on a mesh with the block's own indices along i. */
box_t plan_part(const plan_t *plan, box_t block, axes_t axes, bool once);

static inline const array_shape_t *plan_shape(const plan_t *plan, int field)
{
    return storage_shape(&plan->storage, plan->graph->fields.items, field);
}

/* The points of a kernel or a call that a block, or a piece of one, computes. */
box_t plan_points(const plan_t *plan, const node_t *node, box_t piece);

/* The bytes of one block's array for a field. */
size_t plan_array_bytes(const plan_t *plan, int field);

/* At most what a rank needs for its arrays and messages, and the size of one message. */
double plan_rank_bytes(const plan_t *plan);
double plan_message_bytes(const plan_t *plan);

#endif
