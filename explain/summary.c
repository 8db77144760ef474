#include "explain/summary.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 8, NAME_WIDTH = 52 };

static const char *const KINDS[] = {"kernel", "sweep", "reduction", "call", "spread"};

/* The nodes that come from one source line, such as those of a field array's components. */
typedef struct row {
    const json_t *first;
    double bytes, times;
} row_t;

/* Of one pass through a section. A `repeat` counts with all its turns, and a `while` with one. */
typedef struct tally {
    arena_t *arena;
    double of_kind[COUNT_OF(KINDS)], exchanges, bytes;
    LIST(row_t) rows;
    json_t *places; /* of the rows, by their text */
} tally_t;

static void add_row(tally_t *tally, const json_t *node, double times)
{
    const char *key = arena_format(tally->arena, "%s %s", phrase_node(tally->arena, node),
                                   member_string(node, "at"));
    if (!json_object_get(tally->places, key)) {
        json_object_set_new(tally->places, key, json_integer(tally->rows.count));
        LIST_PUSH(tally->arena, tally->rows, {.first = node});
    }
    row_t *row = &tally->rows.items[(int)member_number(tally->places, key)];
    row->times += times;
    row->bytes += times * member_number(node, "bytes");
    tally->bytes += times * member_number(node, "bytes");
}

static bool recurs(const json_t *exchange)
{
    const char *when = member_string(member_item(exchange, "parts", 0), "when");
    return strncmp(when, "every", strlen("every")) == 0;
}

static void add_nodes(tally_t *tally, const json_t *object, const char *key, double times)
{
    static const double MOST_TIMES = 1e100; /* so that nested loops do not overflow */
    for (size_t n = 0; n < member_count(object, key); n++) {
        const json_t *node = member_item(object, key, n);
        for (int kind = 0; kind < COUNT_OF(KINDS); kind++)
            tally->of_kind[kind] += strcmp(member_string(node, "kind"), KINDS[kind]) ? 0 : times;
        tally->exchanges += recurs(json_object_get(node, "exchange")) ? times : 0;
        if (member_number(node, "bytes") > 0)
            add_row(tally, node, times);
        double turns = json_object_get(node, "count") ? member_number(node, "count") : 1;
        add_nodes(tally, node, "body", times < MOST_TIMES ? times * turns : times);
        add_nodes(tally, node, "otherwise", times);
    }
}

static int compare_rows(const void *first, const void *second)
{
    const row_t *a = first, *b = second;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    return (int)(member_number(a->first, "number") - member_number(b->first, "number"));
}

static void print_row(text_t *text, const tally_t *tally, const row_t *row)
{
    arena_t *arena = tally->arena;
    const char *name = phrase_node(arena, row->first);
    if (strlen(name) > NAME_WIDTH)
        name = arena_format(arena, "%.*s...", NAME_WIDTH - (int)strlen("..."), name);
    text_add(text, "    %4.0f%%  %8s  %4.0f  %s  (%s)", 100 * row->bytes / tally->bytes,
             phrase_bytes(arena, row->bytes), member_number(row->first, "number"), name,
             phrase_place(arena, row->first));
    text_add(text, row->times > 1 ? ", %.6g times\n" : "\n", row->times);
}

static void print_rows(text_t *text, tally_t *tally)
{
    if (!tally->rows.count)
        return;
    qsort(tally->rows.items, (size_t)tally->rows.count, sizeof(row_t), compare_rows);
    text_add(text, "\n    share     moves  node\n");
    double rest = 0;
    for (int n = 0; n < tally->rows.count; n++) {
        if (n < MOST_ROWS)
            print_row(text, tally, &tally->rows.items[n]);
        else
            rest += tally->rows.items[n].bytes;
    }
    if (tally->rows.count > MOST_ROWS)
        text_add(text, "    %4.0f%%  %8s        %d more\n", 100 * rest / tally->bytes,
                 phrase_bytes(tally->arena, rest), tally->rows.count - MOST_ROWS);
}

static void print_counts(text_t *text, const tally_t *tally, const json_t *section)
{
    text_t counts = {.arena = tally->arena};
    for (int kind = 0; kind < COUNT_OF(KINDS); kind++)
        if (tally->of_kind[kind] > 0)
            text_add(&counts, "%s%s", counts.length ? ", " : "",
                     phrase_count(tally->arena, tally->of_kind[kind], KINDS[kind]));
    text_add(text, "    work   %s\n", counts.length ? text_string(&counts) : "no kernels");
    if (tally->exchanges > 0)
        text_add(text, "    halos  %s: %s\n",
                 phrase_count(tally->arena, tally->exchanges, "exchange"),
                 phrase_traffic(tally->arena, json_object_get(section, "per_step")));
}

static const char *phrase_seconds(arena_t *arena, const json_t *object, const char *key)
{
    double seconds = member_number(object, key);
    if (seconds == 0 || seconds >= 0.9995)
        return arena_format(arena, "%.4g s", seconds);
    return seconds < 0.9995e-3 ? arena_format(arena, "%.3g us", 1e6 * seconds)
                               : arena_format(arena, "%.3g ms", 1e3 * seconds);
}

static void print_prediction(arena_t *arena, text_t *text, const json_t *step)
{
    if (member_number(step, "seconds") == 0)
        return;
    text_add(text, "\nPredicted time of a step: %s, on the slowest rank\n",
             phrase_seconds(arena, step, "seconds"));
    text_add(text, "    kernels     %s, if they move their %s at %g GB/s\n",
             phrase_seconds(arena, step, "kernels"),
             phrase_bytes(arena, member_number(step, "kernel_bytes")),
             member_number(step, "memory_bandwidth") / 1e9);
    if (member_number(step, "copies") > 0)
        text_add(text, "    copies      %s\n", phrase_seconds(arena, step, "copies"));
    if (member_number(step, "waiting") + member_number(step, "hidden") > 0)
        text_add(text, "    waiting     %s, and %s hidden, at %g GB/s after a latency of %s\n",
                 phrase_seconds(arena, step, "waiting"), phrase_seconds(arena, step, "hidden"),
                 member_number(step, "link_bandwidth") / 1e9,
                 phrase_seconds(arena, step, "latency"));
    if (member_number(step, "reductions") > 0)
        text_add(text, "    reductions  %s\n", phrase_seconds(arena, step, "reductions"));
}

void print_summary(text_t *text, const json_t *description)
{
    arena_t arena = {0};
    const json_t *section = json_object_get(description, SECTION_KEYS[SECTION_TIME_BLOCK]);
    if (member_number(section, "steps") > 0) {
        text_add(text, "\nSummary of a time block, which is %s",
                 phrase_count(&arena, member_number(section, "steps"), "step"));
    } else {
        section = json_object_get(description, SECTION_KEYS[SECTION_STEP]);
        text_add(text, "\nSummary of a step");
    }
    text_add(text, "%s\n", phrase_estimated(section));
    tally_t tally = {.arena = &arena, .places = json_object()};
    add_nodes(&tally, section, "nodes", 1);
    print_counts(text, &tally, section);
    print_rows(text, &tally);
    print_prediction(&arena, text, json_object_get(description, "prediction"));
    json_decref(tally.places);
    arena_free(&arena);
}
