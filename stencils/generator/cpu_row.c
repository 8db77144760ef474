#include "stencils/generator/cpu_row.h"

static read_list_t leading_reads(const row_loop_t *loop)
{
    return body_leading_reads(&loop->body, loop->ahead[AXIS_K] < 0 ? -1 : 1, false);
}

/* Streaming pays for an array that the kernel overwrites without reading it. */
static bool is_streamed(const row_loop_t *loop, const read_list_t *reads, int field)
{
    const generator_t *generator = loop->body.generator;
    return loop->streams && is_in_memory(generator, field) && !reads_have(reads, field) &&
           generator->fields[field].type != SUNDOG_I32 &&
           (generator->target.wraps || generator->storage->of[generator->kernel->axes].aligned);
}

static void prefetch(const row_loop_t *loop, const expr_t *read)
{
    generator_t *generator = loop->body.generator;
    for (int row = loop->body.rows.begin; row < loop->body.rows.end; row++)
        text_line(&generator->code, "__builtin_prefetch(%s, 0, 2);",
                  address_ahead(generator, read, row + loop->ahead[AXIS_J], loop->ahead[AXIS_K]));
}

void row_loop_prefetch(const row_loop_t *loop)
{
    const generator_t *generator = loop->body.generator;
    if (!loop->ahead[AXIS_J] && !loop->ahead[AXIS_K])
        return;
    read_list_t wanted = body_leading_reads(&loop->body, loop->ahead[AXIS_K] < 0 ? -1 : 1, true);
    FOR_EACH (read, wanted)
        prefetch(loop, *read);
    read_list_t reads = leading_reads(loop);
    FOR_EACH (store, loop->body.stores)
        if (is_in_memory(generator, store->field) && !reads_have(&reads, store->field) &&
            !is_streamed(loop, &reads, store->field))
            prefetch(loop, &(expr_t){.symbol = store->field});
}

typedef enum { STORE_WHOLE, STORE_SOME, STORE_SCALAR } store_form_t;

static void write_stores(const row_loop_t *loop, const read_list_t *reads, const char **values,
                         store_form_t form)
{
    generator_t *generator = loop->body.generator;
    bool wraps = generator->target.wraps;
    for (int row = loop->body.rows.begin; row < loop->body.rows.end; row++) {
        FOR_EACH (store, loop->body.stores) {
            const char *element = element_name(generator, store->field), *value = *values++;
            const char *target = target_code(generator, store->field, row);
            if (form == STORE_SCALAR)
                text_line(&generator->code, "%s = %s;", target, value);
            else if (form == STORE_SOME && !is_column(generator, store->field))
                text_line(&generator->code,
                          wraps ? "sd_store_within_%s(&%s, %s, within);"
                                : "sd_store_some_%s(&%s, %s, some);",
                          element, target, value);
            else
                text_line(&generator->code, "sd_%s_%s(&%s, %s);",
                          !is_streamed(loop, reads, store->field) ? "store"
                          : wraps                                 ? "stream_if_aligned"
                                                                  : "stream",
                          element, target, value);
        }
    }
}

/* Opens the block for the points from `begin` to `end` where the guard holds for all of them. */
static void open_guarded(const row_loop_t *loop, const char *begin, const char *end)
{
    generator_t *generator = loop->body.generator;
    text_t *code = &generator->code;
    if (loop->guard) {
        text_line(code, "sd_mask unusual = {0};");
        body_check_guard(&loop->body, loop->guard);
        text_line(code, "if (__builtin_expect(sd_any(unusual), 0)) {");
        for (int row = 0; row < loop->body.rows.end; row++)
            text_line(code, "%s_rim(bounds, arrays, uniforms, %s, %s, j%s, k);", generator->name,
                      begin, end, plus(generator, row));
        text_line(code, "} else {");
    }
}

void row_loop_open(const body_t *body, range_t reach, bool aligned)
{
    generator_t *generator = body->generator;
    text_t *code = &generator->code;
    const char *before = plus(generator, reach.begin), *after = plus(generator, reach.end - 1);
    text_line(code, "for (int next = %s; next < end%s; next += SD_LANES) {",
              aligned ? FORMAT("sd_align(&b, first%s, SD_LANES)", before) : "first", after);
    if (body->in_row)
        text_line(code, "const int i = sd_lesser(sd_greater(next, i_begin%s), i_end%s - SD_LANES);",
                  before, after);
    else
        text_line(code, "const int i = next;");
    if (generator->target.wraps)
        text_line(code,
                  "const sd_within within = sd_lanes_within(i, sd_greater(next, first%s), "
                  "sd_lesser(next + SD_LANES, end%s));",
                  before, after);
}

/* Each of a host's rows has its own alignment. Columns keep that of their strip. */
static void align_to_first_store(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    if (!generator->target.wraps || generator->kernel->columns.count || !loop->body.stores.count)
        return;
    int field = loop->body.stores.items[0].field;
    text_line(&generator->code, "{");
    text_line(&generator->code, "const sd_bounds b = sd_aligned_to(*bounds, &%s[%s], %d);",
              array_name(generator, field), position_code(generator, field, AXES_J | AXES_K),
              type_size(generator->fields[field].type));
}

static void open_whole(text_t *code)
{
    text_line(code, "if (__builtin_expect(next >= whole && next < whole_end, 1)) {");
}

void row_loop_write(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    text_t *code = &generator->code;
    read_list_t reads = leading_reads(loop);
    int depth = code->depth;
    if (!axes_have(generator->kernel->axes, AXIS_I)) {
        text_line(code, "{");
        open_guarded(loop, "first", "end");
        write_stores(loop, &reads, body_values(&loop->body), STORE_SCALAR);
        close_blocks(generator, depth);
        return;
    }

    align_to_first_store(loop);

    /* A cache line is streamed whole or not at all. */
    int line = 0;
    FOR_EACH (store, loop->body.stores)
        if (is_streamed(loop, &reads, store->field))
            line = max_int(line, LINE_BYTES / type_size(generator->fields[store->field].type));
    const char *unit = line ? FORMAT("%d", line) : "SD_LANES";
    text_line(
        code,
        "const int whole = sd_align(&b, first + %s - 1, %s), whole_end = sd_align(&b, end, %s);",
        unit, unit, unit);
    row_loop_open(&loop->body, range_make(0, 1, 1), true);
    if (generator->kernel->columns.count)
        text_line(code, "const int column = i - strip;");
    open_guarded(loop, "sd_greater(next, first)", "sd_lesser(next + SD_LANES, end)");

    /* A sweep cannot move a vector over columns that it has done, so it has a body without masks.
     */
    bool twice = generator->target.wraps && kernel_is_sweep(generator->kernel);
    body_t body = loop->body;
    body.in_row |= twice;
    if (twice)
        open_whole(code);
    const char **values = body_values(&body);
    row_loop_prefetch(loop);
    if (!twice)
        open_whole(code);
    write_stores(loop, &reads, values, STORE_WHOLE);
    text_line(code, "} else {");
    if (!generator->target.wraps)
        text_line(code, "const sd_mask some = sd_between(i, first, end);");
    write_stores(loop, &reads, twice ? body_values(&loop->body) : values, STORE_SOME);
    close_blocks(generator, depth);
}
