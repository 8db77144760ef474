/* The compiler passes, and the analyses that several of them use. Each pass takes the whole graph
 * to its next form, and is explained at the top of its own file. pipeline.c lists them in order. */
#ifndef SUNDOG_GRAPH_PASSES_PASSES_H
#define SUNDOG_GRAPH_PASSES_PASSES_H

#include "graph/access.h"
#include "graph/fusion_group.h"

void pack_lookup_tables(graph_t *graph);
void order_components(graph_t *graph);
void move_reductions(graph_t *graph);
void hoist_invariants(graph_t *graph);
void materialise_terms(graph_t *graph);
void fuse_statements(graph_t *graph);
void eliminate_dead_stores(graph_t *graph);
void block_time_steps(graph_t *graph);
void finish_kernels(graph_t *graph);
void keep_column_temporaries(graph_t *graph);
void predicate_control(graph_t *graph);
void add_scalar_code(graph_t *graph);
void reuse_buffers(graph_t *graph);

/* Four of them for a single section. The third gives the `kept` of the section's groups. */
void materialise_section(graph_t *graph, int section);
void fuse_section(graph_t *graph, int section);
bool *eliminate_dead_stores_in(graph_t *graph, int section);
void finish_section(graph_t *graph, int section);

/* ---- The cost model ---- */

enum { OPERATIONS_PER_BYTE = 4 }; /* the machine balance, between a CPU core's 2 and a GPU's 6 */
enum { MOST_TERMS = 1600 };       /* larger kernels run out of registers and compile slowly */

/* The cost of a parallel group that stores the outputs which are `kept`. Without `reusing`, every
 * shifted copy of an intermediate result is computed anew, which needs no more than registers. With
 * it, those results are in reuse buffers, and arithmetic overlaps with memory traffic. */
double group_cost(graph_t *graph, const fusion_group_t *group, const bool *kept, bool reusing);

typedef struct group_size {
    int terms;
    int halo; /* the distance of its furthest read in the horizontal */
} group_size_t;

group_size_t group_size(graph_t *graph, const fusion_group_t *group);

/* ---- Speculation ---- */

/* Says which section the next calls are about. Only the step and its time block speculate. */
void speculation_enter(graph_t *graph, int section);

/* The loop nest with the outcomes assumed, and with their guard. */
loop_nest_t speculate_nest(arena_t *arena, graph_t *graph, const loop_nest_t *nest);

/* Hoists a costly guard into a derived field of flags, which SECTION_PREPARE fills by a statement
 * with the source line of `user`. False if there is no guard or if that does not pay. */
bool speculate_derive_guard(graph_t *graph, loop_nest_t *fast, const statement_t *user);

#endif
