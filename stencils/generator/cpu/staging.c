#include "stencils/generator/cpu/staging.h"

#include <stdlib.h>

enum {
    FARTHEST = 8, /* offset along i */
    MOST_ROWS = 64
};

static int find_row(const staged_row_list_t *rows, const expr_t *read)
{
    for (int n = 0; n < rows->count; n++) {
        const expr_t *row = &rows->items[n].read;
        if (row->symbol == read->symbol && row->offset[AXIS_J] == read->offset[AXIS_J] &&
            row->offset[AXIS_K] == read->offset[AXIS_K] && row->fixed_level == read->fixed_level)
            return n;
    }
    return -1;
}

static bool may_stage(const generator_t *generator, const expr_t *read)
{
    return read->op == OP_READ && !read->looked_up && is_in_memory(generator, read->symbol) &&
           generator->fields[read->symbol].type != SUNDOG_I32 &&
           abs(read->offset[AXIS_I]) <= FARTHEST;
}

staged_row_list_t staging_find_loads(const body_t *body)
{
    const generator_t *generator = body->generator;
    dag_t dag = body_dag(body);
    arena_t *arena = generator->code.arena;
    staged_row_list_t all = {.items = ARENA_NEW(arena, staged_row_t, dag.terms.count)};
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (!may_stage(generator, read))
            continue;
        if (find_row(&all, read) < 0)
            all.items[all.count++].read = *read;
        staged_row_t *row = &all.items[find_row(&all, read)];
        row->read.offset[AXIS_I] = 0;
        row->extent =
            range_hull(row->extent, range_shift(range_make(0, 1, 1), read->offset[AXIS_I]));
    }
    staged_row_list_t shifted = {0};
    FOR_EACH (row, all)
        if (range_count(row->extent) > 1)
            LIST_PUSH(arena, shifted, *row);
    return shifted.count <= MOST_ROWS ? shifted : (staged_row_list_t){0};
}

/* The points by which streaming lags behind the stores to the buffer. A load across two stores
 * waits until they have left the core's store queue, which takes more iterations if each has
 * few. */
static int least_lag(const staging_t *staging)
{
    enum { QUEUED_STORES = 16 };
    int stores = staging->loads.count + staging->stores.count;
    return max_int(QUEUED_STORES / stores, 2) * staging->line;
}

/* So many lines keep two rows' stores to one set about eight stores apart; see sd_behind. */
static int sets_apart(const staging_t *staging)
{
    return staging->stores.count > 4 ? 2 : 4;
}

/* Leaves a row room to get clear of those before it, even if all start alike. */
static int most_lag(const staging_t *staging, int number)
{
    enum { MOST_LINES = 20 }; /* after which the cache would have lost them */
    int lines = number ? min_int((number + 1) * sets_apart(staging), MOST_LINES) : 0;
    return least_lag(staging) + lines * staging->line;
}

/* Returns the length that the rows of this type take up. */
static int place_rows(staging_t *staging, sundog_type type)
{
    const generator_t *generator = staging->generator;
    int length = 0;
    FOR_EACH (row, staging->loads) {
        if (generator->fields[row->read.symbol].type != type)
            continue;
        const int64_t *stride = strides_of(generator, row->read.symbol);
        int64_t apart = row->read.offset[AXIS_J] * stride[AXIS_J];
        row->skew = generator->target.aot ? 0 : (int)(-apart & (staging->line - 1));
        int before = max_int(row->skew - row->extent.begin, 0);
        length += (before + staging->line - 1) / staging->line * staging->line;
        row->place = length - row->skew;
        length += 2 * staging->line;
    }
    for (int n = 0; n < staging->stores.count; n++) {
        staged_row_t *row = &staging->stores.items[n];
        if (generator->fields[row->read.symbol].type != type)
            continue;
        row->place = length + most_lag(staging, n) + staging->line;
        length = row->place + staging->line;
    }
    return length;
}

/* A strip's edges move by up to a line, and so do the lanes at a row's ends that are not stored. */
void staging_declare(staging_t *staging)
{
    generator_t *generator = staging->generator;
    for (int single = 0; single <= 1; single++) {
        const char *element = single ? "float" : "double";
        int length = place_rows(staging, single ? SUNDOG_F32 : SUNDOG_F64);
        if (length)
            EMIT("_Alignas(64) %s %s_staging[%d]%s;", element, element,
                 length + generator->variant.columns + 4 * staging->line,
                 staging->loads.count ? " = {0}" : "");
    }
}

void staging_declare_position(const staging_t *staging)
{
    generator_t *generator = staging->generator;
    EMIT("const sd_i64 at_staging = (sd_i64)i - first_line + LINE;");
}

static const char *staged_code(const staging_t *staging, const staged_row_t *row, int offset)
{
    const generator_t *generator = staging->generator;
    return FORMAT("%s_staging[at_staging%s]", element_name(generator, row->read.symbol),
                  plus(generator, row->place + offset));
}

const char *staged_element(const staging_t *staging, const expr_t *read)
{
    int n = staging ? find_row(&staging->loads, read) : -1;
    if (n < 0 || !range_has(staging->loads.items[n].extent, read->offset[AXIS_I]))
        return NULL;
    return staged_code(staging, &staging->loads.items[n], read->offset[AXIS_I]);
}

const char *staged_target(const staging_t *staging, int field, int row)
{
    int n = find_row(&staging->stores, &(expr_t){.symbol = field, .offset[AXIS_J] = row});
    return staged_code(staging, &staging->stores.items[n], 0);
}

/* Opens a block, after `head`, with the places of these rows at the point `i`. */
static void open_at(const staging_t *staging, const char *head, const char *i,
                    const staged_row_list_t *rows)
{
    generator_t *generator = staging->generator;
    int_list_t fields = {0};
    FOR_EACH (row, *rows)
        list_include(generator->code.arena, &fields, row->read.symbol);
    EMIT("%s{", head);
    EMIT("const int i = %s;", i);
    grid_declare_positions(generator, &fields);
    staging_declare_position(staging);
}

/* Copies what the row needs of the points before `end`, from its start or else from a line before
 * that. They count from i + skew. */
static void load_clipped(const staging_t *staging, int end, bool from_start)
{
    generator_t *generator = staging->generator;
    FOR_EACH (row, staging->loads) {
        const char *first = FORMAT("row_first - i%s", plus(generator, row->extent.begin));
        if (!from_start)
            first = FORMAT("sd_greater(%d, %s)", end + row->skew - staging->line, first);
        EMIT("sd_copy_%s(&%s, &%s, %s, sd_lesser(%d, row_end - i%s));",
             element_name(generator, row->read.symbol), staged_code(staging, row, 0),
             element_code(generator, &row->read, staging->levels), first, end + row->skew,
             plus(generator, row->extent.end - 1));
    }
}

/* Copies the line after this one, so that its stores are done before the loop loads from it. */
static void load_line(const staging_t *staging, const char *line)
{
    generator_t *generator = staging->generator;
    int beyond = 0; /* how far the whole lines pass the last point that a row needs */
    FOR_EACH (row, staging->loads)
        beyond = max_int(beyond, row->skew + 1 - row->extent.end);
    open_at(staging, "", line, &staging->loads);
    EMIT("if (__builtin_expect(i + %d <= row_end, 1)) {", 2 * staging->line + beyond);
    FOR_EACH (row, staging->loads) {
        int ahead = staging->line + row->skew;
        EMIT("sd_stage_%s(&%s, &%s + %d, LINE);", element_name(generator, row->read.symbol),
             staged_code(staging, row, ahead), element_code(generator, &row->read, staging->levels),
             ahead);
    }
    EMIT("} else {");
    load_clipped(staging, 2 * staging->line, false);
    EMIT("}");
    EMIT("}");
}

static const char *target_of(const staging_t *staging, const staged_row_t *row)
{
    return target_code(staging->generator, row->read.symbol, row->read.offset[AXIS_J]);
}

/* Each row that is stored gets its lag `behind`, and the addresses `to` and `from` of the line that
 * is so far behind the buffer's start. */
static void declare_lags(const staging_t *staging)
{
    generator_t *generator = staging->generator;
    for (int n = 0; n < staging->stores.count; n++) {
        EMIT("int behind%d;", n);
        EMIT("%s *to%d, *from%d;", element_name(generator, staging->stores.items[n].read.symbol), n,
             n);
    }
    EMIT("int farthest = 0;");
    open_at(staging, "", "first_line", &staging->stores);
    EMIT("sd_u64 taken = 0;");
    for (int n = 0; n < staging->stores.count; n++) {
        const staged_row_t *row = &staging->stores.items[n];
        const char *target = target_of(staging, row);
        EMIT("behind%d = sd_behind(&%s, sizeof(*to%d), %d, %d, %d, &taken);", n, target, n,
             least_lag(staging), most_lag(staging, n), sets_apart(staging));
        EMIT("to%d = &%s - behind%d - at_staging;", n, target, n);
        EMIT("from%d = &%s - behind%d - at_staging;", n, staged_code(staging, row, 0), n);
        EMIT("farthest = sd_greater(farthest, behind%d);", n);
    }
    EMIT("}");
}

/* Stores what each row has of one line, or of all that are behind. */
static void flush(const staging_t *staging, bool all)
{
    generator_t *generator = staging->generator;
    for (int n = 0; n < staging->stores.count; n++)
        EMIT("sd_flush_%s(&to%d[at_staging], &from%d[at_staging], %s, row_first - i + behind%d, "
             "row_end - i + behind%d);",
             element_name(generator, staging->stores.items[n].read.symbol), n, n,
             all ? FORMAT("behind%d", n) : "LINE", n, n);
}

static const char *unless_direct(const staging_t *staging)
{
    return staging->may_bypass ? "if (!direct) " : "";
}

static void send_line(const staging_t *staging, const char *line)
{
    generator_t *generator = staging->generator;
    open_at(staging, unless_direct(staging), line, &(staged_row_list_t){0});
    EMIT("if (__builtin_expect(i >= row_first + farthest, 1)) {");
    for (int n = 0; n < staging->stores.count; n++)
        EMIT("sd_send_%s(&to%d[at_staging], &from%d[at_staging], LINE);",
             element_name(generator, staging->stores.items[n].read.symbol), n, n);
    EMIT("} else {");
    flush(staging, false);
    EMIT("}");
    EMIT("}");
}

/* The edges of rows are not streamed, so their lines have to come from memory. */
static void prefetch_end(const staging_t *staging, const char *i)
{
    generator_t *generator = staging->generator;
    if (!staging->rows_ahead)
        return;
    open_at(staging, "", i, &staging->stores);
    FOR_EACH (row, staging->stores)
        EMIT("__builtin_prefetch(%s, 0, 2);",
             address_ahead(generator, &row->read, staging->rows_ahead, 0));
    EMIT("}");
}

void staging_begin(const staging_t *staging)
{
    generator_t *generator = staging->generator;
    EMIT("const int first_line = sd_align(&b, row_first, LINE);");
    if (staging->loads.count) {
        open_at(staging, "", "first_line", &staging->loads);
        load_clipped(staging, staging->line, true);
        EMIT("}");
    }
    if (!staging->stores.count)
        return;
    declare_lags(staging);
    prefetch_end(staging, "row_first");
    if (!staging->may_bypass)
        return;
    EMIT("sd_truth direct = 1;");
    open_at(staging, "", "first_line", &staging->stores);
    FOR_EACH (row, staging->stores)
        EMIT("direct &= sd_starts_line(&%s);", target_of(staging, row));
    EMIT("}");
}

void staging_advance(const staging_t *staging, const char *line)
{
    if (staging && staging->stores.count)
        send_line(staging, line);
    if (staging && staging->loads.count)
        load_line(staging, line);
}

void staging_end(const staging_t *staging)
{
    generator_t *generator = staging->generator;
    if (!staging->stores.count)
        return;
    prefetch_end(staging, "row_end - 1");
    open_at(staging, unless_direct(staging), "sd_align(&b, row_end + LINE - 1, LINE)",
            &(staged_row_list_t){0});
    flush(staging, true);
    EMIT("}");
}

void staging_recall(const staging_t *staging, const char *first, const char *end)
{
    if (!staging || !staging->stores.count)
        return;
    generator_t *generator = staging->generator;
    open_at(staging, unless_direct(staging), first, &staging->stores);
    FOR_EACH (row, staging->stores)
        EMIT("sd_copy_%s(&%s, &%s, 0, %s - i);", element_name(generator, row->read.symbol),
             staged_code(staging, row, 0), target_of(staging, row), end);
    EMIT("}");
}
