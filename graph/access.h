/* Access extents, which say where a node reads, and the dependencies between nodes. */
#ifndef SUNDOG_GRAPH_ACCESS_H
#define SUNDOG_GRAPH_ACCESS_H

#include "graph/graph.h"

/* The reads of a statement as written, each over the statement's region. */
extent_list_t statement_extents(arena_t *arena, expr_pool_t *pool, const statement_t *statement);

/* Adds the reads of a pass, each over the points where the tests of regions let it matter. */
void nest_extents(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest,
                  extent_list_t *extents);

/* The points that a reach reads. They may lie past the edges of the grid. */
box_t extent_points(const graph_t *graph, const extent_t *extent);

/* For each piece of work in a sequence, the places of the nearest earlier ones that it follows. */
int_list_t *dependencies_find(arena_t *arena, const graph_t *graph, const accesses_t *work,
                              int count);

/* Fills in `after` for the nodes first..end-1, which make up one section. */
void graph_link(graph_t *graph, int first, int end);

#endif
