/* The grammar of the JSON form, as a table. Each kind of object has a shape, which lists its
 * members with the text that stands around them. docs/program.schema.json states the same for other
 * tools. */
#ifndef SUNDOG_STENCILS_LANGUAGE_JSON_SHAPES_H
#define SUNDOG_STENCILS_LANGUAGE_JSON_SHAPES_H

/* The roles that a JSON value can play. They are bits, as a member may take several. */
typedef enum role {
    ROLE_NAME = 1 << 0,    /* a string */
    ROLE_TEXT = 1 << 1,    /* a string, which is printed in quotes */
    ROLE_FLAG = 1 << 2,    /* true or false, which only decides on the text around it */
    ROLE_FORMULA = 1 << 3, /* a number, or an array of operands and operators */
    ROLE_CALL = 1 << 4,
    ROLE_READ = 1 << 5,
    ROLE_INDEX = 1 << 6,
    ROLE_SLICE = 1 << 7,
    ROLE_FACE = 1 << 8,
    ROLE_SHAPE = 1 << 9,
    ROLE_POINT = 1 << 10,
    ROLE_SERIES = 1 << 11,
    ROLE_ATTRIBUTE = 1 << 12,
    ROLE_DEFINITION = 1 << 13, /* after a comma, without its word */
    ROLE_LET = 1 << 14,
    ROLE_IF = 1 << 15,
    ROLE_STATEMENT = 1 << 16,
    ROLE_DECLARATION = 1 << 17,
    ROLE_EXPRESSION = ROLE_NAME | ROLE_FORMULA | ROLE_CALL | ROLE_READ
} role_t;

typedef enum manner {
    OPTIONAL = 1 << 0,
    LISTED = 1 << 1,       /* an array, printed with commas between its items */
    MAY_BE_EMPTY = 1 << 2, /* of such an array */
    CHAINED = 1 << 3,      /* an array, printed with arrows between its items */
    BLOCK = 1 << 4,        /* an array, printed in braces with a line for each item */
    OPERAND = 1 << 5,      /* in brackets, unless it binds as tightly as a name */
    FUNC_VALUE = 1 << 6    /* the last line of the block before it, if that is there */
} manner_t;

/* One without a name is only its text. The text of one that is absent is left out. */
typedef struct member {
    const char *before, *name;
    unsigned roles, manner;
    const char *after;
} member_t;

enum { MOST_MEMBERS = 6 };

typedef struct shape {
    const char *kind;
    unsigned roles;
    const char *word;
    member_t members[MOST_MEMBERS + 1]; /* ended by one without `before` */
} shape_t;

extern const shape_t SHAPES[]; /* ended by one without a kind */

/* The shape of that kind; or NULL. */
const shape_t *shape_find(const char *kind);

/* Such as "a statement", for messages. */
const char *roles_in_words(unsigned roles);

#endif
