/* A libFuzzer target for the parser and the checker. Any text must be accepted, or refused with a
 * message that gives a place, without a crash, a leak or a long wait. `make fuzz` runs it, in a
 * folder that holds the files which its seeds `use`. What follows a form feed in an input becomes
 * the file table.txt there, so that tables of points are fuzzed too. Mutations turn some inputs
 * into JSON, and whatever parses must come through JSON with its tokens. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stencils/language/load.h"
#include "stencils/program.h"
#include "support/text.h"
#include "tests/unit/located.h"
#include "tests/unit/tokens.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Gives the length of the program's own text. */
static size_t split_off_table(const uint8_t *data, size_t size)
{
    const uint8_t *mark = memchr(data, '\f', size);
    FILE *table = mark ? fopen("table.txt", "wb") : NULL;
    if (!table)
        return size;
    fwrite(mark + 1, 1, (size_t)(data + size - mark - 1), table);
    fclose(table);
    return (size_t)(mark - data);
}

static void check_round_trip(arena_t *arena, const char *input)
{
    text_t text = {.arena = arena}, json = {.arena = arena}, again = {.arena = arena};
    if (!program_print("fuzz", input, false, &text) || !program_print("fuzz", input, true, &json))
        return;
    /* The parser lets subscripts of a target pass that the checker and JSON both refuse. */
    if (program_print("fuzz", json.data, false, &again)
            ? !same_tokens(text_string(&text), text_string(&again))
            : !strstr(failure_last()->message, "/indices/")) {
        fprintf(stderr, "JSON has changed this into:\n%s\n", text_string(&again));
        abort();
    }
}

/* A mistake in JSON has a JSON pointer, or a place of another language. */
static bool has_place(const char *text, const char *message)
{
    return is_located(message) || (strchr(text, '"') && strstr(message, ": error: ") &&
                                   text[strspn(text, "\xEF\xBB\xBF \t\r\n")] == '{');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A text may name only files below that folder and in the library. */
    if (memmem(data, size, "\"/", 2) || memmem(data, size, "../", 3) ||
        memmem(data, size, "\\/", 2) || memmem(data, size, "\\u002", 5))
        return -1;

    size = split_off_table(data, size);
    program_t program = {0};
    char *text = memcpy(arena_allocate(&program.arena, size + 1), data, size);
    if (!program_check(&program, "fuzz.stencil", text) &&
        !has_place(text, failure_last()->message)) {
        fprintf(stderr, "this message gives no place:\n%s\n", failure_last()->message);
        abort();
    }
    check_round_trip(&program.arena, text);
    arena_t arena = program.arena;
    arena_free(&arena);
    return 0;
}

/* ---- Mutations that leave a text likely to parse, so that the checker sees most of them ---- */

typedef struct span {
    size_t begin, end;
} span_t;

static bool is_in_word(uint8_t c)
{
    return isalnum(c) || c == '_' || c == '.';
}

static bool is_in_line(uint8_t c)
{
    return c != '\n';
}

/* A word or a line at a random place; it may be empty. */
static span_t draw_span(const uint8_t *data, size_t size, bool (*is_in)(uint8_t), unsigned *seed)
{
    size_t at = (size_t)rand_r(seed) % size;
    while (at < size && !is_in(data[at]))
        at++;
    span_t span = {at, at};
    while (span.begin > 0 && is_in(data[span.begin - 1]))
        span.begin--;
    while (span.end < size && is_in(data[span.end]))
        span.end++;
    return span;
}

/* The new text: in a form, @ stands for the span that is replaced, and $ for another one. */
static size_t replace_span(uint8_t *data, size_t size, size_t room, bool (*is_in)(uint8_t),
                           const char *form, unsigned *seed)
{
    span_t old = draw_span(data, size, is_in, seed);
    arena_t arena = {0};
    text_t text = {.arena = &arena};
    text_add(&text, "%.*s", (int)old.begin, (char *)data);
    for (; *form; form++) {
        span_t span = *form == '$' ? draw_span(data, size, is_in, seed) : old;
        if (*form == '@' || *form == '$')
            text_add(&text, "%.*s", (int)(span.end - span.begin), (char *)data + span.begin);
        else
            text_add(&text, "%c", *form);
    }
    text_add(&text, "%.*s", (int)(size - old.end), (char *)data + old.end);
    size = text.length < room ? text.length : room;
    memcpy(data, text_string(&text), size);
    arena_free(&arena);
    return size;
}

static size_t turn_into_json(uint8_t *data, size_t size, size_t room)
{
    arena_t arena = {0};
    text_t json = {.arena = &arena};
    const char *text = arena_format(&arena, "%.*s", (int)size, (char *)data);
    if (program_print("fuzz", text, true, &json) && json.length <= room)
        memcpy(data, json.data, size = json.length);
    arena_free(&arena);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const words[] = {
        "$",      "$",      "$",         "$",         "$",         "$",     "0",          "-1",
        "9999",   "2^31",   "2^30",      "0/0",       "1/0",       "k",     "@[$]",       "@[$+1]",
        "@[$=$]", "@[k=$]", "sum(@, $)", "sum(@, k)", "minval(@)", "@ + $", "($ ? @ : $)"};
    static const char *const lines[] = {"",
                                        "$",
                                        "@\n$",
                                        "forward { @ }",
                                        "repeat 0 { @ }",
                                        "on k[0:0] { @ }",
                                        "on k[:step_number] { @ }",
                                        "if k > 0 { @ } else { $ }",
                                        "while step_number { @ }"};
    int way = rand_r(&seed) % 4, form = rand_r(&seed);
    if (!size || way == 0)
        return LLVMFuzzerMutate(data, size, room);
    if (rand_r(&seed) % 32 == 0)
        return turn_into_json(data, size, room);
    return way == 1
               ? replace_span(data, size, room, is_in_line, lines[form % COUNT_OF(lines)], &seed)
               : replace_span(data, size, room, is_in_word, words[form % COUNT_OF(words)], &seed);
}
