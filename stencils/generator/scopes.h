/* Scopes: the terms that only one side of a condition needs, so that a branch can skip them. */
#ifndef SUNDOG_STENCILS_GENERATOR_SCOPES_H
#define SUNDOG_STENCILS_GENERATOR_SCOPES_H

#include "stencils/generator/generator.h"

enum { OUTERMOST_SCOPE = 0 };

/* The scope of operand 1 or 2 of the OP_SELECT at this place in the walk. */
static inline int scope_of_side(int select, int operand)
{
    return 2 * select + operand;
}

/* The scope of each term. A side has a scope of its own if its operand is in it. */
int *scopes_find(arena_t *arena, const dag_t *dag, axes_t axes, branching_t branching);

#endif
