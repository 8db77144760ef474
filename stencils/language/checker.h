/* The state that the phases of the front end share, and the phases themselves.
 *
 * Text becomes a syntax tree, whose names are then resolved. Lowering substitutes funcs, lets and
 * stage calls, which gives drafts: statements whose expressions are still exactly as written. The
 * checks run on those, and the last phases turn them into the program's statements.
 * The first mistake ends it all, by a jump back to program_check. */
#ifndef SUNDOG_STENCILS_LANGUAGE_CHECKER_H
#define SUNDOG_STENCILS_LANGUAGE_CHECKER_H

#include <setjmp.h>

#include "stencils/language/ast.h"

enum {
    LIMIT_TEXT_BYTES = 4 << 20, /* of all the files together */
    LIMIT_NAME_LENGTH = 100,
    LIMIT_NESTING = 200,           /* of brackets, blocks and `use` in the text */
    LIMIT_EXPANDED_NESTING = 1000, /* of operations and blocks, with funcs and stages expanded */
    LIMIT_NODES = 1000000,
    LIMIT_STATEMENTS = 100000, /* with stage calls expanded */
    LIMIT_TERMS = 2000000,     /* distinct parts of expressions */
    LIMIT_FIELDS = 10000,      /* with the temporaries of every stage call */
    LIMIT_SHIFT = 10000,
    LIMIT_EXTRA_DIMS = 20, /* with the neighbourhoods of a mesh */
    LIMIT_WORK = 20000000  /* terms and regions visited, which bounds the time of a check */
};

enum { REWRITING_WORK = 4 }; /* for each term, counted in visits of one */

/* The numbers of further axes, and their bits in a set; see further.h. */
enum { FIRST_EXTRA = 8 };
static const axes_t AXES_EXTRA = ((1U << LIMIT_EXTRA_DIMS) - 1) << FIRST_EXTRA;

/* A call that is being expanded, for messages. */
typedef struct site {
    const ast_t *call;
    const struct site *outer;
} site_t;

typedef enum lowered_kind {
    LOWERED_ASSIGN,
    LOWERED_SCALAR,
    LOWERED_REDUCE,
    LOWERED_SWAP,
    LOWERED_CALL,
    LOWERED_SWEEP,
    LOWERED_REPEAT,
    LOWERED_WHILE,
    LOWERED_IF,
    LOWERED_MASKED, /* a pointwise `if`; the assignments within already carry its mask */
    LOWERED_MOMENT  /* the line of a `let` or a pointwise `if`; its body takes the snapshots */
} lowered_kind_t;

typedef LIST(struct lowered *) lowered_list_t;
typedef LIST(const expr_t *) expr_list_t;

/* As statement_t, except that the region is the one around it, along every axis, and is not
 * empty. Expressions may have axes that the target lacks. */
typedef struct lowered {
    lowered_kind_t kind;
    const ast_t *node;
    const site_t *site;
    const char *stage;
    bool in_sweep;
    int target, source;
    region_t region;
    const expr_t *value, *mask;
    expr_list_t inputs; /* the reads and scalars of `value` and `mask` */
    bool single;        /* `value` is to be computed in f32 */
    bool uncertain;     /* its mask is that of one index of a further axis that the target lacks */
    bool bounded;       /* its mask has the context's bound */
    axes_t axes;        /* of the argument of a reduction, or of a condition, as written */
    reduction_t reduction;
    bool continues;
    call_t call;
    const point_list_t *points; /* of the `at` block around it; `region` is the box around them */
    region_t point_region;      /* which picks those that count */
    int series;                 /* that it records, or -1 */
    int64_t count;
    int first_note;
    int_list_t notes; /* of a moment: its inputs */
    lowered_list_t prelude, body, otherwise;
} lowered_t;

/* The record of one mention of a field or scalar. */
typedef struct note {
    const ast_t *name;
    int symbol;
    bool scalar;
    bool empty_reduction;
    lowered_t *moment;         /* the line as of which it is read; NULL for where it is used */
    const struct fact *known;  /* the points that are written by then */
    const struct write *write; /* the latest write by then */
    const struct write *field_array_write; /* and that of any member, if this is the first */
} note_t;

/* A leaf's `note` is the position of its record times NOTE_STEP, plus flags. */
enum {
    NOTE_MOVED = 1,  /* a sweep has moved it to another level as part of a let */
    NOTE_ACROSS = 2, /* it is not at the statement's own index of some further axis */
    NOTE_STEP = 4
};

/* What surrounds the code that is being lowered. */
typedef struct context {
    lowered_list_t *block;
    const char *stage;
    region_t region;                 /* empty also if it has no index of a further axis */
    range_t extra[LIMIT_EXTRA_DIMS]; /* all zero for a whole axis */
    axes_t argument_axes;            /* the further axes and locations of the stage's arguments */
    bool in_region, in_sweep;
    const expr_t *mask;
    point_list_t *points; /* of the `at` block */
    const expr_t *bound;  /* true on the levels that computed bounds leave of the region; or NULL */
    lowered_t *before_sweep;  /* in a sweep, a moment just before it */
    const char *constant_for; /* what needs a constant here, if anything does */
} context_t;

typedef struct checker {
    program_t *program;
    expr_pool_t *pool;
    const domain_t *domain;
    arena_t arena;   /* lasts as long as the check */
    arena_t scratch; /* is emptied by whoever uses it */
    jmp_buf escape;

    location_t start;         /* of the main file */
    LIST(const char *) files; /* that have been taken in, by their real paths */
    size_t text_bytes;
    int node_count, statement_count, depth;
    int64_t work;

    ast_list_t declarations;
    extra_dim_t extra[LIMIT_EXTRA_DIMS];
    int extra_count;
    context_t context;
    const site_t *site;
    LIST(note_t) notes;
    LIST(struct birth) births; /* for each field; see lower_bound.c */
} checker_t;

/* ---- checker.c: mistakes and limits ---- */

/* These end the check. The message names the calls being expanded, and the second adds a remark
 * on another place, if that has a source. */
_Noreturn void refuse(checker_t *checker, location_t at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void refuse_with_remark(checker_t *checker, location_t at, const char *message,
                                  location_t other, const char *remark);

/* Warns once of a node, however often it is expanded. */
void checker_warn(checker_t *checker, ast_t *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Ends the check after a failure has been recorded. */
_Noreturn void checker_stop(checker_t *checker);

void require_feature(checker_t *checker, location_t at, domain_feature_t feature);
void checker_spend(checker_t *checker, location_t at, int64_t work);
void checker_descend(checker_t *checker, location_t at, int limit); /* undone by depth-- */

/* "1 argument", "2 arguments". */
const char *counted(checker_t *checker, int count, const char *noun);

/* "i", "i and j", "i, j and k". */
const char *axes_spelling(axes_t axes);

/* ---- draft.c: making drafts and looking into them ---- */

/* Adds a draft to the context's list. Its region, stage and site are those of the context. */
lowered_t *lowered_add(checker_t *checker, const ast_t *node, lowered_t lowered);
void lowered_find_inputs(checker_t *checker, lowered_t *lowered);

/* The drafts and all those within them, in the order of the text. */
lowered_list_t lowered_flatten(checker_t *checker, lowered_list_t block);

int checker_add_field(checker_t *checker, location_t at, field_t field);
int checker_add_scalar(checker_t *checker, const char *name);
field_t *checker_field(const checker_t *checker, int field);

/* The leaves that are not constants. The list lasts until the scratch arena is next used. */
expr_list_t checker_leaves(checker_t *checker, location_t at, const expr_t *root);

/* As expr_rewrite, and charged to the limits. */
const expr_t *checker_rewrite(checker_t *checker, location_t at, const expr_t *root,
                              leaf_function_t replace, void *data);

/* A read or scalar with a new record; and a read of a member with a copy of its family's. */
const expr_t *note_copy(checker_t *checker, const expr_t *leaf);
const expr_t *note_attach(checker_t *checker, const expr_t *leaf, const ast_t *name);
note_t *note_of(const checker_t *checker, const expr_t *leaf);

/* A read as the user would write it, with all its shifts added up. */
const char *read_spelling(checker_t *checker, const expr_t *read);

/* Refuses a read: where it is written, if that is in the statement, or else at the statement. */
_Noreturn void refuse_read(checker_t *checker, const lowered_t *lowered, const expr_t *read,
                           const char *format, ...) __attribute__((format(printf, 4, 5)));

/* ---- The phases, in order ---- */

void source_load(checker_t *checker, const char *path, const char *text);
void source_use(checker_t *checker, location_t at, const char *name);
const source_t *source_read(checker_t *checker, location_t at, const char *name); /* unparsed */
void parse_source(checker_t *checker, const source_t *source);
void resolve_names(checker_t *checker);
void declare_all(checker_t *checker);
lowered_list_t lower_section(checker_t *checker, section_t section);
void check_sweeps(checker_t *checker, lowered_list_t block);
void check_edges(checker_t *checker, lowered_list_t block);
void check_temps(checker_t *checker, lowered_list_t block);
void insert_saved_inputs(checker_t *checker, lowered_list_t block);
statement_list_t finish_lowered(checker_t *checker, lowered_list_t block);

/* ---- Parts of phases that others call ---- */

bool name_is_valid(const char *name);
bool name_is_reserved(const char *name);
const char *symbol_description(const symbol_t *symbol); /* "a parameter", "a field", ... */

void declare_fields(checker_t *checker, const ast_t *node, bool temporary);
void declare_boundary(checker_t *checker, const ast_t *node);

const expr_t *lower_expression(checker_t *checker, const ast_t *node);

/* `purpose` is the subject of the message: "a parameter" must be a constant. */
const expr_t *lower_constant_term(checker_t *checker, const ast_t *node, const char *purpose);
double lower_constant(checker_t *checker, const ast_t *node, const char *purpose);
double lower_whole_number(checker_t *checker, const ast_t *node, const char *purpose);

/* The same for what is already lowered. */
bool is_constant(checker_t *checker, location_t at, const expr_t *value);
double constant_whole_number(checker_t *checker, location_t at, const expr_t *value,
                             const char *purpose);
int constant_index(checker_t *checker, location_t at, const expr_t *value, int axis);

/* What is lowered between these two keeps the inputs of this line, wherever it is used. */
lowered_t *moment_begin(checker_t *checker, const ast_t *node);
void moment_end(checker_t *checker, lowered_t *moment);

/* Narrows the context's bound by a computed `limit`: to the levels that compare with it by `op`.
 * Gives those that can. */
range_t bound_levels(checker_t *checker, location_t at, const expr_t *limit, operation_t op);

/* The context's mask and bound together, or NULL. */
const expr_t *context_condition(checker_t *checker);

/* Notes that the temps from `first` on start here; and makes one of them start at 0. */
void bound_note_temps(checker_t *checker, const ast_t *node, int first);
void bound_clear_temp(checker_t *checker, int field);

void require_axis(checker_t *checker, location_t at, int axis);
int lower_index(checker_t *checker, const ast_t *node, int axis);
void lower_region(checker_t *checker, ast_list_t slices); /* narrows the context's */
const expr_t *lower_reduction(checker_t *checker, const ast_t *node);
void lower_assignment(checker_t *checker, const ast_t *node);
void lower_swap(checker_t *checker, const ast_t *node);
void lower_block(checker_t *checker, ast_list_t statements);
void lower_stage_call(checker_t *checker, const ast_t *call);

/* The axis that an expression stands for, or -1. */
int lower_axis(checker_t *checker, const ast_t *node);

/* A read, without a note, of the field or family that a name such as q or q[g=1] must stand for. */
const expr_t *lower_fields(checker_t *checker, const ast_t *name, const char *purpose);
const char *fields_name(const checker_t *checker, const expr_t *read);

/* `node` is an assignment or a report. */
void assign_scalar(checker_t *checker, const ast_t *node, const char *name, int scalar);

/* Adds an assignment in the context for each member of `target`, one after the other. */
void assign_components(checker_t *checker, const ast_t *node, const expr_t *target,
                       const expr_t *value);

/* The assignments of a sweep, as one list for each set of horizontal axes, in a working order. */
int split_sweep(checker_t *checker, const lowered_t *sweep, lowered_list_t parts[4]);

/* ---- traits.c: what tells one model from another ---- */

void make_signature(checker_t *checker);

#endif
