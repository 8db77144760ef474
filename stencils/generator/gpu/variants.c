/* Which variant of a kernel a GPU takes by default, and which others autotuning tries. */
#include <math.h>

#include "stencils/generator/gpu/march.h"
#include "stencils/generator/mesh_column.h"
#include "stencils/generator/workload.h"

/* With fewer in a block, a kernel waits for latencies, and does best with a thread for each. */
enum { FEWEST_POINTS = 1 << 17, FEWEST_MARCHED_POINTS = 1 << 12 };

/* In additions. Such a level has nothing to gain from the code of the next beside it. */
enum { HEAVY_LEVEL = 1500 };

static int heaviest_level(const generator_t *generator)
{
    int most = 0;
    FOR_EACH (nest, generator->kernel->nests) {
        dag_t dag = nest_dag(generator, nest);
        int cost = 0;
        FOR_EACH (term, dag.terms)
            cost += operations[term->expr->op].cost;
        most = max_int(most, cost);
    }
    return most;
}

static void sweep_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    /* Few threads fit beside temporaries in shared memory, and those can have many registers. Host
     * arrays are not streamed, since two warps share a sector of their unaligned rows. */
    bool few = whole_column_count(generator);
    double warp_bytes = 8.0 * WARP * whole_column_count(generator) * level_count(generator);
    int threads = !few ? 128 : 4 * warp_bytes <= generator->target.shared_bytes ? 2 * WARP : WARP;
    LIST_PUSH(
        arena, *variants,
        {.rows = 1,
         .columns = threads,
         .threads = threads,
         .prefetch_distance = few && generator->target.large ? 12 : 0,
         .window = !few                                                                  ? 12
                   : generator->kernel->fields.count + whole_column_count(generator) > 6 ? 52
                                                                                         : 40,
         .branching = heaviest_level(generator) > HEAVY_LEVEL ? BRANCH_TO_SAVE_WORK : BRANCH_NEVER,
         .streaming = generator->rows.alignment != ROWS_ALIGNED_EACH});
    ALSO(other.window = 0);
    ALSO(other.window = 24);
    ALSO(other.prefetch_distance = other.prefetch_distance ? 0 : 12);
    ALSO(other.columns = other.threads = WARP);
    ALSO(other.window = other.window == 40 ? 52 : 40);
    ALSO(other.streaming = !other.streaming);
    ALSO(other.branching = other.branching ? BRANCH_NEVER : BRANCH_TO_SAVE_WORK);
}

static variant_t plain_variant(const generator_t *generator)
{
    bool has_rows = axes_have(generator->kernel->axes, AXIS_J);
    return (variant_t){.rows = 1,
                       .columns = has_rows ? WARP : 128,
                       .threads = 128,
                       .occupancy = 4,
                       .branching = BRANCH_TO_SAVE_LOADS};
}

/* Heavy rows run out of registers. But a reduction gains more by having few thread blocks. */
static int pair_rows(const generator_t *generator, int rows, int cost)
{
    int most = kernel_reduces(generator->kernel) ? rows : MOST_ROW_COST / 4 / max_int(cost, 1);
    return min_int((3 * rows + 3) / 4, max_int(most, 1));
}

/* Adds the variants with two columns for each thread. One may take the default's place. */
static void add_pairs(arena_t *arena, variant_list_t *variants, variant_t plain, int rows,
                      bool first)
{
    const variant_t paired = {.rows = rows,
                              .columns = plain.columns,
                              .threads = plain.threads,
                              .occupancy = plain.occupancy,
                              .pairs = true};
    ALSO(other = first ? other : paired);
    ALSO(other = paired, other.rows = paired.rows > 2 ? 2 : 3);
    if (first)
        variants->items[0] = paired;
}

static estimate_t estimate_kernel(const generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    memory_traffic_t traffic = {0};
    FOR_EACH (field, kernel->fields)
        memory_traffic_add(&traffic, &generator->fields[*field], kernel->axes);
    return estimate_point(generator->pool, &generator->target, kernel_main_nest(kernel), traffic,
                          true);
}

/* Tiles are long enough to make up for filling the pipeline, and otherwise short, so that the last
 * wave of thread blocks is soon over. */
static variant_t marching_variant(generator_t generator, int width, int rows, int occupancy)
{
    enum { SHORTEST = 16, LENGTH_PER_WARM_UP = 20, LONGEST = 256, DEEP = 6 };
    bool along_k = march_axis(generator.pool, generator.kernel->nests.items) == AXIS_K;
    bool has_rows =
        along_k && rows <= generator.storage->size[AXIS_J] && !generator.target.host_arrays;
    bool preloads = along_k && generator.kernel->fields.count >= MANY_FIELDS;
    variant_t *variant = &generator.variant;
    *variant = (variant_t){.width = generator.rows.alignment == ROWS_ALIGNED_ALIKE ? width : 1,
                           .rows = has_rows ? rows : 1,
                           .window = MARCH_WINDOWS,
                           .columns = along_k ? WARP : 128,
                           .threads = 128,
                           .occupancy = occupancy,
                           .preloads = preloads,
                           .prefetch_distance = !generator.target.large || preloads ? 0
                                                : along_k                           ? 2
                                                                                    : 4,
                           .branching = along_k ? BRANCH_TO_SAVE_WORK : BRANCH_TO_SAVE_LOADS};
    int warm_up = pipeline_make(&generator, kernel_main_nest(generator.kernel)).warm_up;
    variant->levels = min_int((warm_up ? 2 : 1) * SHORTEST + LENGTH_PER_WARM_UP * warm_up, LONGEST);
    variant->unroll = warm_up >= DEEP ? 3 : 1;
    return *variant;
}

/* The thread blocks of a reduction count themselves, so they must all be in one launch. */
static bool may_march(const generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    return (kernel->axes & AXES_HORIZONTAL) == AXES_HORIZONTAL &&
           (!kernel_reduces(kernel) || generator->storage->size[AXIS_J] <= MOST_GROUPS);
}

static void add_marches(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    const variant_t first = variants->items[0];
    int width = first.width, rows = first.rows, occupancy = first.occupancy;
    ALSO(other = marching_variant(*generator, width > 1 ? width / 2 : 2, rows, occupancy));
    ALSO(other = marching_variant(*generator, width, rows > 1 ? rows / 2 : 2, occupancy));
    ALSO(other = marching_variant(*generator, width, 2 * rows, max_int(occupancy - 1, 2)));
    ALSO(other.occupancy = occupancy < 4 ? occupancy + 1 : 3);
    ALSO(other.levels = other.levels > 32 ? other.levels / 3 : 64);
    ALSO(other.unroll = other.unroll > 1 ? 1 : 2);
    ALSO(other.preloads = !other.preloads);
}

static void add_tiles(arena_t *arena, variant_list_t *variants)
{
    ALSO(other.rows = max_int(other.rows / 2, 1));
    ALSO(other.rows *= 2, other.occupancy = max_int(other.occupancy - 1, 1));
    ALSO(other.occupancy *= 2);
    ALSO(other.columns *= 2, other.threads *= 2,
         other.occupancy = other.planes ? 1 : min_int(other.occupancy, 2));
    ALSO(other.prefetch_distance = !other.prefetch_distance);
    ALSO(other.branching =
             other.branching == BRANCH_TO_SAVE_WORK ? BRANCH_TO_SAVE_LOADS : BRANCH_TO_SAVE_WORK);
    ALSO(other.streaming = !other.streaming);
}

/* Ahead of time, the size of a kernel's box means nothing. */
static double block_points(const generator_t *generator)
{
    double all = (double)generator->storage->of[generator->kernel->axes].elements;
    return generator->target.aot ? all : fmin(all, (double)region_count(generator->kernel->box));
}

static void parallel_variants(arena_t *arena, const generator_t *generator,
                              variant_list_t *variants)
{
    workload_t work = workload_of(generator);
    estimate_t estimate = estimate_kernel(generator);
    variant_t plain = plain_variant(generator);
    double points = block_points(generator);
    bool fills_gpu = points >= FEWEST_POINTS;
    plain.rows = fills_gpu ? work.rows : 1;
    plain.occupancy = work.cost > HEAVY_COST ? 3 : 4;
    if (generator->kernel->fields.count >= MANY_FIELDS && generator->target.large && !work.deep) {
        plain.prefetch_distance = work.cost > HEAVY_COST ? 5 : 1;
        plain.branching = BRANCH_TO_SAVE_WORK;
        plain.columns = max_int(plain.columns, 2 * WARP);
    }

    /* A thread that goes through several levels finds those that it has read in the L1 cache. */
    variant_t by_levels = {.rows = 1,
                           .levels = 32,
                           .columns = WARP,
                           .threads = 128,
                           .occupancy = 2,
                           .prefetch_distance = work.fields > 2 * MANY_FIELDS ? 0 : 2,
                           .branching = BRANCH_TO_SAVE_LOADS};
    variant_t planes = by_levels;
    planes.planes = !kernel_reduces(generator->kernel); /* whose threads differ in their tiles */
    planes.occupancy = 3;
    bool heavy = work.deep && work.cost > HEAVY_COST && work.loads >= 4 * work.fields;
    bool fits = heavy && planes.planes && !generator->target.no_warps &&
                3 * planes_find(arena, generator, &planes).reads >= 2 * work.loads;
    bool marches = estimate.width && may_march(generator) &&
                   (fills_gpu || (work.cost > HEAVY_COST && points >= FEWEST_MARCHED_POINTS));
    LIST_PUSH(arena, *variants,
              marches
                  ? marching_variant(*generator, estimate.width, estimate.rows, estimate.occupancy)
              : fits  ? planes
              : heavy ? by_levels
                      : plain);
    if (!axes_have(generator->kernel->axes, AXIS_J))
        return;
    if (marches)
        add_marches(arena, generator, variants);
    else
        add_tiles(arena, variants);
    if (!marches && may_march(generator))
        ALSO(other = marching_variant(*generator, work.cost > HEAVY_COST ? 1 : 2, 1, 4));
    LIST_PUSH(arena, *variants, plain);
    if (work.deep) {
        LIST_PUSH(arena, *variants, by_levels);
        ALSO(other = planes, other.threads = 256, other.occupancy = 2);
    }
    if (gpu_pairs_suit(generator))
        add_pairs(arena, variants, plain, pair_rows(generator, plain.rows, work.cost),
                  fills_gpu && work.cost <= HEAVY_COST && !marches && !plain.prefetch_distance);
}

void gpu_grid_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    const kernel_t *kernel = generator->kernel;
    variant_t plain = plain_variant(generator);

    /* The thread blocks of a reduction count themselves, so they must all be in one launch. */
    plain.levels = (range_count(kernel->box.along[AXIS_K]) - 1) / MOST_GROUPS + 1;
    if (kernel_reduces(kernel) && plain.levels > 1)
        LIST_PUSH(arena, *variants, plain);
    else if (kernel_is_sweep(kernel))
        sweep_variants(arena, generator, variants);
    else
        parallel_variants(arena, generator, variants);
}

void gpu_mesh_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    const kernel_t *kernel = generator->kernel;
    const int threads = 128;

    /* Several levels for each thread spread the cost of its indices and weights. */
    int levels = kernel_is_sweep(kernel) ? 1 : range_count(kernel->box.along[AXIS_K]);
    int lanes = levels >= 48 ? 16 : levels >= 16 ? 8 : levels >= 4 ? 4 : 1;
    variant_t plain = {
        .rows = 1, .column_threads = lanes, .columns = threads, .threads = threads, .occupancy = 4};
    variant_t tiled = plain;
    tiled.reuse_price = REUSE_PRICE;
    tiled.columns = tiled.threads = 2 * threads;
    tiled.occupancy = 3;
    tiled.prefetch_distance = generator->target.large;
    bool tiles = levels >= PADDED_FROM && gpu_mesh_has_tiles(generator, tiled);
    LIST_PUSH(arena, *variants, tiles ? tiled : plain);
    if (kernel_reduces(kernel))
        return;
    ALSO(other.streaming = true);
    if (tiles) {
        ALSO(other.columns = other.threads = 3 * threads, other.occupancy = 2);
        LIST_PUSH(arena, *variants, plain);
    }
    ALSO(other = plain, other.occupancy = 6);
    ALSO(other = plain, other.column_threads *= levels > 1 ? 2 : 1);
}
