/* Parsing statements and declarations, by recursive descent. */
#include "stencils/language/parser.h"

#include <string.h>

static const char *const DECLARATION_WORDS[] = {"param", "scalar", "grid", "periodic",   "field",
                                                "func",  "stage",  "init", "step",       "report",
                                                "use",   "axis",   "mesh", "neighbours", "points"};

/* ---- Looking ahead ---- */

static lexer_t after_token(lexer_t lexer)
{
    lexer_advance(&lexer);
    return lexer;
}

static lexer_t after_newlines(lexer_t lexer)
{
    return lexer.token.kind == TOKEN_NEWLINE ? after_token(lexer) : lexer;
}

/* Moves past a word that is no name here, because a name follows it. */
static bool accept_before_name(lexer_t *lexer, const char *word)
{
    if (!lexer_sees(lexer, word))
        return false;
    lexer_t next = after_token(*lexer);
    return next.token.kind == TOKEN_WORD && !lexer_sees(&next, "on") && lexer_accept(lexer, word);
}

static bool sees_end_of_statement(const lexer_t *lexer)
{
    return lexer->token.kind == TOKEN_NEWLINE || lexer->token.kind == TOKEN_END ||
           lexer_sees(lexer, ";") || lexer_sees(lexer, "}");
}

static void skip_separators(lexer_t *lexer)
{
    while (lexer->token.kind == TOKEN_NEWLINE || lexer_sees(lexer, ";"))
        lexer_advance(lexer);
}

/* A closing brace needs no separator after it. */
static void end_statement(const lexer_t *lexer)
{
    if (!sees_end_of_statement(lexer) && lexer->previous.text[0] != '}')
        lexer_refuse(lexer, "a new line or ';'");
}

static void mark_end(const lexer_t *lexer, ast_t *node)
{
    node->end = lexer->previous.at.offset + lexer->previous.length;
}

/* ---- Parts of both statements and declarations ---- */

static ast_t *parse_plain_name(lexer_t *lexer)
{
    return parse_name(lexer, AST_NAME);
}

static ast_t *parse_axis(lexer_t *lexer)
{
    if (lexer->token.kind != TOKEN_WORD)
        lexer_refuse(lexer, "an axis (i, j or k)");
    return parse_name(lexer, AST_SLICE);
}

/* A field, or some components of a field array, as in q[g=1]. */
static ast_t *parse_components(lexer_t *lexer)
{
    ast_t *name = parse_plain_name(lexer);
    return lexer_accept(lexer, "[") ? parse_subscripts(lexer, name) : name;
}

static ast_t *parse_bound(lexer_t *lexer)
{
    return lexer_sees(lexer, ":") || lexer_sees(lexer, "]") ? NULL : parse_expression(lexer);
}

static ast_t *parse_slice(lexer_t *lexer)
{
    ast_t *node = parse_axis(lexer);
    if (!lexer_accept(lexer, "["))
        lexer_refuse(lexer, "'[' and a slice, as in i[1:-1]");
    ast_append(lexer, &node->items, lexer_sees(lexer, ":") ? NULL : parse_expression(lexer));
    if (lexer_accept(lexer, ":")) {
        ast_append(lexer, &node->items, parse_bound(lexer));
        ast_append(lexer, &node->items, lexer_accept(lexer, ":") ? parse_bound(lexer) : NULL);
    }
    parse_expect(lexer, "]");
    return node;
}

static ast_t *parse_side(lexer_t *lexer)
{
    lexer_t next = after_token(*lexer);
    return lexer_sees(&next, "[") ? parse_slice(lexer) : parse_axis(lexer);
}

static ast_t *parse_field_axis(lexer_t *lexer)
{
    bool face = accept_before_name(lexer, "face");
    ast_t *node = parse_axis(lexer);
    node->face = face;
    return node;
}

static ast_t *parse_field(lexer_t *lexer)
{
    ast_t *node = parse_name(lexer, AST_NAME);
    if (!lexer_accept(lexer, "["))
        return node;
    node->slices = parse_list(lexer, parse_field_axis);
    parse_expect(lexer, "]");
    return node;
}

static void parse_fields(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_field);
    if (accept_before_name(lexer, "like"))
        node->value = parse_components(lexer);
    if (node->value || !lexer_accept(lexer, ":"))
        return;
    for (node->type = SUNDOG_F64; !lexer_accept(lexer, type_name(node->type)); node->type++)
        if (node->type == SUNDOG_I32)
            lexer_refuse(lexer, "a type (f64, f32 or i32)");
    if (lexer_sees(lexer, ","))
        refuse(lexer->checker, lexer->token.at,
               "the type covers the whole list and comes last; start a new line for other fields");
}

static void parse_boundary(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_components);
    parse_expect(lexer, ":");
    lexer_t next = after_token(*lexer);
    if (lexer_accept(lexer, "clamp")) {
        node->rule = RULE_CLAMP;
    } else if (lexer_accept(lexer, "mirror")) {
        node->rule = RULE_MIRROR;
    } else if (lexer_sees(lexer, "-") && lexer_sees(&next, "mirror")) {
        node->rule = RULE_NEGATED_MIRROR;
        *lexer = after_token(next);
    } else if (accept_before_name(lexer, "homogeneous")) {
        node->homogeneous = true;
        node->value = parse_components(lexer);
    } else {
        node->rule = RULE_CONSTANT;
        node->value = parse_expression(lexer);
    }
    if (lexer_accept(lexer, "on"))
        node->slices = parse_list(lexer, parse_side);
}

static ast_t *parse_definition(lexer_t *lexer, ast_kind_t kind)
{
    ast_t *node = parse_name(lexer, kind);
    if (kind == AST_FUNC && lexer_sees(lexer, "="))
        refuse(lexer->checker, lexer->token.at,
               "a func has brackets even with no arguments, as in 'func %s() = ...'", node->name);
    if (kind == AST_FUNC)
        node->items = parse_arguments(lexer, parse_plain_name);
    if (kind == AST_SCALAR && !lexer_sees(lexer, "="))
        return node;
    parse_expect(lexer, "=");
    node->value = parse_expression(lexer);
    if (kind == AST_REPORT && lexer_accept(lexer, "on"))
        node->slices = parse_list(lexer, parse_slice);
    mark_end(lexer, node);
    return node;
}

/* ---- Statements ---- */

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
        while (statement->kind == AST_LET && lexer_accept(lexer, ","))
            ast_append(lexer, &statements, parse_definition(lexer, AST_LET));
        end_statement(lexer);
    }
    lexer->checker->depth--;
    return statements;
}

static void parse_body(lexer_t *lexer, ast_t *node)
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
        node->otherwise = parse_block(lexer);
        return;
    }
    checker_descend(lexer->checker, lexer->token.at, LIMIT_NESTING);
    ast_append(lexer, &node->otherwise, parse_statement(lexer));
    lexer->checker->depth--;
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

static void parse_named(lexer_t *lexer, ast_t *node)
{
    *node = *parse_definition(lexer, node->kind);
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
    if (lexer_accept(lexer, "=")) {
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

/* A word, and how to parse what follows it. */
typedef struct form {
    const char *word;
    void (*parse)(lexer_t *lexer, ast_t *node);
    ast_kind_t kind;
    enum { ALWAYS, BEFORE_NAME, BEFORE_BLOCK } applies; /* elsewhere the word is a name */
} form_t;

static const form_t STATEMENTS[] = {
    {"let", parse_named, AST_LET, ALWAYS},
    {"on", parse_on, AST_ON, ALWAYS},
    {"if", parse_if, AST_IF, ALWAYS},
    {"while", parse_value_and_body, AST_WHILE, ALWAYS},
    {"repeat", parse_value_and_body, AST_REPEAT, ALWAYS},
    {"forward", parse_sweep, AST_SWEEP, BEFORE_BLOCK},
    {"backward", parse_sweep, AST_SWEEP, BEFORE_BLOCK},
    {"temp", parse_fields, AST_FIELDS, BEFORE_NAME},
    {"boundary", parse_boundary, AST_BOUNDARY, BEFORE_NAME},
    {"swap", parse_swap, AST_SWAP, BEFORE_NAME},
    {"at", parse_at, AST_AT, BEFORE_NAME},
    {"record", parse_record, AST_RECORD, BEFORE_NAME},
};

static const form_t *find_form(const lexer_t *lexer, const form_t *forms, int count)
{
    for (const form_t *form = forms; form < forms + count; form++) {
        if (!lexer_sees(lexer, form->word))
            continue;
        lexer_t next = after_token(*lexer), brace = after_newlines(next);
        if (form->applies == ALWAYS || (form->applies == BEFORE_BLOCK && lexer_sees(&brace, "{")) ||
            (form->applies == BEFORE_NAME && next.token.kind == TOKEN_WORD))
            return form;
    }
    return NULL;
}

static ast_t *parse_form(lexer_t *lexer, const form_t *form)
{
    ast_t *node = ast_new(lexer, form->kind);
    lexer_advance(lexer);
    form->parse(lexer, node);
    return node;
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
    if (!strcmp(name, "for") || !strcmp(name, "do"))
        refuse(checker, first->at,
               "there is no '%s' loop: an assignment covers every point, 'on i[1:-1] { }' narrows "
               "it, and 'repeat N { }' repeats it",
               name);
    if (!strcmp(name, "elif") || !strcmp(name, "elseif"))
        refuse(checker, first->at, "'%s' is written 'else if'", name);
    if (lexer_sees(lexer, "[") || (lexer_sees(lexer, "=") && first->items.count))
        refuse(checker, first->at,
               "the target of an assignment takes no index. Write '%s = ...', and choose the "
               "points with a region, as in 'on i[0] { %s = ... }'",
               name, name);
    refuse(
        checker, lexer->token.at,
        "expected '=' after '%s' for an assignment, or the end of the statement for a stage call",
        name);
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
    if (lexer_accept(lexer, "=")) {
        ast_t *node = ast_new(lexer, AST_ASSIGN);
        node->at = first->at;
        ast_append(lexer, &node->items, first);
        node->value = parse_expression(lexer);
        mark_end(lexer, node);
        return node;
    }
    first->kind = AST_STAGE_CALL;
    if (lexer_sees(lexer, "("))
        first->items = parse_arguments(lexer, parse_expression);
    if (!sees_end_of_statement(lexer))
        refuse_statement(lexer, first);
    return first;
}

/* ---- Declarations ---- */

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
}

static void parse_periodic(lexer_t *lexer, ast_t *node)
{
    node->slices = parse_list(lexer, parse_axis);
}

static void parse_stage(lexer_t *lexer, ast_t *node)
{
    *node = *parse_name(lexer, AST_STAGE);
    if (lexer_sees(lexer, "("))
        node->items = parse_arguments(lexer, parse_plain_name);
    parse_body(lexer, node);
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
    {"func", parse_named, AST_FUNC, ALWAYS},
    {"stage", parse_stage, AST_STAGE, ALWAYS},
    {"init", parse_body, AST_INIT, ALWAYS},
    {"step", parse_body, AST_STEP, ALWAYS},
    {"report", parse_named, AST_REPORT, ALWAYS},
};

static void parse_use(lexer_t *lexer)
{
    token_t file = lexer->token;
    if (file.kind != TOKEN_STRING || file.length == 2)
        lexer_refuse(lexer, "a file's name in double quotes");
    source_use(lexer->checker, file.at,
               checker_format(lexer->checker, "%.*s", file.length - 2, file.text + 1));
    lexer_advance(lexer);
}

static _Noreturn void refuse_declaration(const lexer_t *lexer)
{
    lexer_t next = after_token(*lexer);
    if (lexer_sees(&next, "=") || find_form(lexer, STATEMENTS, COUNT_OF(STATEMENTS)))
        refuse(lexer->checker, lexer->token.at,
               "a statement must stand inside 'init { }', 'step { }' or a stage. Out here, a name "
               "is declared by 'param', 'scalar', 'field' or 'func'");
    if (lexer_sees(lexer, "}"))
        refuse(lexer->checker, lexer->token.at, "this '}' closes nothing");
    lexer_refuse(lexer,
                 "a declaration (param, scalar, grid, mesh, axis, periodic, field, boundary, func, "
                 "stage, points, init, step, report or use)");
}

static void parse_declaration(lexer_t *lexer)
{
    ast_list_t *declarations = &lexer->checker->declarations;
    const form_t *form = find_form(lexer, DECLARATIONS, COUNT_OF(DECLARATIONS));
    if (!form)
        refuse_declaration(lexer);
    lexer->digest = 0;
    ast_t *declaration = parse_form(lexer, form);
    declaration->digest = lexer->digest;
    ast_append(lexer, declarations, declaration);
    bool listed = form->kind == AST_PARAM || form->kind == AST_SCALAR || form->kind == AST_AXIS;
    while (listed && lexer_accept(lexer, ","))
        ast_append(lexer, declarations, parse_definition(lexer, form->kind));
}

void parse_source(checker_t *checker, const source_t *source)
{
    lexer_t lexer = lexer_start(checker, source);
    for (skip_separators(&lexer); lexer.token.kind != TOKEN_END; skip_separators(&lexer)) {
        if (lexer_accept(&lexer, "use"))
            parse_use(&lexer);
        else
            parse_declaration(&lexer);
        end_statement(&lexer);
    }
}
