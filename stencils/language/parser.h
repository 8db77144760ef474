/* The parser builds the syntax tree by recursive descent. The folder parse/ has a file each for
 * declarations, statements and expressions. The last also has these common parts. */
#ifndef SUNDOG_STENCILS_LANGUAGE_PARSER_H
#define SUNDOG_STENCILS_LANGUAGE_PARSER_H

#include "stencils/language/lexer.h"

/* Appends the declarations of a file to the checker's. For `use`, it calls back source_use. */
void parse_source(checker_t *checker, const source_t *source);
void source_use(checker_t *checker, location_t at, const char *name);

/* Reads a file that is no program, such as a table of points. */
const source_t *source_read(checker_t *checker, location_t at, const char *name);

/* A node at the current token. */
ast_t *ast_new(lexer_t *lexer, ast_kind_t kind);
void ast_append(lexer_t *lexer, ast_list_t *list, ast_t *node);

void parse_expect(lexer_t *lexer, const char *sign);

/* A node that holds the name at the current token. */
ast_t *parse_name(lexer_t *lexer, ast_kind_t kind);
ast_t *parse_quoted(lexer_t *lexer, ast_kind_t kind); /* the same for a string */
ast_t *parse_expression(lexer_t *lexer);
bool name_is_reserved(const char *name);

/* What follows the words `describe` and `points`. */
void parse_description(lexer_t *lexer, ast_t *node);
void parse_points(lexer_t *lexer, ast_t *node);

/* `value[...]`, from after the opening bracket. */
ast_t *parse_subscripts(lexer_t *lexer, ast_t *value);
ast_t *parse_subscript(lexer_t *lexer); /* one of them */

/* One or more items with commas between them; and none or more in round brackets. */
typedef ast_t *(*item_parser_t)(lexer_t *lexer);
ast_list_t parse_list(lexer_t *lexer, item_parser_t parse_item);
ast_list_t parse_arguments(lexer_t *lexer, item_parser_t parse_item);

/* Whether the current token is an operator that stands between two values. */
bool parse_sees_operator(const lexer_t *lexer);

#endif
