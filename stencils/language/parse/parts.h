/* What the parsers of statements and of declarations share.
 *
 * Few words are reserved. The others are known by their place, which the parser finds by advancing
 * a copy of the lexer. Each statement or declaration that starts with a word is a row in a table of
 * forms. */
#ifndef SUNDOG_STENCILS_LANGUAGE_PARSE_PARTS_H
#define SUNDOG_STENCILS_LANGUAGE_PARSE_PARTS_H

#include "stencils/language/parser.h"

/* ---- Looking ahead ---- */

lexer_t after_token(lexer_t lexer);
lexer_t after_newlines(lexer_t lexer);

/* Moves past a word that is no name here, because a name follows it. */
bool accept_before_name(lexer_t *lexer, const char *word);

bool sees_end_of_statement(const lexer_t *lexer);
void skip_separators(lexer_t *lexer);
void end_statement(const lexer_t *lexer); /* a closing brace needs no separator after it */
void mark_end(const lexer_t *lexer, ast_t *node);

/* ---- Forms ---- */

/* A word, and how to parse what follows it. Where it does not apply, the word is a name. */
typedef struct form {
    const char *word;
    void (*parse)(lexer_t *lexer, ast_t *node);
    ast_kind_t kind;
    enum { ALWAYS, BEFORE_NAME, BEFORE_BLOCK, BEFORE_VALUE } applies;
} form_t;

const form_t *find_form(const lexer_t *lexer, const form_t *forms, int count);
ast_t *parse_form(lexer_t *lexer, const form_t *form);

/* What follows the word, in several forms. */
void parse_fields(lexer_t *lexer, ast_t *node);
void parse_boundary(lexer_t *lexer, ast_t *node);
void parse_require(lexer_t *lexer, ast_t *node);
void parse_named(lexer_t *lexer, ast_t *node); /* name = value */
void parse_body(lexer_t *lexer, ast_t *node);

bool sees_statement_form(const lexer_t *lexer);

/* ---- Parts ---- */

ast_t *parse_plain_name(lexer_t *lexer);
ast_t *parse_axis(lexer_t *lexer);
ast_t *parse_slice(lexer_t *lexer);
ast_t *parse_components(lexer_t *lexer); /* a field, or components of one, as in q[g=1] */
ast_t *parse_definition(lexer_t *lexer, ast_kind_t kind);                       /* name = value */
void parse_more_definitions(lexer_t *lexer, ast_kind_t kind, ast_list_t *list); /* after commas */

#endif
