#include "stencils/language/checker.h"

#include <stdio.h>
#include <string.h>

enum { INNER_SITES_SHOWN = 3 };

void checker_stop(checker_t *checker)
{
    longjmp(checker->escape, 1);
}

/* The outermost call is always shown, since it is the one in the user's own step. */
static void describe_sites(checker_t *checker, text_t *text)
{
    int shown = 0;
    for (const site_t *site = checker->site; site; site = site->outer) {
        if (shown++ >= INNER_SITES_SHOWN && site->outer)
            continue;
        const char *kind = site->call->kind == AST_CALL ? "func" : "stage";
        location_describe(
            text, site->call->at, "note",
            arena_format(&checker->arena, "in the %s '%s', called here", kind, site->call->name));
    }
}

void refuse_with_remark(checker_t *checker, location_t at, const char *message, location_t other,
                        const char *remark)
{
    fail_at(at, "%s", message);
    text_t notes = {.arena = &checker->arena};
    if (other.source)
        location_describe(&notes, other, "note", remark);
    describe_sites(checker, &notes);

    char *whole = failure_last()->message;
    size_t length = strlen(whole);
    if (notes.length && length + notes.length < ERROR_MESSAGE_SIZE)
        snprintf(whole + length, notes.length + 1, "\n%s", notes.data); /* cuts the last newline */
    checker_stop(checker);
}

void refuse(checker_t *checker, location_t at, const char *format, ...)
{
    text_t message = {.arena = &checker->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    refuse_with_remark(checker, at, text_string(&message), (location_t){0}, NULL);
}

void checker_warn(checker_t *checker, ast_t *node, const char *format, ...)
{
    if (node->warned)
        return;
    node->warned = true;
    text_t message = {.arena = &checker->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    location_describe(&checker->program->warnings, node->at, "warning", text_string(&message));
}

void require_feature(checker_t *checker, location_t at, domain_feature_t feature)
{
    if (domain_lacks(checker->domain, feature))
        refuse(checker, at, "%s", domain_lacks(checker->domain, feature));
}

void checker_spend(checker_t *checker, location_t at, int64_t work)
{
    checker->work += work;
    if (checker->pool->count > LIMIT_TERMS || checker->notes.count > LIMIT_TERMS)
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
    return arena_format(&checker->arena, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

const char *axes_spelling(axes_t axes)
{
    static const char *const spellings[] = {"no axis", "i",       "j",       "i and j",
                                            "k",       "i and k", "j and k", "i, j and k"};
    return spellings[axes];
}
