#include "stencils/generator/generator.h"

#include "stencils/generator/names.h"

/* By whether the target is a GPU, and whether the kernel's points are addressed indirectly. */
static const back_end_t BACK_ENDS[2][2] = {
    {{AXIS_I, cpu_grid_variants, cpu_grid_loops, cpu_open_points, grid_position,
      grid_declare_positions, grid_index},
     {AXIS_K, cpu_mesh_variants, cpu_mesh_loops, cpu_open_points, mesh_position,
      mesh_declare_positions, mesh_index}},
    {{NO_LANES, gpu_grid_variants, gpu_grid_loops, gpu_open_points, grid_position,
      grid_declare_positions, grid_index},
     {NO_LANES, gpu_mesh_variants, gpu_mesh_loops, gpu_open_points, mesh_position,
      mesh_declare_positions, mesh_index}}};

static bool has_own_shapes(const storage_t *storage, const kernel_t *kernel)
{
    FOR_EACH (field, kernel->fields)
        if (*field >= 0 && storage->of_host && storage->of_host[*field])
            return true;
    return false;
}

static row_access_t row_access_of(const generator_t *generator, const kernel_t *kernel)
{
    if (generator->target.host_arrays)
        return (row_access_t){.masked = true, .own_strides = true, .alignment = ROWS_ALIGNED_EACH};
    bool aligned = generator->storage->of[kernel->axes].aligned;
    return (row_access_t){.own_strides = has_own_shapes(generator->storage, kernel),
                          .alignment = aligned ? ROWS_ALIGNED_ALIKE : ROWS_UNALIGNED};
}

static bool computes_in_singles(expr_pool_t *pool, const loop_nest_t *nest)
{
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    bool singles = true;
    FOR_EACH (term, dag.terms) {
        const expr_t *expr = term->expr;
        bool compares = expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL;
        singles &= !axes_have(expr->axes, AXIS_I) || expr->single ||
                   (operations[expr->op].logical && !compares);
    }
    arena_free(&scratch);
    return singles;
}

/* Any doubles in such a kernel take two registers, which compilers handle badly. */
static bool suits_single_lanes(const generator_t *generator, const kernel_t *kernel)
{
    if (generator->target.gpu || !kernel->nests.count || kernel_is_sweep(kernel) ||
        domain_is_indirect(generator->pool->domain, kernel->axes) ||
        row_access_of(generator, kernel).alignment != ROWS_ALIGNED_ALIKE)
        return false;
    FOR_EACH (store, kernel->nests.items->stores)
        if (store->field >= 0 && generator->fields[store->field].type != SUNDOG_F32)
            return false;
    return computes_in_singles(generator->pool, kernel->nests.items);
}

bool generator_may_add(const generator_t *generator, const kernel_t *kernel)
{
    return !generator->code.length ||
           generator->code_has_single_lanes == suits_single_lanes(generator, kernel);
}

void generator_select(generator_t *generator, const kernel_t *kernel)
{
    bool indirect = domain_is_indirect(generator->pool->domain, kernel->axes);
    generator->kernel = kernel;
    generator->back_end = &BACK_ENDS[generator->target.gpu][indirect];
    generator->rows = row_access_of(generator, kernel);
    generator->lane_axis = generator->back_end->lane_axis;
    generator->single_lanes = suits_single_lanes(generator, kernel);
}

variant_list_t generator_variants(arena_t *arena, const generator_t *generator)
{
    arena_t scratch = {0};
    generator_t trial = *generator;
    trial.code = (text_t){.arena = &scratch};
    variant_list_t variants = {0};
    if (generator->kernel->nests.count)
        generator->back_end->list_variants(arena, &trial, &variants);
    else
        LIST_PUSH(arena, variants, {.columns = 1, .threads = 1});
    arena_free(&scratch);
    int most = generator->target.most_threads;
    FOR_EACH (variant, variants)
        while (most && variant->threads > most) {
            variant->threads =
                variant->threads % 3 ? variant->threads / 2 : variant->threads / 3 * 2;
            variant->columns = min_int(variant->columns, variant->threads);
        }
    return variants;
}

launch_t generate_kernel(generator_t *generator)
{
    generator->code_has_single_lanes = generator->single_lanes;
    add_comment(generator);
    launch_t launch = generator->kernel->nests.count ? generator->back_end->write_loops(generator)
                                                     : gpu_scalars_alone(generator);
    close_blocks(generator, 0);
    return launch;
}

const char *variant_describe(arena_t *arena, variant_t variant)
{
    return arena_format(
        arena,
        "rows=%d levels=%d window=%d layer_price=%d columns=%d threads=%d resident=%d "
        "look_ahead=%d branching=%d streaming=%d sharers=%d planes=%d pairs=%d looks_near=%d "
        "stages_loads=%d width=%d unroll=%d preloads=%d",
        variant.rows, variant.levels, variant.window, variant.reuse_price, variant.columns,
        variant.threads, variant.occupancy, variant.prefetch_distance, variant.branching,
        variant.streaming, variant.column_threads, variant.planes, variant.pairs,
        variant.prefetches_in_row, variant.stages_loads, variant.width, variant.unroll,
        variant.preloads);
}
