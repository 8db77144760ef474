/* Fusion into sweeps, on statements. A sweep is bound by memory, and its temporaries compete for
 * the little room that keeps them out of it. So, in each run of statements:
 *
 * - A light temporary that only sweeps read is substituted into them, as a let would be.
 * - Sweeps in one direction become one. Their temporaries that then hold the same values, such as
 *   the factors of two solves with one matrix, become one too. So do the sweeps of a few
 *   components of a field array.
 * - A light assignment next to a sweep, which it feeds or is fed by, moves into it. So do
 *   heavy ones, where the device has threads enough, if no related one stays behind.
 *
 * Sweeps that stay apart may still share a kernel; see fuse.c. */
#ifndef SUNDOG_GRAPH_PASSES_SWEEPS_H
#define SUNDOG_GRAPH_PASSES_SWEEPS_H

#include "graph/passes/passes.h"

/* ---- split_sweeps.c ---- */

/* Whether the sweep does the same as its parts would, one after the other. `parts` has a number for
 * each statement of the body. */
bool sweep_same_in_parts(graph_t *graph, const statement_t *sweep, const int *parts);

/* Puts an assignment at the start or the end of the sweep's body, if that changes no value. */
bool sweep_take_in(graph_t *graph, statement_t *sweep, const statement_t *statement, bool at_start);

/* ---- sweep_run.c ---- */

enum { SWEEP_REACH = 48 }; /* statements that a search goes through, which keeps the pass linear */

/* How many statements of the section use a field. A sweep counts as one. */
typedef struct field_users {
    int all, writers;
    int outside_sweeps;
} field_users_t;

/* A run that is being changed. A statement that has gone is a sweep without a body. */
typedef struct sweep_run {
    graph_t *graph;
    arena_t scratch;
    statement_list_t statements;
    accesses_t *accesses; /* of each */
    field_users_t *users; /* for each field */
} sweep_run_t;

static inline bool is_live_sweep(const statement_t *statement)
{
    return statement->kind == STATEMENT_SWEEP && statement->body.count;
}

static inline bool sweep_has_gone(const statement_t *statement)
{
    return statement->kind == STATEMENT_SWEEP && !statement->body.count;
}

void sweep_run_replace(sweep_run_t *run, int place, statement_t statement);
void sweep_run_remove(sweep_run_t *run, int place);

/* The axes of a sweep's kernel, and the box of its columns, with all levels. */
axes_t sweep_axes(const graph_t *graph, const statement_t *sweep);
box_t sweep_columns(const graph_t *graph, const statement_t *sweep);

/* ---- sweep_inputs.c and merge_sweeps.c ---- */

void substitute_into_sweeps(sweep_run_t *run);
void merge_sweeps(sweep_run_t *run);
void move_into_sweeps(sweep_run_t *run);

#endif
