/* Which variant of a kernel to take, and which others to try. The numbers come from tuning the
 * benchmark's kernels; see docs/performance.md. */
#include "stencils/generator/gpu_pairs.h"
#include "stencils/generator/gpu_shared_planes.h"
#include "stencils/generator/mesh.h"
#include "stencils/generator/reuse.h"

/* What the choice goes by, for the bulk of a parallel kernel. */
typedef struct traits {
    int loads, cost;             /* of one point */
    int rows_cost, reusing_cost; /* the same, with those rows or layers */
    int fields;                  /* that it reads along i */
    int rows;                    /* that fit in registers together */
    bool shares;                 /* those rows save a good part of the work */
    bool reusing;  /* layers save most of the work, which pays for their loops or idle threads */
    int ring_rows; /* that those layers keep */
    int live_rows; /* of fields, that a row leaves in the cache for the next, or prefetches */
    bool deep;     /* it reads other levels */
} traits_t;

enum {
    MOST_ROW_LOADS = 56,
    MOST_ROW_COST = 600,
    HEAVY_COST = 250, /* above which a GPU thread wants more registers than it can have */
    MANY_FIELDS = 8,  /* more than a GPU thread has in flight; enough to keep a CPU's memory busy */
    COST_PER_FIELD = 40,   /* above which a CPU waits for arithmetic, not for memory */
    CACHED_BYTES = 262144, /* of a strip's rings or temporaries, for a CPU's second cache */
    LIVE_BYTES = 655360    /* the same, of its fields' rows */
};

static traits_t measure(const generator_t *generator, int rows)
{
    arena_t scratch = {0};
    body_t body = body_of((generator_t *)generator, kernel_main_nest(generator->kernel));
    body.rows = range_make(0, rows, 1);
    dag_t dag = body_dag(&scratch, &body);
    traits_t traits = {.rows = 1};
    int_list_t fields = {0}, lines = {0};
    FOR_EACH (term, dag.terms) {
        if (term->expr->op == OP_READ && axes_have(term->expr->axes, AXIS_I)) {
            list_include(&scratch, &fields, term->expr->symbol);
            list_include(&scratch, &lines,
                         term->expr->symbol * 64 + (term->expr->offset[AXIS_J] & 63));
        }
        traits.fields = fields.count;
        traits.live_rows = fields.count + lines.count;
        traits.loads += term->expr->op == OP_READ;
        traits.cost += operations[term->expr->op].cost;
        traits.deep |=
            term->expr->op == OP_READ && term->expr->offset[AXIS_K] && !term->expr->fixed_level;
    }
    arena_free(&scratch);
    return traits;
}

static traits_t traits_of(const generator_t *generator)
{
    traits_t traits = measure(generator, 1);
    for (int rows = 2; rows <= 4 && axes_have(generator->kernel->axes, AXIS_J); rows *= 2) {
        traits_t more = measure(generator, rows);
        if (more.loads > MOST_ROW_LOADS || more.cost > MOST_ROW_COST)
            break;
        traits.rows = rows;
        traits.rows_cost = more.cost / rows;
        traits.shares = more.cost < 0.85 * rows * traits.cost;
    }
    arena_t scratch = {0};
    reuse_t reuse =
        reuse_find(&scratch, generator->pool, kernel_main_nest(generator->kernel), REUSE_PRICE);
    bool reachable = !generator->target.no_warps || range_count(reuse.columns) == 1;
    traits.reusing_cost = reuse_cost(generator->pool, &reuse);
    traits.reusing = reachable && 2 * traits.reusing_cost <= traits.cost;
    FOR_EACH (buffer, reuse.buffers)
        traits.ring_rows += buffer->needed[AXIS_J].end - buffer->oldest_row;
    arena_free(&scratch);
    return traits;
}

/* The largest power of two from `least` to `most` with at most `bytes` for that many columns. */
static int columns_within(double bytes, double column_bytes, int least, int most)
{
    while (most > least && most * column_bytes > bytes)
        most /= 2;
    return most;
}

/* ---- CPU ---- */

static void cpu_sweeps(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    double column_bytes =
        8.0 * generator->kernel->columns.count * generator->pool->domain->size[AXIS_K];
    int columns = columns_within(CACHED_BYTES, column_bytes, ROW_ALIGNMENT, 512);

    /* A host's levels are usually far apart, and the processor cannot foresee the jumps. */
    bool prefetches = generator->target.large || generator->target.host_arrays;
    LIST_PUSH(arena, *variants,
              {.rows = 1,
               .columns = columns,
               .prefetch_distance = 2 * prefetches,
               .branching = BRANCH_TO_SAVE_WORK});
    ALSO(other.prefetch_distance = 1);
    ALSO(other.prefetch_distance = 4);
    ALSO(other.columns = max_int(columns / 2, ROW_ALIGNMENT), other.prefetch_distance *= 2);
    ALSO(other.columns = 2 * columns);
    ALSO(other.columns = 4 * columns, other.prefetch_distance /= 2);
}

/* Whether so many of the rows that it reads share a set of the first cache that a tape pays. Rows
 * of one array do if its stride is near a multiple of a page. */
static bool is_crowded(const generator_t *generator, int fields)
{
    if (!generator->target.set_conflicts)
        return false;
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, generator->pool, &kernel_main_nest(generator->kernel)->stores);
    int_list_t rows = {0};
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || !is_in_memory(generator, read->symbol) || read->offset[AXIS_K])
            continue;
        int64_t shift = read->offset[AXIS_J] * strides_of(generator, read->symbol)[AXIS_J];
        if (same_cache_set(shift * type_size(generator->fields[read->symbol].type)))
            list_include(&scratch, &rows, read->symbol * 64 + (read->offset[AXIS_J] & 63));
    }
    int count = rows.count;
    arena_free(&scratch);
    int crowd = generator->target.many_ways ? MANY_CONFLICTS_OF_12_WAYS : MANY_CONFLICTS;
    return count * min_int(generator->target.set_conflicts, fields) >= crowd * max_int(fields, 1);
}

/* Layers must save enough more than several rows do to pay for their loops. But a host's rows would
 * leave by the tape, which costs about as much where the first cache is small. */
static bool buffers_beat_rows(const generator_t *generator, const traits_t *traits)
{
    const target_t *target = &generator->target;
    double needed = target->set_conflicts && !target->many_ways && target->large ? 0.9 : 0.75;
    return traits->shares && traits->reusing_cost <= needed * traits->rows_cost;
}

static void cpu_parallel(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    enum { WHOLE_ROWS = 4096, OWN_CACHE_BYTES = 4 << 20 };
    const kernel_t *kernel = generator->kernel;
    double bytes =
        8.0 * kernel->fields.count * (double)generator->storage->of[kernel->axes].elements;
    bool large = generator->target.large;
    traits_t traits = traits_of(generator);
    traits.reusing |= buffers_beat_rows(generator, &traits);
    int plain = columns_within(LIVE_BYTES, 8.0 * traits.live_rows, 512, WHOLE_ROWS);
    int strip = columns_within(CACHED_BYTES, 8.0 * traits.ring_rows, 256, plain);
    bool heavy = traits.cost > max_int(HEAVY_COST, COST_PER_FIELD * kernel->fields.count);
    bool near = large && traits.fields >= MANY_FIELDS && !traits.deep && !traits.reusing && !heavy;
    LIST_PUSH(arena, *variants,
              {.rows = traits.shares ? traits.rows : 1,
               .reuse_price = traits.reusing ? REUSE_PRICE
                              : heavy        ? 2 * REUSE_PRICE
                                             : 0,
               .columns = near                      ? WHOLE_ROWS
                          : traits.reusing || heavy ? strip
                                                    : plain,
               .prefetch_distance = large || (traits.cost <= HEAVY_COST && bytes > OWN_CACHE_BYTES),
               .looks_near = near,
               .stages_loads = is_crowded(generator, traits.fields),
               .streaming = large,
               .branching = BRANCH_TO_SAVE_WORK});
    ALSO(other.prefetch_distance = !other.prefetch_distance);
    ALSO(other.streaming = !large);
    ALSO(other.branching = BRANCH_TO_SAVE_LOADS);
    ALSO(other.reuse_price = 0, other.columns = WHOLE_ROWS, other.rows = 1);
    ALSO(other.reuse_price = 0, other.columns = WHOLE_ROWS, other.rows = traits.rows);
    ALSO(other.reuse_price = REUSE_PRICE, other.columns = 256);
    if (traits.deep)
        ALSO(other.columns = 64);
    ALSO(other.reuse_price = 2 * REUSE_PRICE, other.columns = strip);
    if (traits.fields >= MANY_FIELDS)
        ALSO(other.prefetch_distance = 1, other.looks_near = !near,
             other.columns = near ? plain : WHOLE_ROWS);
    if (generator->target.host_arrays)
        ALSO(other.stages_loads = !other.stages_loads, other.streaming |= other.stages_loads);
}

/* ---- GPU ---- */

static void gpu_sweeps(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    /* Few threads fit beside temporaries in shared memory, and those can have many registers. */
    bool few = generator->kernel->columns.count;
    double warp_bytes =
        8.0 * WARP * generator->kernel->columns.count * generator->pool->domain->size[AXIS_K];
    int threads = !few ? 128 : 4 * warp_bytes <= generator->target.shared_bytes ? 2 * WARP : WARP;
    LIST_PUSH(arena, *variants,
              {.rows = 1,
               .columns = threads,
               .threads = threads,
               .prefetch_distance = few && generator->target.large ? 12 : 0,
               .window = few ? 40 : 12,
               .streaming = !generator->target.host_arrays}); /* where two warps share a sector */
    ALSO(other.window = 0);
    ALSO(other.window = 24);
    ALSO(other.prefetch_distance = other.prefetch_distance ? 0 : 12);
    ALSO(other.columns = other.threads = WARP);
    ALSO(other.window = few ? 52 : 40);
    ALSO(other.streaming = !other.streaming);
    ALSO(other.branching = BRANCH_TO_SAVE_WORK);
}

static variant_t gpu_plain(const generator_t *generator)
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

static void gpu_parallel(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    traits_t traits = traits_of(generator);
    variant_t plain = gpu_plain(generator);
    plain.rows = traits.rows;
    plain.occupancy = traits.cost > HEAVY_COST ? 3 : 4;
    if (generator->kernel->fields.count >= MANY_FIELDS && generator->target.large && !traits.deep) {
        plain.prefetch_distance = traits.cost > HEAVY_COST ? 5 : 1;
        plain.branching = BRANCH_TO_SAVE_WORK;
        plain.columns = max_int(plain.columns, 2 * WARP);
    }
    variant_t reusing = {.rows = traits.cost > MOST_ROW_COST ? 4 : 16,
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
    variant_t on_chip = marching;
    on_chip.planes = true;
    on_chip.occupancy = 3;
    bool marches = traits.deep && traits.cost > HEAVY_COST;
    bool fits = marches && !generator->target.no_warps &&
                3 * planes_find(arena, generator, &on_chip).reads >= 2 * traits.loads;
    LIST_PUSH(arena, *variants,
              traits.reusing ? reusing
              : fits         ? on_chip
              : marches      ? marching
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
    if (traits.deep) {
        LIST_PUSH(arena, *variants, marching);
        ALSO(other = marching, other.window = 25);
        ALSO(other = on_chip, other.threads = 256, other.occupancy = 2);
    }
    reusing.rows = 4;
    reusing.occupancy = 4;
    if (traits.ring_rows)
        LIST_PUSH(arena, *variants, reusing);
    bool light = traits.cost <= HEAVY_COST && !traits.reusing && !plain.prefetch_distance;
    if (pairs_suit(generator))
        add_pairs(arena, variants, plain, light);
}

static void limit_threads(variant_t *variant, int most)
{
    while (variant->threads > most)
        variant->threads = variant->threads % 3 ? variant->threads / 2 : variant->threads / 3 * 2;
    variant->columns = min_int(variant->columns, variant->threads);
}

variant_list_t generator_variants(arena_t *arena, const generator_t *generator)
{
    variant_list_t variants = {0};
    bool gpu = generator->target.gpu;
    if (generator->kernel->axes & AXES_LOCATIONS)
        variants = mesh_variants(arena, generator);
    else if (generator->kernel->reduces)
        LIST_PUSH(arena, variants, gpu ? gpu_plain(generator) : (variant_t){.rows = 1});
    else if (kernel_is_sweep(generator->kernel))
        (gpu ? gpu_sweeps : cpu_sweeps)(arena, generator, &variants);
    else
        (gpu ? gpu_parallel : cpu_parallel)(arena, generator, &variants);
    if (gpu && generator->target.most_threads)
        FOR_EACH (variant, variants)
            limit_threads(variant, generator->target.most_threads);
    return variants;
}

const char *variant_describe(arena_t *arena, variant_t variant)
{
    return arena_format(
        arena,
        "rows=%d levels=%d window=%d layer_price=%d columns=%d threads=%d resident=%d "
        "look_ahead=%d branching=%d streaming=%d sharers=%d planes=%d pairs=%d looks_near=%d "
        "stages_loads=%d",
        variant.rows, variant.levels, variant.window, variant.reuse_price, variant.columns,
        variant.threads, variant.occupancy, variant.prefetch_distance, variant.branching,
        variant.streaming, variant.sharers, variant.planes, variant.pairs, variant.looks_near,
        variant.stages_loads);
}
