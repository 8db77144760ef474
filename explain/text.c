#include "explain/text.h"

#include <string.h>

#include "explain/fold.h"
#include "explain/summary.h"

enum { LINE_WIDTH = 100, NUMBER_WIDTH = 6, LABEL_WIDTH = 8, INDENT = 4 };

const char *const SECTION_KEYS[GRAPH_SECTION_COUNT] = {"init", "step", "report", "prepare", "leap"};

const char *section_title(int section)
{
    return section == SECTION_TIME_BLOCK ? "time block" : SECTION_KEYS[section];
}

/* ---- Members and phrases ---- */

const char *member_string(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

double member_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

size_t member_count(const json_t *object, const char *key)
{
    return json_array_size(json_object_get(object, key));
}

const json_t *member_item(const json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

static const char *phrase_item(arena_t *arena, const json_t *item)
{
    if (json_is_number(item))
        return arena_format(arena, "%.0f", json_number_value(item));
    return json_is_string(item) ? json_string_value(item) : member_string(item, "text");
}

const char *member_list(arena_t *arena, const json_t *object, const char *key, const char *between)
{
    text_t list = {.arena = arena};
    for (size_t n = 0; n < member_count(object, key); n++)
        text_add(&list, "%s%s", n ? between : "", phrase_item(arena, member_item(object, key, n)));
    return text_string(&list);
}

const char *phrase_bytes(arena_t *arena, double bytes)
{
    if (bytes < 10000)
        return arena_format(arena, "%.0f B", bytes);
    const char *prefix = "kMGTPE";
    for (; bytes >= 999500 && prefix[1]; prefix++)
        bytes /= 1000;
    return arena_format(arena, "%.3g %cB", bytes / 1000, *prefix);
}

const char *phrase_count(arena_t *arena, double count, const char *noun)
{
    return arena_format(arena, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

const char *phrase_traffic(arena_t *arena, const json_t *traffic)
{
    double messages = member_number(traffic, "messages");
    double copied = member_number(traffic, "copied_bytes");
    text_t phrase = {.arena = arena};
    if (messages > 0)
        text_add(&phrase, "%s, %s (at most %.0f and %s to one rank)",
                 phrase_count(arena, messages, "message"),
                 phrase_bytes(arena, member_number(traffic, "bytes")),
                 member_number(traffic, "most_messages"),
                 phrase_bytes(arena, member_number(traffic, "most_bytes")));
    else
        text_add(&phrase, "no messages");
    if (copied > 0)
        text_add(&phrase, "; %s copied within ranks", phrase_bytes(arena, copied));
    return text_string(&phrase);
}

const char *phrase_node(arena_t *arena, const json_t *node)
{
    const char *kind = member_string(node, "kind");
    if (strcmp(kind, "swap") == 0)
        return arena_format(arena, "swap %s", member_list(arena, node, "stores", ", "));
    if (strcmp(kind, "repeat") == 0)
        return arena_format(arena, "repeat %.0f", member_number(node, "count"));
    if (json_object_get(node, "body"))
        return kind;
    return arena_format(arena, "%s %s", kind, member_list(arena, node, "stages", " + "));
}

const char *phrase_estimated(const json_t *section)
{
    return json_is_true(json_object_get(section, "estimated"))
               ? ", with both branches of each if and one turn of each while"
               : "";
}

/* ---- Lines ---- */

typedef struct printer {
    arena_t *arena;
    text_t *text;
} printer_t;

/* Control characters in a path would reach the terminal. */
const char *phrase_place(arena_t *arena, const json_t *object)
{
    char *place = arena_format(arena, "%s", member_string(object, "at"));
    for (char *byte = place; *byte; byte++)
        *byte = (unsigned char)*byte < ' ' || *byte == '\x7f' ? '?' : *byte;
    return place;
}

/* A labelled list, which wraps between its items. An empty one is left out. */
static void print_list(const printer_t *printer, int indent, const json_t *object, const char *key)
{
    name_list_t items = {0};
    for (size_t n = 0; n < member_count(object, key); n++)
        LIST_PUSH(printer->arena, items, phrase_item(printer->arena, member_item(object, key, n)));
    items = fold_names(printer->arena, &items);
    size_t count = (size_t)items.count, column = 0, margin = (size_t)indent + LABEL_WIDTH;
    for (size_t n = 0; n < count; n++) {
        const char *item = items.items[n];
        if (n == 0 || column + strlen(item) + 2 > LINE_WIDTH) {
            text_add(printer->text, "%s%*s%-*s", n ? "\n" : "", indent, "", LABEL_WIDTH - 1,
                     n ? "" : key);
            column = margin - 1;
        }
        text_add(printer->text, " %s%s", item, n + 1 < count ? "," : "\n");
        column += strlen(item) + 2;
    }
}

static void print_totals(const printer_t *printer, int indent, const json_t *object)
{
    static const char *const labels[][2] = {
        {"per_step", "every step"}, {"first_step", "first step"}, {"total", "in all"}};
    bool settled =
        json_equal(json_object_get(object, "per_step"), json_object_get(object, "first_step"));
    for (int n = 0; n < (settled ? 1 : COUNT_OF(labels)); n++) {
        const json_t *traffic = json_object_get(object, labels[n][0]);
        if (traffic)
            text_add(printer->text, "%*s%s: %s\n", indent, "", labels[n][1],
                     phrase_traffic(printer->arena, traffic));
    }
}

/* ---- Exchanges ---- */

enum { FIELD, SIDE, DEPTH, SENT, COPIED, FILLED, WHEN, CAUSE, COLUMN_COUNT };

typedef struct row {
    const char *cells[COLUMN_COUNT];
} row_t;

static const char *phrase_depth(arena_t *arena, const json_t *part)
{
    double i = json_number_value(member_item(part, "depth", AXIS_I));
    double j = json_number_value(member_item(part, "depth", AXIS_J));
    return i > 0 && j > 0 ? member_list(arena, part, "depth", "x")
                          : arena_format(arena, "%.0f", i + j);
}

static row_t part_row(arena_t *arena, const json_t *part)
{
    static const char *const keys[] = {"bytes", "copied_bytes", "filled_bytes"};
    const json_t *cause = json_object_get(part, "cause");
    row_t row = {{[FIELD] = member_string(part, "field"),
                  [SIDE] = member_string(part, "side"),
                  [DEPTH] = phrase_depth(arena, part),
                  [WHEN] = member_string(part, "when")}};
    for (int n = 0; n < COUNT_OF(keys); n++) {
        double bytes = member_number(json_object_get(part, "alone"), keys[n]);
        row.cells[SENT + n] = bytes > 0 ? phrase_bytes(arena, bytes) : "-";
    }
    row.cells[CAUSE] = arena_format(arena, "%s%s in %s, %s", member_string(cause, "read"),
                                    json_is_true(json_object_get(cause, "fused")) ? " (fused)" : "",
                                    member_string(cause, "stage"), phrase_place(arena, cause));
    return row;
}

/* A column with nothing in it is left out. */
static void print_parts(const printer_t *printer, int indent, const json_t *exchange)
{
    json_t *parts = fold_parts(json_object_get(exchange, "parts"));
    size_t count = json_array_size(parts);
    row_t *rows = ARENA_NEW(printer->arena, row_t, count + 1);
    rows[0] =
        (row_t){{"field", "side", "depth", "sent", "copied", "filled", "when", "for the read"}};
    int widths[COLUMN_COUNT] = {0};
    for (size_t n = 1; n <= count; n++) {
        rows[n] = part_row(printer->arena, json_array_get(parts, n - 1));
        for (int column = 0; column < COLUMN_COUNT; column++)
            if (strcmp(rows[n].cells[column], "-") != 0)
                widths[column] =
                    max_int(max_int(widths[column], (int)strlen(rows[0].cells[column])),
                            (int)strlen(rows[n].cells[column]));
    }
    for (size_t n = 0; n <= count; n++) {
        text_add(printer->text, "%*s", indent, "");
        for (int column = 0; column < CAUSE; column++)
            if (widths[column])
                text_add(printer->text, column >= DEPTH && column <= FILLED ? "%*s  " : "%-*s  ",
                         widths[column], rows[n].cells[column]);
        text_add(printer->text, "%s\n", rows[n].cells[CAUSE]);
    }
    json_decref(parts);
}

/* ---- Nodes ---- */

static void print_nodes(const printer_t *printer, int indent, const json_t *object,
                        const char *key);

static void print_inner_nodes(const printer_t *printer, int indent, const json_t *node)
{
    print_nodes(printer, indent, node, "body");
    if (member_count(node, "otherwise")) {
        text_add(printer->text, "%*selse:\n", indent, "");
        print_nodes(printer, indent, node, "otherwise");
    }
}

static void print_node(const printer_t *printer, int indent, const json_t *node)
{
    arena_t *arena = printer->arena;
    const json_t *exchange = json_object_get(node, "exchange");
    int inner = indent + NUMBER_WIDTH;
    if (member_count(exchange, "parts")) {
        text_add(printer->text, "\n%*sexchange\n", inner, "");
        print_totals(printer, inner + 2, exchange);
        print_parts(printer, inner + 2, exchange);
        text_add(printer->text, "\n");
    }
    const char *on = member_string(node, "on");
    text_add(printer->text, "%*.0f  %s%s%s  (%s)\n", inner - 2, member_number(node, "number"),
             phrase_node(arena, node), *on ? " on " : "", on, phrase_place(arena, node));
    if (json_object_get(node, "only_if"))
        text_add(printer->text, "%*sonly if %s\n", inner + 2, "", member_string(node, "only_if"));
    print_list(printer, inner + 2, node, "loads");
    if (strcmp(member_string(node, "kind"), "swap") != 0)
        print_list(printer, inner + 2, node, "stores");
    print_list(printer, inner + 2, node, "keeps");
    print_list(printer, inner + 2, node, "uses");
    print_list(printer, inner + 2, node, "sets");
    print_list(printer, inner + 2, node, "after");
    if (exchange && !member_count(exchange, "parts"))
        print_totals(printer, inner + 2, exchange);
    print_inner_nodes(printer, inner + 2, node);
}

static void print_repetition(const printer_t *printer, int indent, const json_t *nodes,
                             size_t first, repetition_t alike)
{
    double from = member_number(json_array_get(nodes, first), "number");
    double next = member_number(json_array_get(nodes, first + alike.period), "number");
    text_add(printer->text, "%*s  as %.0f", indent + NUMBER_WIDTH - 2, "...", from);
    if (next > from + 1)
        text_add(printer->text, " to %.0f", next - 1);
    text_add(printer->text, ", for other components, %zu more times\n", alike.times - 1);
}

static bool is_scalar(const json_t *node)
{
    return strcmp(member_string(node, "kind"), "scalar") == 0;
}

/* One line for a run of arithmetic on scalars. Gives the place of the node after it. */
static size_t print_scalars(const printer_t *printer, int indent, const json_t *nodes, size_t first,
                            size_t end)
{
    json_t *run = json_pack("{s[]}", "sets");
    size_t next = first;
    for (; next < end && is_scalar(json_array_get(nodes, next)); next++)
        json_array_extend(json_object_get(run, "sets"),
                          json_object_get(json_array_get(nodes, next), "sets"));
    const json_t *node = json_array_get(nodes, first);
    text_add(printer->text, "%*.0f  scalars, to node %.0f  (%s)\n", indent + NUMBER_WIDTH - 2,
             member_number(node, "number"),
             member_number(node, "number") + (double)(next - first - 1),
             phrase_place(printer->arena, node));
    print_list(printer, indent + NUMBER_WIDTH + 2, run, "sets");
    json_decref(run);
    return next;
}

static void print_range(const printer_t *printer, int indent, const json_t *nodes,
                        const char *const *shapes, size_t first, size_t end)
{
    while (first < end) {
        if (first + 1 < end && is_scalar(json_array_get(nodes, first)) &&
            is_scalar(json_array_get(nodes, first + 1))) {
            first = print_scalars(printer, indent, nodes, first, end);
            continue;
        }
        repetition_t alike = fold_repetition(shapes + first, end - first);
        if (alike.period > 1)
            print_range(printer, indent, nodes, shapes, first, first + alike.period);
        else
            print_node(printer, indent, json_array_get(nodes, first));
        if (alike.times > 1)
            print_repetition(printer, indent, nodes, first, alike);
        first += alike.period * alike.times;
    }
}

static void print_nodes(const printer_t *printer, int indent, const json_t *object, const char *key)
{
    const json_t *nodes = json_object_get(object, key);
    print_range(printer, indent, nodes, fold_shapes(printer->arena, nodes), 0,
                json_array_size(nodes));
}

/* ---- The whole ---- */

static void print_stage(const printer_t *printer, const json_t *stage)
{
    text_add(printer->text, "%*s%s%s\n", INDENT, "", member_string(stage, "name"),
             json_is_true(json_object_get(stage, "hand_written")) ? " (hand-written)" : "");
    print_list(printer, 2 * INDENT, stage, "reads");
    print_list(printer, 2 * INDENT, stage, "writes");
    print_list(printer, 2 * INDENT, stage, "uses");
    print_list(printer, 2 * INDENT, stage, "sets");
}

static void print_section(const printer_t *printer, const json_t *section, const char *name)
{
    if (!member_count(section, "stages") && !member_count(section, "nodes"))
        return;
    if (json_object_get(section, "steps"))
        text_add(printer->text, "\nA time block takes the place of %s. Below, it counts as one.\n",
                 phrase_count(printer->arena, member_number(section, "steps"), "step"));
    else if (member_count(section, "stages"))
        text_add(printer->text, "\nStages of %s\n", name);
    else
        text_add(printer->text, "\nWhat no step changes is prepared once, before the first.\n");
    for (size_t n = 0; n < member_count(section, "stages"); n++)
        print_stage(printer, member_item(section, "stages", n));
    text_add(printer->text, "\nKernels and exchanges of %s\n", name);
    print_nodes(printer, 0, section, "nodes");
    text_add(printer->text, "\nTraffic of %s%s\n", name, phrase_estimated(section));
    print_totals(printer, INDENT, section);
}

static void print_mesh(const printer_t *printer, const json_t *plan, const json_t *mesh)
{
    arena_t *arena = printer->arena;
    static const char *const labels[] = {"mesh  ", "blocks", "halo  "};
    static const char *const keys[] = {"count", "most_in_block", "most_in_halo"};
    const char *const leads[] = {
        arena_format(arena, "%s on", phrase_count(arena, member_number(mesh, "levels"), "level")),
        arena_format(
            arena, "%.0f on each of %s, of up to",
            json_number_value(member_item(plan, "blocks", AXIS_J)),
            phrase_count(arena, json_number_value(member_item(plan, "ranks", AXIS_J)), "rank")),
        "up to"};
    for (int n = 0; n < COUNT_OF(keys); n++)
        text_add(printer->text, "%s  %s %.0f cells, %.0f edges and %.0f vertices\n", labels[n],
                 leads[n], member_number(json_object_get(mesh, "cells"), keys[n]),
                 member_number(json_object_get(mesh, "edges"), keys[n]),
                 member_number(json_object_get(mesh, "vertices"), keys[n]));
}

static void print_grid(const printer_t *printer, const json_t *plan)
{
    arena_t *arena = printer->arena;
    text_add(printer->text, "grid    %s%s%s\n", member_list(arena, plan, "grid", " x "),
             member_count(plan, "periodic") ? ", periodic in " : "",
             member_list(arena, plan, "periodic", ", "));
    text_add(printer->text, "ranks   %s\n", member_list(arena, plan, "ranks", " x "));
    text_add(printer->text, "blocks  %s on each rank, of up to %s points\n",
             member_list(arena, plan, "blocks", " x "),
             member_list(arena, plan, "block_size", " x "));
    text_add(printer->text, "halo    %s along j\n", member_list(arena, plan, "halo", " along i, "));
}

static void print_decomposition(const printer_t *printer, const json_t *plan)
{
    arena_t *arena = printer->arena;
    if (json_object_get(plan, "mesh"))
        print_mesh(printer, plan, json_object_get(plan, "mesh"));
    else
        print_grid(printer, plan);
    if (json_object_get(plan, "tuned"))
        text_add(printer->text, "tuned   %s\n", member_string(plan, "tuned"));
    text_add(printer->text, "memory  up to %s on each rank: %s for %s, %s for bookkeeping\n",
             phrase_bytes(arena, member_number(plan, "rank_bytes")),
             phrase_bytes(arena, member_number(plan, "array_bytes")),
             phrase_count(arena, member_number(plan, "arrays"), "array"),
             phrase_bytes(arena, member_number(plan, "bookkeeping_bytes")));
    for (size_t n = 0; n < member_count(plan, "wrapped"); n++)
        text_add(printer->text, "%-7s %s: %s\n", n ? "" : "wrapped",
                 member_string(member_item(plan, "wrapped", n), "field"),
                 member_string(member_item(plan, "wrapped", n), "use"));
}

void print_text(text_t *text, const json_t *description)
{
    arena_t arena = {0};
    const printer_t printer = {&arena, text};
    print_decomposition(&printer, description);
    print_summary(text, description);
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        print_section(&printer, json_object_get(description, SECTION_KEYS[section]),
                      section_title(section));
    arena_free(&arena);
}
