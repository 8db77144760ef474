/* Which variant of a kernel a GPU takes by default, and which others autotuning tries. */
#include "stencils/generator/gpu/gpu.h"
#include "stencils/generator/mesh_column.h"
#include "stencils/generator/workload.h"

static void sweep_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    /* Few threads fit beside temporaries in shared memory, and those can have many registers. Host
     * arrays are not streamed, since two warps share a sector of their unaligned rows. */
    bool few = generator->kernel->columns.count;
    double warp_bytes = 8.0 * WARP * generator->kernel->columns.count * level_count(generator);
    int threads = !few ? 128 : 4 * warp_bytes <= generator->target.shared_bytes ? 2 * WARP : WARP;
    LIST_PUSH(arena, *variants,
              {.rows = 1,
               .columns = threads,
               .threads = threads,
               .prefetch_distance = few && generator->target.large ? 12 : 0,
               .window = few ? 40 : 12,
               .streaming = generator->rows.alignment != ROWS_ALIGNED_EACH});
    ALSO(other.window = 0);
    ALSO(other.window = 24);
    ALSO(other.prefetch_distance = other.prefetch_distance ? 0 : 12);
    ALSO(other.columns = other.threads = WARP);
    ALSO(other.window = few ? 52 : 40);
    ALSO(other.streaming = !other.streaming);
    ALSO(other.branching = BRANCH_TO_SAVE_WORK);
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

/* Adds the variants with two columns for each thread. One may take the default's place. */
static void add_pairs(arena_t *arena, variant_list_t *variants, variant_t plain, bool first)
{
    const variant_t paired = {.rows = (3 * plain.rows + 3) / 4,
                              .columns = plain.columns,
                              .threads = plain.threads,
                              .occupancy = plain.occupancy,
                              .pairs = true};
    ALSO(other = first ? other : paired);
    ALSO(other = paired, other.rows = paired.rows > 2 ? 2 : 3);
    if (first)
        variants->items[0] = paired;
}

static void parallel_variants(arena_t *arena, const generator_t *generator,
                              variant_list_t *variants)
{
    workload_t work = workload_of(generator);
    variant_t plain = plain_variant(generator);
    plain.rows = work.rows;
    plain.occupancy = work.cost > HEAVY_COST ? 3 : 4;
    if (generator->kernel->fields.count >= MANY_FIELDS && generator->target.large && !work.deep) {
        plain.prefetch_distance = work.cost > HEAVY_COST ? 5 : 1;
        plain.branching = BRANCH_TO_SAVE_WORK;
        plain.columns = max_int(plain.columns, 2 * WARP);
    }
    variant_t reusing = {.rows = work.cost > MOST_ROW_COST ? 4 : 16,
                         .reuse_price = REUSE_PRICE,
                         .columns = 64,
                         .threads = 128,
                         .occupancy = 6,
                         .prefetch_distance = generator->target.large};
    variant_t marching = {.rows = 1,
                          .levels = 32,
                          .columns = WARP,
                          .threads = 128,
                          .occupancy = 2,
                          .prefetch_distance = 2,
                          .branching = BRANCH_TO_SAVE_LOADS};
    variant_t planes = marching;
    planes.planes =
        !kernel_reduces(generator->kernel); /* whose threads take different numbers of tiles */
    planes.occupancy = 3;
    bool marches = work.deep && work.cost > HEAVY_COST;
    bool fits = marches && planes.planes && !generator->target.no_warps &&
                3 * planes_find(arena, generator, &planes).reads >= 2 * work.loads;
    LIST_PUSH(arena, *variants,
              work.reuse_pays ? reusing
              : fits          ? planes
              : marches       ? marching
                              : plain);
    if (!axes_have(generator->kernel->axes, AXIS_J))
        return;
    ALSO(other.rows = max_int(other.rows / 2, 1));
    ALSO(other.rows *= 2, other.occupancy = max_int(other.occupancy - 1, 1));
    ALSO(other.occupancy *= 2);
    ALSO(other.columns *= 2, other.threads *= 2,
         other.occupancy = other.planes ? 1 : min_int(other.occupancy, 2));
    ALSO(other.prefetch_distance = !other.prefetch_distance);
    ALSO(other.branching =
             other.branching == BRANCH_TO_SAVE_WORK ? BRANCH_TO_SAVE_LOADS : BRANCH_TO_SAVE_WORK);
    ALSO(other.streaming = !other.streaming);
    LIST_PUSH(arena, *variants, plain);
    if (work.deep) {
        LIST_PUSH(arena, *variants, marching);
        ALSO(other = marching, other.window = 25);
        ALSO(other = planes, other.threads = 256, other.occupancy = 2);
    }
    reusing.rows = 4;
    reusing.occupancy = 4;
    if (work.buffer_rows)
        LIST_PUSH(arena, *variants, reusing);
    bool light = work.cost <= HEAVY_COST && !work.reuse_pays && !plain.prefetch_distance;
    if (gpu_pairs_suit(generator))
        add_pairs(arena, variants, plain, light);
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
