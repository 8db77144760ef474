#include "stencils/language/json/printer.h"

#include <math.h>
#include <string.h>

enum { LINE_WIDTH = 88 }; /* a longer line is broken after its next operator or comma */

/* ---- Mistakes ---- */

char *visible_copy(arena_t *arena, const char *text, size_t length)
{
    char *copy = arena_format(arena, "%.*s", (int)length, text);
    for (char *c = copy; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\t') || *c == 0x7F)
            *c = '?';
    return copy;
}

const char *printer_quote(const printer_t *printer, const char *text)
{
    size_t length = strnlen(text, LIMIT_NAME_LENGTH);
    while ((text[length] & 0xC0) == 0x80)
        length--;
    return arena_format(printer->text->arena, "\"%s\"",
                        visible_copy(printer->text->arena, text, length));
}

/* As a JSON pointer, of which a deep one keeps only its end. */
static void add_way(text_t *way, const json_node_t *node, int room)
{
    if (!node->outer || !room) {
        text_add(way, "%s", node->outer ? "..." : "");
        return;
    }
    add_way(way, node->outer, room - 1);
    if (node->member)
        text_add(way, "/%s", node->member);
    else
        text_add(way, "/%zu", node->item);
}

void printer_reject(printer_t *printer, const json_node_t *node, const char *format, ...)
{
    enum { LONGEST_WAY = 40 };
    text_t cause = {.arena = printer->text->arena};
    text_add(&cause, "%s", node->outer ? ", at " : "");
    add_way(&cause, node, LONGEST_WAY);
    text_add(&cause, ": ");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&cause, format, arguments);
    va_end(arguments);
    fail("%s%s", printer->json->path, text_string(&cause));
    longjmp(printer->escape, 1);
}

const char *printer_string(printer_t *printer, const json_node_t *node)
{
    if (!json_is_string(node->value))
        printer_reject(printer, node, "expected a string");
    return json_string_value(node->value);
}

void printer_require_array(printer_t *printer, const json_node_t *node)
{
    if (!json_is_array(node->value))
        printer_reject(printer, node, "expected an array");
}

void printer_require_members(printer_t *printer, const json_node_t *node, const char *const *names,
                             int count)
{
    const char *name;
    json_t *value;
    json_object_foreach(node->value, name, value) if (find_word(name, names, count) < 0)
        printer_reject(printer, node, "this object has no member %s", printer_quote(printer, name));
}

/* ---- Lines, comments and places ---- */

void printer_start_line(printer_t *printer, int depth)
{
    text_add(printer->text, "\n");
    printer->line_start = printer->text->length;
    text_add(printer->text, "%*s", 4 * depth, "");
    if (printer->text->length > LIMIT_TEXT_BYTES)
        printer_reject(printer, &(json_node_t){0},
                       "the program is too large: the limit for its text is %d MB",
                       LIMIT_TEXT_BYTES >> 20);
}

void print_joint(printer_t *printer, const char *sign)
{
    text_add(printer->text, "%s%s", sign[0] == ',' ? "" : " ", sign);
    if (printer->text->length - printer->line_start > LINE_WIDTH + 4 * (size_t)printer->text->depth)
        printer_start_line(printer, printer->text->depth + 1);
    else
        text_add(printer->text, " ");
}

void print_comment(printer_t *printer, const json_node_t *object)
{
    json_node_t comment = member_of(object, "comment");
    for (const char *line = comment.value ? printer_string(printer, &comment) : ""; *line;) {
        size_t length = strcspn(line, "\n");
        text_add(printer->text, "#%s%s", length ? " " : "",
                 visible_copy(printer->text->arena, line, length));
        printer_start_line(printer, printer->text->depth);
        line += length + (line[length] != '\0');
    }
}

void printer_set_place(printer_t *printer, location_t place)
{
    place.offset = (int)printer->text->length;
    LIST_PUSH(printer->arena, *printer->places, place);
}

location_t printer_place(const printer_t *printer)
{
    return printer->places->items[printer->places->count - 1];
}

location_t printer_read_place(printer_t *printer, const json_node_t *at)
{
    static const char *const members[] = {"file", "line", "text"};
    json_node_t file = member_of(at, "file"), line = member_of(at, "line"),
                text = member_of(at, "text");
    double number = json_number_value(line.value);
    if (!file.value || number < 1 || number > INT32_MAX || number != floor(number))
        printer_reject(printer, at, "a place is an object with a \"file\", and a \"line\" from 1");
    printer_require_members(printer, at, members, COUNT_OF(members));
    source_t *source = ARENA_NEW(printer->arena, source_t, 1);
    source->path = visible_copy(printer->arena, printer_string(printer, &file),
                                json_string_length(file.value));
    if (text.value)
        source->original = arena_format(printer->arena, "%s", printer_string(printer, &text));
    return (location_t){source, .line = (int)number};
}
