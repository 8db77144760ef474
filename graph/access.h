/* Access extents, which say where a node reads, and the dependencies between nodes. A node depends
 * on the last writer of all that it uses, and a writer also on the readers since then. */
#ifndef SUNDOG_GRAPH_ACCESS_H
#define SUNDOG_GRAPH_ACCESS_H

#include "graph/graph.h"

/* The reads of a statement as written, each over the statement's region. */
extent_list_t statement_extents(arena_t *arena, expr_pool_t *pool, const statement_t *statement);

/* Adds the reads of a loop nest, each over the points where the tests of regions let it matter. */
void nest_extents(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest,
                  extent_list_t *extents);

/* The same, but for what a nest on the last face computes there for a field on cells. */
void nest_needed_extents(arena_t *arena, const graph_t *graph, const loop_nest_t *nest,
                         extent_list_t *extents);

/* The points that an extent reads. They may lie past the edges of the grid. */
box_t extent_points(const graph_t *graph, const extent_t *extent);

/* Whether it takes a value from a boundary rule of i or j. A field on cells that is read from the
 * last face does so without any shift. */
bool extent_needs_rule(const graph_t *graph, const extent_t *extent);

/* For each piece of work in a sequence, the places of the nearest earlier ones that it follows. */
int_list_t *dependencies_find(arena_t *arena, const graph_t *graph, const accesses_t *work,
                              int count);

/* All the nodes of a section, each before those within it. */
node_list_t section_nodes(arena_t *arena, const graph_t *graph, int section);

/* For each field, whether it outlasts its section, that is, whether it is no temporary. */
bool *graph_lasting_fields(arena_t *arena, const graph_t *graph);

/* The dependency analysis, as a pass: it numbers the nodes and fills in their `after`. */
void graph_link(graph_t *graph);

#endif
