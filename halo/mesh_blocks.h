/* A mesh cut into blocks.
 *
 * The partition puts the elements of each location in a row of "places", block after block. A
 * block's arrays hold its own elements and then its halo, both in the order of their places. The
 * halo is the union of "rings": the elements of others that a sequence of neighbourhoods reaches.
 */
#ifndef SUNDOG_HALO_MESH_BLOCKS_H
#define SUNDOG_HALO_MESH_BLOCKS_H

#include "mesh/partition.h"
#include "stencils/connectivity.h"
#include "stencils/kernel.h"

enum { MOST_RINGS = 64 };

typedef uint64_t ring_set_t; /* a bit for each */

typedef struct ring {
    int before; /* the ring of the sequence without its last neighbourhood, or -1 */
    int neighbourhood;
    int_list_t *places; /* for each block, ascending */
    bool is_empty;      /* for all blocks */
} ring_t;

typedef struct mesh_blocks {
    arena_t *arena;
    const domain_t *domain;
    const partition_t *partition;
    int block_count;
    LIST(ring_t) rings;

    /* Once all rings are known. */
    int_list_t *halos[LOCATION_COUNT]; /* for each block */
    int most_held[LOCATION_COUNT];     /* by any block, its halo included */
    int_list_t starts;                 /* of a block's tables; see stencils/generator/mesh.h */
} mesh_blocks_t;

mesh_blocks_t *mesh_blocks_create(arena_t *arena, const domain_t *domain,
                                  const partition_t *partition);

/* The ring at the end of a path, which is added if it is new; or -1 after a failure. */
int mesh_blocks_ring(mesh_blocks_t *mesh_blocks, int path);

/* After the last new ring: finds the halos, and gives the shapes of arrays. */
bool mesh_blocks_finish(mesh_blocks_t *mesh_blocks, storage_t *storage);

/* The places that a block owns; and the owner of one. */
range_t mesh_blocks_own(const mesh_blocks_t *mesh_blocks, int block, int location);
int mesh_blocks_owner(const mesh_blocks_t *mesh_blocks, int location, int place);

/* The index of a place in a block's arrays, or NO_NEIGHBOUR if it does not hold that. */
int mesh_blocks_index(const mesh_blocks_t *mesh_blocks, int block, int location, int place);

/* The places of a block's halo that are in some of these rings, ascending. */
int_list_t mesh_blocks_halo(arena_t *arena, const mesh_blocks_t *mesh_blocks, int block,
                            ring_set_t rings);

/* As path_table, but within the array of a block's tables. */
sundog_array mesh_blocks_table(const mesh_blocks_t *mesh_blocks, int path, void *tables);

/* Writes the array of a block's tables. */
void mesh_blocks_fill_tables(const mesh_blocks_t *mesh_blocks, int block, int *tables);

#endif
