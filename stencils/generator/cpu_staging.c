#include "stencils/generator/cpu_staging.h"

#include <stdlib.h>

enum {
    FARTHEST = 8, /* offset along i */
    MARGIN = 16,  /* on each side of a buffer's chunk: that offset and a vector, or a line */
    MOST_ROWS = 32
};

static int find_row(const staged_row_list_t *rows, const expr_t *read)
{
    for (int n = 0; n < rows->count; n++) {
        const expr_t *row = &rows->items[n].read;
        if (row->symbol == read->symbol && row->offset[AXIS_J] == read->offset[AXIS_J] &&
            row->offset[AXIS_K] == read->offset[AXIS_K] && row->fixed_level == read->fixed_level)
            return n;
    }
    return -1;
}

static bool may_stage(const generator_t *generator, const expr_t *read)
{
    return read->op == OP_READ && !read->looked_up && is_in_memory(generator, read->symbol) &&
           generator->fields[read->symbol].type != SUNDOG_I32 &&
           abs(read->offset[AXIS_I]) <= FARTHEST;
}

staged_row_list_t staging_find_loads(const generator_t *generator, const walk_t *walk)
{
    arena_t *arena = generator->code.arena;
    staged_row_list_t all = {.items = ARENA_NEW(arena, staged_row_t, walk->terms.count)};
    FOR_EACH (term, walk->terms) {
        const expr_t *read = term->expr;
        if (!may_stage(generator, read))
            continue;
        if (find_row(&all, read) < 0)
            all.items[all.count++].read = *read;
        staged_row_t *row = &all.items[find_row(&all, read)];
        row->read.offset[AXIS_I] = 0;
        row->reach = range_hull(row->reach, range_shift(range_make(0, 1, 1), read->offset[AXIS_I]));
    }
    staged_row_list_t shifted = {0};
    FOR_EACH (row, all)
        if (range_count(row->reach) > 1)
            LIST_PUSH(arena, shifted, *row);
    return shifted.count <= MOST_ROWS ? shifted : (staged_row_list_t){0};
}

static const char *load_buffer(const generator_t *generator, const staged_row_t *row)
{
    return FORMAT("%s_staged", read_name(generator, &row->read));
}

static const char *store_buffer(const generator_t *generator, int field, int row)
{
    return FORMAT("%s_result_row%d_staged", array_name(generator, field), row);
}

/* Long chunks cost less, but those of all the rows that are loaded must fit in the first cache. */
static int chunk_size(const staging_t *staging)
{
    return staging->loads.count ? LOADED_CHUNK : 2 * LOADED_CHUNK;
}

static void declare_buffer(const staging_t *staging, int field, const char *name)
{
    text_line(&staging->generator->code, "_Alignas(64) %s %s[%d] = {0};",
              element_name(staging->generator, field), name, chunk_size(staging) + 2 * MARGIN);
}

void staging_declare(const staging_t *staging)
{
    generator_t *generator = staging->generator;
    FOR_EACH (row, staging->loads)
        declare_buffer(staging, row->read.symbol, load_buffer(generator, row));
    FOR_EACH (field, staging->stores)
        for (int row = 0; row < staging->rows; row++)
            declare_buffer(staging, *field, store_buffer(generator, *field, row));
}

/* Opens a block in which the point (i, j, k) is the chunk's first. */
static void open_at_chunk(generator_t *generator, const int_list_t *fields)
{
    text_line(&generator->code, "{");
    text_line(&generator->code, "const int i = chunk;");
    declare_positions(generator, fields);
}

void staging_open(const staging_t *staging, const char *first, const char *end)
{
    generator_t *generator = staging->generator;
    text_t *code = &generator->code;
    text_line(code, "const int row_first = %s, row_end = %s;", first, end);
    text_line(code,
              "for (int chunk = sd_align(&b, row_first, LINE); chunk < row_end; "
              "chunk += %d) {",
              chunk_size(staging));
    text_line(code, "const int first = sd_greater(chunk, row_first);");
    text_line(code, "const int end = sd_lesser(chunk + %d, row_end);", chunk_size(staging));
    int_list_t fields = {0};
    FOR_EACH (row, staging->loads)
        list_include(code->arena, &fields, row->read.symbol);
    open_at_chunk(generator, &fields);
    FOR_EACH (row, staging->loads)
        text_line(code, "sd_stage_%s(&%s[%d], &%s, %d, first - i%s, end - i%s);",
                  element_name(generator, row->read.symbol), load_buffer(generator, row), MARGIN,
                  element_code(generator, &row->read, staging->levels), chunk_size(staging),
                  plus(generator, row->reach.begin), plus(generator, row->reach.end - 1));
    text_line(code, "}");
}

void staging_recall(const staging_t *staging, const char *first, const char *end)
{
    generator_t *generator = staging->generator;
    open_at_chunk(generator, &staging->stores);
    FOR_EACH (field, staging->stores)
        for (int row = 0; row < staging->rows; row++)
            text_line(&generator->code, "sd_copy_%s(&%s[%d], &%s, %s - i, %s - i);",
                      element_name(generator, *field), store_buffer(generator, *field, row), MARGIN,
                      target_code(generator, *field, row), first, end);
    text_line(&generator->code, "}");
}

void staging_flush(const staging_t *staging, int ahead)
{
    generator_t *generator = staging->generator;
    open_at_chunk(generator, &staging->stores);
    FOR_EACH (field, staging->stores)
        for (int row = 0; row < staging->rows; row++)
            text_line(&generator->code,
                      "sd_flush_%s(&%s, &%s[%d], %d, row_first - i, row_end - i, %d * %s);",
                      element_name(generator, *field), target_code(generator, *field, row),
                      store_buffer(generator, *field, row), MARGIN, chunk_size(staging), ahead,
                      stride_code(generator, *field, AXIS_J));
    text_line(&generator->code, "}");
}

const char *staged_element(const staging_t *staging, const expr_t *read)
{
    int n = staging ? find_row(&staging->loads, read) : -1;
    if (n < 0 || !range_has(staging->loads.items[n].reach, read->offset[AXIS_I]))
        return NULL;
    const generator_t *generator = staging->generator;
    return FORMAT("%s[i - chunk + %d]", load_buffer(generator, &staging->loads.items[n]),
                  MARGIN + read->offset[AXIS_I]);
}

const char *staged_target(const staging_t *staging, int field, int row)
{
    if (!staging || list_find(&staging->stores, field) < 0)
        return NULL;
    const generator_t *generator = staging->generator;
    return FORMAT("%s[i - chunk + %d]", store_buffer(generator, field, row), MARGIN);
}
