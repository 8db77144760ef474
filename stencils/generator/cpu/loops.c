/* The CPU's back end for grids: C with the compiler's generic vectors along i. A kernel loops over
 * tiles of rows, levels, strips of columns and rows, and row.c writes the innermost loop.
 *
 * A parallel kernel becomes two functions. The first is the fallback, which can compute any part of
 * a row. The second computes the fast region, and calls the first for all other points. */

#include <stdlib.h>

#include "stencils/generator/cpu/cpu.h"

enum {
    TILE_BYTES = 512 << 10, /* of rows that should stay in the L2 cache between levels */
    FEWEST_TILE_ROWS = 8,
    FEWEST_SLICE_ROWS = 4,
    THICKNESS = 16 /* of a slice, for each row or level that its neighbour also goes through */
};

static void declare_arguments(generator_t *generator)
{
    for (int n = 0; n < generator->kernel->fields.count; n++) {
        array_argument_t array = array_argument(generator, n);
        EMIT("%s *const %s = arrays[%d];", array.pointee, array.name, n);
    }
    for (int n = 0; n < generator->kernel->uniforms.count; n++)
        EMIT("const double uniform%d = uniforms[%d];", n, n);
}

void cpu_open_function(generator_t *generator, bool fallback)
{
    EMIT("%svoid %s%s(const sd_bounds *bounds, void *const *arrays, const double *uniforms%s) {",
         fallback ? "SD_ROUTINE " : "", generator->name, fallback ? "_fallback" : "",
         fallback ? ",\n    const int first, const int end, const int j, const int k" : "");
    EMIT("const sd_bounds b = *bounds;");
    declare_arguments(generator);
    for (int n = 0; n < generator->kernel->reductions.count; n++)
        EMIT("sd_accumulator *const total%d = arrays[%d];", n, generator->kernel->fields.count + n);
}

void cpu_open_points(generator_t *generator)
{
    EMIT("void %s(const sd_bounds *b, void *const *arrays, const double *uniforms) {",
         generator->name);
    declare_arguments(generator);
    EMIT("for (int first = 0; first < b->i_end; first++) {");
}

/* Cuts the columns from `begin` to `end` into aligned strips, each from `first` to `end`. */
static void open_strips(generator_t *generator, const char *begin, const char *end, int width)
{
    EMIT("for (int strip = sd_align(&b, %s, %d); strip < %s; strip += %d) {", begin, ROW_ALIGNMENT,
         end, width);
    EMIT("const int first = sd_greater(strip, %s), end = sd_lesser(strip + %d, %s);", begin, width,
         end);
}

/* ---- Reuse buffers, as line buffers: rings of the latest rows of a strip ---- */

static const char *ring_row(const generator_t *generator, int symbol, int row)
{
    return FORMAT("%s_row_%s%d", array_name(generator, symbol), row < 0 ? "m" : "", abs(row));
}

static const char *ring_element(const generator_t *generator, const reuse_buffer_t *buffer)
{
    return value_element(generator, buffer->symbol, buffer->value);
}

static const char *load_buffer(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const char *staged = staged_element(body->data, read);
    if (staged)
        return FORMAT("sd_load_%s(&%s)", element_name(generator, read->symbol), staged);
    if (!is_reuse_buffer(read->symbol))
        return NULL;
    return FORMAT("sd_load_%s(&%s[i - strip%s])", value_element(generator, read->symbol, read),
                  ring_row(generator, read->symbol, read->offset[AXIS_J]),
                  plus(generator, read->offset[AXIS_I]));
}

/* The columns that a ring has on each side of the strip. */
static int ring_margin(const reuse_t *reuse)
{
    int extent = max_int(-reuse->columns.begin, reuse->columns.end);
    return (extent / ROW_ALIGNMENT + 2) * ROW_ALIGNMENT;
}

/* Returns how many rows before the first the buffers must start to be filled. */
static int declare_rings(generator_t *generator, const reuse_t *reuse)
{
    int lead = 0;
    FOR_EACH (buffer, reuse->buffers) {
        EMIT("_Alignas(64) %s %s[%d][%d] = {0};", ring_element(generator, buffer),
             array_name(generator, buffer->symbol), reuse_rows(buffer),
             generator->variant.columns + 2 * ring_margin(reuse));
        lead = max_int(lead, range_count(buffer->needed[AXIS_J]) - 1);
    }
    return lead;
}

/* Computes one vector of a buffer's newest row. */
static void fill_ring(const row_loop_t *main_loop, const reuse_buffer_t *buffer)
{
    generator_t *generator = main_loop->body.generator;
    int newest = buffer->needed[AXIS_J].end - 1;
    row_loop_t loop = *main_loop;
    loop.guard = NULL;
    loop.body.data = NULL; /* a ring also takes lanes that the staging buffer lacks */
    loop.body.stores = (store_list_t){&(store_t){buffer->symbol, buffer->value}, 1, 1};
    loop.body.rows = range_make(newest, newest + 1, 1);
    EMIT("{");
    const char *value = body_values(&loop.body)[0];
    row_loop_prefetch(&loop);
    EMIT("sd_store_%s(&%s[i - strip], %s);", ring_element(generator, buffer),
         ring_row(generator, buffer->symbol, newest), value);
    EMIT("}");
}

/* A short loop has too little arithmetic to hide its loads behind. So a buffer that no other column
 * needs is filled in the main loop, unless a guard may skip that. */
static bool is_in_main_loop(const row_loop_t *main_loop, const reuse_buffer_t *buffer)
{
    return !main_loop->guard && !buffer->feeds_buffer &&
           range_covers(range_make(0, 1, 1), buffer->needed[AXIS_I]);
}

static void fill_rings_in_main_loop(const row_loop_t *main_loop)
{
    FOR_EACH (buffer, main_loop->reuse->buffers)
        if (is_in_main_loop(main_loop, buffer))
            fill_ring(main_loop, buffer);
}

static void compute_buffers(generator_t *generator, const row_loop_t *main_loop, int lead)
{
    const reuse_t *reuse = main_loop->reuse;
    FOR_EACH (buffer, reuse->buffers) {
        for (int row = buffer->oldest[AXIS_J]; row < buffer->needed[AXIS_J].end; row++)
            EMIT("%s *const %s = &%s[(unsigned)(j - j_begin + %d) %% %d][%d];",
                 ring_element(generator, buffer), ring_row(generator, buffer->symbol, row),
                 array_name(generator, buffer->symbol), lead + row - buffer->oldest[AXIS_J],
                 reuse_rows(buffer), ring_margin(reuse));
        int depth = generator->code.depth;
        EMIT("if (j >= j_begin%s%s) {", plus(generator, 1 - range_count(buffer->needed[AXIS_J])),
             is_in_main_loop(main_loop, buffer) ? " && j < j_begin" : "");
        row_loop_open(&main_loop->body, buffer->needed[AXIS_I], true);
        fill_ring(main_loop, buffer);
        close_blocks(generator, depth);
    }
    if (lead)
        EMIT("if (j < j_begin) continue;");
}

/* ---- Parallel kernels ---- */

/* How many rows to take through all the levels together, so that what one level loads is still
 * cached for the next; 0 if levels share nothing. */
static int tile_rows(generator_t *generator, const loop_nest_t *nest)
{
    arena_t *arena = generator->code.arena;
    dag_t dag = nest_dag(generator, nest);
    int_list_t planes = {0};
    bool shared = false;
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ)
            continue;
        list_include(arena, &planes, read_key(read, AXIS_K));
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
    int rows = tile_rows(generator, nest);
    if (rows) {
        EMIT("for (int tile = b.j_begin; tile < b.j_end; tile += %d) {", rows);
        EMIT("const int tile_end = sd_lesser(tile + %d, b.j_end);", rows);
    } else {
        EMIT("const int tile = b.j_begin, tile_end = b.j_end;");
    }
    EMIT("for (int k = b.k_begin; k < b.k_end; k++) {");
}

static void call_fallback(generator_t *generator, const char *condition, const char *first,
                          const char *end, const char *row)
{
    EMIT("if (%s) %s_fallback(bounds, arrays, uniforms, %s, %s, %s, k);", condition,
         generator->name, first, end, row);
}

/* Masked loads are slow, so in host arrays the fast region keeps its vectors within the row. */
static bool keeps_in_row(const generator_t *generator)
{
    return generator->rows.masked && axes_have(generator->kernel->axes, AXIS_I);
}

/* Clips the plane to the fast region, and gives the rows before and after that to the fallback. */
static void find_fast_region(generator_t *generator, const loop_nest_t *fast, int rows,
                             bool has_fallback)
{
    const range_t *along = fast->box.along;
    EMIT("const int i_begin = sd_greater(b.i_begin, %s), i_end = sd_lesser(b.i_end, %s);",
         fast_bound(generator, AXIS_I, SIDE_LOW, 0), fast_bound(generator, AXIS_I, SIDE_HIGH, 0));
    EMIT("const int j_begin = sd_greater(tile, %s), j_count = sd_lesser(tile_end, %s) - j_begin;",
         fast_bound(generator, AXIS_J, SIDE_LOW, 0), fast_bound(generator, AXIS_J, SIDE_HIGH, 0));
    EMIT("const sd_truth is_fast = i_end - i_begin >= %d && j_count >= %d && k >= %d && k < %d;",
         keeps_in_row(generator) ? ROW_ALIGNMENT : 1, rows, along[AXIS_K].begin, along[AXIS_K].end);
    EMIT("const int j_end = is_fast ? j_begin + j_count / %d * %d : j_begin;", rows, rows);
    if (has_fallback) {
        EMIT("for (int j = tile; j < tile_end; j++) {");
        call_fallback(generator, "j < j_begin || j >= j_end", "b.i_begin", "b.i_end", "j");
        EMIT("}");
    }
    EMIT("if (!is_fast) continue;");
}

/* The levels whose reads pass the top or the bottom are left to the fallback, if they are few. The
 * fast region's addresses are then a constant apart, and need far fewer registers. */
static range_t inner_levels(const generator_t *generator, const loop_nest_t *fast)
{
    enum { FEW = 16 }; /* one level in so many */
    range_t all = fast->box.along[AXIS_K], inner = all;
    const range_t domain = range_make(0, level_count(generator), 1);
    dag_t dag = nest_dag(generator, fast);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ && !term->expr->fixed_level)
            inner = range_intersect(inner, range_shift(domain, -term->expr->offset[AXIS_K]));
    return FEW * (range_count(all) - range_count(inner)) <= range_count(all) ? inner : all;
}

/* A stolen slice fills `lead` rows of the buffers again, so it must be thick enough to repay
 * that. */
static launch_t thinnest_slices(generator_t *generator, const loop_nest_t *fast, int rows, int lead)
{
    int tile = tile_rows(generator, fast);
    if (tile)
        return (launch_t){.tile = {0, tile, THICKNESS}};
    return (launch_t){.tile = {0, rows * max_int(THICKNESS * lead, FEWEST_SLICE_ROWS), 1}};
}

static launch_t parallel_function(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    loop_nest_t inner = *kernel_main_nest(kernel);
    const loop_nest_t *fast = &inner;
    inner.box.along[AXIS_K] = inner_levels(generator, fast);
    reuse_t reuse = reuse_find(generator->code.arena, generator->pool, fast, variant->reuse_price);
    int rows = reuse.buffers.count ? 1 : variant->rows;
    bool has_fallback = kernel->has_fast_region || rows > 1 || keeps_in_row(generator) ||
                        !range_covers(fast->box.along[AXIS_K], kernel->box.along[AXIS_K]);
    if (has_fallback) {
        cpu_open_function(generator, true);
        row_loop_t fallback = {body_of(generator, kernel->nests.items), .is_fallback = true};
        stores_plan(&fallback);
        row_loop_write(&fallback);
        close_blocks(generator, 0);
        text_add(&generator->code, "\n");
    }
    row_loop_t loop = {.body = body_of(generator, &reuse.nest),
                       .guard = fast->guard,
                       .reuse = &reuse,
                       .streams = variant->streaming,
                       .prefetch_distance[AXIS_J] = rows * variant->prefetch_distance};
    loop.body.rows = range_make(0, rows, 1);
    loop.body.in_row = keeps_in_row(generator);
    if (reuse.buffers.count) {
        const body_t whole = body_of(generator, fast);
        loop.prelude = fill_rings_in_main_loop;
        loop.leading = body_wanted_reads(&whole, NULL, 1);
    }

    cpu_open_function(generator, false);
    int lead = declare_rings(generator, &reuse);
    stores_plan(&loop);
    loop.body.loaded = load_buffer;
    loop.body.data = loop.staging;
    open_planes(generator, fast);
    find_fast_region(generator, fast, rows, has_fallback);
    open_strips(generator, "i_begin", "i_end", variant->columns);
    EMIT("for (int j = j_begin%s; j < j_end; j += %d) {", plus(generator, -lead), rows);
    compute_buffers(generator, &loop, lead);
    row_loop_write(&loop);
    if (kernel->has_fast_region) {
        EMIT("for (int row = j; row < j + %d; row++) {", rows);
        call_fallback(generator, "first == i_begin && first > b.i_begin", "b.i_begin", "first",
                      "row");
        call_fallback(generator, "end == i_end && end < b.i_end", "end", "b.i_end", "row");
    }
    close_blocks(generator, 1);
    if (variant->streaming)
        EMIT("sd_stream_end();");
    return thinnest_slices(generator, fast, rows, lead);
}

/* ---- Sweeps ---- */

/* A strip of columns goes through all the sweeps together, while it is cached. */
static launch_t sweep_function(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    cpu_open_function(generator, false);
    FOR_EACH (field, generator->kernel->columns)
        EMIT("_Alignas(64) double %s[%d * %d] = {0};", array_name(generator, *field),
             is_carried(generator, *field) ? 1 : level_count(generator), variant->columns);
    EMIT("for (int j = b.j_begin; j < b.j_end; j++) {");
    if (generator->rows.alignment == ROWS_ALIGNED_EACH) /* no start would suit all the levels */
        EMIT("const sd_bounds b = sd_aligned_at_begin(*bounds);");
    open_strips(generator, "b.i_begin", "b.i_end", variant->columns);
    FOR_EACH (nest, kernel->nests) {
        int direction = nest->order == ORDER_FORWARD ? 1 : -1;
        row_loop_t loop = {.body = body_of(generator, nest),
                           .prefetch_distance[AXIS_K] = direction * variant->prefetch_distance};
        stores_plan(&loop);
        open_levels(generator, nest, "k++");
        row_loop_write(&loop);
        EMIT("}");
    }
    return (launch_t){.tile[AXIS_J] = 1};
}

launch_t cpu_grid_loops(generator_t *generator)
{
    return kernel_is_sweep(generator->kernel) ? sweep_function(generator)
                                              : parallel_function(generator);
}
