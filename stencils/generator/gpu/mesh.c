/* The GPU's back end for meshes. A few threads share a column, and lie along its levels.
 *
 * With reuse buffers, a thread block takes a tile of elements. It lists their distinct neighbours,
 * computes those columns of the buffers into shared memory, and then its elements from them. */
#include <math.h>

#include "stencils/generator/gpu/gpu.h"
#include "stencils/generator/mesh_column.h"

enum {
    MOST_UNROLLED = 8, /* levels of a thread */
    FEWEST_IN_TILE = 16,
    LIST_BYTES = 14 /* at most, that a tile's lists have for each use of a buffer */
};

/* Of shared memory. The rest serves as L1 cache, in which the buffers' columns share their
 * loads. */
static const double FRACTION_FOR_TILES = 0.72;

static int lanes_of(const generator_t *generator)
{
    return min_int(generator->variant.column_threads, generator->variant.threads);
}

/* Opens the loop over a thread's levels, and gives the values to store. */
static const char **compute_levels(const body_t *body, const loop_nest_t *nest)
{
    generator_t *generator = body->generator;
    int lanes = lanes_of(generator), turns = (range_count(body->levels) + lanes - 1) / lanes;
    if (lanes == 1) {
        open_levels(generator, nest, "k += 1");
        return body_values(body);
    }
    EMIT("%sfor (int n = 0; n < %d; n++) {", turns <= MOST_UNROLLED ? "SD_UNROLL " : "", turns);
    EMIT("const int k = %d + n * %d + (int)(SD_THREAD(x) %% %d);", body->levels.begin, lanes,
         lanes);
    if (range_count(body->levels) % lanes)
        EMIT("if (k >= %d) continue;", body->levels.end);
    return body_values(body);
}

static launch_t launch_of(const generator_t *generator, int elements, int shared_bytes)
{
    return (launch_t){.threads = {generator->variant.threads, 1},
                      .tile = {elements, 1, level_count(generator)},
                      .shared_bytes = shared_bytes};
}

static launch_t write_plain(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    int threads = generator->variant.threads, lanes = lanes_of(generator);
    EMIT("for (int i = b.i_begin + (SD_GROUP(x) * %d + SD_THREAD(x)) / %d; i < b.i_end; i += "
         "SD_GROUPS(x) * %d) {",
         threads, lanes, threads / lanes);
    column_t column = column_of(generator, kernel->nests.items, kernel->nests.count);
    column_declare(&column);
    FOR_EACH (nest, kernel->nests) {
        body_t body = column_body(&column, nest);
        gpu_write_stores(&body, compute_levels(&body, nest));
        EMIT("}");
    }
    EMIT("}");
    gpu_end_reductions(generator);
    launch_t launch = launch_of(generator, threads / lanes, 0);
    launch.strided = kernel_reduces(kernel) ? AXES_I : 0;
    return launch;
}

/* ---- Tiles ---- */

typedef struct tile {
    mesh_reuse_t reuse;
    int elements, uses; /* of buffers by an element */
    int places, levels; /* in shared memory, for the columns of all buffers */
} tile_t;

/* The distinct neighbours of nearly any patch of so many elements. The patch is taken for a square,
 * and widened by the side of one that covers an element's own neighbours. */
static double neighbours_of(const generator_t *generator, const tile_t *tile, int elements)
{
    const connectivity_t *connectivity = generator->pool->domain->connectivity;
    const int *counts = connectivity->mesh->count;
    double total = 0;
    FOR_EACH (buffer, tile->reuse.buffers) {
        int path = buffer->paths.items[0];
        double density = (double)counts[path_end(connectivity, path)] /
                         max_int(counts[connectivity->paths.items[path].start], 1);
        double side = sqrt(elements * density) + sqrt(buffer->paths.count);
        total += side * side;
    }
    return ceil(total);
}

/* It has no elements if tiles would not pay. */
static tile_t find_tile(generator_t *generator)
{
    arena_t *arena = generator->code.arena;
    const variant_t *variant = &generator->variant;
    const loop_nest_t *nest = generator->kernel->nests.items;
    int price = levels_are_parallel(generator->kernel) ? variant->reuse_price : 0;
    tile_t tile = {.reuse = mesh_reuse_find(arena, generator->pool, nest, price)};
    int count = tile.reuse.buffers.count;
    tile.levels = nest->box.along[AXIS_K].end;
    FOR_EACH (buffer, tile.reuse.buffers)
        tile.uses += buffer->paths.count;

    double room = FRACTION_FOR_TILES * target_shared_bytes(&generator->target, variant->occupancy);
    int groups = variant->threads / lanes_of(generator);
    for (int elements = groups; count && elements <= variant->threads; elements += groups) {
        double places = neighbours_of(generator, &tile, elements);
        if (places * (8 * tile.levels + 4 * count) + elements * tile.uses * LIST_BYTES > room)
            break;
        tile.elements = elements < FEWEST_IN_TILE ? 0 : elements;
        tile.places = (int)places;
    }
    return tile;
}

bool gpu_mesh_has_tiles(const generator_t *generator, variant_t variant)
{
    generator_t trial = *generator;
    trial.variant = variant;
    return find_tile(&trial).elements;
}

/* The columns of the tile's own elements are most of what its buffers will read. */
static void prefetch_own(generator_t *generator, const tile_t *tile)
{
    body_t whole = body_of(generator, generator->kernel->nests.items);
    read_list_t reads = body_leading_reads(&whole, 1, false);
    FOR_EACH (read, reads) {
        int field = (*read)->symbol,
            line = LINE_BYTES * 2 / type_size(generator->fields[field].type);
        int column = (int)strides_of(generator, field)[AXIS_I];
        EMIT("for (int n = thread * %d; n < %d; n += %d) sd_prefetch(&%s[first * %dL + n]);", line,
             tile->elements * column, generator->variant.threads * line,
             array_name(generator, field), column);
    }
}

/* Without this, each column would wait for memory twice: for these values, and for its levels. */
static void prefetch_values(generator_t *generator, const loop_nest_t *nest, const char *element)
{
    column_t column = column_of(generator, nest, 1);
    EMIT("{");
    EMIT("const int i = %s;", element);
    FOR_EACH (value, column.values)
        if (value->direct)
            EMIT("sd_prefetch(&%s);", value->code);
    EMIT("}");
}

static void list_neighbours(generator_t *generator, const tile_t *tile, int keys)
{
    const mesh_reuse_t *reuse = &tile->reuse;
    const int count = reuse->buffers.count, threads = generator->variant.threads;
    EMIT("for (int n = thread; n < %d; n += %d) keys[n] = -1;", keys, threads);
    EMIT("if (thread < %d) counts[thread] = 0;", count);
    EMIT("SD_BARRIER();");
    EMIT("if (thread < sd_lesser(size, end - first)) {");
    EMIT("const int i = first + thread;");
    column_t neighbours = {.generator = generator};
    column_add_buffers(&neighbours, reuse);
    column_declare(&neighbours);
    if (generator->variant.prefetch_distance)
        prefetch_values(generator, &reuse->nest, "first + thread");
    for (int n = 0, entry = 0; n < count; n++) {
        loop_nest_t nest = buffer_nest(generator, &reuse->buffers.items[n], reuse->nest.box);
        FOR_EACH (path, reuse->buffers.items[n].paths) {
            const char *element = element_index(generator, *path);
            if (generator->variant.prefetch_distance)
                prefetch_values(generator, &nest, element);
            EMIT("entries[%d][thread] = sd_enter(keys, numbers, %d, %d, %s, &counts[%d], "
                 "lists[%d], %d);",
                 entry++, keys, n, element, n, n, tile->places);
        }
    }
    EMIT("}");
    EMIT("SD_BARRIER();");

    /* A tile with too many neighbours does nothing, and is taken again in halves. */
    EMIT("const int start0 = 0;");
    for (int n = 0; n < count; n++)
        EMIT("const int start%d = start%d + counts[%d];", n + 1, n, n);
    EMIT("const bool fits = start%d <= %d;", count, tile->places);
}

static void write_buffers(generator_t *generator, const tile_t *tile)
{
    const mesh_reuse_t *reuse = &tile->reuse;
    const int lanes = lanes_of(generator);
    EMIT("int place = thread / %d;", lanes);
    for (int n = 0; n < reuse->buffers.count; n++) {
        loop_nest_t nest = buffer_nest(generator, &reuse->buffers.items[n], reuse->nest.box);
        column_t column = column_of(generator, &nest, 1);
        EMIT("#pragma unroll 1");
        EMIT("for (; fits && place < start%d; place += %d) {", n + 1,
             generator->variant.threads / lanes);
        EMIT("const int i = lists[%d][place - start%d];", n, n);
        column_declare(&column);
        body_t body = column_body(&column, &nest);
        const char *value = compute_levels(&body, &nest)[0];
        EMIT("shared_memory[place * %d + k] = %s;", tile->levels, value);
        close_blocks(generator, generator->code.depth - 2);
    }
    EMIT("SD_BARRIER();");
}

static void write_elements(generator_t *generator, const tile_t *tile)
{
    const mesh_reuse_t *reuse = &tile->reuse;
    const int lanes = lanes_of(generator);
    EMIT("const int done = fits ? sd_lesser(size, end - first) : 0;");
    EMIT("#pragma unroll 1");
    EMIT("for (int element = thread / %d; element < done; element += %d) {", lanes,
         generator->variant.threads / lanes);
    EMIT("const int i = first + element;");
    column_t column = column_of(generator, &reuse->nest, 1);
    column_declare(&column);
    for (int n = 0, entry = 0; n < reuse->buffers.count; n++) {
        const mesh_reuse_buffer_t *buffer = &reuse->buffers.items[n];
        for (int use = 0; use < buffer->paths.count; use++)
            EMIT("SD_LOCAL const double *const %s = &shared_memory[(start%d + "
                 "numbers[entries[%d][element]]) * %d];",
                 buffer_place(generator, buffer, use), n, entry++, tile->levels);
    }
    body_t body = column_body(&column, &reuse->nest);
    gpu_write_stores(&body, compute_levels(&body, &reuse->nest));
    close_blocks(generator, generator->code.depth - 2);
}

static launch_t write_tiles(generator_t *generator, const tile_t *tile)
{
    const int count = tile->reuse.buffers.count;
    int doubles = tile->places * tile->levels, keys = 1;
    while (keys < tile->uses * tile->elements)
        keys *= 2;
    EMIT("SD_SHARED_ARRAY(shared_memory, %d);", doubles);
    EMIT("SD_SHARED int keys[%d], counts[%d], lists[%d][%d];", keys, count, count, tile->places);
    EMIT("SD_SHARED short numbers[%d], entries[%d][%d];", keys, tile->uses, tile->elements);
    EMIT("const int thread = SD_THREAD(x);");
    EMIT("int first = b.i_begin + SD_GROUP(x) * %d, size = %d;", tile->elements, tile->elements);
    EMIT("const int end = sd_lesser(first + size, b.i_end);");
    if (generator->variant.prefetch_distance)
        prefetch_own(generator, tile);
    EMIT("while (first < end) {");
    list_neighbours(generator, tile, keys);
    write_buffers(generator, tile);
    write_elements(generator, tile);
    EMIT("first += done;");
    EMIT("size = fits ? size : (size + 1) / 2;");
    return launch_of(generator, tile->elements, doubles * (int)sizeof(double));
}

launch_t gpu_mesh_loops(generator_t *generator)
{
    gpu_open_function(generator);
    tile_t tile = find_tile(generator);
    return tile.elements ? write_tiles(generator, &tile) : write_plain(generator);
}
