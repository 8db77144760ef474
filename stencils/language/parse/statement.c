/* Parsing statements and blocks, by recursive descent. */
#include <string.h>

#include "stencils/language/parse/parts.h"
#include "stencils/language/resolve/advice.h"

static const char *const DECLARATION_WORDS[] = {
    "param", "arithmetic", "grid", "periodic", "field", "func",       "stage", "init",
    "step",  "report",     "use",  "axis",     "mesh",  "neighbours", "points"};

static ast_t *parse_statement(lexer_t *lexer);

static ast_list_t parse_block(lexer_t *lexer)
{
    lexer_t brace = after_newlines(*lexer);
    if (!lexer_sees(&brace, "{"))
        lexer_refuse(lexer, "'{'");
    *lexer = after_token(brace);
    checker_descend(lexer->checker, brace.token.at, LIMIT_NESTING);
    ast_list_t statements = {0};
    for (skip_separators(lexer); !lexer_accept(lexer, "}"); skip_separators(lexer)) {
        if (lexer->token.kind == TOKEN_END)
            refuse(lexer->checker, brace.token.at, "this '{' is not closed by a '}'");
        ast_t *statement = parse_statement(lexer);
        ast_append(lexer, &statements, statement);
        if (statement->kind == AST_LET || statement->kind == AST_SCALAR)
            parse_more_definitions(lexer, statement->kind, &statements);
        end_statement(lexer);
    }
    lexer->checker->depth--;
    return statements;
}

void parse_body(lexer_t *lexer, ast_t *node)
{
    node->body = parse_block(lexer);
}

static void parse_value_and_body(lexer_t *lexer, ast_t *node)
{
    node->value = parse_expression(lexer);
    mark_end(lexer, node);
    parse_body(lexer, node);
}

static void parse_if(lexer_t *lexer, ast_t *node)
{
    parse_value_and_body(lexer, node);
    lexer_t next = after_newlines(*lexer);
    if (!lexer_accept(&next, "else"))
        return;
    *lexer = next;
    if (!lexer_sees(lexer, "if")) {
        node->spelled_out = true;
        node->otherwise = parse_block(lexer);
        return;
    }
    checker_descend(lexer->checker, lexer->token.at, LIMIT_NESTING);
    ast_append(lexer, &node->otherwise, parse_statement(lexer));
    lexer->checker->depth--;
}

static void parse_for(lexer_t *lexer, ast_t *node)
{
    *node = *parse_name(lexer, AST_FOR);
    if (!lexer_accept(lexer, "in"))
        lexer_refuse(lexer,
                     checker_format(lexer->checker, "'in', as in 'for %s in 0:3 { }'", node->name));
    do
        ast_append(lexer, &node->items, parse_expression(lexer));
    while (node->items.count < 3 && lexer_accept(lexer, ":"));
    if (node->items.count < 2)
        refuse(lexer->checker, node->items.items[0]->at,
               "a loop's bounds are written as in 'for %s in 0:3 { }', which leaves out the 3",
               node->name);
    parse_body(lexer, node);
}

/* A first value is kept in the body, as an assignment to each temp. */
static void parse_temps(lexer_t *lexer, ast_t *node)
{
    parse_fields(lexer, node);
    if (!lexer_accept(lexer, "="))
        return;
    ast_t *value = parse_expression(lexer);
    FOR_EACH (temp, node->items) {
        ast_t *assignment = ast_new(lexer, AST_ASSIGN), *name = ast_new(lexer, AST_NAME);
        assignment->at = name->at = (*temp)->at;
        name->name = (*temp)->name;
        ast_append(lexer, &assignment->items, name);
        assignment->value = value;
        mark_end(lexer, assignment);
        ast_append(lexer, &node->body, assignment);
    }
}

static void parse_on(lexer_t *lexer, ast_t *node)
{
    node->slices = parse_list(lexer, parse_slice);
    parse_body(lexer, node);
}

static void parse_sweep(lexer_t *lexer, ast_t *node)
{
    node->backward = lexer->previous.text[0] == 'b';
    parse_body(lexer, node);
}

static void parse_swap(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_components);
    if (node->items.count != 2)
        refuse(lexer->checker, node->at, "'swap' takes two fields, as in 'swap a, b'");
}

static void parse_at(lexer_t *lexer, ast_t *node)
{
    *node = *parse_name(lexer, AST_AT);
    parse_body(lexer, node);
}

static ast_t *parse_series(lexer_t *lexer)
{
    ast_t *node = parse_name(lexer, AST_RECORD);
    node->spelled_out = lexer_accept(lexer, "=");
    if (node->spelled_out) {
        node->value = parse_expression(lexer);
    } else {
        node->value = arena_copy(&lexer->checker->arena, node, sizeof(*node));
        node->value->kind = AST_NAME;
    }
    mark_end(lexer, node);
    return node;
}

static void parse_record(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_series);
}

static const form_t STATEMENTS[] = {
    {"let", parse_named, AST_LET, ALWAYS},
    {"on", parse_on, AST_ON, ALWAYS},
    {"if", parse_if, AST_IF, ALWAYS},
    {"while", parse_value_and_body, AST_WHILE, ALWAYS},
    {"repeat", parse_value_and_body, AST_REPEAT, ALWAYS},
    {"forward", parse_sweep, AST_SWEEP, BEFORE_BLOCK},
    {"backward", parse_sweep, AST_SWEEP, BEFORE_BLOCK},
    {"for", parse_for, AST_FOR, BEFORE_NAME},
    {"temp", parse_temps, AST_FIELDS, BEFORE_NAME},
    {"scalar", parse_named, AST_SCALAR, BEFORE_NAME},
    {"require", parse_require, AST_REQUIRE, BEFORE_VALUE},
    {"boundary", parse_boundary, AST_BOUNDARY, BEFORE_NAME},
    {"swap", parse_swap, AST_SWAP, BEFORE_NAME},
    {"at", parse_at, AST_AT, BEFORE_NAME},
    {"record", parse_record, AST_RECORD, BEFORE_NAME},
};

bool sees_statement_form(const lexer_t *lexer)
{
    return find_form(lexer, STATEMENTS, COUNT_OF(STATEMENTS));
}

/* Explains what follows the name at the start of a statement that is no assignment or call. */
static _Noreturn void refuse_statement(const lexer_t *lexer, const ast_t *first)
{
    checker_t *checker = lexer->checker;
    const char *name = first->name;
    if (find_word(name, DECLARATION_WORDS, COUNT_OF(DECLARATION_WORDS)) >= 0 &&
        !lexer_sees(lexer, "["))
        refuse(checker, first->at,
               "'%s' is a declaration, which cannot stand inside a block. Move it out, or "
               "close the block before it with '}'",
               name);
    if (!strcmp(name, "stop"))
        refuse(checker, first->at,
               "'stop' stands alone, and ends the run well. To fail with a message, write 'require "
               "CONDITION, \"text\"'");
    refuse_if_foreign(checker, first->at, name);
    if (lexer_sees(lexer, "=") && first->items.count)
        refuse_indexed_target(checker, first);
    refuse(
        checker, lexer->token.at,
        "expected '=' after '%s' for an assignment, or the end of the statement for a stage call",
        name);
}

static bool sees_slice(lexer_t lexer)
{
    if (!lexer_sees(&lexer, ":"))
        parse_expression(&lexer);
    return lexer_sees(&lexer, ":");
}

/* What follows the name of its target. Resolving refuses a subscript that is no index. */
static ast_t *parse_assignment(lexer_t *lexer, ast_t *name)
{
    ast_t *node = ast_new(lexer, AST_ASSIGN);
    node->at = name->at;
    ast_append(lexer, &node->items, name);
    for (bool more = lexer_accept(lexer, "["); more; more = lexer_accept(lexer, ",")) {
        if (sees_slice(*lexer))
            refuse_indexed_target(lexer->checker, name);
        ast_append(lexer, &node->items, parse_subscript(lexer));
    }
    if (node->items.count > 1)
        parse_expect(lexer, "]");
    parse_expect(lexer, "=");
    node->value = parse_expression(lexer);
    mark_end(lexer, node);
    return node;
}

static ast_t *parse_statement(lexer_t *lexer)
{
    const form_t *form = find_form(lexer, STATEMENTS, COUNT_OF(STATEMENTS));
    if (form)
        return parse_form(lexer, form);
    if (lexer_sees(lexer, "else"))
        refuse(lexer->checker, lexer->token.at, "this 'else' does not follow an 'if' block");
    if (parse_sees_operator(lexer))
        refuse(lexer->checker, lexer->token.at,
               "a statement cannot start with '%.*s'. To go on from the line before, end that "
               "line with the operator, or put the expression in brackets",
               lexer->token.length, lexer->token.text);
    if (lexer->token.kind != TOKEN_WORD)
        lexer_refuse(lexer, "a statement");

    ast_t *first = parse_name(lexer, AST_NAME);
    if (lexer_sees(lexer, "=") || lexer_sees(lexer, "["))
        return parse_assignment(lexer, first);
    first->kind = AST_STAGE_CALL;
    first->spelled_out = lexer_sees(lexer, "(");
    if (first->spelled_out)
        first->items = parse_arguments(lexer, parse_expression);
    if (!sees_end_of_statement(lexer))
        refuse_statement(lexer, first);
    return first;
}
