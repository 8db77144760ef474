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

typedef struct patches {
    arena_t *arena;
    const grid_t *grid;
    const partition_t *partition;
    int block_count;
    LIST(ring_t) rings;

    /* Once all rings are known. */
    int_list_t *halos[LOCATION_COUNT]; /* for each block */
    int most_held[LOCATION_COUNT];     /* by any block, its halo included */
    int_list_t starts;                 /* of a block's tables; see stencils/generator/mesh.h */
} patches_t;

patches_t *patches_create(arena_t *arena, const grid_t *grid, const partition_t *partition);

/* The ring at the end of a path, which is added if it is new; or -1 after a failure. */
int patches_ring(patches_t *patches, int path);

/* After the last new ring: finds the halos, and gives the shapes of arrays. */
bool patches_finish(patches_t *patches, storage_t *storage);

/* The places that a block owns; and the owner of one. */
range_t patches_own(const patches_t *patches, int block, int location);
int patches_owner(const patches_t *patches, int location, int place);

/* The index of a place in a block's arrays, or NO_NEIGHBOUR if it does not hold that. */
int patches_index(const patches_t *patches, int block, int location, int place);

/* The places of a block's halo that are in some of these rings, ascending. */
int_list_t patches_halo(arena_t *arena, const patches_t *patches, int block, ring_set_t rings);

/* As path_table, but within the array of a block's tables. */
sundog_array patches_table(const patches_t *patches, int path, void *tables);

/* Writes the array of a block's tables. */
void patches_fill_tables(const patches_t *patches, int block, int *tables);

#endif
