/* Parsing expressions, by recursive descent. */
#include <string.h>

#include "stencils/language/parser.h"

/* From the loosest to the tightest. Each row ends with OP_CONSTANT, which is 0. */
static const operation_t PRECEDENCE[PRECEDENCE_LEVELS][5] = {
    {OP_OR},
    {OP_AND},
    {OP_EQUAL, OP_NOT_EQUAL},
    {OP_LESS, OP_LESS_EQUAL, OP_GREATER, OP_GREATER_EQUAL},
    {OP_ADD, OP_SUBTRACT},
    {OP_MULTIPLY, OP_DIVIDE, OP_MODULO},
};

/* All other words of the language are known by their place, so a field may be called `temp`. */
static const char *const KEYWORDS[] = {"else", "if", "let", "on", "repeat", "while"};

bool name_is_reserved(const char *name)
{
    return find_word(name, KEYWORDS, COUNT_OF(KEYWORDS)) >= 0;
}

ast_t *ast_new(lexer_t *lexer, ast_kind_t kind)
{
    checker_t *checker = lexer->checker;
    if (++checker->node_count > LIMIT_NODES)
        refuse(checker, lexer->token.at,
               "the program is too large: the limit is %d names, numbers and operations",
               LIMIT_NODES);
    ast_t *node = ARENA_NEW(&checker->arena, ast_t, 1);
    node->kind = kind;
    node->at = lexer->token.at;
    return node;
}

void ast_append(lexer_t *lexer, ast_list_t *list, ast_t *node)
{
    LIST_PUSH(&lexer->checker->arena, *list, node);
}

void parse_expect(lexer_t *lexer, const char *sign)
{
    if (!lexer_accept(lexer, sign))
        lexer_refuse(lexer, checker_format(lexer->checker, "'%s'", sign));
}

ast_t *parse_name(lexer_t *lexer, ast_kind_t kind)
{
    if (lexer->token.kind != TOKEN_WORD)
        lexer_refuse(lexer, "a name");
    ast_t *node = ast_new(lexer, kind);
    node->name = arena_format(&lexer->checker->program->arena, "%.*s", lexer->token.length,
                              lexer->token.text);
    if (name_is_reserved(node->name))
        refuse(lexer->checker, node->at, "expected a name, but '%s' is a reserved word",
               node->name);
    lexer_advance(lexer);
    return node;
}

ast_t *parse_quoted(lexer_t *lexer, ast_kind_t kind)
{
    ast_t *node = ast_new(lexer, kind);
    const token_t *token = &lexer->token;
    node->name =
        arena_format(&lexer->checker->program->arena, "%.*s", token->length - 2, token->text + 1);
    lexer_advance(lexer);
    return node;
}

ast_list_t parse_list(lexer_t *lexer, item_parser_t parse_item)
{
    ast_list_t list = {0};
    do
        ast_append(lexer, &list, parse_item(lexer));
    while (lexer_accept(lexer, ","));
    return list;
}

ast_list_t parse_arguments(lexer_t *lexer, item_parser_t parse_item)
{
    parse_expect(lexer, "(");
    ast_list_t list = lexer_sees(lexer, ")") ? (ast_list_t){0} : parse_list(lexer, parse_item);
    parse_expect(lexer, ")");
    return list;
}

static bool sees_keyword(const lexer_t *lexer)
{
    for (int n = 0; n < COUNT_OF(KEYWORDS); n++)
        if (lexer_sees(lexer, KEYWORDS[n]))
            return true;
    return false;
}

static ast_t *parse_primary(lexer_t *lexer)
{
    if (lexer->token.kind == TOKEN_NUMBER) {
        ast_t *node = ast_new(lexer, AST_NUMBER);
        node->number = lexer->token.number;
        lexer_advance(lexer);
        return node;
    }
    if (lexer_accept(lexer, "(")) {
        ast_t *node = parse_expression(lexer);
        parse_expect(lexer, ")");
        LIST_PUSH(&lexer->checker->arena, node->wrappers, '(');
        return node;
    }
    if (lexer->token.kind == TOKEN_STRING)
        refuse(lexer->checker, lexer->token.at,
               "a text is no value. To print a number, give it a 'report'; to fail with a message, "
               "write 'require CONDITION, \"text\"'");
    if (lexer->token.kind != TOKEN_WORD || sees_keyword(lexer))
        lexer_refuse(lexer, "an expression");
    ast_t *node = parse_name(lexer, AST_NAME);
    if (!strcmp(node->name, "not") && lexer->token.kind == TOKEN_WORD && !sees_keyword(lexer))
        refuse(lexer->checker, node->at, "'not' is not part of the language: write '!'");
    if (lexer_sees(lexer, "(")) {
        node->kind = AST_CALL;
        node->items = parse_arguments(lexer, parse_expression);
    }
    return node;
}

ast_t *parse_subscript(lexer_t *lexer)
{
    ast_t *node = lexer_sees(lexer, ":") ? NULL : parse_expression(lexer);
    if (!node || lexer_sees(lexer, ":"))
        refuse(lexer->checker, lexer->token.at,
               "a read takes a shift, as in f[i+1], and not a slice. Slices belong in a region: "
               "'on i[1:-1] { ... }'");
    if (!lexer_accept(lexer, "="))
        return node;
    ast_t *level = ast_new(lexer, AST_LEVEL);
    level->at = node->at;
    ast_append(lexer, &level->items, node);
    level->value = parse_expression(lexer);
    return level;
}

ast_t *parse_subscripts(lexer_t *lexer, ast_t *value)
{
    ast_t *node = ast_new(lexer, AST_SUBSCRIPT);
    node->at = value->at;
    node->value = value;
    node->items = parse_list(lexer, parse_subscript);
    parse_expect(lexer, "]");
    return node;
}

static ast_t *parse_postfix(lexer_t *lexer)
{
    int depth = lexer->checker->depth;
    ast_t *node = parse_primary(lexer);
    while (lexer_accept(lexer, "[")) {
        checker_descend(lexer->checker, lexer->previous.at, LIMIT_NESTING);
        node = parse_subscripts(lexer, node);
    }
    lexer->checker->depth = depth;
    return node;
}

static ast_t *start_operation(lexer_t *lexer, operation_t op, ast_t *first)
{
    ast_t *node = ast_new(lexer, AST_OPERATION);
    node->op = op;
    node->at = first->at;
    ast_append(lexer, &node->items, first);
    return node;
}

/* Signs and powers. A power binds tighter than a sign on its left, and takes one on its right. */
static ast_t *parse_unary(lexer_t *lexer)
{
    location_t at = lexer->token.at;
    ast_t *node = NULL;
    checker_descend(lexer->checker, at, LIMIT_NESTING);
    if (lexer_accept(lexer, "+")) {
        node = parse_unary(lexer);
        LIST_PUSH(&lexer->checker->arena, node->wrappers, '+');
    } else if (lexer_accept(lexer, "-") || lexer_accept(lexer, "!")) {
        operation_t op = lexer->previous.text[0] == '-' ? OP_NEGATE : OP_NOT;
        node = start_operation(lexer, op, parse_unary(lexer));
        node->at = at;
    } else {
        node = parse_postfix(lexer);
        if (lexer_accept(lexer, "^")) {
            node = start_operation(lexer, OP_POWER, node);
            ast_append(lexer, &node->items, parse_unary(lexer));
        }
    }
    lexer->checker->depth--;
    return node;
}

int operator_precedence(const char *spelling)
{
    for (int level = 0; level < PRECEDENCE_LEVELS; level++)
        for (const operation_t *op = PRECEDENCE[level]; *op != OP_CONSTANT; op++)
            if (!strcmp(spelling, operations[*op].spelling))
                return level;
    return -1;
}

static operation_t operator_at(const lexer_t *lexer, int level)
{
    const operation_t *op = PRECEDENCE[level];
    while (*op != OP_CONSTANT && !lexer_sees(lexer, operations[*op].spelling))
        op++;
    return *op;
}

bool parse_sees_operator(const lexer_t *lexer)
{
    for (int level = 0; level < PRECEDENCE_LEVELS; level++)
        if (operator_at(lexer, level) != OP_CONSTANT)
            return true;
    return lexer_sees(lexer, "^") || lexer_sees(lexer, "?") || lexer_sees(lexer, ":");
}

static ast_t *parse_chain(lexer_t *lexer, int level)
{
    if (level == PRECEDENCE_LEVELS)
        return parse_unary(lexer);
    ast_t *first = parse_chain(lexer, level + 1);
    if (operator_at(lexer, level) == OP_CONSTANT)
        return first;
    ast_t *chain = ast_new(lexer, AST_CHAIN);
    chain->at = first->at;
    ast_append(lexer, &chain->items, first);
    for (operation_t op; (op = operator_at(lexer, level)) != OP_CONSTANT;) {
        if (chain->items.count == 2 && PRECEDENCE[level][0] == OP_LESS)
            refuse(lexer->checker, lexer->token.at,
                   "'a < b < c' would compare c with the 0 or 1 that 'a < b' gives. Write "
                   "'a < b && b < c', or '(a < b) < c' if that is what you mean");
        lexer_advance(lexer);
        ast_t *item = parse_chain(lexer, level + 1);
        item->joined_by = op;
        ast_append(lexer, &chain->items, item);
    }
    return chain;
}

ast_t *parse_expression(lexer_t *lexer)
{
    ast_t *condition = parse_chain(lexer, 0);
    if (!lexer_accept(lexer, "?"))
        return condition;
    checker_descend(lexer->checker, lexer->previous.at, LIMIT_NESTING);
    ast_t *node = start_operation(lexer, OP_SELECT, condition);
    ast_append(lexer, &node->items, parse_expression(lexer));
    parse_expect(lexer, ":");
    ast_append(lexer, &node->items, parse_expression(lexer));
    lexer->checker->depth--;
    return node;
}
