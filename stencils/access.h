/* Read and write sets: the fields and scalars that a statement uses. */
#ifndef SUNDOG_STENCILS_ACCESS_H
#define SUNDOG_STENCILS_ACCESS_H

#include "stencils/program.h"

typedef struct accesses {
    int_list_t reads, writes; /* fields */
    int_list_t scalars;       /* those read */
    int assigned_scalar;      /* or -1 */
} accesses_t;

/* Those of a statement; for a sweep, of all its body; for a loop or an `if`, of its condition. */
accesses_t statement_accesses(arena_t *arena, expr_pool_t *pool, const statement_t *statement);

/* Sets `written` for each field that the statements, or those within them, may write. */
void statements_mark_writes(expr_pool_t *pool, const statement_list_t *statements, bool *written);

void accesses_add(arena_t *arena, accesses_t *into, const accesses_t *more);
bool accesses_touch(const accesses_t *accesses, int field);
bool accesses_share_field(const accesses_t *a, const accesses_t *b);

/* Whether one writes what the other reads or writes. */
bool accesses_conflict(const accesses_t *a, const accesses_t *b);

#endif
