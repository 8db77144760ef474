/* Parsing the declarations of a file. */
#include "stencils/language/parse/parts.h"
#include "stencils/language/resolve/advice.h"

static void parse_grid(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_expression);
}

static void parse_mesh(lexer_t *lexer, ast_t *node)
{
    lexer_t next = after_token(*lexer);
    if (lexer_sees(lexer, "field") && next.token.kind == TOKEN_WORD) {
        *lexer = next;
        node->kind = AST_FIELDS;
        node->from_mesh = true;
        parse_fields(lexer, node);
    } else if (!sees_end_of_statement(lexer)) {
        node->value = parse_expression(lexer);
    }
}

static void parse_neighbours(lexer_t *lexer, ast_t *node)
{
    *node = *parse_name(lexer, AST_NEIGHBOURS);
    parse_expect(lexer, "=");
    do
        ast_append(lexer, &node->slices, parse_name(lexer, AST_SLICE));
    while (lexer_accept(lexer, "->"));
    node->with_centre = lexer_accept(lexer, "with");
    if (node->with_centre)
        parse_expect(lexer, "centre");
}

static void parse_periodic(lexer_t *lexer, ast_t *node)
{
    node->slices = parse_list(lexer, parse_axis);
}

/* The braces of a func: its lets, and then its value. */
static void parse_func_body(lexer_t *lexer, ast_t *node)
{
    for (skip_separators(lexer); lexer_accept(lexer, "let"); skip_separators(lexer)) {
        ast_append(lexer, &node->body, parse_definition(lexer, AST_LET));
        parse_more_definitions(lexer, AST_LET, &node->body);
        end_statement(lexer);
    }
    lexer_t next = after_token(*lexer);
    bool returns = lexer_sees(lexer, "return") &&
                   (next.token.kind == TOKEN_WORD || next.token.kind == TOKEN_NUMBER);
    if (returns || lexer_sees(lexer, "}") || lexer_sees(&next, "=") || sees_statement_form(lexer))
        refuse(lexer->checker, lexer->token.at,
               "a func holds lets and then its value, as in 'func %s(x) { let a = x + 1; a * a }'. "
               "Other statements belong in a stage",
               node->name);
    node->value = parse_expression(lexer);
    skip_separators(lexer);
    parse_expect(lexer, "}");
}

static void parse_func(lexer_t *lexer, ast_t *node)
{
    *node = *parse_name(lexer, AST_FUNC);
    if (lexer_sees(lexer, "="))
        refuse(lexer->checker, lexer->token.at,
               "a func has brackets even with no arguments, as in 'func %s() = ...'", node->name);
    node->items = parse_arguments(lexer, parse_plain_name);
    lexer_t brace = after_newlines(*lexer);
    if (lexer_accept(&brace, "{")) {
        *lexer = brace;
        node->spelled_out = true;
        parse_func_body(lexer, node);
    } else {
        parse_expect(lexer, "=");
        node->value = parse_expression(lexer);
    }
    mark_end(lexer, node);
}

static void parse_arithmetic(lexer_t *lexer, ast_t *node)
{
    (void)node;
    parse_expect(lexer, "fused");
}

static void parse_stage(lexer_t *lexer, ast_t *node)
{
    *node = *parse_name(lexer, AST_STAGE);
    node->spelled_out = lexer_sees(lexer, "(");
    if (node->spelled_out)
        node->items = parse_arguments(lexer, parse_plain_name);
    parse_body(lexer, node);
}

static void parse_use(lexer_t *lexer, ast_t *node)
{
    if (lexer->token.kind != TOKEN_STRING || lexer->token.length == 2)
        lexer_refuse(lexer, "a file's name in double quotes");
    *node = *parse_quoted(lexer, AST_USE);
}

static const form_t DECLARATIONS[] = {
    {"param", parse_named, AST_PARAM, ALWAYS},
    {"scalar", parse_named, AST_SCALAR, ALWAYS},
    {"grid", parse_grid, AST_GRID, ALWAYS},
    {"axis", parse_named, AST_AXIS, BEFORE_NAME},
    {"mesh", parse_mesh, AST_MESH, ALWAYS},
    {"neighbours", parse_neighbours, AST_NEIGHBOURS, BEFORE_NAME},
    {"periodic", parse_periodic, AST_PERIODIC, ALWAYS},
    {"field", parse_fields, AST_FIELDS, ALWAYS},
    {"boundary", parse_boundary, AST_BOUNDARY, ALWAYS},
    {"points", parse_points, AST_POINTS, BEFORE_NAME},
    {"describe", parse_description, AST_DESCRIBE, BEFORE_NAME},
    {"arithmetic", parse_arithmetic, AST_ARITHMETIC, BEFORE_NAME},
    {"require", parse_require, AST_REQUIRE, BEFORE_VALUE},
    {"func", parse_func, AST_FUNC, ALWAYS},
    {"stage", parse_stage, AST_STAGE, ALWAYS},
    {"init", parse_body, AST_INIT, ALWAYS},
    {"step", parse_body, AST_STEP, ALWAYS},
    {"report", parse_named, AST_REPORT, ALWAYS},
    {"use", parse_use, AST_USE, ALWAYS},
};

static _Noreturn void refuse_declaration(const lexer_t *lexer)
{
    lexer_t next = after_token(*lexer);
    if (lexer_sees(&next, "=") || sees_statement_form(lexer))
        refuse(lexer->checker, lexer->token.at,
               "a statement must stand inside 'init { }', 'step { }' or a stage. Out here, a name "
               "is declared by 'param', 'scalar', 'field' or 'func'");
    if (lexer_sees(lexer, "}"))
        refuse(lexer->checker, lexer->token.at, "this '}' closes nothing");
    if (lexer->token.kind == TOKEN_WORD)
        refuse_if_foreign(
            lexer->checker, lexer->token.at,
            checker_format(lexer->checker, "%.*s", lexer->token.length, lexer->token.text));
    lexer_refuse(lexer,
                 "a declaration (param, scalar, grid, mesh, axis, periodic, field, boundary, func, "
                 "stage, points, init, step, report or use)");
}

static void parse_declaration(lexer_t *lexer, ast_list_t *declarations)
{
    const form_t *form = find_form(lexer, DECLARATIONS, COUNT_OF(DECLARATIONS));
    if (!form)
        refuse_declaration(lexer);
    lexer->digest = 0;
    ast_t *declaration = parse_form(lexer, form);
    declaration->digest = lexer->digest;
    ast_append(lexer, declarations, declaration);
    if (form->kind == AST_PARAM || form->kind == AST_SCALAR || form->kind == AST_AXIS)
        parse_more_definitions(lexer, form->kind, declarations);
}

ast_list_t parse_file(lexer_t *lexer)
{
    ast_list_t declarations = {0};
    for (skip_separators(lexer); lexer->token.kind != TOKEN_END; skip_separators(lexer)) {
        parse_declaration(lexer, &declarations);
        end_statement(lexer);
    }
    return declarations;
}
