/* The checker is the state that all phases of the front end share. load.c lists those phases in
 * order.
 *
 * The first mistake in a program ends the check: `refuse` records a located message and jumps back
 * to load.c, so no phase has error paths. All work is charged against the limits below, so that any
 * text is accepted or refused in bounded time and memory. */
#ifndef SUNDOG_STENCILS_LANGUAGE_CHECKER_H
#define SUNDOG_STENCILS_LANGUAGE_CHECKER_H

#include <setjmp.h>

#include "stencils/language/ast.h"

enum {
    LIMIT_TEXT_BYTES = 4 << 20,  /* of all the files together */
    LIMIT_JSON_BYTES = 32 << 20, /* of one file; the text that it stands for counts too */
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

enum { REWRITING_WORK = 4 }; /* rewriting a term costs as much as this many visits */

/* Extra dimensions are axes with numbers from FIRST_EXTRA on; see extra_dims.h. */
enum { FIRST_EXTRA = 10 };
static const axes_t AXES_EXTRA = ((1U << LIMIT_EXTRA_DIMS) - 1) << FIRST_EXTRA;

/* A call of a func or stage that is being expanded. Messages show the chain of these. */
typedef struct call_site {
    const ast_t *call;
    const struct call_site *outer;
    const struct meaning *outer_meanings; /* of its names, if it is within a call of itself */
} call_site_t;

typedef LIST(struct lowered *) lowered_list_t;

/* What surrounds the code that is being lowered. */
typedef struct context {
    lowered_list_t *output; /* where its statements go */
    const char *stage;
    region_t region;                     /* empty also if it has no index of an extra dimension */
    const struct staggering *staggering; /* the region on cells and on faces; see faces.h */
    range_t extra[LIMIT_EXTRA_DIMS];     /* all zero for a whole dimension */
    axes_t argument_axes; /* of all the stage's arguments, for its temps to inherit */
    bool in_region, in_sweep, in_while;
    bool specialised;    /* it is expanded for some constants, by a `for` or a stage's arguments */
    const expr_t *mask;  /* the conditions of the pointwise `if`s around it; or NULL */
    axes_t *drawn_along; /* if one is random, the axes of its numbers, once a target has set them */
    point_list_t *points; /* of the `at` block */
    const expr_t *bound;  /* true on the levels that computed bounds leave of the region; or NULL */
    struct lowered *before_sweep; /* in a sweep, a save point just before it */
    const char *constant_for;     /* what needs a constant here, if anything does */
} context_t;

typedef struct checker {
    program_t *program;
    expr_pool_t *pool;
    const domain_t *domain;
    arena_t arena;   /* lasts as long as the check */
    arena_t scratch; /* is emptied by whoever uses it */
    jmp_buf escape;

    location_t start;         /* of the main file */
    LIST(const char *) files; /* that have been read, by their real paths */
    size_t text_bytes;
    int node_count, statement_count, depth;
    int64_t work;

    ast_list_t declarations;
    extra_dim_t extra[LIMIT_EXTRA_DIMS];
    int extra_count;
    bool has_requirements, has_random;
    context_t context;
    const call_site_t *caller; /* the innermost, or NULL */
    LIST(struct use_site) uses;
    const struct annotation **annotations; /* the hash table that interns them; see lowered.h */
    lowered_list_t first_definitions;      /* for each field; see lower/bound.c */
} checker_t;

/* ---- Mistakes and limits ---- */

/* Ends the check with a message, which also names the calls that are being expanded. The second
 * adds a remark on another place, unless that place has no source. */
#define refuse(checker, at, ...) refuse_with_remark(checker, at, (location_t){0}, NULL, __VA_ARGS__)
_Noreturn void refuse_with_remark(checker_t *checker, location_t at, location_t other,
                                  const char *remark, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Ends the check after a failure has been recorded. */
_Noreturn void checker_stop(checker_t *checker);

/* Adds a note for each of the calls that are being expanded. */
void checker_describe_callers(checker_t *checker, text_t *text);

/* Warns about a node only once, however often it is expanded. */
void checker_warn(checker_t *checker, ast_t *node, const char *message);

void require_feature(checker_t *checker, location_t at, domain_feature_t feature);
void require_arguments(checker_t *checker, const ast_t *call, int count);
void checker_spend(checker_t *checker, location_t at, int64_t work);
void checker_descend(checker_t *checker, location_t at, int limit); /* undone by depth-- */

/* ---- Words ---- */

/* A formatted string that lasts as long as the check. */
#define checker_format(checker, ...) arena_format(&(checker)->arena, __VA_ARGS__)

/* "1 argument", "2 arguments". */
const char *counted(checker_t *checker, int count, const char *noun);

/* The position of a word among `count` of them, or -1. */
int find_word(const char *word, const char *const *words, int count);

/* ---- The program's fields and scalars ---- */

/* These copy the name, and give the new number. */
int checker_add_field(checker_t *checker, location_t at, field_t field);
int checker_add_scalar(checker_t *checker, const char *name);

static inline field_t *checker_field(const checker_t *checker, int field)
{
    return &checker->program->fields.items[field];
}

/* ---- The entry of each phase; load.c says what they do ---- */

void source_load(checker_t *checker, const char *path, const char *text);
void resolve_names(checker_t *checker);
void declare_all(checker_t *checker);
void declare_constants(checker_t *checker);
lowered_list_t lower_section(checker_t *checker, section_t section);
void check_sweeps(checker_t *checker, lowered_list_t statements);
void check_edges(checker_t *checker, lowered_list_t statements);
void check_temps(checker_t *checker, lowered_list_t statements);
void insert_saved_inputs(checker_t *checker, lowered_list_t statements);
statement_list_t finish_lowered(checker_t *checker, lowered_list_t statements);
void make_signature(checker_t *checker);

#endif
