/* GPU kernels in which a thread has two neighbouring columns, and moves 16 aligned bytes at a time.
 * Where arithmetic is light, that keeps more bytes in flight than any number of rows does. */
#include "stencils/generator/gpu/gpu.h"

bool gpu_pairs_suit(const generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    bool doubles = true;
    FOR_EACH (store, kernel_main_nest(kernel)->stores)
        doubles &= store->field < 0 || generator->fields[store->field].type == SUNDOG_F64;
    return doubles && generator->rows.alignment == ROWS_ALIGNED_ALIKE &&
           !kernel_main_nest(kernel)->guard;
}

/* The read of the even column of a read's pair; or NULL if it is loaded alone. */
static const expr_t *pair_of(const generator_t *generator, const expr_t *read)
{
    if (read->op != OP_READ || read->looked_up || !axes_have(read->axes, AXIS_I) ||
        generator->fields[read->symbol].type != SUNDOG_F64)
        return NULL;
    return expr_shift(generator->pool, read, (const int[]){-(read->offset[AXIS_I] & 1), 0, 0});
}

static const char *take_from_pair(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const expr_t *pair = pair_of(generator, read);
    return !pair ? NULL
                 : FORMAT("%s_pair.%c", read_name(generator, pair), pair == read ? 'x' : 'y');
}

static void load_pairs(const body_t *body)
{
    generator_t *generator = body->generator;
    grid_declare_positions(generator, &generator->kernel->fields);
    dag_t dag = body_dag(body);
    read_list_t loaded = {0};
    FOR_EACH (term, dag.terms) {
        const expr_t *pair = pair_of(generator, term->expr);
        if (!pair || reads_include(&loaded, pair))
            continue;
        LIST_PUSH(generator->code.arena, loaded, pair);
        EMIT("const double2 %s_pair = sd_load_%s(double2, &%s);", read_name(generator, pair),
             kernel_stores(generator->kernel, pair->symbol) ? "changing" : "vector",
             element_code(generator, pair, body->levels));
    }
}

static void write_fast_region(generator_t *generator, const char *leave)
{
    const loop_nest_t *fast = kernel_main_nest(generator->kernel);
    int rows = generator->variant.rows, depth = generator->code.depth;
    body_t body = body_of(generator, fast);
    body.quick_division = gpu_divides(&body);
    body.rows = range_make(0, rows, 1);
    body.branching = BRANCH_NEVER;
    body.loaded = take_from_pair;
    body.stores = (store_list_t){0};
    FOR_EACH (store, fast->stores)
        for (int column = 0; column < 2; column++)
            LIST_PUSH(generator->code.arena, body.stores,
                      {store->field,
                       expr_shift(generator->pool, store->value, (const int[]){column, 0, 0})});

    EMIT("if (pair >= b.i_begin && pair + 2 <= b.i_end && first + %d <= b.j_end%s%s%s) {", rows,
         gpu_fast_test(generator, AXIS_I, "pair", 2),
         gpu_fast_test(generator, AXIS_J, "first", rows), gpu_fast_test(generator, AXIS_K, "k", 1));
    EMIT("const int i = pair, j = first;");
    EMIT("bool unusual = false;");
    load_pairs(&body);
    EMIT("{");
    const char **values = body_values(&body);
    EMIT("if (!unusual) {");
    for (int row = 0; row < rows; row++) {
        FOR_EACH (store, fast->stores) {
            if (store->field < 0) {
                gpu_add_term(generator, store->field, values[0]);
                gpu_add_term(generator, store->field, values[1]);
            } else {
                EMIT("sd_store_vector(double2, &%s, %s, %s);",
                     target_code(generator, store->field, row), values[0], values[1]);
            }
            values += 2;
        }
    }
    EMIT("%s;", leave);
    close_blocks(generator, depth);
}

launch_t gpu_write_pairs(generator_t *generator)
{
    const variant_t *variant = &generator->variant;
    EMIT("const int pair = b.i_aligned + (SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x)) * 2;");
    const char *leave = gpu_declare_first_row(generator);
    EMIT("const int k = b.k_begin + SD_GROUP(z);");
    write_fast_region(generator, leave);
    EMIT("#pragma unroll 1");
    EMIT("for (int i = sd_greater(pair, b.i_begin); i < sd_lesser(pair + 2, b.i_end); i++) {");
    gpu_write_rows(generator, "");
    int height = variant->threads / variant->columns;
    return (launch_t){.threads = {variant->columns, height},
                      .tile = {2 * variant->columns, height * variant->rows, 1}};
}
