/* Writing the syntax tree as JSON. In the formats of json_pack, `o*` leaves out a member that is
 * NULL. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "stencils/language/json.h"

typedef json_t *(*writer_t)(const ast_t *node);

static json_t *write_expression(const ast_t *node);
static json_t *write_block(ast_list_t nodes);

static json_t *write_from(ast_list_t nodes, int first, writer_t write)
{
    json_t *array = json_array();
    for (int n = first; n < nodes.count; n++)
        json_array_append_new(array, write(nodes.items[n]));
    return array;
}

static json_t *write_all(ast_list_t nodes, writer_t write)
{
    return write_from(nodes, 0, write);
}

static json_t *write_any(ast_list_t nodes, writer_t write)
{
    return nodes.count ? write_all(nodes, write) : NULL;
}

/* A list in round brackets that may be left out. */
static json_t *write_arguments(const ast_t *node, writer_t write)
{
    return node->spelled_out || node->items.count ? write_all(node->items, write) : NULL;
}

static json_t *write_name(const ast_t *node)
{
    return json_string(node->name);
}

static json_t *write_item(const ast_t *node, int item)
{
    return item < node->items.count ? write_expression(node->items.items[item]) : NULL;
}

static json_t *true_if(bool flag)
{
    return flag ? json_true() : NULL;
}

/* ---- Expressions ---- */

static json_t *write_number(double number)
{
    return number == floor(number) && number < 0x1p53 ? json_integer((json_int_t)number)
                                                      : json_real(number);
}

static json_t *write_operation(const ast_t *node)
{
    const char *sign = operations[node->op].spelling;
    json_t *first = write_item(node, 0);
    if (node->op == OP_SELECT)
        return json_pack("[ososo]", first, "?", write_item(node, 1), ":", write_item(node, 2));
    return node->items.count == 1 ? json_pack("[so]", sign, first)
                                  : json_pack("[oso]", first, sign, write_item(node, 1));
}

static json_t *write_chain(const ast_t *node)
{
    json_t *array = json_array();
    FOR_EACH (item, node->items) {
        if (item > node->items.items)
            json_array_append_new(array, json_string(operations[(*item)->joined_by].spelling));
        json_array_append_new(array, write_expression(*item));
    }
    return array;
}

static json_t *write_bare_expression(const ast_t *node)
{
    switch (node->kind) {
    case AST_NUMBER: return write_number(node->number);
    case AST_OPERATION: return write_operation(node);
    case AST_CHAIN: return write_chain(node);
    case AST_CALL:
        return json_pack("{ss ss so}", "kind", "call", "name", node->name, "arguments",
                         write_all(node->items, write_expression));
    case AST_SUBSCRIPT:
        return json_pack("{ss so so}", "kind", "read", "value", write_expression(node->value),
                         "subscripts", write_all(node->items, write_expression));
    case AST_LEVEL:
        return json_pack("{ss so so}", "kind", "index", "axis", write_item(node, 0), "value",
                         write_expression(node->value));
    default: return write_name(node);
    }
}

static json_t *write_expression(const ast_t *node)
{
    if (!node)
        return NULL;
    json_t *value = write_bare_expression(node);
    FOR_EACH (wrapper, node->wrappers)
        value = *wrapper == '+' ? json_pack("[so]", "+", value) : json_pack("[o]", value);
    return value;
}

/* ---- Parts ---- */

static json_t *write_slice(const ast_t *node)
{
    if (!node->items.count)
        return node->face ? json_pack("{ss ss}", "kind", "face", "axis", node->name)
                          : write_name(node);
    if (node->items.count == 1)
        return json_pack("{ss ss so}", "kind", "at_index", "axis", node->name, "index",
                         write_item(node, 0));
    json_t *stride = write_item(node, 2);
    return json_pack("{ss ss so* so* so*}", "kind", "slice", "axis", node->name, "begin",
                     write_item(node, 0), "end", write_item(node, 1), "stride",
                     stride ? stride : true_if(node->spelled_out));
}

static json_t *write_field(const ast_t *node)
{
    return node->slices.count ? json_pack("{ss ss so}", "kind", "shape", "name", node->name, "axes",
                                          write_all(node->slices, write_slice))
                              : write_name(node);
}

static json_t *write_series(const ast_t *node)
{
    return node->spelled_out ? json_pack("{ss ss so}", "kind", "series", "name", node->name,
                                         "value", write_expression(node->value))
                             : write_name(node);
}

static json_t *write_point(const ast_t *node)
{
    return json_pack("{ss ss* so}", "kind", "point", "name", *node->name ? node->name : NULL,
                     "numbers", write_all(node->items, write_expression));
}

static json_t *write_attribute(const ast_t *node)
{
    return node->value->kind == AST_DESCRIBE
               ? json_pack("{ss ss ss}", "kind", "attribute", "name", node->name, "text",
                           node->value->name)
               : json_pack("{ss so}", "kind", "per_step", "value", write_expression(node->value));
}

/* ---- Statements and declarations ---- */

static json_t *write_statement(const ast_t *node);

static json_t *write_fields(const ast_t *node, const char *kind)
{
    return json_pack("{ss so so* ss* so*}", "kind", kind, "fields",
                     write_all(node->items, write_field), "like", write_expression(node->value),
                     "type", node->spelled_out ? type_name(node->type) : NULL, "value",
                     node->body.count ? write_expression(node->body.items[0]->value) : NULL);
}

static json_t *write_boundary(const ast_t *node)
{
    json_t *rule = node->value     ? write_expression(node->value)
                   : node->negated ? json_pack("[ss]", "-", "mirror")
                                   : json_string(node->rule == RULE_CLAMP ? "clamp" : "mirror");
    return json_pack("{ss so so so*}", "kind", node->homogeneous ? "homogeneous" : "boundary",
                     "fields", write_all(node->items, write_expression),
                     node->homogeneous ? "like" : "rule", rule, "sides",
                     write_any(node->slices, write_slice));
}

static json_t *write_if(const ast_t *node)
{
    bool chained = node->otherwise.count && !node->spelled_out;
    return json_pack("{ss so so so* so*}", "kind", "if", "condition", write_expression(node->value),
                     "body", write_block(node->body), "else",
                     node->spelled_out ? write_block(node->otherwise) : NULL, "else_if",
                     chained ? write_statement(node->otherwise.items[0]) : NULL);
}

static json_t *write_definition(const ast_t *node, const char *kind, const char *member)
{
    return json_pack("{ss ss so*}", "kind", kind, "name", node->name, member,
                     write_expression(node->value));
}

/* One with a block, and perhaps one more member before that. */
static json_t *write_compound(const ast_t *node, const char *kind, const char *member,
                              json_t *value)
{
    return json_pack("{ss so* so}", "kind", kind, member, value, "body", write_block(node->body));
}

static json_t *write_list(const char *kind, const char *member, ast_list_t nodes, writer_t write)
{
    return json_pack("{ss so}", "kind", kind, member, write_all(nodes, write));
}

static json_t *write_bare_statement(const ast_t *node)
{
    switch (node->kind) {
    case AST_ASSIGN:
        return json_pack(
            "{ss so so* so}", "kind", "assign", "target", write_item(node, 0), "indices",
            node->items.count > 1 ? write_from(node->items, 1, write_expression) : NULL, "value",
            write_expression(node->value));
    case AST_LET: return write_definition(node, "let", "value");
    case AST_SCALAR: return write_definition(node, "scalar", "value");
    case AST_FIELDS: return write_fields(node, "temp");
    case AST_BOUNDARY: return write_boundary(node);
    case AST_ON: return write_compound(node, "on", "region", write_all(node->slices, write_slice));
    case AST_IF: return write_if(node);
    case AST_WHILE:
        return write_compound(node, "while", "condition", write_expression(node->value));
    case AST_REPEAT: return write_compound(node, "repeat", "count", write_expression(node->value));
    case AST_SWEEP: return write_compound(node, node->backward ? "backward" : "forward", "", NULL);
    case AST_AT: return write_compound(node, "at", "points", write_name(node));
    case AST_SWAP: return write_list("swap", "fields", node->items, write_expression);
    case AST_RECORD: return write_list("record", "series", node->items, write_series);
    case AST_REQUIRE:
        return json_pack("{ss so ss}", "kind", "require", "condition",
                         write_expression(node->value), "message", node->name);
    case AST_FOR:
        return json_pack("{ss ss so so so* so}", "kind", "for", "name", node->name, "begin",
                         write_item(node, 0), "end", write_item(node, 1), "stride",
                         write_item(node, 2), "body", write_block(node->body));
    default:
        return json_pack("{ss ss so*}", "kind", "do", "stage", node->name, "arguments",
                         write_arguments(node, write_expression));
    }
}

static json_t *write_points(const ast_t *node)
{
    return json_pack("{ss ss so* so}", "kind", node->value ? "point_file" : "points", "name",
                     node->name, "columns", write_any(node->items, write_name),
                     node->value ? "file" : "points",
                     node->value ? write_name(node->value) : write_all(node->body, write_point));
}

static json_t *write_bare_declaration(const ast_t *node)
{
    switch (node->kind) {
    case AST_PARAM: return write_definition(node, "param", "value");
    case AST_AXIS: return write_definition(node, "axis", "size");
    case AST_FIELDS: return write_fields(node, node->from_mesh ? "mesh_field" : "field");
    case AST_GRID: return write_list("grid", "sizes", node->items, write_expression);
    case AST_PERIODIC: return write_list("periodic", "axes", node->slices, write_name);
    case AST_POINTS: return write_points(node);
    case AST_INIT: return write_compound(node, "init", "", NULL);
    case AST_STEP: return write_compound(node, "step", "", NULL);
    case AST_ARITHMETIC: return json_pack("{ss ss}", "kind", "arithmetic", "mode", "fused");
    case AST_USE: return json_pack("{ss ss}", "kind", "use", "file", node->name);
    case AST_MESH:
        return json_pack("{ss so*}", "kind", "mesh", "levels", write_expression(node->value));
    case AST_TABLE:
        return json_pack("{ss ss so so*}", "kind", "table", "name", node->name, "entries",
                         write_all(node->items, write_expression), "last_comma",
                         true_if(node->spelled_out));
    case AST_NEIGHBOURS:
        return json_pack("{ss ss so so*}", "kind", "neighbours", "name", node->name, "path",
                         write_all(node->slices, write_name), "with_centre",
                         true_if(node->with_centre));
    case AST_DESCRIBE:
        return json_pack("{ss so so}", "kind", "describe", "subjects",
                         write_all(node->items, write_name), "attributes",
                         write_all(node->body, write_attribute));
    case AST_FUNC:
        return json_pack("{ss ss so so* so}", "kind", "func", "name", node->name, "arguments",
                         write_all(node->items, write_name), "lets",
                         node->spelled_out ? write_block(node->body) : NULL, "value",
                         write_expression(node->value));
    case AST_STAGE:
        return json_pack("{ss ss so* so}", "kind", "stage", "name", node->name, "arguments",
                         write_arguments(node, write_name), "body", write_block(node->body));
    case AST_REPORT:
        return json_pack("{ss ss so so*}", "kind", "report", "name", node->name, "value",
                         write_expression(node->value), "region",
                         write_any(node->slices, write_slice));
    default: return write_bare_statement(node);
    }
}

/* A path that is not UTF-8 cannot stand in JSON, so its statements get no place. */
static json_t *with_place(json_t *object, location_t at)
{
    json_object_set_new(object, "at",
                        json_pack("{ss si ss*}", "file", at.source->path, "line", at.line, "text",
                                  at.source->original));
    return object;
}

static json_t *write_statement(const ast_t *node)
{
    return with_place(write_bare_statement(node), node->at);
}

static json_t *write_declaration(const ast_t *node)
{
    return with_place(write_bare_declaration(node), node->at);
}

/* Definitions that follow a comma go into the one that has their word. */
static json_t *write_lines(ast_list_t nodes, writer_t write)
{
    json_t *lines = json_array(), *first = NULL;
    FOR_EACH (node, nodes) {
        if (!(*node)->follows_comma) {
            json_array_append_new(lines, first = write(*node));
            continue;
        }
        if (!json_object_get(first, "more"))
            json_object_set_new(first, "more", json_array());
        json_array_append_new(json_object_get(first, "more"), write(*node));
    }
    return lines;
}

static json_t *write_block(ast_list_t nodes)
{
    return write_lines(nodes, write_statement);
}

bool json_write(ast_list_t declarations, text_t *json)
{
    json_t *root =
        json_pack("{ss si so}", "format", JSON_FORMAT_NAME, "version", JSON_FORMAT_VERSION,
                  "declarations", write_lines(declarations, write_declaration));
    char *dump = json_dumps(root, JSON_COMPACT);
    bool written = dump || fail("there is no memory for the JSON");
    if (written)
        text_add(json, "%s\n", dump);
    free(dump);
    json_decref(root);
    return written;
}
