#include "stencils/generator/mesh_column.h"

/* Here and below, what has no horizontal axes is addressed as on a grid. */
const char *mesh_position(const generator_t *generator, int field, int path)
{
    axes_t axes = generator->fields[field].axes;
    if (!domain_is_indirect(generator->pool->domain, axes))
        return grid_position(generator, field, path);
    return FORMAT(axes & AXES_K ? "%s * %lldL + k" : "%s", element_index(generator, path),
                  (long long)strides_of(generator, field)[AXIS_I]);
}

void mesh_declare_positions(generator_t *generator, const int_list_t *fields)
{
    int_list_t direct = {0};
    FOR_EACH (field, *fields)
        if (!domain_is_indirect(generator->pool->domain, generator->fields[*field].axes))
            LIST_PUSH(generator->code.arena, direct, *field);
    grid_declare_positions(generator, &direct);
}

const char *mesh_index(const generator_t *generator, const expr_t *leaf, bool vector)
{
    if (!domain_is_indirect(generator->pool->domain, leaf->axes))
        return grid_index(generator, leaf, vector);
    return FORMAT("number_%s", element_index(generator, leaf->path));
}

static const char *table_entry(const generator_t *generator, int table, const char *position)
{
    const int_list_t *fields = &generator->kernel->fields;
    const char *tables = array_name(generator, fields->items[fields->count - 1]);
    return FORMAT("%s[%s[%d] + %s]", tables, tables, table, position);
}

static void add_path(column_t *column, int path)
{
    generator_t *generator = column->generator;
    const connectivity_t *connectivity = generator->pool->domain->connectivity;
    if (!path || list_find(&column->paths, path) >= 0)
        return;
    const path_t *last = &connectivity->paths.items[path];
    const neighbourhood_t *around = &connectivity->neighbourhoods.items[last->neighbourhood];
    add_path(column, last->before);
    LIST_PUSH(generator->code.arena, column->paths, path);
    const char *position = FORMAT("%s * %d + %d", element_index(generator, last->before),
                                  around->table.width, last->slot);
    const char *entry =
        table_entry(generator, TABLES_OF_NEIGHBOURS + last->neighbourhood, position);
    const char *code = FORMAT("%s /* %s=%d */", entry, around->name, last->slot);
    LIST_PUSH(generator->code.arena, column->values,
              {"int", element_index(generator, path), code, !last->before});
}

static void add_leaf(column_t *column, const expr_t *leaf)
{
    generator_t *generator = column->generator;
    const connectivity_t *connectivity = generator->pool->domain->connectivity;
    bool is_number = leaf->op == OP_INDEX && leaf->symbol == AXIS_I;
    bool is_flat = leaf->op == OP_READ && !is_reuse_buffer(leaf->symbol) &&
                   !axes_have(generator->fields[leaf->symbol].axes, AXIS_K) &&
                   !kernel_stores(generator->kernel, leaf->symbol);
    add_path(column, leaf->path);
    if ((!is_number && !is_flat) || reads_include(&column->reads, leaf))
        return;
    LIST_PUSH(generator->code.arena, column->reads, leaf);
    column_value_t value = {.type = "int", .direct = !leaf->path};
    if (is_flat) {
        value.type = element_name(generator, leaf->symbol);
        value.name = FORMAT("kept_%s", read_name(generator, leaf));
        value.code = element_code(generator, leaf, range_make(0, 1, 1));
    } else {
        int location = leaf->path ? path_end(connectivity, leaf->path) : axes_location(leaf->axes);
        value.name = mesh_index(generator, leaf, false);
        value.code = table_entry(generator, location, element_index(generator, leaf->path));
    }
    LIST_PUSH(generator->code.arena, column->values, value);
}

column_t column_of(generator_t *generator, const loop_nest_t *nests, int count)
{
    column_t column = {.generator = generator};
    for (const loop_nest_t *nest = nests; nest < nests + count; nest++) {
        dag_t dag = nest_dag(generator, nest);
        FOR_EACH (term, dag.terms)
            add_leaf(&column, term->expr);
    }
    return column;
}

void column_add_buffers(column_t *column, const mesh_reuse_t *reuse)
{
    FOR_EACH (buffer, reuse->buffers)
        FOR_EACH (path, buffer->paths)
            add_path(column, *path);
}

void column_declare(const column_t *column)
{
    generator_t *generator = column->generator;
    FOR_EACH (value, column->values)
        EMIT("const %s %s = %s;", value->type, value->name, value->code);
}

static const char *load_kept(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const column_t *column = body->data;
    if (is_reuse_buffer(read->symbol))
        return FORMAT(generator->lane_axis == NO_LANES ? "place_%s[k]"
                                                       : "sd_load_double(&place_%s[k])",
                      read_name(generator, read));
    return reads_include(&column->reads, read) ? FORMAT("kept_%s", read_name(generator, read))
                                               : NULL;
}

body_t column_body(const column_t *column, const loop_nest_t *nest)
{
    body_t body = body_of(column->generator, nest);
    body.loaded = load_kept;
    body.data = column;
    return body;
}

loop_nest_t buffer_nest(const generator_t *generator, const mesh_reuse_buffer_t *buffer, box_t box)
{
    loop_nest_t nest = {.box = box};
    LIST_PUSH(generator->code.arena, nest.stores, {buffer->symbol, buffer->value});
    return nest;
}

const char *buffer_place(const generator_t *generator, const mesh_reuse_buffer_t *buffer, int use)
{
    expr_t read = {.symbol = buffer->symbol, .path = buffer->paths.items[use]};
    return FORMAT("place_%s", read_name(generator, &read));
}

bool levels_are_parallel(const kernel_t *kernel)
{
    return axes_have(kernel->axes, AXIS_K) && !kernel_is_sweep(kernel) && !kernel_reduces(kernel);
}
