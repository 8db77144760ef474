/* The memory layout that kernels on a mesh expect.
 *
 * The levels of an element lie together, so a kernel looks its neighbours up once for the whole
 * column, and vectors and warps lie along k. Indices along i are a block's own, from 0. Every array
 * has a spare element at -1, where the paths through an empty slot end.
 *
 * All of a block's tables are one array of integers, which kernels get as a field. Entry t of it
 * says where row 0 of table t is. The first three tables give the numbers that cells, edges and
 * vertices have in the mesh, and the others are the neighbourhoods. Row -1 of each holds -1. */
#ifndef SUNDOG_STENCILS_GENERATOR_MESH_H
#define SUNDOG_STENCILS_GENERATOR_MESH_H

#include "stencils/connectivity.h"
#include "stencils/generator/generator.h"

enum {
    TABLES_OF_NEIGHBOURS = LOCATION_COUNT, /* the number of the first neighbourhood's table */
    PADDED_FROM = 16                       /* levels; shorter columns would be mostly padding */
};

/* Shapes for blocks that hold so many elements, and so many entries of tables. */
storage_t mesh_storage(const domain_t *domain, const int held[LOCATION_COUNT], int64_t entries);

#endif
