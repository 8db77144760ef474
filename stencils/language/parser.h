/* The parser builds the syntax tree by recursive descent. The folder parse/ has a file each for
 * declarations, statements and expressions. The last also has these common parts. */
#ifndef SUNDOG_STENCILS_LANGUAGE_PARSER_H
#define SUNDOG_STENCILS_LANGUAGE_PARSER_H

#include "stencils/language/lexer.h"

/* The declarations of one file. */
ast_list_t parse_file(lexer_t *lexer);

/* The same for the file at `path`, or for `text` under that name, which may be JSON. */
ast_list_t source_parse(checker_t *checker, const char *path, const char *text);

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

/* From 0 for `||` to PRECEDENCE_LEVELS - 1 for `*`; or -1 if no chain has that operator. */
enum { PRECEDENCE_LEVELS = 6 };
int operator_precedence(const char *spelling);

/* Whether the current token is an operator that stands between two values. */
bool parse_sees_operator(const lexer_t *lexer);

#endif
