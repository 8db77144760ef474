/* Read and write sets: the fields and scalars that a statement uses. Two statements can be
 * reordered or fused only if their sets do not conflict. */
#ifndef SUNDOG_STENCILS_ACCESS_H
#define SUNDOG_STENCILS_ACCESS_H

#include "stencils/program.h"

typedef struct accesses {
    int_list_t reads, writes; /* fields */
    int_list_t scalars;       /* those read */
    int_list_t assigned;      /* scalars */
} accesses_t;

/* Those of a statement; for a sweep, of all its body; for a loop or an `if`, of its condition. */
accesses_t statement_accesses(arena_t *arena, expr_pool_t *pool, const statement_t *statement);

/* Sets `written` for each field that the statements, or those within them, may write. */
void statements_mark_writes(expr_pool_t *pool, const statement_list_t *statements, bool *written);

void accesses_add(arena_t *arena, accesses_t *into, const accesses_t *more);
bool accesses_touch(const accesses_t *accesses, int field);
bool accesses_share_field(const accesses_t *a, const accesses_t *b);

/* Whether the first reads or assigns a scalar that the second assigns. */
bool accesses_use_assigned(const accesses_t *user, const accesses_t *writer);

/* Whether one writes what the other reads or writes. */
bool accesses_conflict(const accesses_t *a, const accesses_t *b);

/* ---- The arrays of hand-written stages ---- */

/* A box widened, along these axes, by the extent of an access. */
box_t stage_access_box(box_t box, const sundog_access *access, axes_t axes);

/* An array that holds just this box, i fastest. Its stride is 0 along the other axes. */
sundog_array stage_array_over(void *data, box_t box, axes_t axes);

/* Visits the points of a box, i fastest, as the array of indices `p`. */
#define FOR_EACH_POINT(p, box)                                                                     \
    FOR_EACH_ROW (row_, level_, box)                                                               \
        for (int p[] = {(box).along[AXIS_I].begin, row_, level_};                                  \
             p[AXIS_I] < (box).along[AXIS_I].end; p[AXIS_I]++)

static inline ptrdiff_t stage_array_position(const sundog_array *array, const int p[AXIS_COUNT])
{
    return array->offset + p[0] * array->stride[0] + p[1] * array->stride[1] +
           p[2] * array->stride[2];
}

/* Whether it assigns every point of its target, under no condition. */
bool statement_assigns_all(const program_t *program, const statement_t *statement);

#endif
