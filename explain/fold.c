#include "explain/fold.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "explain/text.h"

enum { LONGEST_PERIOD = 64, FEWEST_TIMES = 3 };

static const char ANY_MEMBER[] = "[#]";

static bool starts_indices(const char *text)
{
    return text[0] == '[' && isdigit((unsigned char)text[1]);
}

static const char *without_indices(arena_t *arena, const char *text)
{
    text_t rest = {.arena = arena};
    while (*text) {
        size_t length = starts_indices(text) ? strcspn(text, "]") + 1 : 1 + strcspn(text + 1, "[");
        if (starts_indices(text))
            text_add(&rest, "%s", ANY_MEMBER);
        else
            text_add(&rest, "%.*s", (int)length, text);
        text += length;
    }
    return text_string(&rest);
}

/* ---- Names ---- */

/* A name that is no component's has no indices, and is all stem. */
typedef struct span {
    const char *stem, *rest;
    int index_count;
    long low[MOST_EXTRA_DIMS], high[MOST_EXTRA_DIMS];
} span_t;

static span_t span_of(arena_t *arena, const char *name)
{
    const char *next = name + strcspn(name, "[");
    if (!starts_indices(next))
        return (span_t){.stem = name, .rest = ""};
    span_t span = {.stem = arena_format(arena, "%.*s", (int)(next - name), name)};
    for (char *end = NULL; *next != ']' && span.index_count < MOST_EXTRA_DIMS; next = end) {
        span.low[span.index_count] = span.high[span.index_count] = strtol(next + 1, &end, 10);
        span.index_count++;
    }
    span.rest = next + 1;
    return span;
}

/* Succeeds if the two differ in one index only, and are adjacent in that. */
static bool span_join(span_t *into, const span_t *other)
{
    if (!into->index_count || into->index_count != other->index_count ||
        strcmp(into->stem, other->stem) != 0 || strcmp(into->rest, other->rest) != 0)
        return false;
    int axis = 0, differences = 0;
    for (int n = 0; n < into->index_count; n++)
        if (into->low[n] != other->low[n] || into->high[n] != other->high[n]) {
            axis = n;
            differences++;
        }
    if (differences == 1 && other->low[axis] == into->high[axis] + 1)
        into->high[axis] = other->high[axis];
    else if (differences == 1 && other->high[axis] == into->low[axis] - 1)
        into->low[axis] = other->low[axis];
    else
        return false;
    return true;
}

static const char *span_text(arena_t *arena, const span_t *span)
{
    text_t text = {.arena = arena};
    text_add(&text, "%s", span->stem);
    for (int n = 0; n < span->index_count; n++) {
        text_add(&text, "%c%ld", n ? ',' : '[', span->low[n]);
        if (span->high[n] > span->low[n])
            text_add(&text, "..%ld", span->high[n]);
    }
    text_add(&text, "%s%s", span->index_count ? "]" : "", span->rest);
    return text_string(&text);
}

name_list_t fold_names(arena_t *arena, const name_list_t *names)
{
    LIST(span_t) spans = {0};
    FOR_EACH (name, *names) {
        /* A span that has grown may in turn complete an earlier one. */
        LIST_PUSH(arena, spans, span_of(arena, *name));
        for (int grown = spans.count - 1, n = grown - 1; n >= 0 && spans.items[grown].index_count;
             n--) {
            if (!span_join(&spans.items[n], &spans.items[grown]))
                continue;
            memmove(&spans.items[grown], &spans.items[grown + 1],
                    sizeof(span_t) * (size_t)(--spans.count - grown));
            grown = n;
        }
    }
    name_list_t folded = {0};
    FOR_EACH (span, spans)
        LIST_PUSH(arena, folded, span_text(arena, span));
    return folded;
}

/* ---- Exchanges ---- */

static const char *part_shape(arena_t *arena, const json_t *part)
{
    const json_t *cause = json_object_get(part, "cause");
    return arena_format(arena, "%s %s %s %s %s",
                        without_indices(arena, member_string(cause, "read")),
                        member_string(part, "side"), member_list(arena, part, "depth", " "),
                        member_string(part, "when"), member_string(cause, "at"));
}

static void fold_member(arena_t *arena, json_t *object, const char *key, const name_list_t *names)
{
    text_t text = {.arena = arena};
    name_list_t folded = fold_names(arena, names);
    FOR_EACH (name, folded)
        text_add(&text, "%s%s", text.length ? ", " : "", *name);
    json_object_set_new(object, key, json_string(text_string(&text)));
}

static json_t *join_parts(arena_t *arena, const json_t *parts)
{
    static const char *const keys[] = {"bytes", "copied_bytes", "filled_bytes"};
    json_t *joined = json_deep_copy(json_array_get(parts, 0));
    name_list_t fields = {0}, reads = {0};
    double bytes[COUNT_OF(keys)] = {0};
    for (size_t n = 0; n < json_array_size(parts); n++) {
        const json_t *part = json_array_get(parts, n);
        LIST_PUSH(arena, fields, member_string(part, "field"));
        LIST_PUSH(arena, reads, member_string(json_object_get(part, "cause"), "read"));
        for (int key = 0; key < COUNT_OF(keys); key++)
            bytes[key] += member_number(json_object_get(part, "alone"), keys[key]);
    }
    fold_member(arena, joined, "field", &fields);
    fold_member(arena, json_object_get(joined, "cause"), "read", &reads);
    for (int key = 0; key < COUNT_OF(keys); key++)
        json_object_set_new(json_object_get(joined, "alone"), keys[key], json_real(bytes[key]));
    return joined;
}

json_t *fold_parts(const json_t *parts)
{
    arena_t arena = {0};
    json_t *groups = json_object(), *folded = json_array(), *group = NULL;
    for (size_t n = 0; n < json_array_size(parts); n++) {
        json_t *part = json_array_get(parts, n);
        const char *shape = part_shape(&arena, part);
        if (!strstr(shape, ANY_MEMBER))
            shape = arena_format(&arena, "%zu", n);
        if (!json_object_get(groups, shape))
            json_object_set_new(groups, shape, json_array());
        json_array_append(json_object_get(groups, shape), part);
    }
    const char *shape = NULL;
    json_object_foreach(groups, shape, group)
        json_array_append_new(folded, join_parts(&arena, group));
    json_decref(groups);
    arena_free(&arena);
    return folded;
}

/* ---- Nodes ---- */

static void add_shape(text_t *shape, const json_t *node)
{
    static const char *const lists[] = {"stages", "loads", "stores", "keeps", "uses", "sets"};
    static const char *const inner[] = {"body", "otherwise"};
    arena_t *arena = shape->arena;
    text_add(shape, "%s %s %s %g", member_string(node, "kind"), member_string(node, "at"),
             member_string(node, "on"), member_number(node, "count"));
    for (int n = 0; n < COUNT_OF(lists); n++)
        text_add(shape, ";%s", without_indices(arena, member_list(arena, node, lists[n], ",")));
    const json_t *exchange = json_object_get(node, "exchange");
    for (size_t n = 0; n < member_count(exchange, "parts"); n++)
        text_add(shape, ";%s", part_shape(arena, member_item(exchange, "parts", n)));
    for (int list = 0; list < COUNT_OF(inner); list++)
        for (size_t n = 0; n < member_count(node, inner[list]); n++)
            add_shape(shape, member_item(node, inner[list], n));
}

const char **fold_shapes(arena_t *arena, const json_t *nodes)
{
    const char **shapes = ARENA_NEW(arena, const char *, json_array_size(nodes));
    for (size_t n = 0; n < json_array_size(nodes); n++) {
        text_t shape = {.arena = arena};
        add_shape(&shape, json_array_get(nodes, n));
        shapes[n] = text_string(&shape);
    }
    return shapes;
}

repetition_t fold_repetition(const char *const *shapes, size_t count)
{
    repetition_t best = {1, 1};
    if (!strstr(shapes[0], ANY_MEMBER))
        return best;
    for (size_t period = 1; period <= LONGEST_PERIOD; period++) {
        size_t end = period;
        while (end < count && strcmp(shapes[end], shapes[end - period]) == 0)
            end++;
        size_t times = end / period;
        if (times >= FEWEST_TIMES && times * period > best.times * best.period)
            best = (repetition_t){period, times};
    }
    return best;
}

const char *exchange_name(arena_t *arena, const plan_t *plan, const exchange_t *exchange)
{
    int_list_t fields = {0};
    if (exchange->spread)
        LIST_PUSH(arena, fields, exchange->spread->target);
    FOR_EACH (requirement, exchange->requirements)
        list_include(arena, &fields, requirement->field);
    name_list_t names = {0};
    FOR_EACH (field, fields)
        LIST_PUSH(arena, names, plan->graph->fields.items[*field].name);
    names = fold_names(arena, &names);
    text_t name = {.arena = arena};
    FOR_EACH (part, names)
        text_add(&name, "%s%s", name.length ? "," : "", *part);
    return text_string(&name);
}
