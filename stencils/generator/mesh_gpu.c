/* Kernels on a mesh for the GPU. A few threads share a column, and lie along its levels.
 *
 * With layers, a thread block takes a tile of elements. It lists their distinct neighbours,
 * computes those columns of the layers into its own memory, and then its elements from them. */
#include <math.h>

#include "stencils/generator/gpu.h"
#include "stencils/generator/mesh.h"
#include "stencils/generator/mesh_column.h"

enum {
    MOST_UNROLLED = 8, /* levels of a thread */
    FEWEST_IN_TILE = 16,
    LIST_BYTES = 14 /* at most, that a tile's lists have for each use of a layer */
};

/* Of the memory on the chip. The rest is the first-level cache, in which layers share their loads.
 */
static const double SHARE_FOR_TILES = 0.72;

static int lanes_of(const generator_t *generator)
{
    return min_int(generator->variant.sharers, generator->variant.threads);
}

/* Opens the loop over a thread's levels, and gives the values to store. */
static const char **compute_levels(const body_t *body, const loop_nest_t *nest)
{
    generator_t *generator = body->generator;
    text_t *code = &generator->code;
    int lanes = lanes_of(generator), turns = (range_count(body->levels) + lanes - 1) / lanes;
    if (lanes == 1) {
        open_column_levels(generator, nest, "1");
        return body_values(body);
    }
    text_line(code, "%sfor (int n = 0; n < %d; n++) {", turns <= MOST_UNROLLED ? "SD_UNROLL " : "",
              turns);
    text_line(code, "const int k = %d + n * %d + (int)(SD_THREAD(x) %% %d);", body->levels.begin,
              lanes, lanes);
    if (range_count(body->levels) % lanes)
        text_line(code, "if (k >= %d) continue;", body->levels.end);
    return body_values(body);
}

static launch_t launch_of(const generator_t *generator, int elements)
{
    return (launch_t){.threads = {generator->variant.threads, 1},
                      .tile = {elements, 1, generator->pool->domain->size[AXIS_K]}};
}

static launch_t write_plain(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    text_t *code = &generator->code;
    int threads = generator->variant.threads, lanes = lanes_of(generator);
    if (kernel->reduces) {
        text_line(code, "SD_SHARED sd_accumulator shared;");
        text_line(code, "sd_partial partial;");
        text_line(code, "sd_reduce_begin(&partial, &shared);");
    }
    text_line(code,
              "for (int i = b.i_begin + (SD_GROUP(x) * %d + SD_THREAD(x)) / %d; i < b.i_end; i += "
              "SD_GROUPS(x) * %d) {",
              threads, lanes, threads / lanes);
    column_t column = column_of(generator, kernel->nests.items, kernel->nests.count);
    column_declare(&column);
    FOR_EACH (nest, kernel->nests) {
        body_t body = column_body(&column, nest);
        const char **values = compute_levels(&body, nest);
        if (kernel->reduces)
            text_line(code, "sd_%s_add(&partial, &shared, %s);", reduction_name(generator),
                      values[0]);
        else
            gpu_write_stores(&body, values);
        text_line(code, "}");
    }
    text_line(code, "}");
    if (kernel->reduces)
        text_line(code, "sd_%s_end(&partial, &shared, total);", reduction_name(generator));
    return launch_of(generator, threads / lanes);
}

/* ---- Tiles ---- */

typedef struct tile {
    mesh_reuse_t reuse;
    int elements, uses; /* of layers by an element */
    int places, levels; /* on the chip, for the columns of all layers */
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

    double room = SHARE_FOR_TILES * target_shared_bytes(&generator->target, variant->occupancy);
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

bool mesh_has_tiles(const generator_t *generator, variant_t variant)
{
    arena_t scratch = {0};
    generator_t trial = *generator;
    trial.code = (text_t){.arena = &scratch};
    trial.variant = variant;
    bool found = find_tile(&trial).elements;
    arena_free(&scratch);
    return found;
}

/* The columns of the tile's own elements are most of what its layers will read. */
static void prefetch_own(generator_t *generator, const tile_t *tile)
{
    body_t whole = body_of(generator, generator->kernel->nests.items);
    read_list_t reads = body_leading_reads(&whole, 1, false);
    FOR_EACH (read, reads) {
        int field = (*read)->symbol,
            line = LINE_BYTES * 2 / type_size(generator->fields[field].type);
        int column = (int)strides_of(generator, field)[AXIS_I];
        text_line(&generator->code,
                  "for (int n = thread * %d; n < %d; n += %d) sd_prefetch(&%s[first * %dL + n]);",
                  line, tile->elements * column, generator->variant.threads * line,
                  array_name(generator, field), column);
    }
}

/* Without this, each column would wait for memory twice: for these values, and for its levels. */
static void prefetch_values(generator_t *generator, const loop_nest_t *nest, const char *element)
{
    text_t *code = &generator->code;
    column_t column = column_of(generator, nest, 1);
    text_line(code, "{");
    text_line(code, "const int i = %s;", element);
    FOR_EACH (value, column.values)
        if (value->direct)
            text_line(code, "sd_prefetch(&%s);", value->code);
    text_line(code, "}");
}

static void list_neighbours(generator_t *generator, const tile_t *tile, int keys)
{
    text_t *code = &generator->code;
    const mesh_reuse_t *reuse = &tile->reuse;
    const int count = reuse->buffers.count, threads = generator->variant.threads;
    text_line(code, "for (int n = thread; n < %d; n += %d) keys[n] = -1;", keys, threads);
    text_line(code, "if (thread < %d) counts[thread] = 0;", count);
    text_line(code, "SD_BARRIER();");
    text_line(code, "if (thread < sd_lesser(size, end - first)) {");
    text_line(code, "const int i = first + thread;");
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
            text_line(code,
                      "entries[%d][thread] = sd_enter(keys, numbers, %d, %d, %s, &counts[%d], "
                      "lists[%d], %d);",
                      entry++, keys, n, element, n, n, tile->places);
        }
    }
    text_line(code, "}");
    text_line(code, "SD_BARRIER();");

    /* A tile with too many neighbours does nothing, and is taken again in halves. */
    text_line(code, "const int start0 = 0;");
    for (int n = 0; n < count; n++)
        text_line(code, "const int start%d = start%d + counts[%d];", n + 1, n, n);
    text_line(code, "const bool fits = start%d <= %d;", count, tile->places);
}

static void write_buffers(generator_t *generator, const tile_t *tile)
{
    text_t *code = &generator->code;
    const mesh_reuse_t *reuse = &tile->reuse;
    const int lanes = lanes_of(generator);
    text_line(code, "int place = thread / %d;", lanes);
    for (int n = 0; n < reuse->buffers.count; n++) {
        loop_nest_t nest = buffer_nest(generator, &reuse->buffers.items[n], reuse->nest.box);
        column_t column = column_of(generator, &nest, 1);
        text_line(code, "#pragma unroll 1");
        text_line(code, "for (; fits && place < start%d; place += %d) {", n + 1,
                  generator->variant.threads / lanes);
        text_line(code, "const int i = lists[%d][place - start%d];", n, n);
        column_declare(&column);
        body_t body = column_body(&column, &nest);
        const char *value = compute_levels(&body, &nest)[0];
        text_line(code, "on_chip[place * %d + k] = %s;", tile->levels, value);
        close_blocks(generator, code->depth - 2);
    }
    text_line(code, "SD_BARRIER();");
}

static void write_elements(generator_t *generator, const tile_t *tile)
{
    text_t *code = &generator->code;
    const mesh_reuse_t *reuse = &tile->reuse;
    const int lanes = lanes_of(generator);
    text_line(code, "const int done = fits ? sd_lesser(size, end - first) : 0;");
    text_line(code, "#pragma unroll 1");
    text_line(code, "for (int element = thread / %d; element < done; element += %d) {", lanes,
              generator->variant.threads / lanes);
    text_line(code, "const int i = first + element;");
    column_t column = column_of(generator, &reuse->nest, 1);
    column_declare(&column);
    for (int n = 0, entry = 0; n < reuse->buffers.count; n++) {
        const mesh_reuse_buffer_t *buffer = &reuse->buffers.items[n];
        for (int use = 0; use < buffer->paths.count; use++)
            text_line(code,
                      "SD_LOCAL const double *const %s = &on_chip[(start%d + "
                      "numbers[entries[%d][element]]) * %d];",
                      buffer_place(generator, buffer, use), n, entry++, tile->levels);
    }
    body_t body = column_body(&column, &reuse->nest);
    gpu_write_stores(&body, compute_levels(&body, &reuse->nest));
    close_blocks(generator, code->depth - 2);
}

static launch_t write_tiles(generator_t *generator, const tile_t *tile)
{
    text_t *code = &generator->code;
    const int count = tile->reuse.buffers.count;
    int doubles = tile->places * tile->levels, keys = 1;
    while (keys < tile->uses * tile->elements)
        keys *= 2;
    text_line(code, "SD_ON_CHIP(on_chip, %d);", doubles);
    text_line(code, "SD_SHARED int keys[%d], counts[%d], lists[%d][%d];", keys, count, count,
              tile->places);
    text_line(code, "SD_SHARED short numbers[%d], entries[%d][%d];", keys, tile->uses,
              tile->elements);
    text_line(code, "const int thread = SD_THREAD(x);");
    text_line(code, "int first = b.i_begin + SD_GROUP(x) * %d, size = %d;", tile->elements,
              tile->elements);
    text_line(code, "const int end = sd_lesser(first + size, b.i_end);");
    if (generator->variant.prefetch_distance)
        prefetch_own(generator, tile);
    text_line(code, "while (first < end) {");
    list_neighbours(generator, tile, keys);
    write_buffers(generator, tile);
    write_elements(generator, tile);
    text_line(code, "first += done;");
    text_line(code, "size = fits ? size : (size + 1) / 2;");
    launch_t launch = launch_of(generator, tile->elements);
    launch.shared_bytes = doubles * (int)sizeof(double);
    return launch;
}

launch_t mesh_write_gpu(generator_t *generator)
{
    tile_t tile = find_tile(generator);
    return tile.elements ? write_tiles(generator, &tile) : write_plain(generator);
}
