/* What the two halves of the parser share: parse_expression.c, and parser.c for all the rest. */
#ifndef SUNDOG_STENCILS_LANGUAGE_PARSER_H
#define SUNDOG_STENCILS_LANGUAGE_PARSER_H

#include "stencils/language/lexer.h"

/* A node at the current token. */
ast_t *node_new(lexer_t *lexer, ast_kind_t kind);
void node_append(lexer_t *lexer, ast_list_t *list, ast_t *node);

void parse_expect(lexer_t *lexer, const char *sign);

/* A node that holds the name at the current token. */
ast_t *parse_name(lexer_t *lexer, ast_kind_t kind);
ast_t *parse_expression(lexer_t *lexer);

/* `value[...]`, from after the opening bracket. */
ast_t *parse_subscripts(lexer_t *lexer, ast_t *value);

/* One or more items with commas between them; and none or more in round brackets. */
typedef ast_t *(*item_parser_t)(lexer_t *lexer);
ast_list_t parse_list(lexer_t *lexer, item_parser_t parse_item);
ast_list_t parse_arguments(lexer_t *lexer, item_parser_t parse_item);

/* Whether the current token is an operator that stands between two values. */
bool parse_sees_operator(const lexer_t *lexer);

#endif
