/* The code of a marching kernel. The variable `at` is the row or level whose stores an iteration
 * makes. A thread's first column is i, and if it marches along k, its first row is `first`. */
#include "stencils/generator/gpu/march.h"

enum { SECTOR_BYTES = 32 }; /* that memory moves together, so two warps should not share them */

static const char COMPONENTS[] = "xyzw";

typedef struct stage {
    const pipeline_t *pipeline;
    int lead; /* how far it is ahead of the stores */
} stage_t;

/* Opens a block at the row or level that is `lead` ahead of `index`. While the pipeline fills, that
 * is held back to the earliest that the tile needs, as arrays may end there. */
static void open_position(generator_t *generator, const pipeline_t *pipeline, const char *index,
                          int lead, int earliest, bool in_domain)
{
    const char *place = FORMAT("%s%s", index, plus(generator, lead));
    if (lead - pipeline->warm_up < earliest)
        place = FORMAT("sd_greater(%s, begin%s)", place, plus(generator, earliest));
    range_t levels = pipeline->reuse.nest.box.along[AXIS_K];
    int size = level_count(generator);
    bool leaves =
        pipeline->axis == AXIS_K && (levels.begin + earliest < 0 || levels.end + lead > size);
    if (leaves && generator->pool->domain->periodic[AXIS_K])
        place = FORMAT("(int)((unsigned)(%s + %d) %% %d)", place,
                       size * (1 - min_int(earliest, 0) / size), size);
    else if (leaves && in_domain)
        place = FORMAT("sd_level(%s, %d)", place, size);
    EMIT("{");
    EMIT(pipeline->axis == AXIS_K ? "const int j = first, k = %s;" : "const int j = %s;", place);
}

/* The levels that k may be on in such a block, if it was kept in the domain. */
static range_t levels_at(const generator_t *generator, const pipeline_t *pipeline)
{
    return pipeline->axis == AXIS_K ? range_make(0, level_count(generator), 1)
                                    : pipeline->reuse.nest.box.along[AXIS_K];
}

/* ---- Loads ---- */

static const char *window_name(const generator_t *generator, const pipeline_t *pipeline,
                               const load_t *load)
{
    return FORMAT("%s_in%d", array_name(generator, load->read->symbol),
                  (int)(load - pipeline->loads.items));
}

/* Loads what lies `lead` ahead of `index` into the newest place of the window, or an older one. */
static void write_load(generator_t *generator, const pipeline_t *pipeline, const load_t *load,
                       const char *index, int lead, int place)
{
    int field = load->read->symbol, size = pipeline_vector(generator, pipeline, field);
    const char *name = window_name(generator, pipeline, load);
    open_position(generator, pipeline, index, lead, load->earliest, true);
    grid_declare_positions(generator, &(int_list_t){&field, 1, 1});
    if (__builtin_popcount(load->elements) == 1) {
        int element = __builtin_ctz(load->elements);
        const expr_t *read = expr_shift(generator->pool, load->read, (const int[]){element, 0, 0});
        EMIT("%s[%d][%d] = %s;", name, place, element,
             element_code(generator, read, levels_at(generator, pipeline)));
    } else {
        const char *type = FORMAT("%s%d", element_name(generator, field), size);
        EMIT("const %s vector = sd_load_%s(%s, &%s);", type,
             kernel_stores(generator->kernel, field) ? "changing" : "vector", type,
             element_code(generator, load->read, levels_at(generator, pipeline)));
        for (int element = 0; element < size; element++)
            EMIT("%s[%d][%d] = vector.%c;", name, place, element, COMPONENTS[element]);
    }
    EMIT("}");
}

static void slide(generator_t *generator, const char *name, int length, int elements)
{
    if (length > 1)
        EMIT(
            "SD_UNROLL for (int n = 0; n < %d; n++) %s[n / %d][n %% %d] = %s[n / %d + 1][n %% %d];",
            (length - 1) * elements, name, elements, elements, name, elements, elements);
}

static void fill_windows(generator_t *generator, const pipeline_t *pipeline)
{
    FOR_EACH (load, pipeline->loads) {
        int field = load->read->symbol;
        EMIT("%s %s[%d][%d] = {{0}};", element_name(generator, field),
             window_name(generator, pipeline, load), load->newest - load->oldest + 1,
             pipeline_vector(generator, pipeline, field));
        for (int lead = load->oldest; lead < load->newest; lead++)
            write_load(generator, pipeline, load,
                       FORMAT("begin%s", plus(generator, -pipeline->warm_up)), lead,
                       lead - load->oldest + 1);
    }
}

static void advance_windows(generator_t *generator, const pipeline_t *pipeline, int stage)
{
    FOR_EACH (load, pipeline->loads) {
        if (load->stage != stage)
            continue;
        int length = load->newest - load->oldest + 1;
        slide(generator, window_name(generator, pipeline, load), length,
              pipeline_vector(generator, pipeline, load->read->symbol));
        write_load(generator, pipeline, load,
                   load->leads && generator->variant.preloads ? "sd_lesser(at, end - 2)" : "at",
                   load->newest, length - 1);
    }
    int distance = generator->variant.prefetch_distance;
    if (!distance || stage > 0)
        return;
    EMIT("if (at + %d < end) {", distance);
    EMIT(pipeline->axis == AXIS_K ? "const int j = first, k = at;" : "const int j = at;");
    grid_declare_positions(generator, &generator->kernel->fields);
    FOR_EACH (load, pipeline->loads) {
        int ahead = load->newest + distance;
        if (load->leads)
            EMIT("sd_prefetch(%s);",
                 address_ahead(generator, load->read, pipeline->axis == AXIS_J ? ahead : 0,
                               pipeline->axis == AXIS_K ? ahead : 0));
    }
    EMIT("}");
}

/* ---- Stages ---- */

/* The register that has a buffer's value, in the thread that has that column. */
static const char *buffer_register(const generator_t *generator, const stage_t *stage,
                                   const expr_t *read)
{
    const pipeline_t *pipeline = stage->pipeline;
    const reuse_buffer_t *buffer =
        &pipeline->reuse.buffers
             .items[pipeline->reuse.buffers.count - 1 - reuse_number(read->symbol)];
    int row = pipeline->axis == AXIS_K ? read->offset[AXIS_J] - buffer->needed[AXIS_J].begin : 0;
    return FORMAT("%s[%d][%d]", array_name(generator, read->symbol),
                  stage->lead + read->offset[pipeline->axis] - buffer->oldest[pipeline->axis],
                  row * pipeline->width + wrap_index(read->offset[AXIS_I], pipeline->width));
}

/* How many threads further on that is. */
static int threads_away(const pipeline_t *pipeline, const expr_t *read)
{
    return (read->offset[AXIS_I] - wrap_index(read->offset[AXIS_I], pipeline->width)) /
           pipeline->width;
}

static const char *find_in_registers(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const stage_t *stage = body->data;
    const pipeline_t *pipeline = stage->pipeline;
    if (is_reuse_buffer(read->symbol))
        return threads_away(pipeline, read) ? FORMAT("%s_shuffled", read_name(generator, read))
                                            : buffer_register(generator, stage, read);
    const load_t *load = pipeline_load(generator, pipeline, read, stage->lead);
    if (!load)
        return NULL;
    int place = axes_have(read->axes, pipeline->axis)
                    ? stage->lead + read->offset[pipeline->axis] - load->oldest
                    : 0;
    return FORMAT("%s[%d][%d]", window_name(generator, pipeline, load), place,
                  read->offset[AXIS_I] - load->read->offset[AXIS_I]);
}

/* All threads of a warp must come to a shuffle, so none can be within a branch. */
static void shuffle(const body_t *body)
{
    generator_t *generator = body->generator;
    const stage_t *stage = body->data;
    dag_t dag = body_dag(body);
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op == OP_READ && is_reuse_buffer(read->symbol) &&
            threads_away(stage->pipeline, read))
            EMIT("const %s %s_shuffled = sd_from_neighbour(%s, %d);",
                 read->single ? "float" : "double", read_name(generator, read),
                 buffer_register(generator, stage, read), threads_away(stage->pipeline, read));
    }
}

static const char *result_name(const generator_t *generator, int field)
{
    return FORMAT(is_reuse_buffer(field) ? "%s" : "%s_out", array_name(generator, field));
}

/* Computes a body into a place of its results' windows. */
static void write_results(const body_t *body, int width, int place)
{
    generator_t *generator = body->generator;
    const char **values = body_values(body);
    for (int row = 0; row < range_count(body->rows); row++)
        for (int n = 0; n < body->stores.count; n++)
            EMIT("%s[%d][%d] = %s;", result_name(generator, body->stores.items[n].field), place,
                 row * width + n % width, *values++);
}

static void write_stage(generator_t *generator, const pipeline_t *pipeline, int number)
{
    reuse_buffer_t buffer = pipeline_stage(pipeline, number);
    range_t needed = buffer.needed[pipeline->axis];
    const stage_t stage = {pipeline, needed.end - 1};
    int place = stage.lead - buffer.oldest[pipeline->axis], depth = generator->code.depth;
    body_t body = pipeline_body(generator, pipeline, number);
    advance_windows(generator, pipeline, number);
    body.loaded = find_in_registers;
    body.data = &stage;
    if (pipeline->axis == AXIS_K && generator->pool->domain->periodic[AXIS_K] && buffer.value)
        body.levels = levels_at(generator, pipeline);
    if (buffer.value)
        slide(generator, array_name(generator, buffer.symbol), place + 1,
              range_count(body.rows) * pipeline->width);
    open_position(generator, pipeline, "at", stage.lead, needed.begin, false);
    shuffle(&body);
    if (gpu_divides(&body)) {
        body_t quick = body;
        quick.quick_division = true;
        EMIT("bool unusual = false;");
        EMIT("{");
        write_results(&quick, pipeline->width, place);
        EMIT("}");
        EMIT("if (unusual && at >= begin%s) {", plus(generator, 1 - range_count(needed)));
    }
    write_results(&body, pipeline->width, place);
    close_blocks(generator, depth);
}

/* ---- Stores ---- */

static void store_column(generator_t *generator, const pipeline_t *pipeline, int field, int row,
                         int column)
{
    const char *value =
        FORMAT("%s[0][%d]", result_name(generator, field), row * pipeline->width + column);
    if (field < 0)
        gpu_add_term(generator, field, value);
    else
        EMIT("(&%s)[%d] = %s;", target_code(generator, field, row), column, value);
}

static void store_vectors(generator_t *generator, const pipeline_t *pipeline, int field, int row)
{
    int size = field < 0 ? 1 : pipeline_vector(generator, pipeline, field);
    for (int column = 0; column < pipeline->width; column += size) {
        text_t values = {.arena = generator->code.arena};
        for (int element = column; element < column + size; element++)
            text_add(&values, ", %s[0][%d]", result_name(generator, field),
                     row * pipeline->width + element);
        if (size == 1)
            store_column(generator, pipeline, field, row, column);
        else
            EMIT("sd_store_vector(%s%d, &%s%s%s);", element_name(generator, field), size,
                 target_code(generator, field, row), plus(generator, column), values.data);
    }
}

static void store_row(generator_t *generator, const pipeline_t *pipeline, int row)
{
    int depth = generator->code.depth;
    EMIT(pipeline->rows > 1 ? "if (first + %d >= own_row && first + %d < b.j_end) {" : "{", row,
         row);
    EMIT("if (own_begin <= column && column + %d <= own_end) {", pipeline->width);
    FOR_EACH (store, pipeline->reuse.nest.stores)
        store_vectors(generator, pipeline, store->field, row);
    for (int column = 0; column < pipeline->width && pipeline->width > 1; column++) {
        EMIT(column ? "}" : "} else {");
        EMIT("if (own_begin <= column + %d && column + %d < own_end) {", column, column);
        FOR_EACH (store, pipeline->reuse.nest.stores)
            store_column(generator, pipeline, store->field, row, column);
    }
    close_blocks(generator, depth);
}

/* The loop from `begin` to `end`. */
static void write_loop(generator_t *generator, const pipeline_t *pipeline)
{
    int depth = generator->code.depth;
    fill_windows(generator, pipeline);
    FOR_EACH (buffer, pipeline->reuse.buffers) {
        int rows =
            pipeline->axis == AXIS_K ? range_count(buffer->needed[AXIS_J]) + pipeline->rows - 1 : 1;
        EMIT("%s %s[%d][%d] = {{0}};", buffer->value->single ? "float" : "double",
             array_name(generator, buffer->symbol),
             buffer->needed[pipeline->axis].end - buffer->oldest[pipeline->axis],
             rows * pipeline->width);
    }
    EMIT("#pragma unroll %d", max_int(generator->variant.unroll, 1));
    EMIT("for (int at = begin%s; at < end; at++) {", plus(generator, -pipeline->warm_up));

    for (int stage = 0; stage < pipeline->reuse.buffers.count; stage++)
        write_stage(generator, pipeline, stage);
    FOR_EACH (store, pipeline->reuse.nest.stores)
        EMIT("%s %s[1][%d];", element_name(generator, store->field),
             result_name(generator, store->field), pipeline->rows * pipeline->width);
    write_stage(generator, pipeline, pipeline->reuse.buffers.count);
    EMIT("if (at >= begin) {");
    EMIT(pipeline->axis == AXIS_K ? "const int j = first, k = at;" : "const int j = at;");
    grid_declare_positions(generator, &generator->kernel->fields);
    for (int row = 0; row < pipeline->rows; row++)
        store_row(generator, pipeline, row);
    close_blocks(generator, depth);
}

/* ---- Tiles ---- */

/* Threads that lie past an end of the row repeat the last one's work, and so stay in the arrays. A
 * thread's rows move back for the same reason. */
static int declare_tile(generator_t *generator, const pipeline_t *pipeline, const int margins[2])
{
    int width = pipeline->width, sector = 1;
    FOR_EACH (store, pipeline->reuse.nest.stores)
        if (store->field >= 0)
            sector =
                max_int(sector, SECTOR_BYTES / type_size(generator->fields[store->field].type));
    int useful = (WARP - margins[SIDE_LOW] - margins[SIDE_HIGH]) * width / sector * sector;
    char along = axis_letter(pipeline->axis), group = pipeline->axis == AXIS_K ? 'z' : 'y';
    EMIT("const int strip = b.i_aligned + (SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x)) / %d * %d;",
         WARP, useful);
    EMIT("const int own_begin = sd_greater(strip, b.i_begin), own_end = sd_lesser(strip + %d, "
         "b.i_end);",
         useful);
    EMIT("const int column = strip + ((int)(SD_THREAD(x) %% %d)%s) * %d;", WARP,
         plus(generator, -margins[SIDE_LOW]), width);
    for (int side = SIDE_LOW; side <= SIDE_HIGH; side++)
        EMIT("const int %s = b.i_aligned + ((%s - b.i_aligned) / %d%s) * %d;",
             side ? "rightmost" : "leftmost", side ? "b.i_end - 1" : "b.i_begin", width,
             plus(generator, side ? margins[side] : -margins[side]), width);
    EMIT("const int i = sd_lesser(sd_greater(column, leftmost), rightmost);");
    EMIT("const int length = (b.%c_end - b.%c_begin - 1) / SD_GROUPS(%c) + 1;", along, along,
         group);
    EMIT("const int tile = b.%c_begin + SD_GROUP(%c) * length, tile_end = sd_lesser(tile + length, "
         "b.%c_end);",
         along, group, along);
    if (pipeline->axis == AXIS_K) {
        EMIT("const int own_row = b.j_begin + (SD_GROUP(y) * SD_THREADS(y) + SD_THREAD(y)) * %d;",
             pipeline->rows);
        EMIT("const int first = sd_greater(sd_lesser(own_row, b.j_end - %d), b.j_lowest);",
             pipeline->rows);
    } else {
        EMIT("const int k = b.k_begin + SD_GROUP(z);");
    }
    EMIT("if (own_begin < own_end && tile < tile_end%s) {",
         pipeline->axis == AXIS_K ? " && own_row < b.j_end" : "");
    return useful;
}

/* A tile that is in the fast region, but for its ends, is marched in three parts. */
static void write_parts(generator_t *generator, const pipeline_t *fast, const pipeline_t *general)
{

    EMIT("const bool is_fast = own_begin >= %s && own_end <= %s%s;",
         fast_bound(generator, AXIS_I, SIDE_LOW, 0), fast_bound(generator, AXIS_I, SIDE_HIGH, 0),
         fast->axis == AXIS_K ? gpu_fast_test(generator, AXIS_J, "first", fast->rows)
                              : gpu_fast_test(generator, AXIS_K, "k", 1));
    EMIT("const int low = is_fast ? sd_lesser(sd_greater(tile, %s), tile_end) : tile_end;",
         fast_bound(generator, fast->axis, SIDE_LOW, 0));
    EMIT("const int high = sd_greater(sd_lesser(tile_end, %s), low);",
         fast_bound(generator, fast->axis, SIDE_HIGH, 0));
    EMIT("if (low < high) {");
    EMIT("const int begin = low, end = high;");
    write_loop(generator, fast);
    EMIT("}");
    EMIT("#pragma unroll 1");
    EMIT("for (int part = 0; part < 2; part++) {");
    EMIT("const int begin = part ? high : tile, end = part ? tile_end : low;");
    EMIT("if (begin == end) continue;");
    write_loop(generator, general);
}

launch_t gpu_write_march(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    pipeline_t general = pipeline_make(generator, kernel->nests.items), fast = general;
    bool has_parts = kernel->has_fast_region && !kernel->fast.guard && kernel->fast.stores.count;
    if (has_parts)
        fast = pipeline_make(generator, &kernel->fast);
    int margins[2];
    for (int side = SIDE_LOW; side <= SIDE_HIGH; side++)
        margins[side] = max_int(pipeline_margin(&general, side), pipeline_margin(&fast, side));
    int useful = declare_tile(generator, &general, margins);
    if (has_parts) {
        write_parts(generator, &fast, &general);
    } else {
        EMIT("const int begin = tile, end = tile_end;");
        write_loop(generator, &general);
    }
    gpu_end_reductions(generator);
    int height = variant->threads / variant->columns;
    launch_t launch = {.threads = {variant->columns, height},
                       .tile = {variant->columns / WARP * useful, height * variant->rows, 1},
                       .marched = 1U << general.axis,
                       .warm_up = fast.warm_up};
    launch.tile[general.axis] = variant->levels;
    return launch;
}
