/* The abstract syntax tree of a program, and the symbols that its names stand for. All nodes have
 * one type, and the comment on each kind names the members that it uses. */
#ifndef SUNDOG_STENCILS_LANGUAGE_AST_H
#define SUNDOG_STENCILS_LANGUAGE_AST_H

#include "stencils/program.h"

typedef enum ast_kind {
    /* Expressions. */
    AST_NUMBER,    /* number */
    AST_NAME,      /* name */
    AST_OPERATION, /* op(items) */
    AST_CHAIN,     /* items, combined from the left, so that a long sum is not a deep tree */
    AST_CALL,      /* name(items); resolving turns a built-in one into one of the next two */
    AST_FUNCTION,  /* op(items) */
    AST_REDUCTION, /* reduction(items) */
    AST_SUBSCRIPT, /* value[items] */
    AST_LEVEL,     /* the subscript `items[0] = value` */
    /* `axis`, which `name` gives. Its items are none, one index, or a begin, an end and a stride,
     * any of which may be NULL. In the brackets of a field it may have `face`. */
    AST_SLICE,
    /* Statements. */
    AST_ASSIGN, /* items[0] = value; any further items are its subscripts, of AST_LEVEL */
    AST_LET,    /* let name = value */
    AST_FIELDS, /* field or temp items: type, or like value; the body assigns a first value */
    /* boundary items: rule or value on slices. A rule that is an undeclared word, such as `-fold`,
     * becomes `name` and `negated` in resolving. For `homogeneous f`, the value is the field. */
    AST_BOUNDARY,
    AST_ON,         /* on slices body */
    AST_IF,         /* if value body else otherwise */
    AST_WHILE,      /* while value body */
    AST_REPEAT,     /* repeat value body */
    AST_SWEEP,      /* forward or backward body */
    AST_SWAP,       /* swap items */
    AST_AT,         /* at name body; resolving gives it the columns as items */
    AST_RECORD,     /* record items, each of this kind: name = value */
    AST_STAGE_CALL, /* name(items); resolving turns a bare `stop` that is no stage into the next */
    AST_STOP,
    AST_REQUIRE, /* require value, "name"; also a declaration */
    AST_FOR, /* for name in items body, where the items are a begin, an end and perhaps a stride */
    /* Declarations, besides AST_FIELDS and AST_BOUNDARY. */
    AST_PARAM,      /* param name = value */
    AST_TABLE,      /* param name = [items] */
    AST_SCALAR,     /* scalar name = value, which may be NULL; also a statement */
    AST_ARITHMETIC, /* arithmetic fused */
    AST_GRID,       /* grid items */
    AST_AXIS,       /* axis name = value */
    AST_MESH,       /* mesh value, which may be NULL */
    AST_NEIGHBOURS, /* neighbours name = slices, perhaps `with_centre` */
    AST_PERIODIC,   /* periodic slices */
    AST_POINTS,     /* points name(items) = value or body, all of the next kind */
    AST_POINT,      /* the name of a column or a file; or a point: (name, items) */
    AST_DESCRIBE,   /* describe items: body; and the parts of that */
    AST_FUNC,       /* func name(items) = value, or { body; value } with lets in the body */
    AST_STAGE,      /* stage name(items) body */
    AST_INIT,       /* init body */
    AST_STEP,       /* step body */
    AST_REPORT,     /* report name = value on slices */
    AST_USE         /* use "name"; loading replaces it by that file's declarations */
} ast_kind_t;

typedef LIST(struct ast *) ast_list_t;

typedef struct ast {
    ast_kind_t kind;
    location_t at;
    int end;          /* the offset after a statement, or after its condition if it has a block */
    const char *name; /* lasts as long as the program */
    struct symbol *symbol;   /* what `name` declares or stands for */
    struct symbol *argument; /* of a call: an argument of that name, which may be what it calls */
    double number;
    operation_t op;
    operation_t joined_by; /* to the items before it in a chain */
    reduction_t reduction;
    rule_kind_t rule;
    sundog_type type;
    int axis;
    bool backward, from_mesh, face, negated, homogeneous, with_centre;
    bool from_library; /* of a declaration */
    bool warned;
    uint64_t digest; /* of the tokens of a func, a stage, `init` or `step` */

    /* Spellings that change no meaning. They count in the digest, so the JSON form keeps them. */
    int_list_t wrappers; /* each '(' or '+' before an expression, from the innermost */
    bool follows_comma;  /* a definition shares the word of the one before, as in `let a = 1, b = 2`
                          */
    /* It has its optional tokens: `: f64`, round brackets or braces that could be left out, a last
     * ',' of a table or ':' of a slice, or the value of a series. */
    bool spelled_out;

    struct ast *value;
    ast_list_t items, slices, body, otherwise;
} ast_t;

typedef enum symbol_kind {
    SYMBOL_PARAM,
    SYMBOL_TABLE,
    SYMBOL_SCALAR,
    SYMBOL_FIELD,
    SYMBOL_TEMP,
    SYMBOL_STAGE_ARGUMENT,
    SYMBOL_FUNC_ARGUMENT,
    SYMBOL_LET,
    SYMBOL_COUNTER, /* of a `for` */
    SYMBOL_INDEX,
    SYMBOL_CONSTANT,
    SYMBOL_FUNC,
    SYMBOL_STAGE,
    SYMBOL_HAND_WRITTEN,
    SYMBOL_REPORT
} symbol_kind_t;

/* A name has one meaning at a time, and lowering keeps it here; see lower/arguments.c. */
typedef struct symbol {
    symbol_kind_t kind;
    const char *name;
    const ast_t *declaration; /* NULL if the program's text does not declare it */
    int number;               /* of a scalar, report, axis or hand-written stage */
    const expr_t *value;  /* of a parameter, constant, let or counter, or an argument that is one */
    const expr_t *read;   /* of a field or temp, or an argument that is one; it has no use site */
    const expr_t *scalar; /* the same for a stage's argument that is a scalar */
    const ast_t *passed;  /* of an argument that is a table, a func or a stage: the name of that */
    const expr_t **entries; /* of a table */

    struct symbol *next; /* in its bucket of the table of names */
    int position;        /* among the visible symbols */
    struct symbol *hides;
    bool used;
    ast_list_t slices;            /* that have this argument for their axis */
    LIST(struct symbol *) locals; /* of a func or stage: its arguments, and all that it declares */
    int active;                   /* how many calls of it are being expanded */
    ast_list_t calls;             /* that a func or stage makes */
    enum { UNVISITED, VISITING, VISITED } search;
    bool in_model; /* more than the reports depends on this parameter, func or stage */
} symbol_t;

#endif
