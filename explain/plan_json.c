#include "explain/plan_json.h"

#include <stdlib.h>
#include <string.h>

#include "explain/domains.h"
#include "explain/dry_run.h"
#include "explain/ir_expr.h"
#include "explain/rank_memory.h"
#include "explain/stages_json.h"
#include "explain/text.h"
#include "graph/bytes.h"
#include "halo/host_arrays.h"

typedef struct describer {
    arena_t *arena;
    const plan_t *plan;
    rank_classes_t classes;
    dry_run_t dry_run;
    const char **scalar_names;

    /* Of the section so far. */
    int section;
    int *last_writer; /* for each field, a node or -1 */
    transfer_list_t first, later;
} describer_t;

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static const struct side {
    const char *name;
    int along[2];
} SIDES[] = {{"west", {-1, 0}},       {"east", {1, 0}},         {"south", {0, -1}},
             {"north", {0, 1}},       {"south-west", {-1, -1}}, {"south-east", {1, -1}},
             {"north-west", {-1, 1}}, {"north-east", {1, 1}},   {"last face", {0, 0}}};

static int side_number(const requirement_t *requirement)
{
    int side = 0;
    while (side < COUNT_OF(SIDES) - 1 &&
           memcmp(SIDES[side].along, requirement->side, sizeof(requirement->side)) != 0)
        side++;
    return side;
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
    traffic_t traffic = traffic_count(&describer->classes, transfers, count);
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
    bool step = describer->section == SECTION_STEP || describer->section == SECTION_TIME_BLOCK;
    put(object, step ? "first_step" : "total",
        describe_traffic(describer, first->items, first->count));
    if (step)
        put(object, "per_step", describe_traffic(describer, later->items, later->count));
}

/* What is sent most often comes first. */
static int compare_parts(const void *first, const void *second)
{
    const part_t *a = first, *b = second;
    if (a->when != b->when)
        return (int)b->when - (int)a->when;
    if (a->requirement.field != b->requirement.field)
        return a->requirement.field - b->requirement.field;
    return side_number(&a->requirement) - side_number(&b->requirement);
}

static json_t *describe_part(const describer_t *describer, part_t *part)
{
    static const char *const whens[] = {[WHEN_ONCE] = "once",
                                        [WHEN_FIRST_STEPS] = "first steps",
                                        [WHEN_EVERY_STEP] = "every step",
                                        [WHEN_EVERY_TURN] = "every turn"};
    const graph_t *graph = describer->plan->graph;
    requirement_t *requirement = &part->requirement;
    const transfer_t alone = {{.requirements = {requirement, 1, 1}}, 1};
    const domain_t *domain = &graph->program->domain;
    const field_t *field = &graph->fields.items[requirement->field];

    /* A halo that a path leads to has no side, and its depth is in steps along that path. */
    const char *side = requirement->path ? domain_location(domain, field->axes)->plural
                                         : SIDES[side_number(requirement)].name;
    const int steps[2] = {domain_distance(domain, requirement->offset, requirement->path)};
    json_t *object = json_pack("{ss ss so ss}", "field", field->name, "side", side, "depth",
                               describe_numbers(requirement->path ? steps : requirement->depth, 2),
                               "when", whens[part->when]);
    put(object, "alone", describe_traffic(describer, &alone, 1));
    put(object, "cause", cause_to_json(graph, requirement));
    return object;
}

static json_t *describe_exchange(describer_t *describer, node_dry_run_t *dry_run)
{
    json_t *parts = json_array();
    int_list_t after = {0};
    if (dry_run->parts.count)
        qsort(dry_run->parts.items, (size_t)dry_run->parts.count, sizeof(part_t), compare_parts);
    FOR_EACH (part, dry_run->parts) {
        json_array_append_new(parts, describe_part(describer, part));
        if (describer->last_writer[part->requirement.field] >= 0)
            list_include(describer->arena, &after, describer->last_writer[part->requirement.field]);
    }
    FOR_EACH (transfer, dry_run->first)
        LIST_PUSH(describer->arena, describer->first, *transfer);
    FOR_EACH (transfer, dry_run->later)
        LIST_PUSH(describer->arena, describer->later, *transfer);
    json_t *exchange =
        json_pack("{so so}", "after", describe_after(describer->arena, &after), "parts", parts);
    put_totals(describer, exchange, &dry_run->first, &dry_run->later);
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
    const domain_t *domain = describer->plan->decomp->domain;
    if (domain_location(domain, axes))
        text_add(&text, "%s", domain_location(domain, axes)->plural);
    FOR_EACH_AXIS (axis, axes & AXES_ALL & ~domain->indirect) {
        range_t range = box.along[axis];
        if (range_count(range) == domain_size(domain, axes, axis))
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
        [NODE_WHILE] = "while",   [NODE_IF] = "if",         [NODE_POINTS] = "call"};
    bool reduces = node->kind == NODE_SPREAD
                       ? node->statement->axes
                       : kernel_reduces(&node->kernel) && !node->accesses.writes.count;
    return reduces ? "reduction" : kernel_is_sweep(&node->kernel) ? "sweep" : names[node->kind];
}

static json_t *describe_condition(const describer_t *describer, const expr_t *condition)
{
    const graph_t *graph = describer->plan->graph;
    text_t lets = {.arena = describer->arena};
    ir_scope_t scope = {describer->arena, graph, &lets, .scalars = describer->scalar_names};
    dag_t dag = dag_make(describer->arena, &graph->program->pool, &condition, 1);
    return json_string(ir_expressions(&scope, &dag)[0]);
}

static json_t *describe_nodes(describer_t *describer, const node_list_t *nodes);

static void put_inner_nodes(describer_t *describer, json_t *object, const node_t *node)
{
    if (node->kind == NODE_REPEAT)
        put(object, "count", json_integer(node->statement->count));
    if (node_is_control(node))
        put(object, "body", describe_nodes(describer, &node->body));
    if (node->kind == NODE_IF)
        put(object, "otherwise", describe_nodes(describer, &node->otherwise));
}

static json_t *describe_node(describer_t *describer, const node_t *node)
{
    const graph_t *graph = describer->plan->graph;
    json_t *object = json_pack("{si ss}", "number", node->number, "kind", kind_name(node));
    put(object, "stages",
        describe_stage_names(node->kind == NODE_SWAP ? node->statement->stage : node->name));
    put(object, "at", place_to_json(node->statement->at));
    if (node->kernel.nests.count || node->kind == NODE_CALL)
        put(object, "on", describe_box(describer, node_box(node), node_axes(node)));
    if (node->kind == NODE_KERNEL || node->kind == NODE_CALL)
        put(object, "bytes", describe_count(node_bytes(graph, node, node_box(node))));
    if (node->only_if)
        put(object, "only_if", describe_condition(describer, node->only_if));
    put(object, "loads", reads_to_json(graph, &node->extents));
    put(object, "stores", fields_to_json(graph, &node->accesses.writes));
    if (node->kernel.columns.count)
        put(object, "keeps", fields_to_json(graph, &node->kernel.columns));
    put(object, "uses", scalars_to_json(graph->scalars.items, &node->accesses.scalars));
    put(object, "sets", scalars_to_json(graph->scalars.items, &node->accesses.assigned));
    put(object, "after", describe_after(describer->arena, &node->after));

    node_dry_run_t *dry_run = &describer->dry_run.of_node[node->number];
    if (dry_run->parts.count || node->kind == NODE_SPREAD)
        put(object, "exchange", describe_exchange(describer, dry_run));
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
    put(object, "stages", section < SECTION_COUNT ? stages_to_json(graph, section) : json_array());
    if (section == SECTION_TIME_BLOCK)
        put(object, "steps", json_integer(graph->time_block_steps));
    put(object, "nodes", describe_nodes(describer, &graph->sections[section]));
    put_totals(describer, object, &describer->first, &describer->later);
    put(object, "estimated", json_boolean(describer->dry_run.conditional[section]));
    return object;
}

static json_t *describe_host_arrays(const plan_t *plan)
{
    json_t *list = json_array();
    FOR_EACH (wrapped, plan->host_arrays->arrays) {
        bool swapped = plan->host_arrays->swapped[plan->graph->buffer_of[wrapped->field]];
        json_t *use =
            wrapped->copied
                ? json_sprintf("copied at each release and acquire, as %s", wrapped->copied)
            : swapped ? json_string("in place; copied back at an acquire if a swap, or a shift of "
                                    "itself, has left it in another array")
                      : json_string("in place, never copied");
        json_array_append_new(list,
                              json_pack("{ss sb sb so}", "field", wrapped->array.field, "converted",
                                        wrapped->copied != NULL, "swapped", swapped, "use", use));
    }
    return list;
}

static json_t *describe_decomposition(const describer_t *describer)
{
    const plan_t *plan = describer->plan;
    json_t *object = explainer_of(plan)->to_json(plan);
    if (plan->tuned)
        put(object, "tuned", json_string(plan->tuned));
    put(object, "arrays", json_integer(plan->graph->buffers.count));
    if (plan->host_arrays)
        put(object, "wrapped", describe_host_arrays(plan));
    rank_memory_t memory = rank_memory_most(&describer->classes, &describer->dry_run);
    put(object, "rank_bytes", describe_count(memory.arrays + memory.bookkeeping + memory.process));
    put(object, "array_bytes", describe_count(memory.arrays));
    put(object, "bookkeeping_bytes", describe_count(memory.bookkeeping));
    return object;
}

static json_t *describe_prediction(const describer_t *describer, speeds_t speeds)
{
    prediction_t step = time_model_predict(&describer->classes, &describer->dry_run, speeds);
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
                             .classes = rank_classes_find(&arena, plan),
                             .dry_run = dry_run_make(&arena, plan),
                             .last_writer = ARENA_NEW(&arena, int, plan->graph->fields.count)};
    describer.scalar_names = ARENA_NEW(&arena, const char *, plan->graph->scalars.count);
    for (int n = 0; n < plan->graph->scalars.count; n++)
        describer.scalar_names[n] = plan->graph->scalars.items[n].name;
    json_t *description = describe_decomposition(&describer);
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        put(description, SECTION_KEYS[section], describe_section(&describer, section));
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
