/* Read and write sets, extents, and the dependencies that follow from them. */
#ifndef SUNDOG_GRAPH_ACCESS_H
#define SUNDOG_GRAPH_ACCESS_H

#include "graph/graph.h"

/* Those of a statement; for a sweep, of all its body; for a loop or an `if`, of its condition. */
accesses_t statement_accesses(arena_t *arena, expr_pool_t *pool, const statement_t *statement);

/* Sets `written` for each field that the statements, or those within them, may write. */
void statements_mark_writes(expr_pool_t *pool, const statement_list_t *statements, bool *written);

/* The reads of a statement as written, each over the statement's region. */
extent_list_t statement_extents(arena_t *arena, expr_pool_t *pool, const statement_t *statement);

/* Adds the reads of a pass, each over the points where the tests of regions let it matter. */
void nest_extents(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest,
                  extent_list_t *extents);

/* The points that a reach reads. They may lie past the edges of the grid. */
box_t extent_points(const graph_t *graph, const extent_t *extent);

void accesses_add(arena_t *arena, accesses_t *into, const accesses_t *more);
bool accesses_touch(const accesses_t *accesses, int field);
bool accesses_share_field(const accesses_t *a, const accesses_t *b);

/* Whether one writes what the other reads or writes. */
bool accesses_conflict(const accesses_t *a, const accesses_t *b);

/* Fills in `after` for the nodes first..end-1, which make up one section. */
void graph_link(graph_t *graph, int first, int end);

#endif
