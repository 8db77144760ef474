#include "explain/plan_json.h"

#include <stdlib.h>
#include <string.h>

#include "explain/dry_run.h"
#include "explain/stages_json.h"
#include "explain/text.h"
#include "halo/host_arrays.h"

typedef struct describer {
    arena_t *arena;
    const plan_t *plan;
    census_t census;
    forecast_t forecast;

    /* Of the section so far. */
    int section;
    int *last_writer; /* for each field, a node or -1 */
    transfer_list_t first, later;
} describer_t;

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *describe_count(double count)
{
    return count < 0x1p63 ? json_integer((json_int_t)count)
                          : json_real(count < 1e308 ? count : 1e308);
}

static json_t *describe_numbers(const int *numbers, int count)
{
    json_t *array = json_array();
    for (int n = 0; n < count; n++)
        json_array_append_new(array, json_integer(numbers[n]));
    return array;
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static json_t *describe_after(arena_t *arena, const int_list_t *nodes)
{
    int *sorted = arena_copy(arena, nodes->items, sizeof(int) * (size_t)nodes->count);
    qsort(sorted, (size_t)nodes->count, sizeof(int), compare_numbers);
    return describe_numbers(sorted, nodes->count);
}

/* ---- Exchanges ---- */

static json_t *describe_traffic(const describer_t *describer, const transfer_t *transfers,
                                int count)
{
    traffic_t traffic = traffic_count(&describer->census, transfers, count);
    json_t *object = json_object();
    put(object, "messages", describe_count(traffic.messages));
    put(object, "bytes", describe_count(traffic.bytes));
    put(object, "most_messages", describe_count(traffic.most_messages));
    put(object, "most_bytes", describe_count(traffic.most_bytes));
    put(object, "copied_bytes", describe_count(traffic.copied_bytes));
    put(object, "filled_bytes", describe_count(traffic.filled_bytes));
    return object;
}

static void put_totals(const describer_t *describer, json_t *object, const transfer_list_t *first,
                       const transfer_list_t *later)
{
    bool step = describer->section == SECTION_STEP || describer->section == SECTION_LEAP;
    put(object, step ? "first_step" : "total",
        describe_traffic(describer, first->items, first->count));
    if (step)
        put(object, "per_step", describe_traffic(describer, later->items, later->count));
}

static const struct side {
    const char *name;
    int along[2];
} SIDES[] = {{"west", {-1, 0}},       {"east", {1, 0}},         {"south", {0, -1}},
             {"north", {0, 1}},       {"south-west", {-1, -1}}, {"south-east", {1, -1}},
             {"north-west", {-1, 1}}, {"north-east", {1, 1}}};

static int side_number(const need_t *need)
{
    int side = 0;
    while (side < COUNT_OF(SIDES) - 1 &&
           memcmp(SIDES[side].along, need->side, sizeof(need->side)) != 0)
        side++;
    return side;
}

/* What is sent most often comes first. */
static int compare_parts(const void *first, const void *second)
{
    const part_t *a = first, *b = second;
    if (a->when != b->when)
        return (int)b->when - (int)a->when;
    if (a->need.field != b->need.field)
        return a->need.field - b->need.field;
    return side_number(&a->need) - side_number(&b->need);
}

static json_t *describe_part(const describer_t *describer, part_t *part)
{
    static const char *const whens[] = {[WHEN_ONCE] = "once",
                                        [WHEN_FIRST_STEPS] = "first steps",
                                        [WHEN_EVERY_STEP] = "every step",
                                        [WHEN_EVERY_TURN] = "every turn"};
    const graph_t *graph = describer->plan->graph;
    need_t *need = &part->need;
    const transfer_t alone = {{.needs = {need, 1, 1}}, 1};
    json_t *object = json_pack("{ss ss so ss}", "field", graph->fields.items[need->field].name,
                               "side", SIDES[side_number(need)].name, "depth",
                               describe_numbers(need->depth, 2), "when", whens[part->when]);
    if (need->path) {
        put(object, "side",
            json_string(kind_plural(axes_location(graph->fields.items[need->field].axes))));
        int steps = graph->program->grid.topology->paths.items[need->path].length;
        put(object, "depth", describe_numbers((const int[]){steps, 0}, 2));
    }
    put(object, "alone", describe_traffic(describer, &alone, 1));
    put(object, "cause", outline_cause(graph, need));
    return object;
}

static json_t *describe_exchange(describer_t *describer, node_forecast_t *forecast)
{
    json_t *parts = json_array();
    int_list_t after = {0};
    if (forecast->parts.count)
        qsort(forecast->parts.items, (size_t)forecast->parts.count, sizeof(part_t), compare_parts);
    FOR_EACH (part, forecast->parts) {
        json_array_append_new(parts, describe_part(describer, part));
        if (describer->last_writer[part->need.field] >= 0)
            list_include(describer->arena, &after, describer->last_writer[part->need.field]);
    }
    FOR_EACH (transfer, forecast->first)
        LIST_PUSH(describer->arena, describer->first, *transfer);
    FOR_EACH (transfer, forecast->later)
        LIST_PUSH(describer->arena, describer->later, *transfer);
    json_t *exchange =
        json_pack("{so so}", "after", describe_after(describer->arena, &after), "parts", parts);
    put_totals(describer, exchange, &forecast->first, &forecast->later);
    return exchange;
}

/* ---- Nodes ---- */

static json_t *describe_stage_names(const char *joined)
{
    json_t *names = json_array();
    for (const char *name = joined; *name; name += *name == '+') {
        size_t length = strcspn(name, "+");
        json_array_append_new(names, json_stringn(name, length));
        name += length;
    }
    return names;
}

/* As slices in the language, without the axes that it covers. */
static json_t *describe_box(const describer_t *describer, box_t box, axes_t axes)
{
    text_t text = {.arena = describer->arena};
    if (axes & AXES_LOCATIONS)
        text_add(&text, "%s", kind_plural(axes_location(axes)));
    for (int axis = describer->plan->patches ? AXIS_K : AXIS_I; axis < AXIS_COUNT; axis++) {
        range_t range = box.along[axis];
        if (!axes_have(axes, axis) ||
            range_count(range) == describer->plan->layout.grid->size[axis])
            continue;
        text_add(&text, range_count(range) == 1 ? "%s%c[%d]" : "%s%c[%d:%d]",
                 text.length ? ", " : "", axis_letter(axis), range.begin, range.end);
    }
    return json_string(text_string(&text));
}

static const char *kind_name(const node_t *node)
{
    static const char *const names[] = {
        [NODE_KERNEL] = "kernel", [NODE_CALL] = "call",     [NODE_SPREAD] = "spread",
        [NODE_SWAP] = "swap",     [NODE_SCALAR] = "scalar", [NODE_REPEAT] = "repeat",
        [NODE_WHILE] = "while",   [NODE_IF] = "if"};
    return node->kernel.reduces             ? "reduction"
           : kernel_is_sweep(&node->kernel) ? "sweep"
                                            : names[node->kind];
}

static json_t *describe_nodes(describer_t *describer, const node_list_t *nodes);

static void put_inner_nodes(describer_t *describer, json_t *object, const node_t *node)
{
    if (node->kind == NODE_REPEAT)
        put(object, "count", json_integer(node->statement->count));
    if (node->kind == NODE_WHILE)
        put(object, "prelude", describe_nodes(describer, &node->prelude));
    if (node_is_control(node))
        put(object, "body", describe_nodes(describer, &node->body));
    if (node->kind == NODE_IF)
        put(object, "otherwise", describe_nodes(describer, &node->otherwise));
}

static json_t *describe_node(describer_t *describer, const node_t *node)
{
    const graph_t *graph = describer->plan->graph;
    int assigned = node->accesses.assigned_scalar;
    json_t *object = json_pack("{si ss}", "number", node->number, "kind", kind_name(node));
    put(object, "stages",
        describe_stage_names(node->kind == NODE_SWAP ? node->statement->stage : node->name));
    put(object, "at", outline_place(node->statement->at));
    if (node->kind == NODE_KERNEL)
        put(object, "on", describe_box(describer, node->kernel.box, node->kernel.axes));
    if (node->kind == NODE_CALL)
        put(object, "on", describe_box(describer, node->statement->region, node->statement->axes));
    put(object, "loads", outline_reads(graph, &node->reaches));
    put(object, "stores", outline_fields(graph, &node->accesses.writes));
    if (node->kernel.columns.count)
        put(object, "keeps", outline_fields(graph, &node->kernel.columns));
    put(object, "uses", outline_scalars(graph->program, &node->accesses.scalars));
    put(object, "sets",
        outline_scalars(graph->program, &(int_list_t){&assigned, assigned >= 0, 1}));
    put(object, "after", describe_after(describer->arena, &node->after));

    node_forecast_t *forecast = &describer->forecast.of_node[node->number];
    if (forecast->parts.count || node->kind == NODE_SPREAD)
        put(object, "exchange", describe_exchange(describer, forecast));
    FOR_EACH (field, node->accesses.writes)
        describer->last_writer[*field] = node->number;
    put_inner_nodes(describer, object, node);
    return object;
}

static json_t *describe_nodes(describer_t *describer, const node_list_t *nodes)
{
    json_t *array = json_array();
    FOR_EACH (node, *nodes)
        json_array_append_new(array, describe_node(describer, *node));
    return array;
}

/* ---- The whole ---- */

static json_t *describe_section(describer_t *describer, int section)
{
    const graph_t *graph = describer->plan->graph;
    describer->section = section;
    describer->first.count = describer->later.count = 0;
    for (int field = 0; field < graph->fields.count; field++)
        describer->last_writer[field] = -1;
    json_t *object = json_object();
    put(object, "stages", section < SECTION_COUNT ? outline_stages(graph, section) : json_array());
    if (section == SECTION_LEAP)
        put(object, "steps", json_integer(graph->leap_steps));
    put(object, "nodes", describe_nodes(describer, &graph->sections[section]));
    put_totals(describer, object, &describer->first, &describer->later);
    put(object, "estimated", json_boolean(describer->forecast.conditional[section]));
    return object;
}

static json_t *describe_mesh(const patches_t *patches)
{
    json_t *object = json_pack("{si}", "levels", patches->grid->size[AXIS_K]);
    for (int location = 0; location < LOCATION_COUNT; location++) {
        int own = 0, halo = 0;
        for (int block = 0; block < patches->block_count; block++) {
            own = max_int(own, range_count(patches_own(patches, block, location)));
            halo = max_int(halo, patches->halos[location][block].count);
        }
        put(object, kind_plural(location),
            json_pack("{si si si}", "count", patches->grid->elements[location], "most_in_block",
                      own, "most_in_halo", halo));
    }
    return object;
}

static json_t *describe_layout(const plan_t *plan)
{
    const layout_t *layout = &plan->layout;
    const int block[2] = {layout_block_size(layout, AXIS_I), layout_block_size(layout, AXIS_J)};
    json_t *object = json_object(), *periodic = json_array();
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (layout->grid->periodic[axis])
            json_array_append_new(periodic, json_sprintf("%c", axis_letter(axis)));
    put(object, "grid",
        describe_numbers(layout->grid->size, axes_have(layout->grid->axes, AXIS_K) ? 3 : 2));
    put(object, "points", json_integer(region_count(region_whole(layout->grid, AXES_ALL))));
    put(object, "periodic", periodic);
    put(object, "ranks", describe_numbers(layout->ranks, 2));
    put(object, "blocks", describe_numbers(layout->blocks, 2));
    put(object, "block_size", describe_numbers(block, 2));
    put(object, "halo", describe_numbers(plan->halo, 2));
    if (plan->patches) {
        const char *const of_grids[] = {"grid", "points", "periodic", "block_size", "halo"};
        for (int n = 0; n < COUNT_OF(of_grids); n++)
            json_object_del(object, of_grids[n]);
        put(object, "mesh", describe_mesh(plan->patches));
    }
    put(object, "arrays", json_integer(plan->graph->slots.count));
    if (plan->wrapping)
        put(object, "wrapped", wrapped_describe(plan));
    put(object, "rank_bytes", describe_count(plan_rank_bytes(plan)));
    return object;
}

static json_t *describe_prediction(const describer_t *describer, speeds_t speeds)
{
    prediction_t step = prediction_make(&describer->census, &describer->forecast, speeds);
    return json_pack("{sf sf sf sf sf sf sf sf sf sf}", "seconds", prediction_seconds(step),
                     "kernels", step.kernels, "copies", step.copies, "waiting", step.waiting,
                     "reductions", step.reductions, "hidden", step.hidden, "kernel_bytes",
                     step.kernel_bytes, "memory_bandwidth", speeds.memory_bandwidth,
                     "link_bandwidth", speeds.link_bandwidth, "latency", speeds.latency);
}

static int add_json(const char *buffer, size_t size, void *text)
{
    text_add(text, "%.*s", (int)size, buffer);
    return 0;
}

bool plan_describe(const plan_t *plan, speeds_t speeds, sundog_format format, text_t *text)
{
    if (format != SUNDOG_TEXT && format != SUNDOG_DOT && format != SUNDOG_JSON)
        return fail_call("%d is not a format for a plan", (int)format);
    if (!speeds_complete(&speeds, plan->target.gpu))
        return false;
    arena_t arena = {0};
    describer_t describer = {.arena = &arena,
                             .plan = plan,
                             .census = census_take(&arena, plan),
                             .forecast = forecast_make(&arena, plan),
                             .last_writer = ARENA_NEW(&arena, int, plan->graph->fields.count)};
    json_t *description = describe_layout(plan);
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        put(description, SECTION_NAMES[section], describe_section(&describer, section));
    put(description, "prediction", describe_prediction(&describer, speeds));
    arena_free(&arena);

    bool done = true;
    if (format == SUNDOG_TEXT) {
        print_text(text, description);
    } else if (format == SUNDOG_DOT) {
        print_dot(text, description);
    } else {
        done = json_dump_callback(description, add_json, text, JSON_INDENT(2)) == 0;
        text_add(text, "\n");
    }
    json_decref(description);
    return done || fail("there is not enough memory to describe the plan");
}
