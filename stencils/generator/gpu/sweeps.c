/* Sweeps on the GPU. A thread has a column, and keeps its temporaries in shared memory. That leaves
 * room for few threads, so each loads a window of levels while it computes the window before. */
#include "stencils/generator/gpu/loops.h"

enum { MOST_LEVELS = 16 }; /* in a window */

/* The reads of one field in one column, which the recurrence does not hold up. */
typedef struct stream {
    const expr_t *read;
    int nearest, furthest; /* shifts, in the direction of the sweep */
} stream_t;

typedef struct window {
    LIST(stream_t) streams;
    const loop_nest_t *nest;
    int direction;
    int levels, count; /* in a window, and how many windows fit in the pass */
    int number;        /* of the pass */
} window_t;

static stream_t *find_stream(const window_t *window, const expr_t *read)
{
    FOR_EACH (stream, window->streams)
        if (stream->read->symbol == read->symbol &&
            stream->read->offset[AXIS_I] == read->offset[AXIS_I] &&
            stream->read->offset[AXIS_J] == read->offset[AXIS_J])
            return stream;
    return NULL;
}

static bool can_preload(const generator_t *generator, const window_t *window, const expr_t *read)
{
    int shift = read->offset[AXIS_K] * window->direction;
    return read->op == OP_READ && axes_have(read->axes, AXIS_K) &&
           !is_column(generator, read->symbol) && shift < MOST_LEVELS &&
           shift > (nest_stores(window->nest, read->symbol) ? -1 : -MOST_LEVELS);
}

static window_t find_window(generator_t *generator, const loop_nest_t *nest)
{
    arena_t *arena = generator->code.arena;
    window_t window = {.nest = nest,
                       .number = (int)(nest - generator->kernel->nests.items),
                       .direction = nest->order == ORDER_FORWARD ? 1 : -1};
    dag_t dag = nest_dag(generator, nest);
    FOR_EACH (term, dag.terms) {
        if (!can_preload(generator, &window, term->expr))
            continue;
        int shift = term->expr->offset[AXIS_K] * window.direction;
        if (!find_stream(&window, term->expr))
            LIST_PUSH(arena, window.streams, {term->expr, shift, shift});
        stream_t *stream = find_stream(&window, term->expr);
        *stream = (stream_t){stream->read, min_int(stream->nearest, shift),
                             max_int(stream->furthest, shift)};
    }
    int room = generator->variant.window;
    FOR_EACH (stream, window.streams)
        room -= stream->furthest - stream->nearest;
    int count = range_count(nest->box.along[AXIS_K]);
    int most = min_int(min_int(MOST_LEVELS, count / 2), room / max_int(window.streams.count, 1));

    /* The levels that are left over wait for their loads, each about as long as a window takes. */
    for (int levels = most; levels > 0; levels--)
        if (!window.levels ||
            count / levels + count % levels < window.count + count % window.levels)
            window.count = count / (window.levels = levels);
    return window;
}

static const char *load_from_window(const body_t *body, const expr_t *read)
{
    const generator_t *generator = body->generator;
    const window_t *window = body->data;
    if (!can_preload(generator, window, read))
        return NULL;
    const stream_t *stream = find_stream(window, read);
    return FORMAT("now%d[n%s]", (int)(stream - window->streams.items),
                  plus(generator, read->offset[AXIS_K] * window->direction - stream->nearest));
}

static int stream_length(const window_t *window, const stream_t *stream)
{
    return window->levels + stream->furthest - stream->nearest;
}

/* Whether a later pass of the kernel will read the field again. */
static bool is_read_later(const generator_t *generator, const loop_nest_t *nest, int field)
{
    const kernel_t *kernel = generator->kernel;
    for (const loop_nest_t *later = nest + 1; later < kernel->nests.items + kernel->nests.count;
         later++) {
        dag_t dag = nest_dag(generator, later);
        FOR_EACH (term, dag.terms)
            if (term->expr->op == OP_READ && term->expr->symbol == field &&
                later->order != nest->order)
                return true;
    }
    return false;
}

static const char *next_name(const generator_t *generator, const window_t *window,
                             const stream_t *stream)
{
    return FORMAT("next%d_%d", window->number, (int)(stream - window->streams.items));
}

static void preload(generator_t *generator, const window_t *window, const char *start)
{
    FOR_EACH (stream, window->streams) {
        const expr_t *read = stream->read;
        const int64_t *stride = strides_of(generator, read->symbol);
        bool once = gpu_may_stream(generator, read->symbol) &&
                    !is_read_later(generator, window->nest, read->symbol);
        const char *level = FORMAT("%s %c (n%s)", start, window->direction > 0 ? '+' : '-',
                                   plus(generator, stream->nearest));
        range_t levels = window->nest->box.along[AXIS_K];
        int size = level_count(generator);
        range_t reached = range_hull(range_shift(levels, stream->nearest * window->direction),
                                     range_shift(levels, stream->furthest * window->direction));
        if (!range_covers(range_make(0, size, 1), reached))
            level = FORMAT("sd_level(%s, %d)", level, size);
        const char *element = FORMAT(
            "%s[(j%s) * %s + (i%s) * %d + (%s) * %s]", array_name(generator, read->symbol),
            plus(generator, read->offset[AXIS_J]), stride_code(generator, read->symbol, AXIS_J),
            plus(generator, read->offset[AXIS_I]), (int)stride[AXIS_I], level,
            stride_code(generator, read->symbol, AXIS_K));
        EMIT("SD_UNROLL for (int n = 0; n < %d; n++) %s[n] = %s;", stream_length(window, stream),
             next_name(generator, window, stream),
             once ? FORMAT("sd_load_once(%s, &%s)", element_name(generator, read->symbol), element)
                  : element);
    }
}

static int first_level(const window_t *window)
{
    range_t levels = window->nest->box.along[AXIS_K];
    return window->direction > 0 ? levels.begin : levels.end - 1;
}

/* Prefetches `count` levels from `start`, as far as the pass goes. */
static void prefetch_levels(generator_t *generator, const window_t *window, const char *start,
                            int count)
{
    body_t body = body_of(generator, window->nest);
    read_list_t reads = body_leading_reads(&body, window->direction, true);
    if (!reads.count || !generator->variant.prefetch_distance)
        return;
    EMIT("SD_UNROLL for (int n = 0; n < %d; n++) {", count);
    EMIT("const int k = %s %c n;", start, window->direction > 0 ? '+' : '-');
    EMIT("if (k %s) {", window->direction > 0 ? FORMAT("< %d", body.levels.end)
                                              : FORMAT(">= %d", body.levels.begin));
    gpu_prefetch(generator, &reads, 0, 0);
    close_blocks(generator, generator->code.depth - 2);
}

static void preload_first(generator_t *generator, const window_t *window)
{
    FOR_EACH (stream, window->streams)
        EMIT("%s %s[%d];", element_name(generator, stream->read->symbol),
             next_name(generator, window, stream), stream_length(window, stream));
    preload(generator, window, FORMAT("%d", first_level(window)));
    prefetch_levels(generator, window,
                    FORMAT("%d", first_level(window) + window->direction * window->levels),
                    generator->variant.prefetch_distance);
}

/* Whether a pass can be run again: it reads nothing that it has overwritten. */
static bool can_repeat(generator_t *generator, const window_t *window)
{
    dag_t dag = nest_dag(generator, window->nest);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ && nest_stores(window->nest, term->expr->symbol) &&
            (term->expr->fixed_level || term->expr->offset[AXIS_K] * window->direction >= 0))
            return false;
    return true;
}

static void write_windows(generator_t *generator, const window_t *window, body_t body)
{
    int step = window->direction * window->levels, end = first_level(window) + window->count * step,
        depth = generator->code.depth;
    EMIT("#pragma unroll 1");
    EMIT("for (int first = %d; first != %d; first += %d) {", first_level(window), end, step);
    FOR_EACH (stream, window->streams) {
        int n = (int)(stream - window->streams.items), length = stream_length(window, stream);
        EMIT("%s now%d[%d];", element_name(generator, stream->read->symbol), n, length);
        EMIT("SD_UNROLL for (int n = 0; n < %d; n++) now%d[n] = %s[n];", length, n,
             next_name(generator, window, stream));
    }
    EMIT("if (first != %d) {", end - step);
    preload(generator, window, FORMAT("first%s", plus(generator, step)));
    prefetch_levels(
        generator, window,
        FORMAT("first%s",
               plus(generator, step + window->direction * generator->variant.prefetch_distance)),
        window->levels);
    EMIT("}");
    EMIT("SD_UNROLL for (int n = 0; n < %d; n++) {", window->levels);
    EMIT("const int k = first %c n;", window->direction > 0 ? '+' : '-');
    body.loaded = load_from_window;
    body.data = window;
    gpu_write_stores(&body, body_values(&body));
    close_blocks(generator, depth);
}

/* The levels that no window holds come last; or all levels again, after an unusual division. */
static void write_nest(generator_t *generator, const window_t *window)
{
    body_t body = body_of(generator, window->nest);
    int start = first_level(window),
        rest = start + window->direction * window->count * window->levels;
    int end = start + window->direction * range_count(body.levels);
    body_t quick = body;
    quick.quick_division = window->count && gpu_divides(&body) && can_repeat(generator, window);
    if (quick.quick_division)
        EMIT("unusual = false;");
    if (window->count)
        write_windows(generator, window, quick);
    if (rest == end && !quick.quick_division)
        return;
    EMIT("#pragma unroll 1");
    EMIT("for (int k = %s%d; k != %d; k += %d) {",
         quick.quick_division ? FORMAT("unusual ? %d : ", start) : "", rest, end,
         window->direction);
    gpu_write_stores(&body, body_values(&body));
    EMIT("}");
}

/* The short passes that follow one with windows would each wait for memory. */
static void prefetch_short_nests(generator_t *generator, const window_t *first, const window_t *end)
{
    for (const window_t *window = first; window < end && !window->count; window++) {
        body_t body = body_of(generator, window->nest);
        read_list_t reads = body_leading_reads(&body, window->direction, true);
        if (!reads.count || range_count(body.levels) > 1)
            continue;
        EMIT("{");
        EMIT("const int k = %d;", body.levels.begin);
        gpu_prefetch(generator, &reads, 0, 0);
        EMIT("}");
    }
}

/* A first window is loaded before the short passes that precede it, unless they store its fields.
 */
static int earliest_start(const window_t *windows, int number)
{
    int start = number;
    for (; start > 0 && !windows[start - 1].count; start--)
        FOR_EACH (stream, windows[number].streams)
            if (nest_stores(windows[start - 1].nest, stream->read->symbol))
                return start;
    return start;
}

launch_t gpu_write_sweeps(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    int columns = generator->variant.columns, levels = level_count(generator);
    EMIT("const int column = SD_THREAD(x), i = b.i_aligned + SD_GROUP(x) * %d + column;", columns);
    EMIT("const int j = b.j_begin + SD_GROUP(y);");
    EMIT("if (i < b.i_begin || i >= b.i_end) return;");
    EMIT("bool unusual;");
    if (kernel->columns.count)
        EMIT("SD_SHARED_ARRAY(shared_memory, %d);", kernel->columns.count * levels * columns);
    for (int n = 0; n < kernel->columns.count; n++)
        EMIT("SD_LOCAL double *const %s = &shared_memory[%d];",
             array_name(generator, kernel->columns.items[n]), n * levels * columns);

    window_t *windows = ARENA_NEW(generator->code.arena, window_t, kernel->nests.count);
    for (int n = 0; n < kernel->nests.count; n++)
        windows[n] = find_window(generator, &kernel->nests.items[n]);
    for (int n = 0; n < kernel->nests.count; n++) {
        int next = n;
        while (next + 1 < kernel->nests.count && !windows[next].count)
            next++;
        if (windows[next].count && earliest_start(windows, next) == n)
            preload_first(generator, &windows[next]);
        if (windows[n].count)
            prefetch_short_nests(generator, &windows[n + 1], &windows[kernel->nests.count]);
        write_nest(generator, &windows[n]);
    }
    return (launch_t){.threads = {columns, 1},
                      .tile = {columns, 1, levels},
                      .shared_bytes = kernel->columns.count ? kernel->columns.count * levels *
                                                                  columns * (int)sizeof(double)
                                                            : 0};
}
