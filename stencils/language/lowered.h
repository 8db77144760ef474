/* Lowered statements: the form between the syntax tree and the IR, on which the checks run.
 *
 * Funcs, lets and stage calls have been substituted, but expressions are still exactly as written,
 * and each read of a field or scalar points back to its use site in the text. A `let` or a
 * pointwise `if` sees its inputs as they are at its own line. That line is kept as a save point,
 * where checks/saved_inputs.c copies any input that is overwritten before its use. */
#ifndef SUNDOG_STENCILS_LANGUAGE_LOWERED_H
#define SUNDOG_STENCILS_LANGUAGE_LOWERED_H

#include "stencils/language/checker.h"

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
    LOWERED_MASKED,    /* a pointwise `if`; the assignments within already carry its mask */
    LOWERED_SAVE_POINT /* its body holds the statements that save its inputs, if any */
} lowered_kind_t;

typedef LIST(const expr_t *) expr_list_t;

/* As statement_t, except that the region is the one around it, along every axis, and is not
 * empty. Expressions may have axes that the target lacks. */
typedef struct lowered {
    lowered_kind_t kind;
    const ast_t *node;
    const call_site_t *caller;
    const char *stage;
    bool in_sweep;
    int target, source;
    region_t region;
    const expr_t *value, *mask;
    expr_list_t inputs; /* the reads and scalars of `value` and `mask` */
    bool single;        /* `value` is to be computed in f32 */
    bool uncertain;     /* its mask is for one index of an extra dimension that the target lacks */
    bool bounded;       /* its mask includes a computed bound */
    axes_t axes;        /* of the argument of a reduction, or of a condition, as written */
    reduction_t reduction;
    bool continues;
    call_t call;
    const point_list_t *points; /* of the `at` block around it; `region` is the box around them */
    region_t point_region;      /* which picks those that count */
    int series;                 /* that it records, or -1 */
    int64_t count;
    int first_use;   /* of a save point: the first use site made after it */
    int_list_t uses; /* of a save point: the use sites that are read as of its line */
    lowered_list_t prelude, body, otherwise;
} lowered_t;

/* Appends a statement to the context's output, with the context's region and stage. */
lowered_t *lowered_add(checker_t *checker, const ast_t *node, lowered_t lowered);
void lowered_find_inputs(checker_t *checker, lowered_t *lowered);

/* The statements and all those nested in them, in the order of the text. */
lowered_list_t lowered_flatten(checker_t *checker, lowered_list_t statements);

/* The assignments of a sweep, as one list for each set of columns, in an order that they can run
 * in. Gives the number of lists. See checks/sweeps.c. */
enum { SWEEP_PARTS = AXES_HORIZONTAL + 1 };
int split_sweep(checker_t *checker, const lowered_t *sweep, lowered_list_t parts[SWEEP_PARTS]);

/* ---- Expressions as written ---- */

/* An operation on one, two or three operands. Nothing is folded. */
#define AS_WRITTEN(checker, op, ...)                                                               \
    expr_written((checker)->pool, op, (const expr_t *[3]){__VA_ARGS__})

/* The leaves that are not constants. The list lasts until the scratch arena is next used. */
expr_list_t checker_leaves(checker_t *checker, location_t at, const expr_t *root);

/* As expr_rewrite, but charged to the limits, and `replace` may refuse the program. */
const expr_t *checker_rewrite(checker_t *checker, location_t at, const expr_t *root,
                              leaf_function_t replace, void *data);

/* ---- Use sites and annotations ---- */

/* One mention of a field or scalar. The checks fill in the last three members. */
typedef struct use_site {
    const ast_t *name;
    int symbol;
    bool scalar;
    bool empty_reduction;
    const region_t *within; /* if not NULL, the part of its statement's region where it counts */
    lowered_t *save_point;  /* the line as of which it is read; NULL for where it is used */
    const struct written *known;           /* the regions that are written by that line */
    const struct write *write;             /* the latest write by then */
    const struct write *field_array_write; /* and that of any component, if this is the first */
} use_site_t;

/* What the front end alone knows about a leaf. Annotations are interned, so that leaves with equal
 * ones are hash-consed to the same expression. The flags are ints to leave no padding. */
typedef struct annotation {
    int use;        /* the position of its use site */
    int moved;      /* a sweep has moved it to another level as part of a let */
    int across;     /* it is not at the statement's own index of some extra dimension */
    int decides;    /* it is the threshold of a test in a choice; see lower/choice.c */
    int entries;    /* of the table, if that choice is of one */
    int of_random;  /* it is the key or an index of a random number; see lower/random.c */
    int bound_axes; /* the extra dimensions that such a key has taken in */
    /* For each dimension of a field array: the shift if the leaf still has it, else the index. */
    int extra[MOST_EXTRA_DIMS];
    const struct annotation *next; /* in its bucket of the hash table */
} annotation_t;

static inline annotation_t annotation_of(const expr_t *leaf)
{
    return leaf->annotation ? *leaf->annotation : (annotation_t){0};
}

/* The pool's copy of the leaf with this annotation. */
const expr_t *annotate(checker_t *checker, expr_t leaf, annotation_t annotation);

static inline use_site_t *use_site_of(const checker_t *checker, const expr_t *leaf)
{
    return &checker->uses.items[annotation_of(leaf).use];
}

/* The read or scalar with a new use site, at `name`. */
const expr_t *use_site_add(checker_t *checker, const expr_t *leaf, const ast_t *name);

/* A read of one component still has the use site of its field array. This adds a copy of that for
 * the component, and gives its position. */
int use_site_copy(checker_t *checker, const expr_t *component);

/* ---- Messages ---- */

/* A read as the user would write it, with all its shifts added up. */
const char *read_spelling(checker_t *checker, const expr_t *read);

/* These refuse a leaf. They point at its use site if that is within the statement, or on the line
 * of `at`. Otherwise they point at the statement, and add a remark on the use site. */
_Noreturn void refuse_read(checker_t *checker, const lowered_t *lowered, const expr_t *read,
                           const char *format, ...) __attribute__((format(printf, 4, 5)));
_Noreturn void refuse_leaf(checker_t *checker, location_t at, const expr_t *leaf,
                           const char *message);

#endif
