/* Which variant of a kernel a CPU takes by default, and which others autotuning tries. */
#include "stencils/generator/mesh_column.h"
#include "stencils/generator/workload.h"

enum {
    COST_PER_FIELD = 40,    /* above which a CPU waits for arithmetic, not for memory */
    CACHED_BYTES = 262144,  /* of a strip's line buffers or temporaries, to stay in the L2 cache */
    LIVE_BYTES = 655360,    /* the same, of its fields' rows */
    MOST_KEPT_LEVELS = 256, /* in the columns of a mesh's reuse buffers */
    COLUMNS_AHEAD = 128     /* on a mesh, neighbours are read that long before their own turn */
};

/* The largest power of two from `least` to `most` with at most `bytes` for that many columns. */
static int columns_within(double bytes, double column_bytes, int least, int most)
{
    while (most > least && most * column_bytes > bytes)
        most /= 2;
    return most;
}

static void sweep_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    double column_bytes =
        8.0 * (whole_column_count(generator) * level_count(generator) + generator->kernel->carried);
    int columns = columns_within(CACHED_BYTES, column_bytes, ROW_ALIGNMENT, 512);

    /* The levels of a host array are usually far apart, and the hardware prefetcher loses them. */
    bool prefetches = generator->target.large || generator->rows.own_strides;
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

/* Whether so many of the rows that it reads conflict in one set of the L1 cache that staging pays.
 * Rows of one array do if its stride is near a multiple of a page. */
static bool has_set_conflicts(const generator_t *generator, int fields)
{
    if (!generator->target.set_conflicts)
        return false;
    dag_t dag = nest_dag(generator, kernel_main_nest(generator->kernel));
    int_list_t rows = {0};
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || !is_in_memory(generator, read->symbol) || read->offset[AXIS_K])
            continue;
        int64_t shift = read->offset[AXIS_J] * strides_of(generator, read->symbol)[AXIS_J];
        if (same_cache_set(shift * type_size(generator->fields[read->symbol].type)))
            list_include(generator->code.arena, &rows, read_key(read, AXIS_J));
    }
    int threshold = generator->target.many_ways ? MANY_CONFLICTS_OF_12_WAYS : MANY_CONFLICTS;
    return rows.count * min_int(generator->target.set_conflicts, fields) >=
           threshold * max_int(fields, 1);
}

/* Line buffers must save enough more than several rows do to pay for their loops. But several rows
 * of a host array are stored through the staging buffer, which costs as much if L1 is small. */
static bool buffers_beat_rows(const generator_t *generator, const workload_t *work)
{
    const target_t *target = &generator->target;
    double needed = target->set_conflicts && !target->many_ways && target->large ? 0.9 : 0.75;
    return work->rows_pay && work->reuse_cost <= needed * work->rows_cost;
}

static void parallel_variants(arena_t *arena, const generator_t *generator,
                              variant_list_t *variants)
{
    enum { WHOLE_ROWS = 4096, OWN_CACHE_BYTES = 4 << 20 };
    const kernel_t *kernel = generator->kernel;
    double bytes =
        8.0 * kernel->fields.count * (double)generator->storage->of[kernel->axes].elements;
    bool large = generator->target.large;
    workload_t work = workload_of(generator);
    work.reuse_pays |= buffers_beat_rows(generator, &work);
    int plain = columns_within(LIVE_BYTES, 8.0 * work.live_rows, 512, WHOLE_ROWS);
    int strip = columns_within(CACHED_BYTES, 8.0 * work.buffer_rows, 256, plain);
    bool heavy = work.cost > max_int(HEAVY_COST, COST_PER_FIELD * kernel->fields.count);
    bool near = large && work.fields >= MANY_FIELDS && !work.deep && !work.reuse_pays && !heavy;
    LIST_PUSH(arena, *variants,
              {.rows = work.rows_pay ? work.rows : 1,
               .reuse_price = work.reuse_pays ? REUSE_PRICE
                              : heavy         ? 2 * REUSE_PRICE
                                              : 0,
               .columns = near                       ? WHOLE_ROWS
                          : work.reuse_pays || heavy ? strip
                                                     : plain,
               .prefetch_distance = large || (work.cost <= HEAVY_COST && bytes > OWN_CACHE_BYTES),
               .prefetches_in_row = near,
               .stages_loads = has_set_conflicts(generator, work.fields),
               .streaming = large,
               .branching = BRANCH_TO_SAVE_WORK});
    ALSO(other.prefetch_distance = !other.prefetch_distance);
    ALSO(other.streaming = !large);
    ALSO(other.branching = BRANCH_TO_SAVE_LOADS);
    ALSO(other.reuse_price = 0, other.columns = WHOLE_ROWS, other.rows = 1);
    ALSO(other.reuse_price = 0, other.columns = WHOLE_ROWS, other.rows = work.rows);
    ALSO(other.reuse_price = REUSE_PRICE, other.columns = 256);
    if (work.deep)
        ALSO(other.columns = 64);
    ALSO(other.reuse_price = 2 * REUSE_PRICE, other.columns = strip);
    if (work.fields >= MANY_FIELDS)
        ALSO(other.prefetch_distance = 1, other.prefetches_in_row = !near,
             other.columns = near ? plain : WHOLE_ROWS);
    if (generator->rows.alignment == ROWS_ALIGNED_EACH)
        ALSO(other.stages_loads = !other.stages_loads, other.streaming |= other.stages_loads);
}

void cpu_grid_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    if (kernel_reduces(generator->kernel) && generator->rows.masked) /* which has no staging */
        LIST_PUSH(arena, *variants, {.rows = 1, .columns = SD_ROW_LIMIT});
    else if (kernel_is_sweep(generator->kernel))
        sweep_variants(arena, generator, variants);
    else
        parallel_variants(arena, generator, variants);
}

void cpu_mesh_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    int levels = range_count(generator->kernel->box.along[AXIS_K]);
    bool large = generator->target.large, vectors = levels_are_parallel(generator->kernel);
    for (int n = 0; n < (vectors ? 3 : 1); n++) {
        bool buffers = levels <= MOST_KEPT_LEVELS && (levels >= PADDED_FROM) != (n == 1);
        bool from_memory = vectors && large != (n == 2);
        LIST_PUSH(arena, *variants,
                  {.rows = 1,
                   .reuse_price = vectors && buffers ? REUSE_PRICE : 0,
                   .prefetch_distance = from_memory ? COLUMNS_AHEAD : 0,
                   .streaming = from_memory});
    }
}
