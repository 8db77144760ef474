/* The part of planning halos that differs on a mesh: needs are rings, and parcels are lists.
 *
 * A mesh's layout is that of a grid with one row for each block, so block n has the box j = n. */
#ifndef SUNDOG_HALO_MESH_HALOS_H
#define SUNDOG_HALO_MESH_HALOS_H

#include "halo/exchange.h"

/* Partitions the mesh, and gives the plan its layout and patches. */
bool mesh_halos_start(plan_t *plan, const domain_t *domain, int ranks, const int blocks[2],
                      int workers);

/* Finds the rings of all that the graph loads, and the shapes of the arrays that hold them. */
bool mesh_halos_find(plan_t *plan);

/* False if the read needs no halo. */
bool mesh_halos_requirement(const plan_t *plan, const extent_t *extent, requirement_t *required);

/* The most points that a need has in any block. */
double mesh_halos_points(const plan_t *plan, const requirement_t *required);

/* As exchange_incoming. */
message_list_t mesh_halos_incoming(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                   int block);

/* Appends the indices that a parcel's elements have in the arrays of a block. */
void mesh_halos_list(arena_t *arena, const plan_t *plan, const segment_t *segment, int block,
                     int_list_t *indices);

#endif
