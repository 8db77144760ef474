/* The IR of a checked program: plain statements on numbered fields and scalars.
 *
 * Parameters, functions, `let` and stage calls have been substituted, pointwise `if` has become
 * masks, and every reduction is a statement of its own. No read leaves the grid without a rule, or
 * finds a temporary unwritten. The interpreter and the planner both start from here. */
#ifndef SUNDOG_STENCILS_PROGRAM_H
#define SUNDOG_STENCILS_PROGRAM_H

#include "stencils/accumulator.h"
#include "stencils/dag.h"
#include "stencils/points.h"
#include "stencils/requirement.h"

typedef struct scalar {
    const char *name;
    double first_value;
    bool declared;        /* by the user, not made by the compiler */
    unsigned computed_in; /* set by the planner; see graph_computes */
} scalar_t;

extern const char *const REDUCTION_NAMES[REDUCE_MAXVAL + 1];

/* What joins two points of a reduction, and its value over none. */
operation_t reduction_operation(reduction_t reduction);
double reduction_of_nothing(reduction_t reduction);

/* Scalar 0 is `step_number`, which no statement assigns. */
enum { SCALAR_STEP_NUMBER = 0 };

typedef enum statement_kind {
    /* Field `target` = `value`, in `region`, where `mask` (if any) is not 0. `value` is already in
     * the target's type. `value` and `mask` have only axes of the target, and the region is [0, 1)
     * along the others; but in a sweep all three keep k, whatever the target. */
    STATEMENT_ASSIGN,
    /* Field `target` = field `source`, in `region`. The source has the same type, and also i or j
     * or both where the target lacks them; along those the region is a single index. The region's
     * strides are 1. */
    STATEMENT_SPREAD,
    /* Scalar `target` = `value`, which has only constants and scalars. */
    STATEMENT_SCALAR,
    /* Scalar `target` = `reduction` of `value` over `region`, which is [0, 1) along the axes that
     * the argument lacks as written. `axes` holds the others. If it `continues`, the points of the
     * statement before, a reduction to the same scalar, count too, and nothing is rounded in
     * between. */
    STATEMENT_REDUCE,
    /* Fields `target` and `source` exchange their contents. They differ. */
    STATEMENT_SWAP,
    /* The hand-written stage `call` runs over `region`, whose strides are 1, and `axes`. */
    STATEMENT_CALL,
    /* At each of the listed `points` that is in `region`, in the order of the list, `value` goes
     * into the field `target`; or, if that is -1, into the list's `series`. It reads the target
     * only at the point itself. The region's hull is the box around those points. */
    STATEMENT_POINTS,
    /* `body` runs level by level. It has only assignments, whose targets have the same horizontal
     * axes and are not read there with a horizontal shift. */
    STATEMENT_SWEEP,
    /* `body` runs `count` times, at least once. */
    STATEMENT_REPEAT,
    /* `prelude` runs, and then, if `value` is not 0, `body`; and so on. */
    STATEMENT_WHILE,
    /* `body` runs if `value` is not 0, else `otherwise`. Here and in a `while`, `value` has only
     * constants and scalars. */
    STATEMENT_IF
} statement_kind_t;

/* The fields that it writes have both i and j, and none is passed twice. */
typedef struct call {
    const sundog_stage *stage;
    const int *fields; /* one for each access */
    const int *paths;  /* for each access: 0, or on a mesh the way to its first neighbour */
    const expr_t *const *scalars; /* one for each of the stage's scalars */
} call_t;

typedef LIST(struct statement) statement_list_t;

/* No statement has an empty region. Expressions have been through expr_compute. */
typedef struct statement {
    statement_kind_t kind;
    location_t at;
    const char *stage; /* the innermost stage around it, or "init", "step" or "report" */
    int target, source;
    region_t region;
    axes_t axes;
    const expr_t *value, *mask;
    reduction_t reduction;
    bool continues;
    call_t call;
    const point_list_t *points;
    int series;
    bool backward;
    int64_t count;
    statement_list_t prelude, body, otherwise;
    int component; /* set by the planner: from 1, if it is alike for many components */
    bool defines;  /* set by the planner: no earlier value of its target, a temporary, is read again
                    */
} statement_t;

/* The expressions of the statement itself, as roots: its value and then any mask, or the scalars of
 * a call. */
dag_t statement_dag(arena_t *arena, expr_pool_t *pool, const statement_t *statement);

/* The name by which a user knows what it does. */
const char *statement_stage(const statement_t *statement);

typedef struct report {
    const char *name;
    int scalar; /* which the report section assigns */
} report_t;

typedef enum { SECTION_INIT, SECTION_STEP, SECTION_REPORT, SECTION_COUNT } section_t;

typedef struct setting {
    const char *name;
    double value;
} setting_t;

/* One entry of the model signature, which lists all that decides what a program computes, such as
 * "parameter dt" and "20". A value that starts with '#' is a digest. See language/signature.c. */
typedef struct signature_entry {
    const char *name, *value;
} signature_entry_t;

/* An attribute that a field, a field array or "time" has in files. */
typedef struct description {
    const char *subject, *attribute, *text;
} description_t;

/* A program starts as {0}, is given its settings and stages, is checked once, and does not move. */
typedef struct program {
    arena_t arena;
    LIST(setting_t) settings; /* a later one overrides an earlier one of the same name */
    int_list_t in_any_case;   /* the settings whose names are Fortran's, from a namelist */
    int_list_t changes; /* those for which a restart may find other values in its checkpoint */
    LIST(sundog_stage) stages; /* the hand-written ones */
    LIST(const char *)
    files; /* the real paths of its texts, tables and mesh; see program_note_file */
    const struct mesh *mesh;     /* or NULL */
    struct nan_check *nan_check; /* NULL unless the first NaN is to stop a run */
    const source_t *source;      /* its main text */
    struct blends *blends;       /* NULL, or the forcing that its step interpolates; see blend.h */
    LIST(struct gathering *) gatherings; /* of means and extremes; see statistics.h */
    const char *kernel_folder;           /* NULL unless its kernels are compiled ahead of time */
    bool is_routine; /* its step is called on new arrays each time; see runtime/calls/routine.h */

    domain_t domain;
    expr_pool_t pool;
    LIST(setting_t) parameters;
    LIST(field_t) fields;
    LIST(scalar_t) scalars;
    LIST(report_t) reports;
    LIST(point_list_t *) point_lists;
    statement_list_t sections[SECTION_COUNT];
    requirements_t requirements;
    int stop_scalar; /* which `stop` sets to 1, and nothing clears; 0 if the program has none */
    LIST(signature_entry_t) signature; /* in the order of their names */
    LIST(description_t) descriptions;  /* a later one overrides an earlier one */
    double time_per_step;              /* 0 unless it is described */
    text_t warnings;
    uint64_t fingerprint; /* of the texts, settings and stage descriptions, for ranks to compare */
} program_t;

/* Whether its kernels must serve other parameters and horizontal sizes too. */
static inline bool program_is_resizable(const program_t *program)
{
    return program->kernel_folder || program->is_routine;
}

/* Notes that the program was made from this file, if it exists, so that no output replaces it. */
void program_note_file(program_t *program, const char *path);

/* For adding to a checked program, before it is planned. The first two return the new number. The
 * third gives a statement that covers the whole of some axes. */
int program_add_field(program_t *program, field_t field);
int program_add_scalar(program_t *program, const char *name, double first_value);
statement_t statement_whole(const program_t *program, statement_kind_t kind, int target,
                            const expr_t *value, axes_t axes);

/* The number of the declared field or scalar; or -1, after a fail_call that lists the names. */
int program_find_field(const program_t *program, const char *name);
int program_find_scalar(const program_t *program, const char *name);

#endif
