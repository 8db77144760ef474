#include "stencils/language/checker.h"

#include <stdio.h>
#include <string.h>

enum { INNER_CALLERS_SHOWN = 3 };

void checker_stop(checker_t *checker)
{
    longjmp(checker->escape, 1);
}

/* The outermost call is always shown, since it is the one in the user's own step. */
void checker_describe_callers(checker_t *checker, text_t *text)
{
    int shown = 0;
    for (const call_site_t *caller = checker->caller; caller; caller = caller->outer) {
        if (shown++ >= INNER_CALLERS_SHOWN && caller->outer)
            continue;
        const char *kind = caller->call->kind == AST_CALL ? "func" : "stage";
        location_describe(
            text, caller->call->at, "note",
            checker_format(checker, "in the %s '%s', called here", kind, caller->call->name));
    }
}

void refuse_with_remark(checker_t *checker, location_t at, location_t other, const char *remark,
                        const char *format, ...)
{
    text_t message = {.arena = &checker->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    fail_at(at, "%s", text_string(&message));

    text_t remarks = {.arena = &checker->arena};
    if (other.source)
        location_describe(&remarks, other, "note", remark);
    checker_describe_callers(checker, &remarks);

    char *whole = failure_last()->message;
    size_t length = strlen(whole);
    if (remarks.length && length + remarks.length < ERROR_MESSAGE_SIZE)
        snprintf(whole + length, remarks.length + 1, "\n%s",
                 remarks.data); /* cuts the last newline */
    checker_stop(checker);
}

void checker_warn(checker_t *checker, ast_t *node, const char *message)
{
    if (!node->warned)
        location_describe(&checker->program->warnings, node->at, "warning", message);
    node->warned = true;
}

void require_feature(checker_t *checker, location_t at, domain_feature_t feature)
{
    if (domain_lacks(checker->domain, feature))
        refuse(checker, at, "%s", domain_lacks(checker->domain, feature));
}

void require_arguments(checker_t *checker, const ast_t *call, int count)
{
    if (call->items.count != count)
        refuse(checker, call->at, "'%s' takes %s, but is given %d", call->name,
               counted(checker, count, "argument"), call->items.count);
}

void checker_spend(checker_t *checker, location_t at, int64_t work)
{
    checker->work += work;
    if (checker->pool->count > LIMIT_TERMS || checker->uses.count > LIMIT_TERMS)
        refuse(checker, at,
               "the program is too large: its expressions expand past the limit of %d terms. "
               "Store a part of them in a temp",
               LIMIT_TERMS);
    if (checker->work > LIMIT_WORK)
        refuse(checker, at,
               "the program is too large: expanding and checking it passes the limit of %d "
               "operations. Store a part of its expressions in a temp, or use fewer regions",
               LIMIT_WORK);
}

void checker_descend(checker_t *checker, location_t at, int limit)
{
    if (++checker->depth > limit)
        refuse(checker, at, "this is nested too deeply: the limit is %d levels", limit);
}

const char *counted(checker_t *checker, int count, const char *noun)
{
    return checker_format(checker, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

int find_word(const char *word, const char *const *words, int count)
{
    for (int n = 0; n < count; n++)
        if (!strcmp(word, words[n]))
            return n;
    return -1;
}

int checker_add_field(checker_t *checker, location_t at, field_t field)
{
    program_t *program = checker->program;
    if (program->fields.count == LIMIT_FIELDS)
        refuse(checker, at,
               "too many fields: the limit is %d, counting the temps of every stage call, and "
               "each index of an extra dimension",
               LIMIT_FIELDS);
    field.name = arena_format(&program->arena, "%s", field.name);
    LIST_PUSH(&program->arena, program->fields, field);
    return program->fields.count - 1;
}

int checker_add_scalar(checker_t *checker, const char *name)
{
    program_t *program = checker->program;
    LIST_PUSH(&program->arena, program->scalars,
              {.name = arena_format(&program->arena, "%s", name)});
    return program->scalars.count - 1;
}
