/* The lexer cuts text into tokens, one at a time. To look ahead, the parser advances a copy of it.
 * The end of a line is a token only where it can end a statement. */
#ifndef SUNDOG_STENCILS_LANGUAGE_LEXER_H
#define SUNDOG_STENCILS_LANGUAGE_LEXER_H

#include "stencils/language/checker.h"

typedef enum {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SIGN
} token_kind_t;

typedef struct token {
    token_kind_t kind;
    location_t at;
    const char *text;
    int length;
    double number;
} token_t;

/* For a text that was printed from JSON. From each one's offset on, tokens have its source and its
 * line, unless that source is NULL. The first is at offset 0. */
typedef LIST(location_t) place_list_t;

typedef struct lexer {
    checker_t *checker;
    const location_t *place, *last_place; /* the one that `next` has reached; or NULL */
    token_t token, previous;
    location_t next;
    int open_brackets;
    uint64_t digest; /* of the tokens passed, but for separators, and of numbers by their value */
} lexer_t;

bool name_is_valid(const char *name);

lexer_t lexer_start(checker_t *checker, const source_t *source, place_list_t places);
void lexer_advance(lexer_t *lexer);

/* Whether the current token is this word or sign. The second then moves past it. */
bool lexer_sees(const lexer_t *lexer, const char *spelling);
bool lexer_accept(lexer_t *lexer, const char *spelling);

/* Refuses the current token, in place of which the parser wants something else. */
_Noreturn void lexer_refuse(const lexer_t *lexer, const char *expected);

#endif
