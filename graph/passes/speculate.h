/* Guesses at conditions that no step changes, such as the coasts of a basin or a point source.
 *
 * Where `init` gives a field by a formula, the planner can try such a condition at sample points.
 * If all agree, the core of a kernel takes that outcome for granted, under a guard that sends any
 * other point the general way. A wrong guess costs time and nothing else. */
#ifndef SUNDOG_GRAPH_PASSES_SPECULATE_H
#define SUNDOG_GRAPH_PASSES_SPECULATE_H

#include "graph/graph.h"

/* Finds the formulas of the fields that do not `change`. `prepare` is as for hoist_step. */
void speculate_start(graph_t *graph, const bool *changes, statement_list_t *prepare);

/* The pass with the guesses made, and with their guard. */
loop_nest_t speculate_nest(arena_t *arena, graph_t *graph, const loop_nest_t *nest);

/* Turns the guard into a read of a derived field, if there is one and that pays. `user` lends its
 * place in the text. */
bool speculate_derive_guard(graph_t *graph, loop_nest_t *fast, const statement_t *user);

#endif
