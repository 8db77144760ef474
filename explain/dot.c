/* The dependency graph for Graphviz. Node n is called n<n>, and the exchange before it x<n>. */
#include <string.h>

#include "explain/text.h"

enum { LABEL_WIDTH = 48 };

/* For a quoted string, in which Graphviz also reads backslashes and HTML's entities. */
static void add_escaped(text_t *text, const char *string)
{
    for (const char *byte = string; *byte; byte++) {
        if (*byte == '"' || *byte == '\\')
            text_add(text, "\\%c", *byte);
        else if (*byte == '&')
            text_add(text, "&amp;");
        else
            text_add(text, "%c", (unsigned char)*byte < ' ' ? '?' : *byte);
    }
}

/* A line of a label, flush left. A long one breaks at its spaces, outside brackets. */
static void add_line(text_t *label, const char *line)
{
    char *broken = arena_format(label->arena, "%s", line), *start = broken;
    int depth = 0;
    for (char *byte = broken; *byte; byte++) {
        depth += (*byte == '[' || *byte == '(') - (*byte == ']' || *byte == ')');
        if (*byte == ' ' && depth == 0 && byte - start > LABEL_WIDTH) {
            *byte = '\0';
            add_escaped(label, start);
            text_add(label, "\\l    ");
            start = byte + 1;
        }
    }
    add_escaped(label, start);
    text_add(label, "\\l");
}

static void add_list(text_t *label, const json_t *node, const char *key)
{
    if (member_count(node, key))
        add_line(label, arena_format(label->arena, "%s %s", key,
                                     member_list(label->arena, node, key, ", ")));
}

/* The sides of one field that are sent equally often share a line. */
static void add_parts(text_t *label, const json_t *exchange)
{
    text_t sides = {.arena = label->arena};
    for (size_t n = 0; n < member_count(exchange, "parts"); n++) {
        const json_t *part = member_item(exchange, "parts", n),
                     *next = member_item(exchange, "parts", n + 1);
        const char *field = member_string(part, "field"), *when = member_string(part, "when");
        text_add(&sides, "%s%s", sides.length ? ", " : "", member_string(part, "side"));
        if (strcmp(field, member_string(next, "field")) != 0 ||
            strcmp(when, member_string(next, "when")) != 0) {
            add_line(label,
                     arena_format(label->arena, "%s, %s: %s", field, when, text_string(&sides)));
            sides.length = 0;
        }
    }
}

static void add_traffic(text_t *label, const json_t *exchange)
{
    const json_t *per_step = json_object_get(exchange, "per_step");
    const json_t *traffic = per_step ? per_step : json_object_get(exchange, "total");
    add_line(label, arena_format(label->arena, "%s: %s", per_step ? "every step" : "in all",
                                 phrase_traffic(label->arena, traffic)));
}

static void print_exchange(arena_t *arena, text_t *text, const json_t *exchange, int number)
{
    text_t label = {.arena = arena};
    add_line(&label, "exchange");
    add_parts(&label, exchange);
    add_traffic(&label, exchange);
    text_line(text, "x%d [label=\"%s\", style=\"rounded,filled\", fillcolor=lightblue];", number,
              text_string(&label));
}

static void print_nodes(arena_t *arena, text_t *text, const json_t *object, const char *key);

static void print_cluster(arena_t *arena, text_t *text, const json_t *node, const char *key,
                          const char *label)
{
    if (!member_count(node, key))
        return;
    text_line(text, "subgraph cluster_%s_%.0f {", key, member_number(node, "number"));
    text_line(text, "label=\"%s %.0f\"; style=dashed;", label, member_number(node, "number"));
    print_nodes(arena, text, node, key);
    text_line(text, "}");
}

static void print_node(arena_t *arena, text_t *text, const json_t *node)
{
    int number = (int)member_number(node, "number");
    const json_t *exchange = json_object_get(node, "exchange");
    text_t label = {.arena = arena}, place = {.arena = arena};
    add_line(&label, arena_format(arena, "%d %s", number, phrase_node(arena, node)));
    add_list(&label, node, "loads");
    if (strcmp(member_string(node, "kind"), "swap") != 0)
        add_list(&label, node, "stores");
    add_list(&label, node, "uses");
    add_list(&label, node, "sets");
    if (member_count(exchange, "parts"))
        print_exchange(arena, text, exchange, number);
    else if (exchange)
        add_traffic(&label, exchange);
    add_escaped(&place, member_string(node, "at"));
    text_line(text, "n%d [label=\"%s\", tooltip=\"%s\"%s];", number, text_string(&label),
              text_string(&place), json_object_get(node, "body") ? ", shape=hexagon" : "");
    print_cluster(arena, text, node, "body", "body of");
    print_cluster(arena, text, node, "otherwise", "else of");
}

static void print_nodes(arena_t *arena, text_t *text, const json_t *object, const char *key)
{
    for (size_t n = 0; n < member_count(object, key); n++)
        print_node(arena, text, member_item(object, key, n));
}

static void print_after(text_t *text, const json_t *object, char letter, int number)
{
    for (size_t n = 0; n < member_count(object, "after"); n++)
        text_line(text, "n%.0f -> %c%d;", json_number_value(member_item(object, "after", n)),
                  letter, number);
}

/* Apart from the nodes, since naming a node in an edge would draw it into that cluster. */
static void print_edges(arena_t *arena, text_t *text, const json_t *object, const char *key)
{
    static const char *const inner[] = {"body", "otherwise"};
    for (size_t n = 0; n < member_count(object, key); n++) {
        const json_t *node = member_item(object, key, n),
                     *exchange = json_object_get(node, "exchange");
        int number = (int)member_number(node, "number");
        print_after(text, node, 'n', number);
        print_after(text, exchange, 'x', number);
        int_list_t readers = {0};
        for (size_t part = 0; part < member_count(exchange, "parts"); part++) {
            const json_t *cause = json_object_get(member_item(exchange, "parts", part), "cause");
            list_include(arena, &readers, number);
            list_include(arena, &readers, (int)member_number(cause, "node"));
        }
        FOR_EACH (reader, readers)
            text_line(text, "x%d -> n%d;", number, *reader);
        for (int list = 0; list < COUNT_OF(inner); list++) {
            if (member_count(node, inner[list]))
                text_line(text, "n%d -> n%.0f [style=dashed];", number,
                          member_number(member_item(node, inner[list], 0), "number"));
            print_edges(arena, text, node, inner[list]);
        }
    }
}

void print_dot(text_t *text, const json_t *description)
{
    arena_t arena = {0};
    text_line(text, "digraph plan {");
    text_line(text, "node [shape=box];");
    for (int n = 0; n < GRAPH_SECTION_COUNT; n++) {
        const json_t *section = json_object_get(description, SECTION_KEYS[n]);
        if (!member_count(section, "nodes"))
            continue;
        text_line(text, "subgraph cluster_%s {", SECTION_KEYS[n]);
        text_line(text, "label=\"%s\";", section_title(n));
        print_nodes(&arena, text, section, "nodes");
        text_line(text, "}");
        print_edges(&arena, text, section, "nodes");
    }
    text_line(text, "}");
    arena_free(&arena);
}
