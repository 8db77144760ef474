/* A GPU's kernel on a grid: the place of each thread in its tile, and the loops over that thread's
 * rows and levels. Sweeps are in sweeps.c. */
#include "stencils/generator/gpu/gpu.h"

#include "stencils/generator/device_model.h"
#include "stencils/generator/gpu/march.h"

void gpu_open_points(generator_t *generator)
{
    gpu_open_function(generator);
    EMIT("const int first = SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x);");
    EMIT("if (first < b.i_end) {");
}

/* A sweep soon needs such a level again. */
static bool reads_back(const generator_t *generator, int field)
{
    FOR_EACH (nest, generator->kernel->nests) {
        if (nest->order == ORDER_PARALLEL || !nest_stores(nest, field))
            continue;
        dag_t dag = nest_dag(generator, nest);
        FOR_EACH (term, dag.terms)
            if (term->expr->op == OP_READ && term->expr->symbol == field &&
                term->expr->offset[AXIS_K])
                return true;
    }
    return false;
}

bool gpu_may_stream(const generator_t *generator, int field)
{
    const kernel_t *kernel = generator->kernel;
    bool handed_on = kernel->shared && kernel_is_sweep(kernel) && kernel_stores(kernel, field);
    return generator->variant.streaming && !is_column(generator, field) && !handed_on &&
           !reads_back(generator, field);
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

static const char *load_from_planes(const body_t *body, const expr_t *read)
{
    return planes_value(body->generator, body->data, read);
}

bool gpu_divides(const body_t *body)
{
    dag_t dag = body_dag(body);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_MODULO ||
            (term->expr->op == OP_DIVIDE && !divides_exactly(term->expr)))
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
static void write_fast_region(generator_t *generator, const planes_t *planes)
{
    const loop_nest_t *fast = kernel_main_nest(generator->kernel);
    int rows = generator->variant.rows, depth = generator->code.depth;
    body_t body = body_of(generator, fast);
    body.quick_division = gpu_divides(&body);
    body.rows = range_make(0, rows, 1);
    body.loaded = load_from_planes;
    body.data = planes;
    if (rows == 1 && !generator->kernel->has_fast_region && !body.quick_division &&
        !planes->fields.count)
        return;
    EMIT("if (%sfirst + %d <= b.j_end%s%s%s) {", planes->fields.count ? "has_point && " : "", rows,
         gpu_fast_test(generator, AXIS_I, "i", 1), gpu_fast_test(generator, AXIS_J, "first", rows),
         gpu_fast_test(generator, AXIS_K, "k", 1));
    EMIT("const int j = first;");
    EMIT("bool unusual = false;");
    const char **values = body_values(&body);
    if (fast->guard)
        body_check_guard(&body, fast->guard);
    EMIT("if (!unusual) {");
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
    int levels = max_int(variant->levels, 1), height = variant->threads / variant->columns;
    planes_t planes =
        variant->planes ? planes_find(generator->code.arena, generator, variant) : (planes_t){0};
    EMIT("const int i = b.i_aligned + SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x);");
    EMIT("const bool has_point = i >= b.i_begin && i < b.i_end;");
    const char *leave = gpu_declare_first_row(generator);
    if (!planes.fields.count)
        EMIT("if (!has_point || first >= b.j_end) %s;", leave);
    EMIT("int k = b.k_begin + SD_GROUP(z) * %d;", levels);
    planes_fill(generator, &planes);
    EMIT("#pragma unroll 1");
    EMIT("for (int level = 0; level < %d && k < b.k_end; level++, k++) {", levels);
    if (variant->prefetch_distance)
        prefetch(generator, &planes.fields);
    planes_advance(generator, &planes);
    write_fast_region(generator, &planes);
    gpu_write_rows(generator, "has_point && ");
    return (launch_t){.threads = {variant->columns, height},
                      .tile = {variant->columns, height * variant->rows, levels},
                      .shared_bytes = planes.bytes};
}

launch_t gpu_grid_loops(generator_t *generator)
{
    gpu_open_function(generator);
    if (kernel_is_sweep(generator->kernel))
        return gpu_write_sweeps(generator);
    if (generator->variant.width)
        return gpu_write_march(generator);
    launch_t launch =
        generator->variant.pairs ? gpu_write_pairs(generator) : write_parallel(generator);
    gpu_end_reductions(generator);
    launch.strided = kernel_reduces(generator->kernel) ? AXES_J : 0;
    return launch;
}
