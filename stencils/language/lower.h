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
/* Only to see what an expression is: the statements of its reductions are dropped. */
const expr_t *lower_aside(checker_t *checker, const ast_t *node);

bool is_constant(checker_t *checker, location_t at, const expr_t *value);
double constant_whole_number(checker_t *checker, location_t at, const expr_t *value,
                             const char *purpose);

/* ---- arguments.c ---- */

/* The call itself; or, if it names an argument, a direct call of what is passed as that. What is
 * passed may leave out the last of the call's arguments. */
const ast_t *call_through_argument(checker_t *checker, const ast_t *call);

/* Between these two, the arguments of the func or stage stand for those of the call. */
void call_enter(checker_t *checker, const ast_t *call);
void call_leave(checker_t *checker);

/* As symbol_description, but for an argument it describes what is passed. */
const char *meaning_description(const symbol_t *symbol);

/* What a name stands for, perhaps through arguments; NULL if that is something else. */
symbol_t *named_table(const ast_t *node);
const expr_t *named_scalar(checker_t *checker, const ast_t *node); /* without a use site */

/* A read, without a use site, of the field or field array that a name such as q or q[g=1] stands
 * for; and the name of that. */
const expr_t *lower_fields(checker_t *checker, const ast_t *name, const char *purpose);
const char *fields_name(const checker_t *checker, const expr_t *read);

/* ---- subscript.c and distance.c ---- */

const expr_t *lower_subscript(checker_t *checker, const ast_t *node);

/* These give -1 if the expression is no axis. */
int lower_axis(checker_t *checker, const ast_t *node);
int axis_named_by(const checker_t *checker, const expr_t *value);

int constant_index(checker_t *checker, location_t at, const expr_t *index, int axis);

/* All that a computed shift can be when it is rounded down, in ascending order. */
int_list_t possible_distances(checker_t *checker, location_t at, const expr_t *distance);

/* ---- choice.c ---- */

typedef struct choice {
    checker_t *checker;
    location_t at;
    const expr_t *index;
    int count;
    const int *numbers; /* of the cases, in ascending order; NULL for 0, 1, ... */
    const expr_t *(*make_case)(const struct choice *choice, int number);
    const void *data;
    bool of_table; /* an index that binding finds out of range is then refused, at the use site */
    int use;
} choice_t;

/* The last case whose number is at most the index, or else the first. */
const expr_t *choose(const choice_t *choice);

/* As checker_rewrite, but of a choice whose index becomes a constant, only that case is visited and
 * kept. Unless `axes` is 0, `replace` must leave alone the leaves that have none of them. */
const expr_t *rewrite_and_decide(checker_t *checker, location_t at, const expr_t *root, axes_t axes,
                                 leaf_function_t replace, void *data);

void lower_table(checker_t *checker, const ast_t *node);
const expr_t *lower_table_entry(checker_t *checker, const ast_t *node, symbol_t *table);

/* ---- random.c ---- */

const expr_t *lower_random(checker_t *checker, const ast_t *node);

/* The value, which may be NULL, with its random numbers fitted to a target that has these axes. */
const expr_t *random_fit(checker_t *checker, location_t at, const expr_t *value, axes_t axes);

/* The same for the conditions around an assignment. All that they govern must get the same numbers.
 */
const expr_t *random_fit_mask(checker_t *checker, location_t at, axes_t axes);
#define RANDOM_NOT_DRAWN (~(axes_t)0)

/* On a mesh, moves random numbers to the location of the fields that they are combined with. */
const expr_t *random_join(checker_t *checker, location_t at, const expr_t *value);

/* The key of a random number at the binding's indices; or, unless it `binds`, shifted by them. */
const expr_t *random_add_indices(checker_t *checker, const expr_t *key, const binding_t *binding,
                                 bool binds);

/* ---- ending.c ---- */

void lower_stop(checker_t *checker, const ast_t *node);
void lower_require(checker_t *checker, const ast_t *node);
void check_requirement(checker_t *checker, const ast_t *node); /* one at the top level */

/* The condition of a loop, which holds no longer once a requirement has failed. */
const expr_t *unless_failed(checker_t *checker, const ast_t *node, const expr_t *condition);

/* ---- lookups.c ---- */

/* The computed indices of one subscript. */
typedef struct lookup {
    checker_t *checker;
    location_t at;
    axes_t axes;
    const expr_t *index[FIRST_EXTRA + LIMIT_EXTRA_DIMS];
    bool on_faces; /* lookup_apply finds out whether k has a last face */
} lookup_t;

const expr_t *lookup_apply(const lookup_t *given, const expr_t *value);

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
const expr_t *lower_at_save_point(checker_t *checker, const ast_t *line, const ast_t *node);

/* Adds an `if` of this kind, whose branches are yet to be filled. */
lowered_t *add_branches(checker_t *checker, const ast_t *node, lowered_kind_t kind,
                        const expr_t *condition);

/* Refuses what does not act point by point, in a sweep or under a pointwise `if`. */
void require_all_points(checker_t *checker, const ast_t *node, const char *what);

/* These take an assignment to a field. The last is for one such as q[m=2] = ... */
const expr_t *lower_assigned_value(checker_t *checker, const ast_t *node);
void assign_field(checker_t *checker, const ast_t *node, const expr_t *value);
void assign_at_indices(checker_t *checker, const ast_t *node);

/* `node` is an assignment or a report. */
void assign_scalar(checker_t *checker, const ast_t *node, const char *name, int scalar);

/* Adds an assignment in the context for each component of `target`, one after the other. */
void assign_components(checker_t *checker, const ast_t *node, const expr_t *target,
                       const expr_t *value);

#endif
