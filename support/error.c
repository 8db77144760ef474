#include "support/error.h"

#include <stdio.h>
#include <string.h>

enum { CONTEXT_BYTES = 120 }; /* of a long line, on each side of the caret */

failure_t *failure_last(void)
{
    static _Thread_local failure_t last;
    return &last;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static const char *line_start(location_t at)
{
    const char *start = at.source->text + at.offset;
    while (start > at.source->text && start[-1] != '\n' && start[-1] != '\r')
        start--;
    return start;
}

/* Control characters would act on the reader's terminal. */
static void add_visible(text_t *text, const char *begin, const char *end)
{
    for (const char *c = begin; c < end; c++)
        text_add(text, "%c", ((unsigned char)*c < ' ' && *c != '\t') || *c == 0x7F ? '?' : *c);
}

void location_describe(text_t *text, location_t at, const char *severity, const char *message)
{
    const char *here = at.source->text + at.offset;
    const char *begin = line_start(at);
    const char *end = here + strcspn(here, "\r\n");
    int column = 1;
    for (const char *c = begin; c < here; c++)
        column += !continues_character(*c);
    while (here - begin > CONTEXT_BYTES || (begin < here && continues_character(*begin)))
        begin++;
    while (end - here > CONTEXT_BYTES || (end > here && continues_character(*end)))
        end--;

    text_add(text, "%s:%d", at.source->path, at.line);
    if (!at.source->printed)
        text_add(text, ":%d", column);
    text_add(text, ": %s: %s\n", severity, message);
    if (at.source->original)
        text_add(text, "%s\n", location_line(text->arena, at));
    add_visible(text, begin, end);
    text_add(text, "\n");
    for (const char *c = begin; c < here; c++)
        if (!continues_character(*c))
            text_add(text, "%c", *c == '\t' ? '\t' : ' ');
    text_add(text, "^\n");
}

const char *location_line(arena_t *arena, location_t at)
{
    const char *begin = at.source->original ? at.source->original : line_start(at);
    begin += strspn(begin, " \t");
    const char *end = begin + strcspn(begin, "\r\n");
    while (end - begin > CONTEXT_BYTES || (end > begin && continues_character(*end)))
        end--;
    text_t line = {.arena = arena};
    add_visible(&line, begin, end);
    return text_string(&line);
}

const char *failure_cause(arena_t *arena)
{
    static const char label[] = "error: ";
    const char *message = failure_last()->message, *found = strstr(message, label);
    return arena_format(arena, "%s", found ? found + strlen(label) : message);
}

static void record(const location_t *at, bool wrong_call, const char *format, va_list arguments)
{
    arena_t arena = {0};
    text_t cause = {.arena = &arena}, whole = {.arena = &arena};
    text_add_list(&cause, format, arguments);
    if (at)
        location_describe(&whole, *at, "error", text_string(&cause));
    else
        text_add(&whole, "sundog: error: %s\n", text_string(&cause));
    failure_t *last = failure_last();
    last->wrong_call = wrong_call;
    snprintf(last->message, sizeof(last->message), "%.*s", (int)whole.length - 1, whole.data);
    arena_free(&arena);
}

bool fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(NULL, false, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_call(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(NULL, true, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_at(location_t at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(&at, false, format, arguments);
    va_end(arguments);
    return false;
}
