/* Lowering turns the syntax tree into lowered statements. This is what the files in lower/ offer to
 * each other, and to the declarations, whose sizes and values are constant expressions too.
 *
 * Funcs, lets and stages are inlined. Regions, pointwise conditions and sweeps become the checker's
 * context, which each statement takes on when it is added. Where a function takes a `purpose`, that
 * is the subject of its message: "a parameter" must be a constant. */
#ifndef SUNDOG_STENCILS_LANGUAGE_LOWER_H
#define SUNDOG_STENCILS_LANGUAGE_LOWER_H

#include "stencils/language/neighbours.h"

/* ---- expression.c ---- */

const expr_t *lower_expression(checker_t *checker, const ast_t *node);
const expr_t *lower_constant(checker_t *checker, const ast_t *node, const char *purpose);
double lower_whole_number(checker_t *checker, const ast_t *node, const char *purpose);
int lower_axis(checker_t *checker, const ast_t *node); /* -1 if the expression is no axis */

bool is_constant(checker_t *checker, location_t at, const expr_t *value);
double constant_whole_number(checker_t *checker, location_t at, const expr_t *value,
                             const char *purpose);

/* ---- lookups.c ---- */

/* The computed indices of one subscript. */
typedef struct lookup {
    checker_t *checker;
    location_t at;
    axes_t axes;
    const expr_t *index[FIRST_EXTRA + LIMIT_EXTRA_DIMS];
} lookup_t;

const expr_t *lookup_apply(const lookup_t *lookup, const expr_t *value);

/* The value rounded down and clamped to 0..most; 0 for NaN. */
const expr_t *floor_and_clamp(checker_t *checker, const expr_t *value, int most);

/* ---- region.c and bound.c ---- */

void lower_region(checker_t *checker, ast_list_t slices); /* narrows the context's region */
int lower_index(checker_t *checker, const ast_t *node, int axis);

/* The place of an index on its axis, where a negative one counts from the end. */
int index_within(checker_t *checker, location_t at, double index, int axis);

/* Narrows the context's bound to the levels k for which `k op limit` holds. Gives the range of
 * levels that can pass, whatever the limit turns out to be. */
range_t bound_levels(checker_t *checker, location_t at, const expr_t *limit, operation_t op);

/* The context's mask and bound together, or NULL. */
const expr_t *context_condition(checker_t *checker);

void lower_temps(checker_t *checker, const ast_t *node);
void clear_bounded_temp(checker_t *checker, int field);

/* ---- Statements ---- */

void lower_block(checker_t *checker, ast_list_t statements);
void lower_assignment(checker_t *checker, const ast_t *node);
void lower_swap(checker_t *checker, const ast_t *node);
void lower_stage_call(checker_t *checker, const ast_t *call);
void lower_at(checker_t *checker, const ast_t *node);
void lower_record(checker_t *checker, const ast_t *node);
const expr_t *lower_reduction(checker_t *checker, const ast_t *node);

/* What is lowered between these two keeps the inputs of this line, wherever it is used. */
lowered_t *save_point_begin(checker_t *checker, const ast_t *node);
void save_point_end(checker_t *checker, lowered_t *save_point);

/* A read, without a use site, of the field or field array that a name such as q or q[g=1] stands
 * for; and the name of that. */
const expr_t *lower_fields(checker_t *checker, const ast_t *name, const char *purpose);
const char *fields_name(const checker_t *checker, const expr_t *read);

/* `node` is an assignment or a report. */
void assign_scalar(checker_t *checker, const ast_t *node, const char *name, int scalar);

/* Adds an assignment in the context for each component of `target`, one after the other. */
void assign_components(checker_t *checker, const ast_t *node, const expr_t *target,
                       const expr_t *value);

#endif
