/* Orders cells by recursive coordinate bisection, so that neighbours on the mesh are close in
 * memory. The same cuts divide a rank's cells into blocks. */
#ifndef SUNDOG_MESH_LOCALITY_H
#define SUNDOG_MESH_LOCALITY_H

#include "mesh/mesh.h"

typedef struct site {
    float at[3];
    int cell;
} site_t;

/* The position of each cell, by its number. A mesh without coordinates is laid out along a line, in
 * the order of a breadth-first search. */
site_t *locality_sites(arena_t *arena, const mesh_t *mesh);

/* Orders the sites by halving them again and again across their longest extent. The first cuts
 * make `parts` compact parts, of which part p starts at p * count / parts. */
void locality_order(site_t *sites, int count, int parts);

#endif
