/* A GPU's kernel on a grid: the place of each thread in its tile, and the loops over that thread's
 * rows and levels. Sweeps are in sweeps.c. */
#include "stencils/generator/gpu/gpu.h"

#include "stencils/generator/reuse.h"

enum { SECTOR = 4 }; /* doubles that memory moves together */

void gpu_open_points(generator_t *generator)
{
    gpu_open_function(generator);
    EMIT("const int first = SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x);");
    EMIT("if (first < b.i_end) {");
}

bool gpu_may_stream(const generator_t *generator, int field)
{
    const kernel_t *kernel = generator->kernel;
    bool handed_on = kernel->shared && kernel_is_sweep(kernel) && kernel_stores(kernel, field);
    return generator->variant.streaming && !is_column(generator, field) && !handed_on;
}

void gpu_write_stores(const body_t *body, const char **values)
{
    generator_t *generator = body->generator;
    for (int row = body->rows.begin; row < body->rows.end; row++) {
        FOR_EACH (store, body->stores) {
            if (store->field < 0) {
                gpu_add_term(generator, store->field, *values++);
                continue;
            }
            const char *target = target_code(generator, store->field, row);
            if (gpu_may_stream(generator, store->field))
                EMIT("sd_store_once(%s, &%s, %s);", element_name(generator, store->field), target,
                     *values++);
            else
                EMIT("%s = %s;", target, *values++);
        }
    }
}

void gpu_prefetch(generator_t *generator, const read_list_t *reads, int rows, int levels)
{
    reads_declare_positions(generator, reads);
    FOR_EACH (read, *reads)
        EMIT("sd_prefetch(%s);", address_ahead(generator, *read, rows, levels));
}

/* What the fast region reads from registers or shared memory. Each thread has its column of a reuse
 * buffer in registers, and gets the neighbours' by warp shuffles. */
typedef struct held {
    reuse_t reuse;
    window_list_t windows;
    planes_t planes;
} held_t;

static const char *load_held(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const held_t *held = body->data;
    if (!is_reuse_buffer(read->symbol))
        return held->windows.count ? windows_value(generator, &held->windows, read)
                                   : planes_value(generator, &held->planes, read);
    int place = held->reuse.buffers.count - 1 - reuse_number(read->symbol);
    int row = read->offset[AXIS_J] - held->reuse.buffers.items[place].needed[AXIS_J].begin;
    const char *own = FORMAT("%s[%d]", array_name(generator, read->symbol), row);
    return read->offset[AXIS_I] ? FORMAT("sd_from_neighbour(%s, %d)", own, read->offset[AXIS_I])
                                : own;
}

static void compute_buffers(const body_t *main_body, const reuse_t *reuse)
{
    generator_t *generator = main_body->generator;
    FOR_EACH (buffer, reuse->buffers) {
        body_t body = *main_body;
        body.stores = (store_list_t){&(store_t){buffer->symbol, buffer->value}, 1, 1};
        body.rows = range_make(buffer->needed[AXIS_J].begin,
                               buffer->needed[AXIS_J].end - 1 + body.rows.end, 1);
        const char *name = array_name(generator, buffer->symbol);
        EMIT("double %s[%d];", name, range_count(body.rows));
        EMIT("{");
        const char **values = body_values(&body);
        for (int row = 0; row < range_count(body.rows); row++)
            EMIT("%s[%d] = %s;", name, row, values[row]);
        EMIT("}");
    }
}

/* The threads of a warp that have a point of their own. The others only fill buffers for them. */
static int useful_lanes(const reuse_t *reuse)
{
    return (WARP + 1 - range_count(reuse->columns)) / SECTOR * SECTOR;
}

bool gpu_divides(const body_t *body)
{
    dag_t dag = body_dag(body);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_DIVIDE && !term->expr->single)
            return true;
    return false;
}

const char *gpu_fast_test(generator_t *generator, int axis, const char *index, int count)
{
    range_t range = kernel_main_nest(generator->kernel)->box.along[axis];
    if (range_covers(range, generator->kernel->box.along[axis]))
        return "";
    return FORMAT(" && %s >= %s && %s <= %s", index, fast_bound(generator, axis, SIDE_LOW, 0),
                  index, fast_bound(generator, axis, SIDE_HIGH, -count));
}

/* The code for whole groups of rows in the fast region. It ends the level if it has stored them. */
static void write_fast_region(generator_t *generator, const held_t *held)
{
    const reuse_t *reuse = &held->reuse;
    int rows = generator->variant.rows, depth = generator->code.depth;
    body_t body = body_of(generator, kernel_main_nest(generator->kernel));
    body.quick_division = gpu_divides(&body);
    body.stores = reuse->nest.stores;
    body.rows = range_make(0, rows, 1);
    body.loaded = load_held;
    body.data = held;
    if (rows == 1 && !generator->kernel->has_fast_region && !body.quick_division &&
        !reuse->buffers.count && !held->windows.count && !held->planes.fields.count)
        return;

    /* Where threads shuffle values, the whole warp must take the same path. */
    bool together = range_count(reuse->columns) > 1;
    const char *column_test = gpu_fast_test(generator, AXIS_I, "i", 1);
    body.branching = together ? BRANCH_NEVER : body.branching;
    EMIT("if (%sfirst + %d <= b.j_end%s%s%s) {", held->planes.fields.count ? "has_point && " : "",
         rows, together ? "" : column_test, gpu_fast_test(generator, AXIS_J, "first", rows),
         gpu_fast_test(generator, AXIS_K, "k", 1));
    EMIT("const int j = first;");
    EMIT("bool unusual = false;");
    compute_buffers(&body, reuse);
    const char **values = body_values(&body);
    if (together && body.quick_division)
        EMIT("unusual = sd_any_in_warp(unusual);");
    if (reuse->nest.guard)
        body_check_guard(&body, reuse->nest.guard);
    EMIT("if (!unusual%s%s) {", together ? " && has_point" : "", together ? column_test : "");
    gpu_write_stores(&body, values);
    EMIT("continue;");
    close_blocks(generator, depth);
}

/* A kernel with many fields has too few registers to wait for all its loads at once. */
static void prefetch(generator_t *generator, const int_list_t *copied)
{
    const loop_nest_t *fast = kernel_main_nest(generator->kernel);
    body_t body = body_of(generator, fast);
    read_list_t leading = body_wanted_reads(&body, fast->guard, 1), reads = {0};
    FOR_EACH (read, leading)
        if (list_find(copied, (*read)->symbol) < 0)
            LIST_PUSH(generator->code.arena, reads, *read);
    if (!reads.count)
        return;
    int ahead = generator->variant.prefetch_distance - 1;
    bool marches = generator->variant.levels > 1;
    EMIT("for (int j = first; j < first + %d; j++) {", generator->variant.rows);
    gpu_prefetch(generator, &reads, marches ? 0 : ahead, marches ? ahead : 0);
    EMIT("}");
}

/* The end of a reduction costs a thread block as much as a tile, so there it takes several. */
const char *gpu_declare_first_row(generator_t *generator)
{
    const char *start = FORMAT("b.j_begin + (SD_GROUP(y) * SD_THREADS(y) + SD_THREAD(y)) * %d",
                               generator->variant.rows);
    if (!kernel_reduces(generator->kernel)) {
        EMIT("const int first = %s;", start);
        return "return";
    }
    EMIT("for (int first = %s; first < b.j_end; first += SD_GROUPS(y) * SD_THREADS(y) * %d) {",
         start, generator->variant.rows);
    return "continue";
}

void gpu_write_rows(generator_t *generator, const char *test)
{
    EMIT("#pragma unroll 1");
    EMIT("for (int j = first; %sj < sd_lesser(first + %d, b.j_end); j++) {", test,
         generator->variant.rows);
    body_t body = body_of(generator, generator->kernel->nests.items);
    gpu_write_stores(&body, body_values(&body));
}

static launch_t write_parallel(generator_t *generator)
{
    const variant_t *variant = &generator->variant;
    const loop_nest_t *fast = kernel_main_nest(generator->kernel);
    reuse_t reuse = reuse_find(generator->code.arena, generator->pool, fast, variant->reuse_price);
    if (useful_lanes(&reuse) < (generator->target.no_warps ? WARP : WARP / 2))
        reuse = reuse_find(generator->code.arena, generator->pool, fast, 0);
    int useful = useful_lanes(&reuse);
    if (useful == WARP) {
        EMIT("const int i = b.i_aligned + SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x);");
        EMIT("const bool has_point = i >= b.i_begin && i < b.i_end;");
    } else {
        EMIT("const int start = b.i_aligned + (SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x)) / "
             "%d * %d;",
             WARP, useful);
        EMIT("const int i = start + (int)(SD_THREAD(x) %% %d)%s;", WARP,
             plus(generator, reuse.columns.begin));
        EMIT("const bool has_point = i >= max(start, b.i_begin) && i < min(start + %d, b.i_end);",
             useful);
    }
    const char *leave = gpu_declare_first_row(generator);
    int levels = max_int(variant->levels, 1);
    held_t held = {.reuse = reuse};
    if (levels > 1 && !reuse.buffers.count && variant->planes)
        held.planes = planes_find(generator->code.arena, generator, variant);
    else if (levels > 1 && !reuse.buffers.count)
        held.windows = windows_find(generator);
    if (!held.planes.fields.count)
        EMIT("if (%s || first >= b.j_end) %s;", useful == WARP ? "!has_point" : "start >= b.i_end",
             leave);
    EMIT("int k = b.k_begin + SD_GROUP(z) * %d;", levels);
    windows_fill(generator, &held.windows);
    planes_fill(generator, &held.planes);
    EMIT("#pragma unroll 1");
    EMIT("for (int level = 0; level < %d && k < b.k_end; level++, k++) {", levels);
    windows_advance(generator, &held.windows);
    if (variant->prefetch_distance)
        prefetch(generator, &held.planes.fields);
    planes_advance(generator, &held.planes);
    write_fast_region(generator, &held);
    gpu_write_rows(generator, "has_point && ");
    int height = variant->threads / variant->columns;
    return (launch_t){.threads = {variant->columns, height},
                      .tile = {variant->columns * useful / WARP, height * variant->rows, levels},
                      .shared_bytes = held.planes.bytes};
}

launch_t gpu_grid_loops(generator_t *generator)
{
    gpu_open_function(generator);
    if (kernel_is_sweep(generator->kernel))
        return gpu_write_sweeps(generator);
    launch_t launch =
        generator->variant.pairs ? gpu_write_pairs(generator) : write_parallel(generator);
    gpu_end_reductions(generator);
    launch.strided = kernel_reduces(generator->kernel) ? AXES_J : 0;
    return launch;
}
