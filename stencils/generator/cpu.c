/* C for the CPU: the loops over levels, strips and rows around those of cpu_row.c. */
#include <stdlib.h>

#include "stencils/generator/cpu_host_row.h"
#include "stencils/generator/mesh.h"
#include "stencils/generator/reuse.h"

enum {
    TILE_BYTES = 512 << 10, /* of rows that should stay in a core's own cache between levels */
    FEWEST_TILE_ROWS = 8,
    FEWEST_SLICE_ROWS = 4,
    THICKNESS = 16 /* of a slice, for each row or level that its neighbour also goes through */
};

static void open_function(generator_t *generator, bool rim)
{
    const kernel_t *kernel = generator->kernel;
    text_t *code = &generator->code;
    text_line(
        code,
        "%svoid %s%s(const sd_bounds *bounds, void *const *arrays, const double *uniforms%s) {",
        rim ? "SD_ROUTINE " : "", generator->name, rim ? "_rim" : "",
        rim ? ",\n    const int first, const int end, const int j, const int k" : "");
    text_line(code, "const sd_bounds b = *bounds;");
    for (int n = 0; n < kernel->fields.count; n++)
        text_line(code, "%s *const %s = arrays[%d];",
                  pointee_name(generator, kernel->fields.items[n]),
                  array_name(generator, kernel->fields.items[n]), n);
    for (int n = 0; n < kernel->uniforms.count; n++)
        text_line(code, "const double uniform%d = uniforms[%d];", n, n);
}

/* Cuts the columns from `begin` to `end` into aligned strips, each from `first` to `end`. */
static void open_strips(generator_t *generator, const char *begin, const char *end, int width)
{
    text_t *code = &generator->code;
    text_line(code, "for (int strip = sd_align(&b, %s, %d); strip < %s; strip += %d) {", begin,
              ROW_ALIGNMENT, end, width);
    text_line(code, "const int first = sd_greater(strip, %s), end = sd_lesser(strip + %d, %s);",
              begin, width, end);
}

/* ---- Layers, as rings of rows ---- */

static int ring_rows(const reuse_buffer_t *buffer)
{
    return buffer->needed[AXIS_J].end - buffer->oldest_row;
}

static const char *ring_row(const generator_t *generator, int symbol, int row)
{
    return FORMAT("%s_row_%s%d", array_name(generator, symbol), row < 0 ? "m" : "", abs(row));
}

static const char *load_buffer(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    if (!is_reuse_buffer(read->symbol))
        return NULL;
    return FORMAT("sd_load_double(&%s[i - strip%s])",
                  ring_row(generator, read->symbol, read->offset[AXIS_J]),
                  plus(generator, read->offset[AXIS_I]));
}

/* What the bulk of a parallel kernel keeps in buffers. */
typedef struct held {
    const reuse_t *reuse;
    const staging_t *staging; /* or NULL */
} held_t;

static const char *load_held(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const char *staged = staged_element(((const held_t *)body->data)->staging, read);
    return staged ? FORMAT("sd_load_%s(&%s)", element_name(generator, read->symbol), staged)
                  : load_buffer(body, read);
}

/* The columns that a ring has on each side of the strip. */
static int ring_margin(const reuse_t *reuse)
{
    int reach = max_int(-reuse->columns.begin, reuse->columns.end);
    return (reach / ROW_ALIGNMENT + 2) * ROW_ALIGNMENT;
}

/* Returns how many rows before the first the layers start. */
static int declare_rings(generator_t *generator, const reuse_t *reuse)
{
    int lead = 0;
    FOR_EACH (buffer, reuse->buffers) {
        text_line(&generator->code, "_Alignas(64) double %s[%d][%d] = {0};",
                  array_name(generator, buffer->symbol), ring_rows(buffer),
                  generator->variant.columns + 2 * ring_margin(reuse));
        lead = max_int(lead, range_count(buffer->needed[AXIS_J]) - 1);
    }
    return lead;
}

/* Computes one vector of a layer's newest row. */
static void fill_ring(const row_loop_t *main_loop, const reuse_buffer_t *buffer)
{
    generator_t *generator = main_loop->body.generator;
    int newest = buffer->needed[AXIS_J].end - 1;
    row_loop_t loop = *main_loop;
    loop.guard = NULL;
    loop.body.loaded = load_buffer; /* a ring also takes lanes that are not on the tape */
    loop.body.stores = (store_list_t){&(store_t){buffer->symbol, buffer->value}, 1, 1};
    loop.body.rows = range_make(newest, newest + 1, 1);
    text_line(&generator->code, "{");
    const char *value = body_values(&loop.body)[0];
    row_loop_prefetch(&loop);
    text_line(&generator->code, "sd_store_double(&%s[i - strip], %s);",
              ring_row(generator, buffer->symbol, newest), value);
    text_line(&generator->code, "}");
}

/* A short loop has too little arithmetic to hide its loads behind. So a layer that no other column
 * needs is computed in the main loop, unless a guard may skip that. */
static bool is_in_main_loop(const row_loop_t *main_loop, const reuse_buffer_t *buffer)
{
    return !main_loop->guard && !buffer->feeds_buffer &&
           range_covers(range_make(0, 1, 1), buffer->needed[AXIS_I]);
}

static void fill_rings_in_main_loop(const row_loop_t *main_loop)
{
    FOR_EACH (buffer, ((const held_t *)main_loop->body.data)->reuse->buffers)
        if (is_in_main_loop(main_loop, buffer))
            fill_ring(main_loop, buffer);
}

static void compute_buffers(generator_t *generator, const reuse_t *reuse,
                            const row_loop_t *main_loop, int lead)
{
    text_t *code = &generator->code;
    FOR_EACH (buffer, reuse->buffers) {
        for (int row = buffer->oldest_row; row < buffer->needed[AXIS_J].end; row++)
            text_line(code, "double *const %s = &%s[(unsigned)(j - j_begin + %d) %% %d][%d];",
                      ring_row(generator, buffer->symbol, row),
                      array_name(generator, buffer->symbol), lead + row - buffer->oldest_row,
                      ring_rows(buffer), ring_margin(reuse));
        int depth = code->depth;
        text_line(code, "if (j >= j_begin%s%s) {",
                  plus(generator, 1 - range_count(buffer->needed[AXIS_J])),
                  is_in_main_loop(main_loop, buffer) ? " && j < j_begin" : "");
        row_loop_open(&main_loop->body, buffer->needed[AXIS_I], true);
        fill_ring(main_loop, buffer);
        close_blocks(generator, depth);
    }
    if (lead)
        text_line(code, "if (j < j_begin) continue;");
}

/* ---- Parallel passes ---- */

/* How many rows to take through all the levels together, so that what one level loads is still
 * cached for the next; 0 if levels share nothing. */
static int tile_rows(generator_t *generator, const loop_nest_t *nest)
{
    arena_t *arena = generator->code.arena;
    dag_t dag = stores_dag(arena, generator->pool, &nest->stores);
    int_list_t planes = {0};
    bool shared = false;
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ)
            continue;
        list_include(arena, &planes, read->symbol * 64 + (read->offset[AXIS_K] & 63));
        shared |= read->offset[AXIS_K] || read->axes == AXES_HORIZONTAL;
    }
    int64_t row_bytes =
        8 * generator->storage->of[AXES_HORIZONTAL].stride[AXIS_J] * (planes.count + 1);
    if (!shared || range_count(nest->box.along[AXIS_K]) == 1)
        return 0;
    return (int)(TILE_BYTES / row_bytes / FEWEST_TILE_ROWS + 1) * FEWEST_TILE_ROWS;
}

/* Opens the loops around a plane's rows from `tile` to `tile_end`. */
static void open_planes(generator_t *generator, const loop_nest_t *nest)
{
    text_t *code = &generator->code;
    int rows = tile_rows(generator, nest);
    if (rows) {
        text_line(code, "for (int tile = b.j_begin; tile < b.j_end; tile += %d) {", rows);
        text_line(code, "const int tile_end = sd_lesser(tile + %d, b.j_end);", rows);
    } else {
        text_line(code, "const int tile = b.j_begin, tile_end = b.j_end;");
    }
    text_line(code, "for (int k = b.k_begin; k < b.k_end; k++) {");
}

static void call_rim(generator_t *generator, const char *condition, const char *first,
                     const char *end, const char *row)
{
    text_line(&generator->code, "if (%s) %s_rim(bounds, arrays, uniforms, %s, %s, %s, k);",
              condition, generator->name, first, end, row);
}

/* Masked loads are slow, so in a host's arrays the bulk keeps its vectors within the row. */
static bool keeps_in_row(const generator_t *generator)
{
    return generator->target.host_arrays && axes_have(generator->kernel->axes, AXIS_I);
}

/* Finds the part of the plane that the bulk computes, and computes the rows before and after it. */
static void find_bulk(generator_t *generator, const loop_nest_t *bulk, int rows, bool has_rim)
{
    text_t *code = &generator->code;
    const range_t *along = bulk->box.along;
    text_line(
        code, "const int i_begin = sd_greater(b.i_begin, %s), i_end = sd_lesser(b.i_end, %s);",
        bulk_bound(generator, AXIS_I, SIDE_LOW, 0), bulk_bound(generator, AXIS_I, SIDE_HIGH, 0));
    text_line(
        code,
        "const int j_begin = sd_greater(tile, %s), j_count = sd_lesser(tile_end, %s) - j_begin;",
        bulk_bound(generator, AXIS_J, SIDE_LOW, 0), bulk_bound(generator, AXIS_J, SIDE_HIGH, 0));
    text_line(
        code,
        "const sd_truth has_bulk = i_end - i_begin >= %d && j_count >= %d && k >= %d && k < %d;",
        keeps_in_row(generator) ? ROW_ALIGNMENT : 1, rows, along[AXIS_K].begin, along[AXIS_K].end);
    text_line(code, "const int j_end = has_bulk ? j_begin + j_count / %d * %d : j_begin;", rows,
              rows);
    if (has_rim) {
        text_line(code, "for (int j = tile; j < tile_end; j++) {");
        call_rim(generator, "j < j_begin || j >= j_end", "b.i_begin", "b.i_end", "j");
        text_line(code, "}");
    }
    text_line(code, "if (!has_bulk) continue;");
}

/* The bulk leaves the levels whose reads pass the top or the bottom to the rim, if they are few.
 * Its addresses are then a constant apart, and need far fewer registers. */
static range_t inner_levels(const generator_t *generator, const loop_nest_t *bulk)
{
    enum { FEW = 16 }; /* one level in so many */
    range_t all = bulk->box.along[AXIS_K], inner = all;
    const range_t domain = range_make(0, generator->pool->domain->size[AXIS_K], 1);
    dag_t dag = stores_dag(generator->code.arena, generator->pool, &bulk->stores);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ && !term->expr->fixed_level)
            inner = range_intersect(inner, range_shift(domain, -term->expr->offset[AXIS_K]));
    return FEW * (range_count(all) - range_count(inner)) <= range_count(all) ? inner : all;
}

/* `lead` rows of the layers come before a slice's first. */
static launch_t thinnest_slices(generator_t *generator, const loop_nest_t *bulk, int rows, int lead)
{
    int tile = tile_rows(generator, bulk);
    if (tile)
        return (launch_t){.tile = {0, tile, THICKNESS}};
    return (launch_t){.tile = {0, rows * max_int(THICKNESS * lead, FEWEST_SLICE_ROWS), 1}};
}

static launch_t parallel_function(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    text_t *code = &generator->code;
    loop_nest_t inner = *kernel_main_nest(kernel);
    const loop_nest_t *bulk = &inner;
    inner.box.along[AXIS_K] = inner_levels(generator, bulk);
    reuse_t reuse = reuse_find(code->arena, generator->pool, bulk, variant->reuse_price);
    int rows = reuse.buffers.count ? 1 : variant->rows;
    bool has_rim = kernel->has_fast_region || rows > 1 || keeps_in_row(generator) ||
                   !range_covers(bulk->box.along[AXIS_K], kernel->box.along[AXIS_K]);
    if (has_rim) {
        open_function(generator, true);
        row_loop_write(
            &(row_loop_t){.body = body_of(generator, kernel->nests.items), .is_rim = true});
        close_blocks(generator, 0);
        text_add(code, "\n");
    }
    row_loop_t loop = {.body = body_of(generator, &reuse.nest),
                       .guard = bulk->guard,
                       .streams = variant->streaming,
                       .moves_strip = !reuse.buffers.count,
                       .prefetch_distance[AXIS_J] = rows * variant->prefetch_distance};
    loop.body.rows = range_make(0, rows, 1);
    loop.body.in_row = keeps_in_row(generator);
    if (reuse.buffers.count) {
        const body_t whole = body_of(generator, bulk);
        loop.prelude = fill_rings_in_main_loop;
        loop.leading = body_wanted_reads(&whole, NULL, 1);
    }

    open_function(generator, false);
    int lead = declare_rings(generator, &reuse);
    loop.staging = host_row_stage(&loop);
    loop.body.loaded = load_held;
    loop.body.data = &(held_t){&reuse, loop.staging};
    open_planes(generator, bulk);
    find_bulk(generator, bulk, rows, has_rim);
    open_strips(generator, "i_begin", "i_end", variant->columns);
    text_line(code, "for (int j = j_begin%s; j < j_end; j += %d) {", plus(generator, -lead), rows);
    compute_buffers(generator, &reuse, &loop, lead);
    row_loop_write(&loop);
    if (kernel->has_fast_region) {
        text_line(code, "for (int row = j; row < j + %d; row++) {", rows);
        call_rim(generator, "first == i_begin && first > b.i_begin", "b.i_begin", "first", "row");
        call_rim(generator, "end == i_end && end < b.i_end", "end", "b.i_end", "row");
    }
    close_blocks(generator, 1);
    if (variant->streaming)
        text_line(code, "sd_stream_end();");
    return thinnest_slices(generator, bulk, rows, lead);
}

/* ---- Reductions and sweeps ---- */

static void reduction_function(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    text_t *code = &generator->code;
    open_function(generator, false);
    text_line(code, "sd_accumulator *const total = arrays[%d];", kernel->fields.count);
    text_line(code, "double row[%d + SD_LANES];", SD_ROW_LIMIT);
    open_planes(generator, kernel->nests.items);
    text_line(code, "for (int j = tile; j < tile_end; j++) {");
    open_strips(generator, "b.i_begin", "b.i_end", SD_ROW_LIMIT);
    body_t body = body_of(generator, kernel->nests.items);
    row_loop_open(&body, range_make(0, 1, 1), false);
    const char *value = body_values(&body)[0];
    text_line(code,
              axes_have(kernel->axes, AXIS_I) ? "sd_store_double(&row[i - first], %s);"
                                              : "row[0] = %s;",
              value);
    text_line(code, "}");
    text_line(code, "sd_%s_row(total, row, end - first);", reduction_name(generator));
}

static void open_levels(generator_t *generator, const loop_nest_t *nest)
{
    range_t levels = nest->box.along[AXIS_K];
    if (nest->order == ORDER_FORWARD)
        text_line(&generator->code, "for (int k = %d; k < %d; k++) {", levels.begin, levels.end);
    else
        text_line(&generator->code, "for (int k = %d; k >= %d; k--) {", levels.end - 1,
                  levels.begin);
}

/* A strip of columns goes through all the sweeps together, while it is cached. */
static launch_t sweep_function(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    text_t *code = &generator->code;
    open_function(generator, false);
    FOR_EACH (field, generator->kernel->columns)
        text_line(code, "_Alignas(64) double %s[%d * %d] = {0};", array_name(generator, *field),
                  generator->pool->domain->size[AXIS_K], variant->columns);
    text_line(code, "for (int j = b.j_begin; j < b.j_end; j++) {");
    if (generator->target.host_arrays) /* whose levels are aligned differently anyway */
        text_line(code, "const sd_bounds b = sd_aligned_at_begin(*bounds);");
    open_strips(generator, "b.i_begin", "b.i_end", variant->columns);
    FOR_EACH (nest, kernel->nests) {
        int direction = nest->order == ORDER_FORWARD ? 1 : -1;
        row_loop_t loop = {.body = body_of(generator, nest),
                           .prefetch_distance[AXIS_K] = direction * variant->prefetch_distance};
        open_levels(generator, nest);
        row_loop_write(&loop);
        text_line(code, "}");
    }
    return (launch_t){.tile[AXIS_J] = 1};
}

static void mesh_function(generator_t *generator)
{
    open_function(generator, false);
    mesh_write_cpu(generator);
}

launch_t generate_cpu(generator_t *generator)
{
    launch_t launch = {0};
    add_comment(generator);
    if (generator->kernel->axes & AXES_LOCATIONS)
        mesh_function(generator);
    else if (kernel_is_sweep(generator->kernel))
        launch = sweep_function(generator);
    else if (generator->kernel->reduces)
        reduction_function(generator);
    else
        launch = parallel_function(generator);
    close_blocks(generator, 0);
    return launch;
}
