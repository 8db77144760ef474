/* The state of printing JSON as text: the way to the value at hand, for messages; and the lines so
 * far, with their comments and places. The first mistake jumps back to read.c. */
#ifndef SUNDOG_STENCILS_LANGUAGE_JSON_PRINTER_H
#define SUNDOG_STENCILS_LANGUAGE_JSON_PRINTER_H

#include <jansson.h>

#include "stencils/language/json.h"

/* A JSON value, with the way to it for messages. */
typedef struct json_node {
    json_t *value;
    const struct json_node *outer;
    const char *member; /* or NULL for an item of an array */
    size_t item;
} json_node_t;

typedef struct printer {
    const source_t *json;
    text_t *text;
    size_t line_start;
    arena_t *arena;
    place_list_t *places;
    const char *word; /* of the definition whose "more" are being printed */
    jmp_buf escape;
} printer_t;

static inline json_node_t member_of(const json_node_t *node, const char *name)
{
    return (json_node_t){json_object_get(node->value, name), node, .member = name};
}

static inline json_node_t item_of(const json_node_t *node, size_t item)
{
    return (json_node_t){json_array_get(node->value, item), node, .item = item};
}

/* ---- Mistakes ---- */

/* Has '?' for control characters, which would end a comment or act on the reader's terminal. */
char *visible_copy(arena_t *arena, const char *text, size_t length);
const char *printer_quote(const printer_t *printer, const char *text);

_Noreturn void printer_reject(printer_t *printer, const json_node_t *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

const char *printer_string(printer_t *printer, const json_node_t *node);
void printer_require_array(printer_t *printer, const json_node_t *node);

/* Rejects an object that has any others. */
void printer_require_members(printer_t *printer, const json_node_t *node, const char *const *names,
                             int count);

/* ---- Lines, comments and places ---- */

void printer_start_line(printer_t *printer, int depth);

/* An operator or a comma, after which a long statement goes on to the next line. */
void print_joint(printer_t *printer, const char *sign);
void print_comment(printer_t *printer, const json_node_t *object);

/* The place of what is printed from now on. */
location_t printer_place(const printer_t *printer);
void printer_set_place(printer_t *printer, location_t place);
location_t printer_read_place(printer_t *printer, const json_node_t *at);

#endif
