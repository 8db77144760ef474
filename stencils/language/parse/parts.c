/* The parts of the grammar that both statements and declarations have. */
#include "stencils/language/parse/parts.h"

/* ---- Looking ahead ---- */

lexer_t after_token(lexer_t lexer)
{
    lexer_advance(&lexer);
    return lexer;
}

lexer_t after_newlines(lexer_t lexer)
{
    return lexer.token.kind == TOKEN_NEWLINE ? after_token(lexer) : lexer;
}

bool accept_before_name(lexer_t *lexer, const char *word)
{
    if (!lexer_sees(lexer, word))
        return false;
    lexer_t next = after_token(*lexer);
    return next.token.kind == TOKEN_WORD && !lexer_sees(&next, "on") && lexer_accept(lexer, word);
}

bool sees_end_of_statement(const lexer_t *lexer)
{
    return lexer->token.kind == TOKEN_NEWLINE || lexer->token.kind == TOKEN_END ||
           lexer_sees(lexer, ";") || lexer_sees(lexer, "}");
}

void skip_separators(lexer_t *lexer)
{
    while (lexer->token.kind == TOKEN_NEWLINE || lexer_sees(lexer, ";"))
        lexer_advance(lexer);
}

void end_statement(const lexer_t *lexer)
{
    if (!sees_end_of_statement(lexer) && lexer->previous.text[0] != '}')
        lexer_refuse(lexer, "a new line or ';'");
}

void mark_end(const lexer_t *lexer, ast_t *node)
{
    node->end = lexer->previous.at.offset + lexer->previous.length;
}

/* ---- Parts of both statements and declarations ---- */

ast_t *parse_plain_name(lexer_t *lexer)
{
    return parse_name(lexer, AST_NAME);
}

ast_t *parse_axis(lexer_t *lexer)
{
    if (lexer->token.kind != TOKEN_WORD)
        lexer_refuse(lexer, "an axis (i, j or k)");
    return parse_name(lexer, AST_SLICE);
}

ast_t *parse_components(lexer_t *lexer)
{
    ast_t *name = parse_plain_name(lexer);
    return lexer_accept(lexer, "[") ? parse_subscripts(lexer, name) : name;
}

static ast_t *parse_bound(lexer_t *lexer)
{
    return lexer_sees(lexer, ":") || lexer_sees(lexer, "]") ? NULL : parse_expression(lexer);
}

ast_t *parse_slice(lexer_t *lexer)
{
    ast_t *node = parse_axis(lexer);
    if (!lexer_accept(lexer, "["))
        lexer_refuse(lexer, "'[' and a slice, as in i[1:-1]");
    ast_append(lexer, &node->items, lexer_sees(lexer, ":") ? NULL : parse_expression(lexer));
    if (lexer_accept(lexer, ":")) {
        ast_append(lexer, &node->items, parse_bound(lexer));
        node->spelled_out = lexer_accept(lexer, ":");
        ast_append(lexer, &node->items, node->spelled_out ? parse_bound(lexer) : NULL);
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

void parse_fields(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_field);
    if (accept_before_name(lexer, "like"))
        node->value = parse_components(lexer);
    node->spelled_out = !node->value && lexer_accept(lexer, ":");
    if (!node->spelled_out)
        return;
    for (node->type = SUNDOG_F64; !lexer_accept(lexer, type_name(node->type)); node->type++)
        if (node->type == SUNDOG_I32)
            lexer_refuse(lexer, "a type (f64, f32 or i32)");
    if (lexer_sees(lexer, ","))
        refuse(lexer->checker, lexer->token.at,
               "the type covers the whole list and comes last; start a new line for other fields");
}

void parse_boundary(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_components);
    parse_expect(lexer, ":");
    lexer_t next = after_token(*lexer);
    if (!lexer_sees(&next, "(") && lexer_accept(lexer, "clamp")) {
        node->rule = RULE_CLAMP;
    } else if (lexer_accept(lexer, "mirror")) {
        node->rule = RULE_MIRROR;
    } else if (lexer_sees(lexer, "-") && lexer_sees(&next, "mirror")) {
        node->rule = RULE_MIRROR;
        node->negated = true;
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

/* The entries of a table, from after the opening bracket. The last may have a comma after it. */
static void parse_table(lexer_t *lexer, ast_t *node)
{
    node->kind = AST_TABLE;
    do {
        if (lexer_sees(lexer, "["))
            refuse(lexer->checker, lexer->token.at,
                   "a table has one index. Write its rows one after another, and read it as in "
                   "%s[3 * row + column]",
                   node->name);
        ast_append(lexer, &node->items, parse_expression(lexer));
        node->spelled_out = lexer_accept(lexer, ",");
    } while (node->spelled_out && !lexer_sees(lexer, "]"));
    parse_expect(lexer, "]");
}

ast_t *parse_definition(lexer_t *lexer, ast_kind_t kind)
{
    ast_t *node = parse_name(lexer, kind);
    if (kind == AST_SCALAR && !lexer_sees(lexer, "="))
        return node;
    parse_expect(lexer, "=");
    if (kind == AST_PARAM && lexer_accept(lexer, "["))
        parse_table(lexer, node);
    else
        node->value = parse_expression(lexer);
    if (kind == AST_REPORT && lexer_accept(lexer, "on"))
        node->slices = parse_list(lexer, parse_slice);
    mark_end(lexer, node);
    return node;
}

void parse_more_definitions(lexer_t *lexer, ast_kind_t kind, ast_list_t *list)
{
    while (lexer_accept(lexer, ",")) {
        if (kind == AST_PARAM) /* a table has a digest of its own */
            lexer->digest = 0;
        ast_t *node = parse_definition(lexer, kind);
        node->digest = lexer->digest;
        node->follows_comma = true;
        ast_append(lexer, list, node);
    }
}

void parse_named(lexer_t *lexer, ast_t *node)
{
    *node = *parse_definition(lexer, node->kind);
}

void parse_require(lexer_t *lexer, ast_t *node)
{
    node->value = parse_expression(lexer);
    mark_end(lexer, node);
    if (!lexer_accept(lexer, ",") || lexer->token.kind != TOKEN_STRING)
        lexer_refuse(lexer, "',' and a message in double quotes");
    for (int n = 0; n < lexer->token.length; n++)
        if ((unsigned char)lexer->token.text[n] < ' ')
            refuse(lexer->checker, lexer->token.at, "a message cannot hold control characters");
    node->name = parse_quoted(lexer, AST_REQUIRE)->name;
}

/* ---- Forms ---- */

/* Whether a value starts here, and not the rest of an assignment or of a call. */
static bool sees_value(lexer_t lexer)
{
    if (lexer_sees(&lexer, "=") || lexer_sees(&lexer, "["))
        return false;
    for (int outer = lexer.open_brackets - lexer_sees(&lexer, "(");
         lexer.token.kind != TOKEN_END && lexer.open_brackets > outer;) {
        lexer_advance(&lexer);
        if (lexer.token.kind == TOKEN_STRING)
            refuse(lexer.checker, lexer.token.at,
                   "a message stands outside the brackets, as in 'require s > 0, \"text\"'");
        if (lexer.open_brackets == outer)
            lexer_advance(&lexer);
    }
    return !sees_end_of_statement(&lexer);
}

const form_t *find_form(const lexer_t *lexer, const form_t *forms, int count)
{
    for (const form_t *form = forms; form < forms + count; form++) {
        if (!lexer_sees(lexer, form->word))
            continue;
        lexer_t next = after_token(*lexer), brace = after_newlines(next);
        if (form->applies == ALWAYS || (form->applies == BEFORE_BLOCK && lexer_sees(&brace, "{")) ||
            (form->applies == BEFORE_NAME && next.token.kind == TOKEN_WORD) ||
            (form->applies == BEFORE_VALUE && sees_value(next)))
            return form;
    }
    return NULL;
}

ast_t *parse_form(lexer_t *lexer, const form_t *form)
{
    uint64_t digest = lexer->digest;
    ast_t *node = ast_new(lexer, form->kind);
    lexer_advance(lexer);
    form->parse(lexer, node);
    /* A requirement changes no value, so a model stays the same when it gains one. */
    if (form->kind == AST_REQUIRE)
        lexer->digest = digest;
    return node;
}
