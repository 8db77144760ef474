/* Gathers, which make a read at a computed distance cost one load.
 *
 * The front end writes f[i + clamp(x, -4, 3), j + clamp(y, -4, 3)] as a tree of selects among all
 * 64 reads, since that is what the checks and the interpreter understand. This finds such trees by
 * their shape, and replaces each by an OP_GATHER whose entry is computed from the distances. */
#ifndef SUNDOG_STENCILS_GATHER_H
#define SUNDOG_STENCILS_GATHER_H

#include "stencils/program.h"

/* The statements, with gathers in their assignments and reductions. Sweeps stay as they are. */
statement_list_t gather_reads(arena_t *arena, program_t *program, statement_list_t statements);

/* How many columns a gather or a lookup chooses from, along i or j. */
static inline int gather_span(const expr_t *gather, int axis)
{
    const expr_t *first = gather->operands[0], *last = gather->operands[gather->op == OP_GATHER];
    return last->offset[axis] - first->offset[axis] + 1;
}

/* The read of one of those columns, counted with i fastest. */
static inline expr_t gather_column(const expr_t *gather, int number)
{
    expr_t read = *gather->operands[0];
    read.offset[AXIS_I] += number % gather_span(gather, AXIS_I);
    read.offset[AXIS_J] += number / gather_span(gather, AXIS_I);
    return read;
}

#endif
