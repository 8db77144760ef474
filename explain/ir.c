#include "explain/ir.h"

#include <jansson.h>
#include <string.h>

#include "explain/ir_expr.h"
#include "graph/fusion_group.h"

static const char *const SECTIONS[GRAPH_SECTION_COUNT] = {"init", "step", "report", "prepare",
                                                          "time block"};
static const char *const ORDERS[] = {"parallel", "forward", "backward"};

/* ---- Names and places ---- */

/* Names of temporaries repeat, so the second `t` is `t.2`. */
static const char *unique_name(arena_t *arena, json_t *counts, const char *name)
{
    int count = (int)json_integer_value(json_object_get(counts, name)) + 1;
    json_object_set_new(counts, name, json_integer(count));
    return count > 1 ? arena_format(arena, "%s.%d", name, count) : name;
}

/* What the user declared is named first, and so keeps its name. Passes only append fields, so no
 * name changes from one pass to the next. */
static void find_names(ir_scope_t *scope)
{
    const graph_t *graph = scope->graph;
    const scalar_t *scalars = graph->scalars.items;
    json_t *counts = json_object();
    scope->scalars = ARENA_NEW(scope->arena, const char *, graph->scalars.count);
    scope->fields = ARENA_NEW(scope->arena, const char *, graph->fields.count);
    for (int declared = 1; declared >= 0; declared--) {
        for (int n = 0; n < graph->scalars.count; n++)
            if (scalars[n].declared == declared)
                scope->scalars[n] = unique_name(scope->arena, counts, scalars[n].name);
        for (int n = 0; n < graph->fields.count; n++)
            if ((n < graph->program->fields.count && !graph->fields.items[n].temporary) == declared)
                scope->fields[n] = unique_name(scope->arena, counts, graph->fields.items[n].name);
    }
    json_decref(counts);
}

static void add_item(text_t *list, const char *item)
{
    text_add(list, "%s%s", list->length ? ", " : "", item);
}

/* A line such as "reads a, b", unless there are no fields. */
static void print_fields(ir_scope_t *scope, const char *word, const int_list_t *fields)
{
    text_t list = {.arena = scope->arena};
    FOR_EACH (field, *fields)
        add_item(&list, scope->fields[*field]);
    if (list.length)
        text_line(scope->text, "%s %s", word, text_string(&list));
}

/* Such as " on i[1:63], k[0]", with only the axes along which it leaves out points. */
static const char *on_region(const ir_scope_t *scope, region_t region, axes_t axes)
{
    text_t list = {.arena = scope->arena};
    FOR_EACH_AXIS (axis, axes & AXES_ALL)
        if (range_count(region.along[axis]) !=
            domain_size(&scope->graph->program->domain, axes, axis))
            add_item(&list, arena_format(scope->arena, "%c[%s]", axis_letter(axis),
                                         ir_range(scope->arena, region.along[axis])));
    return list.length ? arena_format(scope->arena, " on %s", text_string(&list)) : "";
}

/* A comment with the stage and the source line, unless they are those of the last such comment. */
static void print_place(ir_scope_t *scope, const statement_t *statement)
{
    const statement_t *last = scope->placed;
    scope->placed = statement;
    if (last && last->at.source == statement->at.source && last->at.line == statement->at.line &&
        last->component == statement->component &&
        !strcmp(statement_stage(last), statement_stage(statement)))
        return;
    char *path = arena_format(scope->arena, "%s", statement->at.source->path);
    for (char *c = path; *c; c++)
        *c = (unsigned char)*c < ' ' ? '?' : *c;
    text_line(scope->text, "# %s, %s:%d%s", statement_stage(statement), path, statement->at.line,
              statement->component
                  ? arena_format(scope->arena, ", component %d", statement->component - 1)
                  : "");
}

/* ---- Declarations ---- */

static void print_domain(ir_scope_t *scope)
{
    const program_t *program = scope->graph->program;
    const domain_t *domain = &program->domain;
    text_t sizes = {.arena = scope->arena}, periodic = sizes;
    for (int n = 0; n < MOST_LOCATIONS && domain->indirect; n++)
        add_item(&sizes, arena_format(scope->arena, "%d %s", domain->locations[n].size[AXIS_I],
                                      domain->locations[n].plural));
    FOR_EACH_AXIS (axis, domain->axes & ~domain->indirect) {
        add_item(&sizes, arena_format(scope->arena, domain->indirect ? "%d levels" : "%d",
                                      domain_cells(domain, axis)));
        if (domain->periodic[axis])
            add_item(&periodic, arena_format(scope->arena, "%c", axis_letter(axis)));
    }
    if (sizes.length)
        text_line(scope->text, "%s %s", domain->indirect ? "mesh" : "grid", text_string(&sizes));
    if (periodic.length)
        text_line(scope->text, "periodic %s", text_string(&periodic));
    FOR_EACH (scalar, program->scalars)
        if (scalar->declared)
            text_line(scope->text, "scalar %s = %s", scalar->name,
                      number_in_words(scope->arena, scalar->first_value, false));
}

static void print_rules(ir_scope_t *scope, const field_t *field, const char *name)
{
    FOR_EACH_AXIS (axis, field->axes & AXES_ALL) {
        const rule_t *rules = field->rules[axis];
        bool alike = rule_equals(rules[SIDE_LOW], rules[SIDE_HIGH]);
        for (int side = SIDE_LOW; side <= (alike ? SIDE_LOW : SIDE_HIGH); side++)
            if (rules[side].kind != RULE_NONE)
                text_line(scope->text, "boundary %s: %s on %c%s", name,
                          rule_in_words(scope->arena, rules[side]), axis_letter(axis),
                          alike              ? ""
                          : side == SIDE_LOW ? "[0]"
                                             : "[-1]");
    }
}

static void print_declaration(ir_scope_t *scope, int number)
{
    const domain_t *domain = &scope->graph->program->domain;
    const field_t *field = &scope->graph->fields.items[number];
    if (field->axes == AXES_TABLES)
        return;
    text_t axes = {.arena = scope->arena};
    if (domain_location(domain, field->axes))
        add_item(&axes, domain_location(domain, field->axes)->singular);
    FOR_EACH_AXIS (axis, field->axes & AXES_ALL & ~domain->indirect)
        add_item(&axes, arena_format(scope->arena, "%s%c",
                                     axes_have(axes_on_faces(field->axes), axis) ? "face " : "",
                                     axis_letter(axis)));
    text_line(scope->text, "%s %s[%s]%s%s", field->temporary ? "temp" : "field",
              scope->fields[number], text_string(&axes), field->type == SUNDOG_F64 ? "" : ": ",
              field->type == SUNDOG_F64 ? "" : type_name(field->type));
    print_rules(scope, field, scope->fields[number]);
}

static void print_buffers(ir_scope_t *scope)
{
    const graph_t *graph = scope->graph;
    int_list_t *fields = ARENA_NEW(scope->arena, int_list_t, graph->buffers.count);
    for (int field = 0; field < graph->fields.count; field++)
        if (graph->buffer_of[field] >= 0)
            LIST_PUSH(scope->arena, fields[graph->buffer_of[field]], field);
    for (int buffer = 0; buffer < graph->buffers.count; buffer++)
        print_fields(scope, arena_format(scope->arena, "buffer %d holds", buffer), &fields[buffer]);
}

/* ---- Statements ---- */

static const char *call_text(const ir_scope_t *scope, const call_t *call, const char **values)
{
    text_t arguments = {.arena = scope->arena};
    for (int n = 0; n < call->stage->access_count; n++)
        add_item(&arguments, scope->fields[call->fields[n]]);
    for (int n = 0; n < call->stage->scalar_count; n++)
        add_item(&arguments,
                 arena_format(scope->arena, "%s = %s", call->stage->scalars[n], values[n]));
    return arena_format(scope->arena, "call %s(%s)", call->stage->name, text_string(&arguments));
}

static const char *reduction_text(const ir_scope_t *scope, const statement_t *statement,
                                  const char *value)
{
    return arena_format(scope->arena, "%s = %s(%s%s)", scope->scalars[statement->target],
                        REDUCTION_NAMES[statement->reduction], statement->continues ? "..., " : "",
                        value);
}

static const char *spread_text(ir_scope_t *scope, const statement_t *statement)
{
    const domain_t *domain = &scope->graph->program->domain;
    const char *target = scope->fields[statement->target],
               *source = scope->fields[statement->source];
    if (!statement->axes)
        return arena_format(scope->arena, "spread %s = %s", target, source);
    text_t arguments = {.arena = scope->arena};
    add_item(&arguments, source);
    if (statement->axes & AXES_LOCATIONS)
        add_item(&arguments, domain->locations[axes_location(statement->axes)].singular);
    FOR_EACH_AXIS (axis, statement->axes & AXES_ALL & ~domain->indirect)
        add_item(&arguments, arena_format(scope->arena, "%c", axis_letter(axis)));
    return arena_format(scope->arena, "%s = %s(%s)", target, REDUCTION_NAMES[statement->reduction],
                        text_string(&arguments));
}

/* A statement with nothing within it. `more_axes` is k in a sweep. */
static void print_simple(ir_scope_t *scope, const statement_t *statement, const char **values,
                         axes_t more_axes)
{
    arena_t *arena = scope->arena;
    const char **fields = scope->fields, *text = NULL;
    int target = statement->target;
    axes_t axes = statement->axes;
    switch (statement->kind) {
    case STATEMENT_ASSIGN:
        axes = scope->graph->fields.items[target].axes | more_axes;
        text = arena_format(arena, "%s = %s", fields[target], values[0]);
        text = statement->mask ? arena_format(arena, "if %s { %s }", values[1], text) : text;
        break;
    case STATEMENT_SPREAD:
        axes = scope->graph->fields.items[statement->source].axes;
        text = spread_text(scope, statement);
        break;
    case STATEMENT_REDUCE: text = reduction_text(scope, statement, values[0]); break;
    case STATEMENT_POINTS:
        axes = AXES_ALL;
        text = arena_format(
            arena, "at %s { %s%s = %s }", statement->points->name, target < 0 ? "record " : "",
            target < 0 ? statement->points->series.items[statement->series] : fields[target],
            values[0]);
        break;
    case STATEMENT_CALL: text = call_text(scope, &statement->call, values); break;
    case STATEMENT_SWAP:
        text_line(scope->text, "swap %s, %s", fields[target], fields[statement->source]);
        return;
    default: text_line(scope->text, "%s = %s", scope->scalars[target], values[0]); return;
    }
    const char *region = on_region(scope, statement->region, axes);
    if (region[0])
        text_line(scope->text, "%s { %s }", region + 1, text);
    else
        text_line(scope->text, "%s", text);
}

static void print_statements(ir_scope_t *scope, const statement_list_t *statements,
                             axes_t more_axes);
static void print_nodes(ir_scope_t *scope, const node_list_t *nodes);

static void print_within(ir_scope_t *scope, const statement_list_t *statements,
                         const node_list_t *nodes)
{
    if (nodes)
        print_nodes(scope, nodes);
    else
        print_statements(scope, statements, 0);
}

/* After fusion there is a `node`, and its nodes stand in for those within the statement. */
static void print_statement(ir_scope_t *scope, const statement_t *statement, const node_t *node,
                            axes_t more_axes)
{
    text_t *text = scope->text;
    if (statement->kind == STATEMENT_WHILE) {
        text_line(text, "loop {");
        print_within(scope, &statement->prelude, node ? &node->prelude : NULL);
    }
    dag_t dag = statement_dag(scope->arena, &scope->graph->program->pool, statement);
    scope->let_count = 0;
    const char **values = ir_expressions(scope, &dag);
    switch (statement->kind) {
    case STATEMENT_SWEEP:
        text_line(text, "%s {", statement->backward ? "backward" : "forward");
        break;
    case STATEMENT_REPEAT: text_line(text, "repeat %lld {", (long long)statement->count); break;
    case STATEMENT_WHILE: text_line(text, "while %s", values[0]); break;
    case STATEMENT_IF: text_line(text, "if %s {", values[0]); break;
    default: print_simple(scope, statement, values, more_axes); return;
    }
    if (statement->kind == STATEMENT_SWEEP)
        print_statements(scope, &statement->body, AXES_K);
    else
        print_within(scope, &statement->body, node ? &node->body : NULL);
    if (statement->otherwise.count) {
        text_line(text, "} else {");
        print_within(scope, &statement->otherwise, node ? &node->otherwise : NULL);
    }
    text_line(text, "}");
}

static void print_statements(ir_scope_t *scope, const statement_list_t *statements,
                             axes_t more_axes)
{
    FOR_EACH (statement, *statements) {
        print_place(scope, statement);
        print_statement(scope, statement, NULL, more_axes);
    }
}

/* ---- Nodes ---- */

static const statement_t *find_reduction(const node_t *node, int field)
{
    const statement_t *const *statement =
        node->group ? node->group->statements.items : node->kernel.statements.items;
    for (int left = reduction_number(field); (*statement)->kind != STATEMENT_REDUCE || left--;)
        statement++;
    return *statement;
}

static void print_nest(ir_scope_t *scope, const node_t *node, const char *word,
                       const loop_nest_t *nest, axes_t axes)
{
    LIST(const expr_t *) roots = {0};
    FOR_EACH (store, nest->stores)
        LIST_PUSH(scope->arena, roots, store->value);
    if (nest->guard)
        LIST_PUSH(scope->arena, roots, nest->guard);
    dag_t dag = dag_make(scope->arena, &scope->graph->program->pool, roots.items, roots.count);
    text_line(scope->text, "%s%s {", word, on_region(scope, nest->box, axes));
    const char **values = ir_expressions(scope, &dag);
    if (nest->guard)
        text_line(scope->text, "guard %s", values[nest->stores.count]);
    for (int n = 0; n < nest->stores.count; n++) {
        int field = nest->stores.items[n].field;
        if (field < 0)
            text_line(scope->text, "%s",
                      reduction_text(scope, find_reduction(node, field), values[n]));
        else
            text_line(scope->text, "%s = %s", scope->fields[field], values[n]);
    }
    text_line(scope->text, "}");
}

static void print_group(ir_scope_t *scope, const node_t *node)
{
    const fusion_group_t *group = node->group;
    FOR_EACH (phase, group->phases) {
        loop_nest_t nest = phase_nest(scope->arena, phase, group->kept);
        int_list_t dead = {0};
        FOR_EACH (output, phase->outputs)
            if (!nest_stores(&nest, output->field))
                LIST_PUSH(scope->arena, dead, output->field);
        print_fields(scope, "# not stored:", &dead);
        if (nest.stores.count)
            print_nest(scope, node, ORDERS[phase->order], &nest, group->axes);
    }
}

static void print_kernel(ir_scope_t *scope, const node_t *node)
{
    const kernel_t *kernel = &node->kernel;
    print_fields(scope, "reads", &node->accesses.reads);
    print_fields(scope, "writes", &node->accesses.writes);
    print_fields(scope, "columns", &kernel->columns);
    if (node->only_if) {
        dag_t test = dag_make(scope->arena, &scope->graph->program->pool, &node->only_if, 1);
        text_line(scope->text, "only if %s", ir_expressions(scope, &test)[0]);
    }
    dag_t dag = dag_make(scope->arena, &scope->graph->program->pool, kernel->uniforms.items,
                         kernel->uniforms.count);
    const char **uniforms = ir_expressions(scope, &dag);
    for (int n = 0; n < kernel->uniforms.count; n++)
        text_line(scope->text, "uniform @%d = %s", n, uniforms[n]);
    scope->in_kernel = true;
    FOR_EACH (nest, kernel->nests)
        print_nest(scope, node, ORDERS[nest->order], nest, kernel->axes);
    if (kernel->has_fast_region)
        print_nest(scope, node, "fast", &kernel->fast, kernel->axes);
    scope->in_kernel = false;
}

static void print_fused(ir_scope_t *scope, const node_t *node)
{
    const statement_t *const *statements =
        node->group ? node->group->statements.items : node->kernel.statements.items;
    int count = node->group ? node->group->statements.count : node->kernel.statements.count;
    text_line(scope->text, "%s%s {", node->group ? "group" : "kernel ",
              node->group ? "" : node->name);
    scope->placed = NULL;
    for (int n = 0; n < count; n++)
        print_place(scope, statements[n]);
    scope->let_count = 0;
    (node->group ? print_group : print_kernel)(scope, node);
    text_line(scope->text, "}");
}

static void print_nodes(ir_scope_t *scope, const node_list_t *nodes)
{
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        text_t after = {.arena = scope->arena};
        FOR_EACH (earlier, node->after)
            add_item(&after, arena_format(scope->arena, "%d", *earlier));
        if (scope->graph->nodes.count)
            text_line(scope->text, "node %d%s%s:", node->number, after.length ? " after " : "",
                      text_string(&after));
        if (node->kind == NODE_KERNEL) {
            print_fused(scope, node);
        } else if (node->kind == NODE_SWAP) {
            print_fields(scope, "swap", &node->accesses.writes);
        } else {
            print_place(scope, node->statement);
            print_statement(scope, node->statement, node, 0);
        }
    }
}

/* ---- Passes ---- */

typedef struct printer {
    struct pass_observer observer;
    text_t *text;
    int field_count;                           /* of those declared so far */
    const char *sections[GRAPH_SECTION_COUNT]; /* as they were last printed; NULL for empty */
} printer_t;

/* Adds the section to `changes`, unless its text is the same as before. */
static void print_section(printer_t *printer, ir_scope_t scope, int section, text_t *changes)
{
    const graph_t *graph = scope.graph;
    text_t body = {.arena = scope.arena, .depth = 1};
    scope.text = &body;
    print_within(&scope, &graph->statements[section],
                 graph->fused[section] ? &graph->sections[section] : NULL);
    if (strcmp(text_string(&body), printer->sections[section] ? printer->sections[section] : "") ==
        0)
        return;
    printer->sections[section] = arena_format(printer->text->arena, "%s", text_string(&body));
    text_add(changes, "%s%s", changes->length ? "\n" : "", SECTIONS[section]);
    if (section == SECTION_TIME_BLOCK)
        text_add(changes, " of %d steps", graph->time_block_steps);
    text_add(changes, " {\n%s}\n", text_string(&body));
}

static void print_pass(const graph_t *graph, const char *pass, void *data)
{
    printer_t *printer = data;
    arena_t scratch = {0};
    text_t changes = {.arena = &scratch};
    ir_scope_t scope = {&scratch, graph, .text = &changes};
    find_names(&scope);
    if (strcmp(pass, FRONT_END) == 0)
        print_domain(&scope);
    for (; printer->field_count < graph->fields.count; printer->field_count++)
        print_declaration(&scope, printer->field_count);
    if (graph->buffer_of)
        print_buffers(&scope);
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        print_section(printer, scope, section, &changes);
    if (changes.length)
        text_add(printer->text, "== %s ==\n\n%s\n", pass, text_string(&changes));
    else
        text_add(printer->text, "== %s == no change\n", pass);
    arena_free(&scratch);
}

const struct pass_observer *ir_printer_create(text_t *text)
{
    printer_t *printer = ARENA_NEW(text->arena, printer_t, 1);
    *printer = (printer_t){{print_pass, printer}, .text = text};
    return &printer->observer;
}
