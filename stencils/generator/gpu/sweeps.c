/* Sweeps on the GPU. A thread has a column. It keeps its temporaries in shared memory, or in
 * registers if they are only carried. That may leave too few threads to hide the latency of memory,
 * so the loop is software-pipelined: a thread loads the next chunk of levels into registers while
 * it computes the present one. */
#include "stencils/generator/gpu/gpu.h"

/* Of a chunk. Its arithmetic, in additions, hides any latency by then, and compiles slowly. */
enum { MOST_LEVELS = 16, MOST_COST = 1500 };

/* The reads of one field in one column, which the recurrence does not hold up. */
typedef struct stream {
    const expr_t *read;
    int nearest, furthest; /* shifts, in the direction of the sweep */
} stream_t;

typedef struct chunk {
    LIST(stream_t) streams;
    const loop_nest_t *nest;
    int first, direction; /* its first level, and 1 or -1 */
    int levels, count;    /* in a chunk, and how many chunks fit in the nest */
    int number;           /* of the nest */
} chunk_t;

static stream_t *find_stream(const chunk_t *chunk, const expr_t *read)
{
    FOR_EACH (stream, chunk->streams)
        if (stream->read->symbol == read->symbol &&
            stream->read->offset[AXIS_I] == read->offset[AXIS_I] &&
            stream->read->offset[AXIS_J] == read->offset[AXIS_J])
            return stream;
    return NULL;
}

static bool can_preload(const generator_t *generator, const chunk_t *chunk, const expr_t *read)
{
    int shift = read->offset[AXIS_K] * chunk->direction;
    return read->op == OP_READ && axes_have(read->axes, AXIS_K) &&
           !is_column(generator, read->symbol) && shift < MOST_LEVELS &&
           shift > (nest_stores(chunk->nest, read->symbol) ? -1 : -MOST_LEVELS);
}

static chunk_t find_chunk(generator_t *generator, const loop_nest_t *nest)
{
    arena_t *arena = generator->code.arena;
    chunk_t chunk = {.nest = nest,
                     .number = (int)(nest - generator->kernel->nests.items),
                     .direction = nest->order == ORDER_FORWARD ? 1 : -1};
    range_t range = nest->box.along[AXIS_K];
    chunk.first = chunk.direction > 0 ? range.begin : range.end - 1;
    dag_t dag = nest_dag(generator, nest);
    int cost = 0;
    FOR_EACH (term, dag.terms) {
        cost += operations[term->expr->op].cost;
        if (!can_preload(generator, &chunk, term->expr))
            continue;
        int shift = term->expr->offset[AXIS_K] * chunk.direction;
        if (!find_stream(&chunk, term->expr))
            LIST_PUSH(arena, chunk.streams, {term->expr, shift, shift});
        stream_t *stream = find_stream(&chunk, term->expr);
        stream->nearest = min_int(stream->nearest, shift);
        stream->furthest = max_int(stream->furthest, shift);
    }
    int room = generator->variant.window;
    FOR_EACH (stream, chunk.streams)
        room -= stream->furthest - stream->nearest;
    int count = range_count(range);
    int most = min_int(min_int(MOST_LEVELS, count / 2), room / max_int(chunk.streams.count, 1));

    most = min_int(most, MOST_COST / max_int(cost, 1) + 1);

    /* The levels that are left over wait for their loads, each about as long as a chunk takes. */
    for (int levels = most; levels > 0; levels--)
        if (!chunk.levels || count / levels + count % levels < chunk.count + count % chunk.levels)
            chunk.count = count / (chunk.levels = levels);
    return chunk;
}

static const char *load_from_chunk(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const chunk_t *chunk = body->data;
    if (!can_preload(generator, chunk, read))
        return NULL;
    const stream_t *stream = find_stream(chunk, read);
    return FORMAT("now%d[n%s]", (int)(stream - chunk->streams.items),
                  plus(generator, read->offset[AXIS_K] * chunk->direction - stream->nearest));
}

static int stream_length(const chunk_t *chunk, const stream_t *stream)
{
    return chunk->levels + stream->furthest - stream->nearest;
}

/* Whether a later nest, which sweeps the other way, will read the field again. */
static bool is_read_later(const generator_t *generator, const loop_nest_t *nest, int field)
{
    FOR_EACH (later, generator->kernel->nests) {
        if (later <= nest || later->order == nest->order)
            continue;
        dag_t dag = nest_dag(generator, later);
        FOR_EACH (term, dag.terms)
            if (term->expr->op == OP_READ && term->expr->symbol == field)
                return true;
    }
    return false;
}

static const char *next_name(const generator_t *generator, const chunk_t *chunk,
                             const stream_t *stream)
{
    return FORMAT("next%d_%d", chunk->number, (int)(stream - chunk->streams.items));
}

static void preload(generator_t *generator, const chunk_t *chunk, const char *start)
{
    FOR_EACH (stream, chunk->streams) {
        const int field = stream->read->symbol, *offset = stream->read->offset;
        bool once =
            gpu_may_stream(generator, field) && !is_read_later(generator, chunk->nest, field);
        const char *level = FORMAT("%s %c (n%s)", start, chunk->direction > 0 ? '+' : '-',
                                   plus(generator, stream->nearest));
        range_t levels = chunk->nest->box.along[AXIS_K];
        int size = level_count(generator);
        range_t reached = range_hull(range_shift(levels, stream->nearest * chunk->direction),
                                     range_shift(levels, stream->furthest * chunk->direction));
        if (!range_covers(range_make(0, size, 1), reached))
            level = FORMAT("sd_level(%s, %d)", level, size);
        const char *element =
            FORMAT("%s[(j%s) * %s + (i%s) * %d + (%s) * %s]", array_name(generator, field),
                   plus(generator, offset[AXIS_J]), stride_code(generator, field, AXIS_J),
                   plus(generator, offset[AXIS_I]), (int)strides_of(generator, field)[AXIS_I],
                   level, stride_code(generator, field, AXIS_K));
        EMIT("SD_UNROLL for (int n = 0; n < %d; n++) %s[n] = %s;", stream_length(chunk, stream),
             next_name(generator, chunk, stream),
             once ? FORMAT("sd_load_once(%s, &%s)", element_name(generator, field), element)
                  : element);
    }
}

/* Prefetches `count` levels from `start`, as far as the nest goes. */
static void prefetch_levels(generator_t *generator, const chunk_t *chunk, const char *start,
                            int count)
{
    body_t body = body_of(generator, chunk->nest);
    read_list_t reads = body_leading_reads(&body, chunk->direction, true);
    if (!reads.count || !generator->variant.prefetch_distance)
        return;
    EMIT("SD_UNROLL for (int n = 0; n < %d; n++) {", count);
    EMIT("const int k = %s %c n;", start, chunk->direction > 0 ? '+' : '-');
    EMIT("if (k %s) {", chunk->direction > 0 ? FORMAT("< %d", body.levels.end)
                                             : FORMAT(">= %d", body.levels.begin));
    gpu_prefetch(generator, &reads, 0, 0);
    close_blocks(generator, generator->code.depth - 2);
}

static void preload_first(generator_t *generator, const chunk_t *chunk)
{
    FOR_EACH (stream, chunk->streams)
        EMIT("%s %s[%d];", element_name(generator, stream->read->symbol),
             next_name(generator, chunk, stream), stream_length(chunk, stream));
    preload(generator, chunk, FORMAT("%d", chunk->first));
    prefetch_levels(generator, chunk, FORMAT("%d", chunk->first + chunk->direction * chunk->levels),
                    generator->variant.prefetch_distance);
}

/* Whether a nest can be run again: it reads nothing that it has overwritten. */
static bool can_repeat(generator_t *generator, const chunk_t *chunk)
{
    dag_t dag = nest_dag(generator, chunk->nest);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ && nest_stores(chunk->nest, term->expr->symbol) &&
            (term->expr->fixed_level || term->expr->offset[AXIS_K] * chunk->direction >= 0))
            return false;
    return true;
}

static void write_chunks(generator_t *generator, const chunk_t *chunk, body_t body)
{
    int step = chunk->direction * chunk->levels, end = chunk->first + chunk->count * step,
        depth = generator->code.depth;
    EMIT("#pragma unroll 1");
    EMIT("for (int first = %s; first != %d; first += %d) {",
         first_level(generator, chunk->first, chunk->count), end, step);
    FOR_EACH (stream, chunk->streams) {
        int n = (int)(stream - chunk->streams.items), length = stream_length(chunk, stream);
        EMIT("%s now%d[%d];", element_name(generator, stream->read->symbol), n, length);
        EMIT("SD_UNROLL for (int n = 0; n < %d; n++) now%d[n] = %s[n];", length, n,
             next_name(generator, chunk, stream));
    }
    EMIT("if (first != %d) {", end - step);
    preload(generator, chunk, FORMAT("first%s", plus(generator, step)));
    prefetch_levels(
        generator, chunk,
        FORMAT("first%s",
               plus(generator, step + chunk->direction * generator->variant.prefetch_distance)),
        chunk->levels);
    EMIT("}");
    EMIT("SD_UNROLL for (int n = 0; n < %d; n++) {", chunk->levels);
    EMIT("const int k = first %c n;", chunk->direction > 0 ? '+' : '-');
    body.loaded = load_from_chunk;
    body.data = chunk;
    gpu_write_stores(&body, body_values(&body));
    close_blocks(generator, depth);
}

/* `form` takes the name of each carried temporary, twice. */
static void for_each_carried(generator_t *generator, const char *form)
{
    for (int n = 0; n < generator->kernel->carried; n++) {
        const char *name = array_name(generator, generator->kernel->columns.items[n]);
        EMIT(form, name, name);
    }
}

/* The levels that no chunk holds come last; or all levels again, after an unusual division. */
static void write_nest(generator_t *generator, const chunk_t *chunk)
{
    body_t body = body_of(generator, chunk->nest);
    int start = chunk->first, rest = start + chunk->direction * chunk->count * chunk->levels;
    int end = start + chunk->direction * range_count(body.levels);
    body_t quick = body;
    quick.quick_division = chunk->count && gpu_divides(&body) && can_repeat(generator, chunk);
    if (quick.quick_division) {
        EMIT("unusual = false;");
        for_each_carried(generator, "%s_at_start = %s[0];");
    }
    if (chunk->count)
        write_chunks(generator, chunk, quick);
    if (quick.quick_division)
        for_each_carried(generator, "if (unusual) %s[0] = %s_at_start;");
    if (rest == end && !quick.quick_division)
        return;
    EMIT("#pragma unroll 1");
    EMIT("for (int k = %s; k != %d; k += %d) {",
         quick.quick_division ? FORMAT("sd_opaque(unusual ? %d : %d)", start, rest)
                              : first_level(generator, rest, chunk->direction * (end - rest)),
         end, chunk->direction);
    gpu_write_stores(&body, body_values(&body));
    EMIT("}");
}

/* The short nests that follow one with chunks would each wait for memory. */
static void prefetch_short_nests(generator_t *generator, const chunk_t *first, const chunk_t *end)
{
    for (const chunk_t *chunk = first; chunk < end && !chunk->count; chunk++) {
        body_t body = body_of(generator, chunk->nest);
        read_list_t reads = body_leading_reads(&body, chunk->direction, true);
        if (!reads.count || range_count(body.levels) > 1)
            continue;
        EMIT("{");
        EMIT("const int k = %d;", body.levels.begin);
        gpu_prefetch(generator, &reads, 0, 0);
        EMIT("}");
    }
}

/* A first chunk is loaded before the short nests that precede it, unless they store its fields. */
static int earliest_start(const chunk_t *chunks, int number)
{
    int start = number;
    for (; start > 0 && !chunks[start - 1].count; start--)
        FOR_EACH (stream, chunks[number].streams)
            if (nest_stores(chunks[start - 1].nest, stream->read->symbol))
                return start;
    return start;
}

launch_t gpu_write_sweeps(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    int columns = generator->variant.columns, levels = level_count(generator);
    int doubles = whole_column_count(generator) * levels * columns;
    EMIT("const int column = SD_THREAD(x), i = b.i_aligned + SD_GROUP(x) * %d + column;", columns);
    EMIT("const int j = b.j_begin + SD_GROUP(y);");
    EMIT("if (i < b.i_begin || i >= b.i_end) return;");
    EMIT("bool unusual;");
    if (doubles)
        EMIT("SD_SHARED_ARRAY(shared_memory, %d);", doubles);
    for (int n = 0; n < kernel->columns.count; n++) {
        const char *name = array_name(generator, kernel->columns.items[n]);
        if (n < kernel->carried)
            EMIT("double %s[1] = {0}, %s_at_start;", name, name);
        else
            EMIT("SD_LOCAL double *const %s = &shared_memory[%d];", name,
                 (n - kernel->carried) * levels * columns);
    }

    chunk_t *chunks = ARENA_NEW(generator->code.arena, chunk_t, kernel->nests.count);
    for (int n = 0; n < kernel->nests.count; n++)
        chunks[n] = find_chunk(generator, &kernel->nests.items[n]);
    for (int n = 0; n < kernel->nests.count; n++) {
        int next = n;
        while (next + 1 < kernel->nests.count && !chunks[next].count)
            next++;
        if (chunks[next].count && earliest_start(chunks, next) == n)
            preload_first(generator, &chunks[next]);
        if (chunks[n].count)
            prefetch_short_nests(generator, &chunks[n + 1], &chunks[kernel->nests.count]);
        write_nest(generator, &chunks[n]);
    }
    return (launch_t){
        {columns, 1}, {columns, 1, levels}, .shared_bytes = doubles * (int)sizeof(double)};
}
