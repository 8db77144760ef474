#include "stencils/generator/mesh_column.h"

#include "stencils/generator/mesh.h"

static const char *table_entry(const generator_t *generator, int table, const char *position)
{
    const int_list_t *fields = &generator->kernel->fields;
    const char *tables = array_name(generator, fields->items[fields->count - 1]);
    return FORMAT("%s[%s[%d] + %s]", tables, tables, table, position);
}

static void add_value(column_t *column, const char *type, const char *name, const char *code,
                      int path)
{
    LIST_PUSH(column->generator->code.arena, column->values, {type, name, code, !path});
}

static void add_path(column_t *column, int path)
{
    generator_t *generator = column->generator;
    const topology_t *topology = generator->pool->grid->topology;
    if (!path || list_find(&column->paths, path) >= 0)
        return;
    const path_t *last = &topology->paths.items[path];
    const neighbourhood_t *around = &topology->neighbourhoods.items[last->neighbourhood];
    add_path(column, last->before);
    LIST_PUSH(generator->code.arena, column->paths, path);
    const char *position = FORMAT("%s * %d + %d", element_index(generator, last->before),
                                  around->table.width, last->slot);
    add_value(column, "int", element_index(generator, path),
              FORMAT("%s /* %s=%d */",
                     table_entry(generator, TABLES_OF_NEIGHBOURS + last->neighbourhood, position),
                     around->name, last->slot),
              last->before);
}

static bool is_listed(const read_list_t *reads, const expr_t *read)
{
    FOR_EACH (known, *reads)
        if (*known == read)
            return true;
    return false;
}

static void add_leaf(column_t *column, const expr_t *leaf)
{
    generator_t *generator = column->generator;
    const topology_t *topology = generator->pool->grid->topology;
    bool is_number = leaf->op == OP_INDEX && leaf->symbol == AXIS_I;
    bool is_flat = leaf->op == OP_READ && !is_layer(leaf->symbol) &&
                   !axes_have(generator->fields[leaf->symbol].axes, AXIS_K) &&
                   !kernel_stores(generator->kernel, leaf->symbol);
    add_path(column, leaf->path);
    if ((!is_number && !is_flat) || is_listed(&column->reads, leaf))
        return;
    LIST_PUSH(generator->code.arena, column->reads, leaf);
    if (is_flat) {
        add_value(column, element_name(generator, leaf->symbol),
                  FORMAT("kept_%s", read_name(generator, leaf)),
                  element_code(generator, leaf, range_make(0, 1, 1)), leaf->path);
        return;
    }
    int location = leaf->path ? path_end(topology, leaf->path) : axes_location(leaf->axes);
    const char *index = element_index(generator, leaf->path);
    add_value(column, "int", FORMAT("number_%s", index), table_entry(generator, location, index),
              leaf->path);
}

column_t column_of(generator_t *generator, const pass_t *passes, int count)
{
    column_t column = {.generator = generator};
    for (const pass_t *pass = passes; pass < passes + count; pass++) {
        walk_t walk = stores_walk(generator->code.arena, generator->pool, &pass->stores);
        FOR_EACH (term, walk.terms)
            add_leaf(&column, term->expr);
    }
    return column;
}

void column_add_layers(column_t *column, const mesh_layering_t *layering)
{
    FOR_EACH (layer, layering->layers)
        FOR_EACH (path, layer->paths)
            add_path(column, *path);
}

void column_declare(const column_t *column)
{
    FOR_EACH (value, column->values)
        text_line(&column->generator->code, "const %s %s = %s;", value->type, value->name,
                  value->code);
}

static const char *load_kept(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const column_t *column = body->data;
    if (is_layer(read->symbol))
        return FORMAT(generator->target.gpu ? "place_%s[k]" : "sd_load_double(&place_%s[k])",
                      read_name(generator, read));
    return is_listed(&column->reads, read) ? FORMAT("kept_%s", read_name(generator, read)) : NULL;
}

body_t column_body(const column_t *column, const pass_t *pass)
{
    body_t body = body_of(column->generator, pass);
    body.loaded = load_kept;
    body.data = column;
    return body;
}

void open_column_levels(generator_t *generator, const pass_t *pass, const char *step)
{
    range_t levels = pass->box.along[AXIS_K];
    if (pass->order == ORDER_BACKWARD)
        text_line(&generator->code, "for (int k = %d; k >= %d; k--) {", levels.end - 1,
                  levels.begin);
    else
        text_line(&generator->code, "for (int k = %d; k < %d; k += %s) {", levels.begin, levels.end,
                  step);
}

pass_t layer_pass(const generator_t *generator, const mesh_layer_t *layer, box_t box)
{
    pass_t pass = {.box = box};
    LIST_PUSH(generator->code.arena, pass.stores, {layer->symbol, layer->value});
    return pass;
}

const char *layer_place(const generator_t *generator, const mesh_layer_t *layer, int use)
{
    expr_t read = {.symbol = layer->symbol, .path = layer->paths.items[use]};
    return FORMAT("place_%s", read_name(generator, &read));
}

bool levels_are_parallel(const kernel_t *kernel)
{
    return axes_have(kernel->axes, AXIS_K) && !kernel_is_sweep(kernel) && !kernel->reduces;
}
