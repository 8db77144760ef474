/* The declaration `points`, with its list in the text or in a file. */
#include <string.h>

#include "stencils/language/declare.h"
#include "stencils/language/parser.h"

enum { LIMIT_COLUMNS = 100 };

/* ---- Parsing ---- */

static ast_t *parse_column(lexer_t *lexer)
{
    return parse_name(lexer, AST_POINT);
}

static ast_t *parse_point(lexer_t *lexer)
{
    ast_t *node = ast_new(lexer, AST_POINT);
    node->name = "";
    if (!lexer_accept(lexer, "("))
        lexer_refuse(lexer, "a point in brackets, as in (4, 5), or a file's name in double quotes");
    if (lexer->token.kind == TOKEN_STRING) {
        node->name = parse_quoted(lexer, AST_POINT)->name;
        parse_expect(lexer, ",");
    }
    node->items = parse_list(lexer, parse_expression);
    parse_expect(lexer, ")");
    return node;
}

void parse_points(lexer_t *lexer, ast_t *node)
{
    *node = *parse_name(lexer, AST_POINTS);
    if (lexer_sees(lexer, "("))
        node->items = parse_arguments(lexer, parse_column);
    parse_expect(lexer, "=");
    if (lexer->token.kind == TOKEN_STRING)
        node->value = parse_quoted(lexer, AST_POINT);
    else
        node->body = parse_list(lexer, parse_point);
}

const ast_t *find_points(checker_t *checker, const ast_t *node)
{
    text_t known = {.arena = &checker->arena};
    checker_spend(checker, node->at, checker->declarations.count);
    FOR_EACH (declaration, checker->declarations)
        if ((*declaration)->kind == AST_POINTS && !strcmp((*declaration)->name, node->name))
            return *declaration;
    FOR_EACH (declaration, checker->declarations)
        if ((*declaration)->kind == AST_POINTS)
            text_add(&known, "%s%s", known.length ? ", " : "the program has ",
                     (*declaration)->name);
    refuse(checker, node->at, "unknown list of points '%s'; %s", node->name,
           known.length ? text_string(&known) : "declare it with 'points'");
}

/* ---- Points ---- */

/* The first point of a list shows its form, by how many numbers it has. */
static void choose_form(checker_t *checker, point_list_t *list, const ast_t *point)
{
    point_form_t forms[MOST_POINT_FORMS];
    text_t offered = {.arena = &checker->arena};
    for (int n = 0, count = point_forms(checker, forms); n < count; n++) {
        list->form = forms[n];
        if (point_number_count(checker, list) == point->items.count)
            return;
        text_add(&offered, "%s%s (%s)", n ? " or " : "",
                 counted(checker, point_number_count(checker, list), "number"),
                 point_number_names(checker, list));
    }
    refuse(checker, point->at, "a point of '%s' has %s, but this has %d", list->name,
           text_string(&offered), point->items.count);
}

static void add_written_point(checker_t *checker, point_list_t *list, const ast_t *point)
{
    if (!list->points.count)
        choose_form(checker, list, point);
    int count = point_number_count(checker, list);
    if (point->items.count != count)
        refuse(checker, point->at, "the first point of '%s' has %s (%s), but this has %d",
               list->name, counted(checker, count, "number"), point_number_names(checker, list),
               point->items.count);
    double *numbers = ARENA_NEW(&checker->arena, double, count);
    location_t *places = ARENA_NEW(&checker->arena, location_t, count);
    for (int n = 0; n < count; n++) {
        numbers[n] = lower_constant(checker, point->items.items[n], "a number of a point")->value;
        places[n] = point->items.items[n]->at;
    }
    add_point(checker, list, point->name, numbers, places);
}

/* ---- Lists ---- */

static void add_column(checker_t *checker, point_list_t *list, const ast_t *column)
{
    static const char *const taken[] = {"i", "j", "k", "name", "station"};
    for (int n = 0; n < COUNT_OF(taken); n++)
        if (!strcasecmp(column->name, taken[n]) ||
            !strcasecmp(column->name, point_number_name(checker, list, 0)))
            refuse(checker, column->at,
                   "every point has its indices and a name, so '%s' is not declared. The brackets "
                   "name other columns, as in 'points %s(size, delay)'",
                   column->name, list->name);
    FOR_EACH (earlier, list->columns)
        if (!strcasecmp(column->name, *earlier))
            refuse(checker, column->at, "'%s' already has the column '%s'", list->name, *earlier);
    if (list->columns.count == LIMIT_COLUMNS)
        refuse(checker, column->at, "too many columns: the limit is %d", LIMIT_COLUMNS);
    checker_add_scalar(checker, column->name);
    LIST_PUSH(&checker->program->arena, list->columns, column->name);
    list->declared_columns++;
}

void declare_points(checker_t *checker, const ast_t *node)
{
    program_t *program = checker->program;
    const ast_t *first = find_points(checker, node);
    if (first != node)
        refuse_with_remark(checker, node->at, first->at, "the first is here",
                           "the points '%s' are already declared", node->name);

    point_form_t forms[MOST_POINT_FORMS];
    point_forms(checker, forms);
    point_list_t *list = ARENA_NEW(&program->arena, point_list_t, 1);
    *list = (point_list_t){.name = node->name,
                           .number = program->point_lists.count,
                           .form = forms[0],
                           .first_scalar = program->scalars.count};
    LIST_PUSH(&program->arena, program->point_lists, list);
    FOR_EACH (column, node->items)
        add_column(checker, list, *column);
    FOR_EACH (point, node->body)
        add_written_point(checker, list, *point);
    if (node->value) {
        const source_t *source = source_read(checker, node->value->at, node->value->name);
        list->path = source->path;
        read_points(checker, list, source);
        if (!list->points.count)
            refuse(checker, node->value->at, "'%s' lists no points", source->path);
    }
    place_points(checker, list);
}
