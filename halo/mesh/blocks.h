/* A mesh cut into blocks.
 *
 * The partition renumbers the elements of each location, block after block. The new number of an
 * element is its *place*. A block's arrays hold its own elements and then its halo, both in the
 * order of their places. The halo is a union of *rings*. A ring holds the elements of other blocks
 * that one sequence of neighbourhoods reaches, such as the cells of the edges of the block's cells.
 */
#ifndef SUNDOG_HALO_MESH_BLOCKS_H
#define SUNDOG_HALO_MESH_BLOCKS_H

#include "halo/plan.h"
#include "mesh/partition.h"
#include "stencils/connectivity.h"

enum { MOST_RINGS = 64 }; /* so that a set of them has a bit for each */

typedef struct ring {
    int before; /* the ring of the sequence without its last neighbourhood, or -1 */
    int neighbourhood;
    int_list_t *places; /* for each block, ascending */
    bool is_empty;      /* for all blocks */
} ring_t;

typedef struct mesh_blocks {
    decomposition_t base;
    arena_t *arena;
    const partition_t *partition;
    int count;
    LIST(ring_t) rings;

    /* Once all rings are known. */
    int_list_t *halos[LOCATION_COUNT]; /* for each block */
    int most_held[LOCATION_COUNT];     /* by any block, its halo included */
    int_list_t starts;                 /* of a block's tables; see stencils/generator/mesh.h */
} mesh_blocks_t;

/* Those of a plan whose domain is a mesh. */
static inline mesh_blocks_t *plan_mesh_blocks(const plan_t *plan)
{
    return (mesh_blocks_t *)plan->decomp;
}

/* The ring at the end of a path, which is added if it is new; or -1 after a failure. */
int mesh_blocks_ring(mesh_blocks_t *blocks, int path);

/* After the last new ring: finds the halos, and gives the shapes of arrays. */
bool mesh_blocks_finish(mesh_blocks_t *blocks, storage_t *storage);

/* The places that a block owns; and the owner of one. */
range_t mesh_blocks_own(const mesh_blocks_t *blocks, int block, int location);
int mesh_blocks_owner(const mesh_blocks_t *blocks, int location, int place);

/* The index of a place in a block's arrays, or NO_NEIGHBOUR if it does not hold that. */
int mesh_blocks_index(const mesh_blocks_t *blocks, int block, int location, int place);

/* The places of a block's halo that are in some of these rings, ascending. */
int_list_t mesh_blocks_halo(arena_t *arena, const mesh_blocks_t *blocks, int block, uint64_t rings);

/* As in decomposition_functions_t. */
void mesh_blocks_fill_tables(const decomposition_t *decomp, int block, int *tables);
sundog_array mesh_blocks_find_table(const decomposition_t *decomp, int path, void *tables);

#endif
