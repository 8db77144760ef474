/* The innermost loop of a CPU kernel on a grid. It runs along i from `first` to `end`, and each
 * iteration computes the aligned vectors of one cache line. A row has three parts: the points
 * before its whole lines, those lines, and the points after them. In the first and last parts,
 * called its edges, the loop computes some lanes that it does not store. */
#include "stencils/generator/cpu/cpu.h"

/* Which parts of a row a loop covers. A kernel without the axis i has a single point in a row. */
enum { WHOLE_LINES = 1, EDGES = 2, SINGLE_POINT = 4 };

static void prefetch(const row_loop_t *loop, const expr_t *read, const int shift[AXIS_COUNT])
{
    generator_t *generator = loop->body.generator;
    for (int row = loop->body.rows.begin; row < loop->body.rows.end; row++)
        EMIT("__builtin_prefetch(%s%s, 0, 2);",
             address_ahead(generator, read, row + shift[AXIS_J], shift[AXIS_K]),
             plus(generator, shift[AXIS_I]));
}

/* Whether the loop of another buffer has read this row before, so that it is already cached. */
static bool follows_a_buffer(const row_loop_t *loop, const expr_t *read)
{
    FOR_EACH (item, loop->leading)
        if ((*item)->symbol == read->symbol && (*item)->offset[AXIS_K] == read->offset[AXIS_K])
            return (*item)->offset[AXIS_J] > read->offset[AXIS_J] + loop->body.rows.begin;
    return false;
}

/* Arrays that start at the same offset in a page would fill one cache set with their prefetches
 * along the row, so each has a distance of its own. A store through the caches needs its line from
 * memory too, unless a load has brought it. */
void row_loop_prefetch(const row_loop_t *loop)
{
    enum { NEAREST = 9, SPREAD = 8 }; /* lines */
    generator_t *generator = loop->body.generator;
    const int *distance = loop->prefetch_distance;
    if (!distance[AXIS_J] && !distance[AXIS_K])
        return;
    read_list_t wanted = body_wanted_reads(&loop->body, loop->guard, distance[AXIS_K] < 0 ? -1 : 1);
    EMIT("{");
    reads_declare_positions(generator, &wanted);
    for (int n = 0; n < wanted.count; n++) {
        const int in_row[AXIS_COUNT] = {(NEAREST + n % SPREAD) * LINE_BYTES / (int)sizeof(double)};
        if (!follows_a_buffer(loop, wanted.items[n]))
            prefetch(loop, wanted.items[n],
                     generator->variant.prefetches_in_row ? in_row : distance);
    }
    EMIT("}");
    for (int n = 0; n < loop->body.stores.count; n++) {
        int field = loop->body.stores.items[n].field;
        if (is_in_memory(generator, field) && loop->ways[n].via == VIA_CACHE &&
            !reads_have(&loop->reads, field))
            prefetch(loop, &(expr_t){.symbol = field}, distance);
    }
}

static void declare_within(generator_t *generator)
{
    if (stores_are_masked(generator))
        EMIT("const sd_within within = sd_lanes_within(i, sd_greater(i, first), "
             "sd_lesser(i + SD_LANES, end));");
}

/* Opens a loop over the three parts of a row. A loop that must keep within the row then moves only
 * its start, and the compiler sees addresses that rise evenly. */
static void open_parts(generator_t *generator, const char *first, const char *end, const char *unit)
{
    EMIT("const sd_parts parts = sd_parts_of(&b, %s, %s, %s);", first, end, unit);
    EMIT("#pragma GCC unroll 1");
    EMIT("for (int part = 0; part < 3; part++) {");
    EMIT("const int first = parts.edges[part], end = parts.edges[part + 1];");
    EMIT("if (first == end) continue;");
}

void row_loop_open(const body_t *body, range_t extent, bool aligned)
{
    generator_t *generator = body->generator;
    const char *after = plus(generator, extent.end - 1), *end = FORMAT("end%s", after);
    const char *first = FORMAT("first%s", plus(generator, extent.begin));
    if (body->in_row) {
        open_parts(generator, first, end, "SD_LANES");
        first = FORMAT("sd_lesser(first, i_end%s - SD_LANES)", after);
        end = "end";
    } else if (aligned) {
        first = FORMAT("sd_align(&b, %s, SD_LANES)", first);
    }
    EMIT("for (int i = %s; i < %s; i += SD_LANES) {", first, end);
    declare_within(generator);
}

/* Each row of a host array has its own alignment. Column temporaries keep that of their strip. */
static void align_to_first_store(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    if (generator->rows.alignment != ROWS_ALIGNED_EACH || generator->kernel->columns.count ||
        !loop->body.stores.count || kernel_reduces(generator->kernel))
        return;
    int field = loop->body.stores.items[0].field;
    EMIT("const sd_bounds b = sd_aligned_to(*bounds, &%s[%s], %d);", array_name(generator, field),
         position_code(generator, field, AXES_J | AXES_K),
         type_size(generator->fields[field].type));
}

static void declare_lines(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    for (int n = 0; n < loop->body.stores.count; n++) {
        int field = loop->body.stores.items[n].field;
        const char *element = element_name(generator, field);
        if (loop->ways[n].via == VIA_QUEUE)
            EMIT("sd_held_%s queue[2] = {0};", element);
        else if (loop->ways[n].via == VIA_REGISTERS)
            EMIT("sd_held_%s %s_held[%d];", element, array_name(generator, field),
                 loop->body.rows.end);
    }
    EMIT("enum { LINE = %d };", loop->line);
}

/* Opens a loop over those vectors of a line that have points. */
static void open_vectors(const row_loop_t *loop, int parts)
{
    generator_t *generator = loop->body.generator;
    if (parts == WHOLE_LINES)
        EMIT("#pragma GCC unroll 2");
    EMIT("for (int place = 0; place < LINE; place += SD_LANES) {");
    EMIT("const int i = line + place;");
    if (parts & EDGES)
        EMIT("if (i + SD_LANES <= first || i >= end) continue;");
    declare_within(generator);
    if (loop->staging)
        staging_declare_position(loop->staging);
}

/* Opens the block for a line's points, or the row's only one, if the guard holds for them all. */
static void open_guarded(const row_loop_t *loop, int parts)
{
    generator_t *generator = loop->body.generator;
    if (!loop->guard)
        return;
    int depth = generator->code.depth;
    EMIT("sd_mask unusual = {0};");
    if (parts != SINGLE_POINT)
        open_vectors(loop, parts);
    body_check_guard(&loop->body, loop->guard);
    close_blocks(generator, depth);
    EMIT("if (__builtin_expect(sd_any(unusual), 0)) {");
    const char *first = parts == SINGLE_POINT ? "first" : "sd_greater(line, first)";
    const char *end = parts == SINGLE_POINT ? "end" : "sd_lesser(line + LINE, end)";
    for (int row = 0; row < loop->body.rows.end; row++)
        EMIT("%s_fallback(bounds, arrays, uniforms, %s, %s, j%s, k);", generator->name, first, end,
             plus(generator, row));
    staging_recall(loop->staging, first, end);
    if (parts != SINGLE_POINT)
        terms_leave_out_line(loop);
    EMIT("} else {");
}

/* The edges of a row are not streamed, so those of the next rows have to come from memory. */
static void store_edge(const row_loop_t *loop, const char **values)
{
    stores_write(loop, values, true);
    for (int n = 0; n < loop->body.stores.count && loop->prefetch_distance[AXIS_J]; n++)
        if (loop->ways[n].via == VIA_REGISTERS || loop->ways[n].via == VIA_QUEUE)
            prefetch(loop, &(expr_t){.symbol = loop->body.stores.items[n].field},
                     loop->prefetch_distance);
}

/* The loop over the lines of one part of the row, which is among `parts`. */
static void write_lines(const row_loop_t *loop, int parts)
{
    generator_t *generator = loop->body.generator;
    int depth = generator->code.depth;
    bool whole = parts == WHOLE_LINES;
    const char *edge_start =
        loop->body.in_row ? "sd_lesser(first, i_end - LINE)" : "sd_align(&b, first, LINE)";
    EMIT("for (int line = %s; line < end; line += LINE) {", whole ? "first" : edge_start);
    staging_advance(loop->staging, whole ? "line" : "sd_align(&b, sd_greater(line, first), LINE)");
    open_guarded(loop, parts);
    open_vectors(loop, parts);
    if (generator->kernel->columns.count)
        EMIT("const int column = i - strip;");
    if (loop->prelude)
        loop->prelude(loop);
    body_t body = loop->body;
    body.in_row |= whole;
    const char **values = body_values(&body);
    EMIT("if (place == 0) {");
    row_loop_prefetch(loop);
    EMIT("}");
    bool both = parts == (WHOLE_LINES | EDGES);
    if (both)
        EMIT("if (__builtin_expect(part == 1, 1)) {");
    if (parts & WHOLE_LINES)
        stores_write(loop, values, false);
    if (both)
        EMIT("} else {");
    if (parts & EDGES)
        store_edge(loop, values);
    close_blocks(generator, depth);
}

/* Whole lines get a loop of their own if the tests for the edges would slow a short body, or if it
 * would load with masks. Otherwise the compiler is spared the second copy. */
static bool has_two_loops(const row_loop_t *loop)
{
    return !loop->is_fallback &&
           ((loop->body.generator->rows.masked && !loop->body.in_row) || row_loop_is_short(loop));
}

/* A loop with a queue has no other store. */
static void empty_queue(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    if (!loop->body.stores.count || loop->ways[0].via != VIA_QUEUE)
        return;
    int field = loop->body.stores.items[0].field;
    EMIT("if (part == 1) {");
    EMIT("const int i = end;");
    grid_declare_positions(generator, &(int_list_t){&field, 1, 1});
    EMIT("sd_stream_last_%s(&%s, queue);", element_name(generator, field),
         target_code(generator, field, 0));
    EMIT("}");
}

static void write_parts(const row_loop_t *loop, const char *first, const char *end)
{
    generator_t *generator = loop->body.generator;
    int depth = generator->code.depth;
    open_parts(generator, first, end, "LINE");
    if (has_two_loops(loop)) {
        EMIT("if (part == 1) {");
        write_lines(loop, WHOLE_LINES);
        EMIT("} else {");
        write_lines(loop, EDGES);
        EMIT("}");
    } else {
        write_lines(loop, WHOLE_LINES | EDGES);
    }
    empty_queue(loop);
    close_blocks(generator, depth);
}

static void write_single_point(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    open_guarded(loop, SINGLE_POINT);
    const char **values = body_values(&loop->body);
    for (int row = 0; row < loop->body.rows.end; row++) {
        FOR_EACH (store, loop->body.stores) {
            if (store->field < 0)
                terms_add(generator, store->field, FORMAT("(double){%s}", *values++), "1");
            else
                EMIT("%s = %s;", target_code(generator, store->field, row), *values++);
        }
    }
}

void row_loop_write(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    int depth = generator->code.depth;
    EMIT("{");
    if (!axes_have(generator->kernel->axes, AXIS_I)) {
        write_single_point(loop);
        close_blocks(generator, depth);
        return;
    }
    align_to_first_store(loop);
    declare_lines(loop);
    bool moves = loop->body.in_row && !loop->reuse->buffers.count; /* see sd_move_edge */
    const char *edge = moves ? "sd_move_edge(&b, %s, i_begin, i_end, LINE)" : "%s";
    const char *first = FORMAT(edge, "first"), *end = FORMAT(edge, "end");
    if (loop->staging) {
        EMIT("const int row_first = %s, row_end = %s;", first, end);
        staging_begin(loop->staging);
        write_parts(loop, "row_first", "row_end");
        staging_end(loop->staging);
    } else if (kernel_reduces(generator->kernel)) {
        terms_open_chunks(loop, first, end);
        write_parts(loop, "chunk_first", "chunk_end");
        terms_end_chunk(loop);
    } else {
        write_parts(loop, first, end);
    }
    close_blocks(generator, depth);
}
