/* The declaration `describe a, b: units = "m", long_name = "..."` gives the attributes that fields,
 * scalars, reports and the time axis get in files. They change nothing that a program computes. */
#include <math.h>
#include <string.h>

#include "stencils/language/declare.h"
#include "stencils/language/parser.h"
#include "support/calendar.h"

/* Readers take these for numbers that change the values. */
static const char *const NUMERIC_ATTRIBUTES[] = {"scale_factor", "add_offset", "missing_value",
                                                 "valid_min",    "valid_max",  "valid_range"};

/* `time` need not be declared, so it is no AST_NAME. */
static ast_t *parse_subject(lexer_t *lexer)
{
    return parse_name(lexer, lexer_sees(lexer, "time") ? AST_DESCRIBE : AST_NAME);
}

/* The text of an attribute is the name of its value. */
static ast_t *parse_attribute(lexer_t *lexer)
{
    checker_t *checker = lexer->checker;
    ast_t *node = parse_name(lexer, AST_DESCRIBE);
    if (node->name[0] < 'a' || node->name[0] > 'z' ||
        find_word(node->name, NUMERIC_ATTRIBUTES, COUNT_OF(NUMERIC_ATTRIBUTES)) >= 0)
        refuse(checker, node->at,
               "'%s' cannot be described: an attribute starts with a small letter, and says "
               "nothing of packing or of missing values",
               node->name);
    parse_expect(lexer, "=");
    if (!strcmp(node->name, "per_step")) {
        node->value = parse_expression(lexer);
        return node;
    }
    if (lexer->token.kind != TOKEN_STRING)
        lexer_refuse(lexer, "a text in double quotes");
    node->value = parse_quoted(lexer, AST_DESCRIBE);
    if (!strcmp(node->name, "units") && strstr(node->value->name, "\u00a0"))
        refuse(
            checker, node->at,
            "these units have a no-break space, which readers of netCDF do not take for a space");
    return node;
}

void parse_description(lexer_t *lexer, ast_t *node)
{
    node->items = parse_list(lexer, parse_subject);
    parse_expect(lexer, ":");
    node->body = parse_list(lexer, parse_attribute);
}

static void declare_time_per_step(checker_t *checker, const ast_t *subject, const ast_t *attribute)
{
    if (subject->symbol)
        refuse(checker, attribute->at, "only 'time' has a 'per_step'");
    FOR_EACH (scalar, checker->program->scalars)
        if (scalar->declared && !strcmp(scalar->name, "time"))
            refuse(checker, attribute->at,
                   "the scalar 'time' gives the time of each record, so 'per_step' has no use");
    double value = lower_constant(checker, attribute->value, "the time of a step")->value;
    if (!isfinite(value) || value == 0)
        refuse(checker, attribute->at, "the time of a step must be finite and not 0, but is %g",
               value);
    checker->program->time_per_step = value;
}

/* The attribute of a subject that holds in the end, or NULL. */
static const ast_t *find_last(const checker_t *checker, const ast_t *subject, const char *name)
{
    const ast_t *last = NULL;
    FOR_EACH (node, checker->declarations) {
        bool about = false;
        if ((*node)->kind != AST_DESCRIBE)
            continue;
        FOR_EACH (item, (*node)->items)
            about = about || !strcmp((*item)->name, subject->name);
        FOR_EACH (attribute, (*node)->body)
            last = about && !strcmp((*attribute)->name, name) ? *attribute : last;
    }
    return last;
}

/* Readers decode any variable that has a calendar, or units with an origin. */
static void check_dates(checker_t *checker, const ast_t *subject, const ast_t *attribute)
{
    const char *text = attribute->value->name;
    bool valid = true;
    if (!strcmp(attribute->name, "calendar")) {
        valid = calendar_find(text, &(calendar_t){0});
    } else if (!strcmp(attribute->name, "units") && (!subject->symbol || strstr(text, " since ")) &&
               attribute == find_last(checker, subject, "units")) {
        const ast_t *calendar = find_last(checker, subject, "calendar");
        if (calendar)
            check_dates(checker, subject, calendar);
        valid = time_units_check(text, calendar ? calendar->value->name : "");
    }
    if (!valid)
        refuse(checker, attribute->at, "%s", failure_cause(&checker->arena));
}

void declare_description(checker_t *checker, const ast_t *node)
{
    program_t *program = checker->program;
    FOR_EACH (item, node->items) {
        const ast_t *subject = *item;
        if (subject->symbol && subject->symbol->kind != SYMBOL_FIELD &&
            subject->symbol->kind != SYMBOL_SCALAR && subject->symbol->kind != SYMBOL_REPORT)
            refuse(checker, subject->at,
                   "only fields, scalars, reports and 'time' can be described, but not '%s'",
                   subject->name);
        FOR_EACH (attribute, node->body) {
            if (!strcmp((*attribute)->name, "per_step")) {
                declare_time_per_step(checker, subject, *attribute);
                continue;
            }
            check_dates(checker, subject, *attribute);
            LIST_PUSH(&program->arena, program->descriptions,
                      {subject->name, (*attribute)->name, (*attribute)->value->name});
        }
    }
}
