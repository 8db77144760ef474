#include "stencils/generator/mesh.h"

#include "stencils/generator/mesh_column.h"

enum {
    PADDED_FROM = 16, /* levels; shorter columns would be mostly padding */
    COLUMN_ALIGNMENT = 4,
    THREADS = 128,
    MOST_KEPT_LEVELS = 256,
    COLUMNS_AHEAD = 128 /* neighbours come that much before their own turn */
};

storage_t mesh_storage(const domain_t *domain, const int held[LOCATION_COUNT], int64_t entries)
{
    /* Vectors load levels past both ends of a column. */
    int64_t levels = domain->size[AXIS_K], column = levels;
    if (levels >= PADDED_FROM)
        column += -levels & (COLUMN_ALIGNMENT - 1);
    int64_t margin = ARRAY_MARGIN * (1 + (2 * column) / ARRAY_MARGIN);
    storage_t storage = storage_make(domain, (const int[]){1, 1}, (const int[]){0, 0}, false);
    storage.of[AXES_K] = (array_shape_t){{0, 0, 1}, margin, .elements = column + 2 * margin};
    storage.of[AXES_TABLES].elements = entries;
    for (int location = 0; location < LOCATION_COUNT; location++) {
        storage.of[location_axes(location)] = (array_shape_t){
            {1, 0, 0}, ARRAY_MARGIN, .elements = held[location] + 2L * ARRAY_MARGIN};
        storage.of[location_axes(location) | AXES_K] = (array_shape_t){
            {column, 0, 1}, margin, .elements = column * held[location] + 2 * margin};
    }
    return storage;
}

static void cpu_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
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

static void gpu_variants(arena_t *arena, const generator_t *generator, variant_list_t *variants)
{
    const kernel_t *kernel = generator->kernel;

    /* Several levels for each thread spread the cost of its indices and weights. */
    int levels = kernel_is_sweep(kernel) ? 1 : range_count(kernel->box.along[AXIS_K]);
    int lanes = levels >= 48 ? 16 : levels >= 16 ? 8 : levels >= 4 ? 4 : 1;
    variant_t plain = {
        .rows = 1, .sharers = lanes, .columns = THREADS, .threads = THREADS, .occupancy = 4};
    variant_t tiled = plain;
    tiled.reuse_price = REUSE_PRICE;
    tiled.columns = tiled.threads = 2 * THREADS;
    tiled.occupancy = 3;
    tiled.prefetch_distance = generator->target.large;
    bool tiles = levels >= PADDED_FROM && mesh_has_tiles(generator, tiled);
    LIST_PUSH(arena, *variants, tiles ? tiled : plain);
    if (kernel->reduces)
        return;
    ALSO(other.streaming = true);
    if (tiles) {
        ALSO(other.columns = other.threads = 3 * THREADS, other.occupancy = 2);
        LIST_PUSH(arena, *variants, plain);
    }
    ALSO(other = plain, other.occupancy = 6);
    ALSO(other = plain, other.sharers *= levels > 1 ? 2 : 1);
}

variant_list_t mesh_variants(arena_t *arena, const generator_t *generator)
{
    variant_list_t variants = {0};
    (generator->target.gpu ? gpu_variants : cpu_variants)(arena, generator, &variants);
    return variants;
}
