#include "stencils/generator/cpu_row.h"

static read_list_t leading_reads(const row_loop_t *loop)
{
    return body_leading_reads(&loop->body, loop->prefetch_distance[AXIS_K] < 0 ? -1 : 1, false);
}

/* Streaming pays for an array that the kernel overwrites without reading it. */
static bool is_streamed(const row_loop_t *loop, const read_list_t *reads, int field)
{
    const generator_t *generator = loop->body.generator;
    return loop->streams && is_in_memory(generator, field) && !reads_have(reads, field) &&
           generator->fields[field].type != SUNDOG_I32 &&
           (generator->target.host_arrays ||
            generator->storage->of[generator->kernel->axes].aligned);
}

int_list_t row_loop_streamed(const row_loop_t *loop)
{
    read_list_t reads = leading_reads(loop);
    int_list_t fields = {0};
    FOR_EACH (store, loop->body.stores)
        if (is_streamed(loop, &reads, store->field))
            LIST_PUSH(loop->body.generator->code.arena, fields, store->field);
    return fields;
}

int row_loop_line(const row_loop_t *loop)
{
    int line = LINE_BYTES / sizeof(double);
    int_list_t streamed = row_loop_streamed(loop);
    FOR_EACH (field, streamed)
        line = max_int(line, LINE_BYTES / type_size(loop->body.generator->fields[*field].type));
    return line;
}

bool row_loop_is_short(const row_loop_t *loop)
{
    enum { MOST_TERMS = 250 };
    return body_dag(loop->body.generator->code.arena, &loop->body).terms.count <= MOST_TERMS;
}

/* Whether it is streamed straight from the registers, and not from a buffer. */
static bool is_held(const row_loop_t *loop, const read_list_t *reads, int field)
{
    return is_streamed(loop, reads, field) && !staged_target(loop->staging, field, 0);
}

/* A host's row has at most one such store in a loop. A guard would leave gaps in its queue. */
static bool is_queued(const row_loop_t *loop, const read_list_t *reads, int field)
{
    return is_held(loop, reads, field) && loop->body.in_row && !loop->guard;
}

static void prefetch(const row_loop_t *loop, const expr_t *read)
{
    generator_t *generator = loop->body.generator;
    for (int row = loop->body.rows.begin; row < loop->body.rows.end; row++)
        text_line(&generator->code, "__builtin_prefetch(%s, 0, 2);",
                  address_ahead(generator, read, row + loop->prefetch_distance[AXIS_J],
                                loop->prefetch_distance[AXIS_K]));
}

/* Arrays that start alike in their pages would fill one set of the cache, so each has a distance of
 * its own. */
static void prefetch_in_row(const row_loop_t *loop, const expr_t *read, int number)
{
    enum { NEAREST = 9, SPREAD = 8 }; /* lines */
    generator_t *generator = loop->body.generator;
    int distance = (NEAREST + number % SPREAD) * LINE_BYTES / (int)sizeof(double);
    for (int row = loop->body.rows.begin; row < loop->body.rows.end; row++)
        text_line(&generator->code, "__builtin_prefetch(%s + %d, 0, 2);",
                  address_ahead(generator, read, row, 0), distance);
}

/* Whether another layer has read this row before. */
static bool follows_a_buffer(const row_loop_t *loop, const expr_t *read)
{
    FOR_EACH (item, loop->leading)
        if ((*item)->symbol == read->symbol && (*item)->offset[AXIS_K] == read->offset[AXIS_K])
            return (*item)->offset[AXIS_J] > read->offset[AXIS_J] + loop->body.rows.begin;
    return false;
}

void row_loop_prefetch(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    if (!loop->prefetch_distance[AXIS_J] && !loop->prefetch_distance[AXIS_K])
        return;
    read_list_t wanted =
        body_wanted_reads(&loop->body, loop->guard, loop->prefetch_distance[AXIS_K] < 0 ? -1 : 1);
    text_line(&generator->code, "{");
    reads_declare_positions(generator, &wanted);
    for (int n = 0; n < wanted.count; n++) {
        if (follows_a_buffer(loop, wanted.items[n]))
            continue;
        if (generator->variant.looks_near)
            prefetch_in_row(loop, wanted.items[n], n);
        else
            prefetch(loop, wanted.items[n]);
    }
    text_line(&generator->code, "}");
    read_list_t reads = leading_reads(loop);
    FOR_EACH (store, loop->body.stores)
        if (is_in_memory(generator, store->field) && !reads_have(&reads, store->field) &&
            !is_streamed(loop, &reads, store->field))
            prefetch(loop, &(expr_t){.symbol = store->field});
}

typedef enum { STORE_WHOLE = 1, STORE_SOME = 2, STORE_SCALAR = 4 } store_form_t;

/* With `direct`, the stores that have a place on the tape bypass it. */
static void write_stores(const row_loop_t *loop, const read_list_t *reads, const char **values,
                         store_form_t form, bool direct)
{
    generator_t *generator = loop->body.generator;
    for (int row = loop->body.rows.begin; row < loop->body.rows.end; row++) {
        FOR_EACH (store, loop->body.stores) {
            const char *element = element_name(generator, store->field), *value = *values++;
            const char *staged = staged_target(loop->staging, store->field, row);
            const char *target =
                staged && !direct ? staged : target_code(generator, store->field, row);
            if (form == STORE_SCALAR)
                text_line(&generator->code, "%s = %s;", target, value);
            else if (form == STORE_SOME && loop->body.in_row && target != staged &&
                     is_streamed(loop, reads, store->field))
                text_line(&generator->code, "sd_store_lanes_%s(&%s, %s, within);", element, target,
                          value);
            else if (form == STORE_SOME && !is_column(generator, store->field))
                text_line(&generator->code,
                          generator->target.host_arrays ? "sd_store_within_%s(&%s, %s, within);"
                                                        : "sd_store_some_%s(&%s, %s, some);",
                          element, target, value);
            else if (staged && direct)
                text_line(&generator->code, "SD_STREAM_DOUBLES(&%s, %s);", target, value);
            else if (is_queued(loop, reads, store->field))
                text_line(&generator->code,
                          "sd_stream_late_%s(&%s, %s, queue, place, line == first);", element,
                          target, value);
            else if (is_held(loop, reads, store->field))
                text_line(&generator->code, "sd_stream_%s(&%s, %s, %s_held[%d], place);", element,
                          target, value, array_name(generator, store->field), row);
            else
                text_line(&generator->code, "sd_store_%s(&%s, %s);", element, target, value);
        }
    }
}

/* ---- Loops ---- */

static void declare_within(generator_t *generator)
{
    if (generator->target.host_arrays)
        text_line(&generator->code,
                  "const sd_within within = sd_lanes_within(i, sd_greater(i, first), "
                  "sd_lesser(i + SD_LANES, end));");
}

/* Opens a loop over the points before the whole units of a row, those in them, and those after. A
 * loop that has to keep in the row then moves only its start, and the compiler sees addresses that
 * rise evenly. */
static void open_parts(text_t *code, const char *first, const char *end, const char *unit)
{
    text_line(code, "const sd_parts parts = sd_parts_of(&b, %s, %s, %s);", first, end, unit);
    text_line(code, "#pragma GCC unroll 1");
    text_line(code, "for (int part = 0; part < 3; part++) {");
    text_line(code, "const int first = parts.edges[part], end = parts.edges[part + 1];");
    text_line(code, "if (first == end) continue;");
}

void row_loop_open(const body_t *body, range_t reach, bool aligned)
{
    generator_t *generator = body->generator;
    text_t *code = &generator->code;
    const char *after = plus(generator, reach.end - 1), *end = FORMAT("end%s", after);
    const char *first = FORMAT("first%s", plus(generator, reach.begin));
    if (body->in_row) {
        open_parts(code, first, end, "SD_LANES");
        first = FORMAT("sd_lesser(first, i_end%s - SD_LANES)", after);
        end = "end";
    } else if (aligned) {
        first = FORMAT("sd_align(&b, %s, SD_LANES)", first);
    }
    text_line(code, "for (int i = %s; i < %s; i += SD_LANES) {", first, end);
    declare_within(generator);
}

/* Each of a host's rows has its own alignment. Columns keep that of their strip. */
static void align_to_first_store(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    if (!generator->target.host_arrays || generator->kernel->columns.count ||
        !loop->body.stores.count)
        return;
    int field = loop->body.stores.items[0].field;
    text_line(&generator->code, "const sd_bounds b = sd_aligned_to(*bounds, &%s[%s], %d);",
              array_name(generator, field), position_code(generator, field, AXES_J | AXES_K),
              type_size(generator->fields[field].type));
}

static void declare_lines(const row_loop_t *loop, const read_list_t *reads)
{
    generator_t *generator = loop->body.generator;
    FOR_EACH (store, loop->body.stores) {
        if (is_queued(loop, reads, store->field))
            text_line(&generator->code, "sd_held_%s queue[2] = {0};",
                      element_name(generator, store->field));
        else if (is_held(loop, reads, store->field))
            text_line(&generator->code, "sd_held_%s %s_held[%d];",
                      element_name(generator, store->field), array_name(generator, store->field),
                      loop->body.rows.end);
    }
    text_line(&generator->code, "enum { LINE = %d };", row_loop_line(loop));
}

/* Opens a loop over those vectors of a line that have points. */
static void open_vectors(const row_loop_t *loop, int forms)
{
    generator_t *generator = loop->body.generator;
    text_t *code = &generator->code;
    if (forms == STORE_WHOLE)
        text_line(code, "#pragma GCC unroll 2");
    text_line(code, "for (int place = 0; place < LINE; place += SD_LANES) {");
    text_line(code, "const int i = line + place;");
    if (forms & STORE_SOME)
        text_line(code, "if (i + SD_LANES <= first || i >= end) continue;");
    declare_within(generator);
    if (loop->staging)
        staging_declare_position(loop->staging);
}

/* Opens the block for a line's points, or the row's only one, if the guard holds for them all. */
static void open_guarded(const row_loop_t *loop, int forms)
{
    generator_t *generator = loop->body.generator;
    text_t *code = &generator->code;
    if (!loop->guard)
        return;
    int depth = code->depth;
    text_line(code, "sd_mask unusual = {0};");
    if (forms != STORE_SCALAR)
        open_vectors(loop, forms);
    body_check_guard(&loop->body, loop->guard);
    close_blocks(generator, depth);
    text_line(code, "if (__builtin_expect(sd_any(unusual), 0)) {");
    const char *first = forms == STORE_SCALAR ? "first" : "sd_greater(line, first)";
    const char *end = forms == STORE_SCALAR ? "end" : "sd_lesser(line + LINE, end)";
    for (int row = 0; row < loop->body.rows.end; row++)
        text_line(code, "%s_rim(bounds, arrays, uniforms, %s, %s, j%s, k);", generator->name, first,
                  end, plus(generator, row));
    if (loop->staging)
        staging_recall(loop->staging, first, end);
    text_line(code, "} else {");
}

static void store_vector(const row_loop_t *loop, const read_list_t *reads, const char **values,
                         store_form_t form, bool direct)
{
    generator_t *generator = loop->body.generator;
    if (form == STORE_SOME && !generator->target.host_arrays)
        text_line(&generator->code, "const sd_mask some = sd_between(i, first, end);");
    write_stores(loop, reads, values, form, direct);

    /* The ends of rows are not streamed, so their lines have to come from memory. */
    FOR_EACH (store, loop->body.stores)
        if (form == STORE_SOME && loop->prefetch_distance[AXIS_J] &&
            is_held(loop, reads, store->field))
            prefetch(loop, &(expr_t){.symbol = store->field});
}

static void store_either_way(const row_loop_t *loop, const read_list_t *reads, const char **values,
                             store_form_t form)
{
    text_t *code = &loop->body.generator->code;
    int depth = code->depth;
    if (loop->staging && loop->staging->may_bypass) {
        text_line(code, "if (direct) {");
        store_vector(loop, reads, values, form, true);
        text_line(code, "} else {");
    }
    store_vector(loop, reads, values, form, false);
    close_blocks(loop->body.generator, depth);
}

/* The loop over a part's lines, for parts with those forms of store. */
static void write_lines(const row_loop_t *loop, const read_list_t *reads, int forms)
{
    generator_t *generator = loop->body.generator;
    text_t *code = &generator->code;
    int depth = code->depth;
    text_line(code, "for (int line = %s; line < end; line += LINE) {",
              forms == STORE_WHOLE ? "first"
              : loop->body.in_row  ? "sd_lesser(first, i_end - LINE)"
                                   : "sd_align(&b, first, LINE)");
    if (loop->staging)
        staging_advance(loop->staging, forms == STORE_WHOLE
                                           ? "line"
                                           : "sd_align(&b, sd_greater(line, first), LINE)");
    open_guarded(loop, forms);
    open_vectors(loop, forms);
    if (generator->kernel->columns.count)
        text_line(code, "const int column = i - strip;");
    if (loop->prelude)
        loop->prelude(loop);
    body_t body = loop->body;
    body.in_row |= forms == STORE_WHOLE;
    const char **values = body_values(&body);
    text_line(code, "if (place == 0) {");
    row_loop_prefetch(loop);
    text_line(code, "}");
    bool both = forms == (STORE_WHOLE | STORE_SOME);
    if (both)
        text_line(code, "if (__builtin_expect(part == 1, 1)) {");
    if (forms & STORE_WHOLE)
        store_either_way(loop, reads, values, STORE_WHOLE);
    if (both)
        text_line(code, "} else {");
    if (forms & STORE_SOME)
        store_either_way(loop, reads, values, STORE_SOME);
    close_blocks(generator, depth);
}

/* Whole lines get a loop of their own if the tests for the others would slow a short body, or if it
 * would load with masks. Else the compiler is spared the second copy. */
static bool has_two_loops(const row_loop_t *loop)
{
    return !loop->is_rim && ((loop->body.generator->target.host_arrays && !loop->body.in_row) ||
                             row_loop_is_short(loop));
}

static void empty_queue(const row_loop_t *loop, const read_list_t *reads)
{
    generator_t *generator = loop->body.generator;
    FOR_EACH (store, loop->body.stores) {
        if (!is_queued(loop, reads, store->field))
            continue;
        text_line(&generator->code, "if (part == 1) {");
        text_line(&generator->code, "const int i = end;");
        declare_positions(generator, &(int_list_t){&store->field, 1, 1});
        text_line(&generator->code, "sd_stream_last_%s(&%s, queue);",
                  element_name(generator, store->field), target_code(generator, store->field, 0));
        text_line(&generator->code, "}");
    }
}

static void write_parts(const row_loop_t *loop, const read_list_t *reads, const char *first,
                        const char *end)
{
    generator_t *generator = loop->body.generator;
    text_t *code = &generator->code;
    int depth = code->depth;
    open_parts(code, first, end, "LINE");
    if (has_two_loops(loop)) {
        text_line(code, "if (part == 1) {");
        write_lines(loop, reads, STORE_WHOLE);
        text_line(code, "} else {");
        write_lines(loop, reads, STORE_SOME);
        text_line(code, "}");
    } else {
        write_lines(loop, reads, STORE_WHOLE | STORE_SOME);
    }
    empty_queue(loop, reads);
    close_blocks(generator, depth);
}

void row_loop_write(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    text_t *code = &generator->code;
    read_list_t reads = leading_reads(loop);
    int depth = code->depth;
    text_line(code, "{");
    if (!axes_have(generator->kernel->axes, AXIS_I)) {
        open_guarded(loop, STORE_SCALAR);
        write_stores(loop, &reads, body_values(&loop->body), STORE_SCALAR, false);
        close_blocks(generator, depth);
        return;
    }
    align_to_first_store(loop);
    declare_lines(loop, &reads);
    const char *edge = loop->body.in_row && loop->moves_strip
                           ? "sd_move_edge(&b, %s, i_begin, i_end, LINE)"
                           : "%s";
    const char *first = FORMAT(edge, "first"), *end = FORMAT(edge, "end");
    if (loop->staging) {
        text_line(code, "const int row_first = %s, row_end = %s;", first, end);
        staging_begin(loop->staging);
        write_parts(loop, &reads, "row_first", "row_end");
        staging_end(loop->staging);
    } else {
        write_parts(loop, &reads, first, end);
    }
    close_blocks(generator, depth);
}
