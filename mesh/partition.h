/* The domain decomposition of a mesh. METIS divides the cells among ranks, and bisection
 * (locality.h) divides a rank's cells into blocks and orders them. Edges and vertices follow. */
#ifndef SUNDOG_MESH_PARTITION_H
#define SUNDOG_MESH_PARTITION_H

#include "mesh/mesh.h"

typedef struct numbering {
    int *order; /* the original numbers, block by block */
    int *start; /* for each block and one more, where it begins in `order` */
    int *place; /* for each original number, where it is in `order` */
} numbering_t;

/* Rank r has the blocks from r * blocks_per_rank on; some may be empty. An edge or a vertex is in
 * the block of one of its cells, and about as far along in it. */
typedef struct partition {
    int ranks, blocks_per_rank;
    numbering_t of[LOCATION_COUNT];
} partition_t;

/* The rank of each cell: the mesh's own `cell_ranks`, or else METIS's choice. NULL on failure.
 *
 * METIS draws on the C library's rand(), which another thread may disturb. So ranks that must agree
 * let one of them call this, and all put its answer in `cell_ranks`. */
int *mesh_cell_ranks(arena_t *arena, const mesh_t *mesh, int ranks);

/* NULL on failure. */
partition_t *mesh_partition(arena_t *arena, const mesh_t *mesh, int ranks, int blocks_per_rank);

/* The block of an element, given by its original number. */
int partition_block(const partition_t *partition, element_kind_t kind, int element);

#endif
