/* The syntax tree of a program, and the symbols that its names stand for. */
#ifndef SUNDOG_STENCILS_LANGUAGE_AST_H
#define SUNDOG_STENCILS_LANGUAGE_AST_H

#include "stencils/program.h"

typedef enum node_kind {
    /* Expressions. */
    NODE_NUMBER,    /* number */
    NODE_NAME,      /* name */
    NODE_OPERATION, /* op(items) */
    NODE_CHAIN,     /* items, combined from the left, so that a long sum is not a deep tree */
    NODE_CALL,      /* name(items); resolving turns a built-in one into one of the next two */
    NODE_FUNCTION,  /* op(items) */
    NODE_REDUCTION, /* reduction(items) */
    NODE_SUBSCRIPT, /* value[items] */
    NODE_LEVEL,     /* the subscript `items[0] = value` */
    /* `axis`, which `name` gives, with no items, one index, or a begin, an end and a stride, any of
     * which may be NULL.
     */
    NODE_SLICE,
    /* Statements. */
    NODE_ASSIGN,     /* items[0] = value */
    NODE_LET,        /* let name = value */
    NODE_FIELDS,     /* field or temp items: type */
    NODE_BOUNDARY,   /* boundary items: rule or value on slices */
    NODE_ON,         /* on slices body */
    NODE_IF,         /* if value body else otherwise */
    NODE_WHILE,      /* while value body */
    NODE_REPEAT,     /* repeat value body */
    NODE_SWEEP,      /* forward or backward body */
    NODE_SWAP,       /* swap items */
    NODE_AT,         /* at name body; resolving gives it the columns as items */
    NODE_RECORD,     /* record items, each of this kind: name = value */
    NODE_STAGE_CALL, /* name(items) */
    /* Declarations, besides NODE_FIELDS and NODE_BOUNDARY. */
    NODE_PARAM,      /* param name = value */
    NODE_SCALAR,     /* scalar name = value, which may be NULL */
    NODE_GRID,       /* grid items */
    NODE_AXIS,       /* axis name = value */
    NODE_MESH,       /* mesh value, which may be NULL */
    NODE_NEIGHBOURS, /* neighbours name = slices */
    NODE_PERIODIC,   /* periodic slices */
    NODE_POINTS,     /* points name(items) = value or body, all of the next kind */
    NODE_POINT,      /* the name of a column or a file; or a point: (name, items) */
    NODE_DESCRIBE,   /* describe items: body; and the parts of that */
    NODE_FUNC,       /* func name(items) = value */
    NODE_STAGE,      /* stage name(items) body */
    NODE_INIT,       /* init body */
    NODE_STEP,       /* step body */
    NODE_REPORT      /* report name = value on slices */
} node_kind_t;

typedef LIST(struct node *) node_list_t;

typedef struct node {
    node_kind_t kind;
    location_t at;
    int end; /* the offset after a statement, or after its condition if it has a block */
    const char *name;
    struct symbol *symbol; /* what `name` declares or stands for */
    double number;
    operation_t op;
    operation_t joined_by; /* to the items before it in a chain */
    reduction_t reduction;
    rule_kind_t rule;
    sundog_type type;
    int axis;
    bool backward, from_mesh;
    bool warned;
    uint64_t digest; /* of the tokens of a func, a stage, `init` or `step` */
    struct node *value;
    node_list_t items, slices, body, otherwise;
} node_t;

typedef enum symbol_kind {
    SYMBOL_PARAM,
    SYMBOL_SCALAR,
    SYMBOL_FIELD,
    SYMBOL_TEMP,
    SYMBOL_STAGE_ARGUMENT,
    SYMBOL_FUNC_ARGUMENT,
    SYMBOL_LET,
    SYMBOL_INDEX,
    SYMBOL_CONSTANT,
    SYMBOL_FUNC,
    SYMBOL_STAGE,
    SYMBOL_HAND_WRITTEN,
    SYMBOL_REPORT
} symbol_kind_t;

/* Nothing is recursive, so a name has one meaning at a time, and lowering keeps it here. */
typedef struct symbol {
    symbol_kind_t kind;
    const char *name;
    const node_t *declaration; /* NULL if the program's text does not declare it */
    int number;                /* of a scalar, report, axis or hand-written stage */
    const expr_t *value;       /* of a parameter, constant, let or func argument */
    const expr_t *read;        /* of a field, temp or stage argument; it has no note */

    struct symbol *next; /* in its bucket of the table of names */
    int position;        /* among the visible symbols */
    node_list_t calls;   /* that a func or stage makes */
    enum { UNVISITED, VISITING, VISITED } search;
    bool in_model; /* more than the reports depends on this parameter, func or stage */
} symbol_t;

#endif
