/* The compiler passes, and the analyses that several of them use. Each pass takes the whole graph
 * to its next form, and is explained at the top of its own file. pipeline.c lists them in order. */
#ifndef SUNDOG_GRAPH_PASSES_PASSES_H
#define SUNDOG_GRAPH_PASSES_PASSES_H

#include "graph/access.h"
#include "graph/passes/cost.h"

void pack_lookup_tables(graph_t *graph);
void find_edge_tests(graph_t *graph);
void find_components(graph_t *graph);
void simplify_temporaries(graph_t *graph);
void order_components(graph_t *graph);
void move_reductions(graph_t *graph);
void fuse_into_sweeps(graph_t *graph);
void hoist_invariants(graph_t *graph);
void materialise_terms(graph_t *graph);
void fuse_statements(graph_t *graph);
void split_kernels(graph_t *graph);
void eliminate_dead_stores(graph_t *graph);
void block_time_steps(graph_t *graph);
void finish_kernels(graph_t *graph);
void keep_column_temporaries(graph_t *graph);
void predicate_control(graph_t *graph);
void add_scalar_code(graph_t *graph);
void reuse_buffers(graph_t *graph);

/* Five of them for a single section. The fourth gives the `kept` of the section's groups. */
void materialise_section(graph_t *graph, int section);
void fuse_section(graph_t *graph, int section);
void split_section(graph_t *graph, int section);
bool *eliminate_dead_stores_in(graph_t *graph, int section);
void finish_section(graph_t *graph, int section);

/* For each field, whether it must outlast the section at hand; and whether the fused section has to
 * store it, for that or for its own sake. */
bool *find_lasting_fields(arena_t *arena, const graph_t *graph);
bool *find_kept_fields(arena_t *arena, graph_t *graph, int section);

/* Adds a temporary with the type, axes and rules of a field, and its name with a suffix. */
int graph_add_temporary_like(graph_t *graph, int field, const char *suffix);

/* ---- Statements ---- */

static inline bool statement_is_control(const statement_t *statement)
{
    return statement->kind == STATEMENT_REPEAT || statement->kind == STATEMENT_WHILE ||
           statement->kind == STATEMENT_IF;
}

/* Whether the second reads a field that the first writes. */
static inline bool accesses_feed(const accesses_t *writer, const accesses_t *reader)
{
    return accesses_share_field(&(accesses_t){.writes = writer->writes},
                                &(accesses_t){.reads = reader->reads});
}

/* An empty list with room for so many. Each pass copies a program's statements, and a list that
 * grew by doubling would take up to four times the memory. */
static inline statement_list_t statements_with_room(graph_t *graph, int count)
{
    return (statement_list_t){count ? ARENA_NEW(graph->arena, statement_t, count) : NULL, 0, count};
}

/* An assignment, a reduction or a sweep with its leaves replaced. Others stay as they are. */
statement_t statement_rewrite(graph_t *graph, const statement_t *statement, leaf_function_t replace,
                              void *data);

/* Rewrites each run, which is a basic block: the statements between one loop or `if` and the next.
 * The function may change the list that it is given, and give it back. */
typedef statement_list_t run_function_t(graph_t *graph, statement_list_t run, void *data);
statement_list_t rewrite_runs(graph_t *graph, statement_list_t statements, run_function_t *rewrite,
                              void *data);

/* ---- Speculation ---- */

/* Says which section the next calls are about. Only the step and its time block speculate. */
void speculation_enter(graph_t *graph, int section);

/* The loop nest with the outcomes assumed, and with their guard. */
loop_nest_t speculate_nest(arena_t *arena, graph_t *graph, const loop_nest_t *nest);

/* Hoists a costly guard into a derived field of flags, which SECTION_PREPARE fills by a statement
 * with the source line of `user`. False if there is no guard or if that does not pay. */
bool speculate_derive_guard(graph_t *graph, loop_nest_t *fast, const statement_t *user);

#endif
