/* The symbol table, with nested scopes, and suggestions for misspelt names. Values, funcs, stages
 * and reports are told apart by where they stand, so each has its own name space. */
#ifndef SUNDOG_STENCILS_LANGUAGE_NAMES_H
#define SUNDOG_STENCILS_LANGUAGE_NAMES_H

#include "stencils/language/checker.h"

typedef enum { SPACE_VALUE, SPACE_FUNC, SPACE_STAGE, SPACE_REPORT } space_t;

enum { NAME_BUCKETS = 4096 };

typedef struct names {
    checker_t *checker;
    symbol_t *buckets[NAME_BUCKETS];
    LIST(symbol_t *) visible; /* the innermost last */
    int block_start;          /* the first of them that the current block declares */
} names_t;

const char *symbol_description(const symbol_t *symbol); /* "a parameter", "a field", ... */

/* `declaration` is NULL for what is built in. Refuses a name that the block already has. */
symbol_t *names_add(names_t *names, symbol_kind_t kind, const char *name, const ast_t *declaration);
symbol_t *names_find(const names_t *names, space_t space, const char *name);

/* Entering a block gives the number that leaving it needs. */
int names_enter_block(names_t *names);
void names_leave_block(names_t *names, int outer_start);

/* The search for the name that is nearest to `wrong`, starting as {.wrong = ...}. */
typedef struct suggestion {
    const char *wrong, *best;
    int distance;
} suggestion_t;

void suggestion_offer(suggestion_t *suggestion, const char *name);
void suggestion_offer_space(suggestion_t *suggestion, const names_t *names, space_t space);

#endif
