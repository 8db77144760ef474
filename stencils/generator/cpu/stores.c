/* How a CPU's row loop stores each of its outputs. stores_plan decides that once for a loop, and
 * row.c only follows the result.
 *
 * An array that a kernel overwrites without reading it can be streamed: non-temporal stores bypass
 * the caches, so memory need not first send the old values. Such stores must fill whole aligned
 * cache lines. Sundog's own arrays are all aligned alike, so all of them can be streamed from
 * registers. Host arrays are not. The loop aligns itself to its first output, and if there are
 * several, they go through the staging buffer. */
#include "stencils/generator/cpu/cpu.h"

/* The calls that store a vector, as formats for its type, target and value, and the array's name
 * and row. At an edge, a store to one of Sundog's own arrays blends in the old values of the lanes
 * outside the row, which are padding. In a host array it must not touch those lanes, and nor in an
 * array without padding, where they belong to the next row, which another thread may be writing. */
static const char PLAIN[] = "sd_store_%s(&%s, %s);";
static const char HELD[] = "sd_stream_%s(&%s, %s, %s_held[%d], place);";
static const char LATE[] = "sd_stream_late_%s(&%s, %s, queue, place, line == first);";
static const char DIRECT[] = "SD_STREAM_DOUBLES%.0s(&%s, %s);";
static const char BLENDED[] = "sd_store_some_%s(&%s, %s, some);";
static const char MASKED[] = "sd_store_within_%s(&%s, %s, within);";
static const char BY_LANE[] = "sd_store_lanes_%s(&%s, %s, within);";

static const store_way_t COLUMN = {PLAIN, PLAIN, VIA_CACHE}; /* its buffer has room for all lanes */
static const store_way_t OWN = {PLAIN, BLENDED, VIA_CACHE};
static const store_way_t OWN_STREAMED = {HELD, BLENDED, VIA_REGISTERS};
static const store_way_t EXACT = {PLAIN, MASKED, VIA_CACHE};
static const store_way_t HOST_STREAMED = {HELD, BY_LANE, VIA_REGISTERS};
static const store_way_t HOST_QUEUED = {LATE, BY_LANE, VIA_QUEUE};
static const store_way_t STAGED = {PLAIN, MASKED, VIA_STAGING};
static const store_way_t STAGING_BYPASSED = {DIRECT, BY_LANE, VIA_REGISTERS};

bool stores_are_masked(const generator_t *generator)
{
    return generator->rows.alignment != ROWS_ALIGNED_ALIKE;
}

static store_way_t choose_way(const row_loop_t *loop, int field)
{
    const generator_t *generator = loop->body.generator;
    if (field < 0)
        return COLUMN; /* as are the terms of a reduction */
    bool streamed = loop->streams && generator->rows.alignment != ROWS_UNALIGNED &&
                    is_in_memory(generator, field) && !reads_have(&loop->reads, field) &&
                    generator->fields[field].type != SUNDOG_I32;
    if (is_column(generator, field))
        return COLUMN;
    if (!stores_are_masked(generator))
        return streamed ? OWN_STREAMED : OWN;
    if (!streamed)
        return EXACT;
    if (loop->body.stores.count * loop->body.rows.end > 1)
        return STAGED;
    return loop->guard ? HOST_STREAMED : HOST_QUEUED; /* a guard would leave gaps in the queue */
}

bool row_loop_is_short(const row_loop_t *loop)
{
    enum { MOST_TERMS = 250 };
    return body_dag(&loop->body).terms.count <= MOST_TERMS;
}

/* In a short loop, the loads of the next iterations would wait for direct stores to the same offset
 * in another page (4K aliasing). The lag of the staging buffer keeps them apart. */
static bool may_bypass(const row_loop_t *loop, const staged_row_list_t *stores)
{
    FOR_EACH (row, *stores)
        if (loop->body.generator->fields[row->read.symbol].type != SUNDOG_F64)
            return false;
    return stores->count && !row_loop_is_short(loop);
}

static const staging_t *plan_staging(const row_loop_t *loop)
{
    const body_t *body = &loop->body;
    generator_t *generator = body->generator;
    arena_t *arena = generator->code.arena;
    staging_t staging = {.generator = generator,
                         .levels = body->levels,
                         .line = loop->line,
                         .rows_ahead = loop->prefetch_distance[AXIS_J]};
    for (int row = 0; row < body->rows.end; row++)
        for (int n = 0; n < body->stores.count; n++)
            if (loop->ways[n].via == VIA_STAGING)
                LIST_PUSH(arena, staging.stores,
                          {.read = {.symbol = body->stores.items[n].field, .offset[AXIS_J] = row}});
    staging.may_bypass = may_bypass(loop, &staging.stores);
    if (generator->variant.stages_loads)
        staging.loads = staging_find_loads(body);
    if (!staging.loads.count && !staging.stores.count)
        return NULL;
    staging_declare(&staging);
    return arena_copy(arena, &staging, sizeof(staging));
}

void stores_plan(row_loop_t *loop)
{
    const generator_t *generator = loop->body.generator;
    loop->reads =
        body_leading_reads(&loop->body, loop->prefetch_distance[AXIS_K] < 0 ? -1 : 1, false);
    loop->ways = ARENA_NEW(generator->code.arena, store_way_t, loop->body.stores.count);
    loop->line = LINE_BYTES / type_size(generator->single_lanes ? SUNDOG_F32 : SUNDOG_F64);
    for (int n = 0; n < loop->body.stores.count; n++) {
        int field = loop->body.stores.items[n].field;
        loop->ways[n] = choose_way(loop, field);
        if (loop->ways[n].via != VIA_CACHE)
            loop->line = max_int(loop->line, LINE_BYTES / type_size(generator->fields[field].type));
    }
    loop->staging = loop->body.in_row ? plan_staging(loop) : NULL;
}

static void write_calls(const row_loop_t *loop, const char **values, bool edge, bool bypass)
{
    generator_t *generator = loop->body.generator;
    if (edge && !stores_are_masked(generator))
        EMIT("const sd_mask some = sd_between(i, first, end);");
    for (int row = 0; row < loop->body.rows.end; row++) {
        for (int n = 0; n < loop->body.stores.count; n++) {
            int field = loop->body.stores.items[n].field;
            bool staged = loop->ways[n].via == VIA_STAGING;
            store_way_t way = staged && bypass ? STAGING_BYPASSED : loop->ways[n];
            const char *target = staged && !bypass ? staged_target(loop->staging, field, row)
                                 : field < 0       ? terms_code(generator, field, row, "i")
                                                   : target_code(generator, field, row);
            EMIT(edge ? way.edge : way.whole, element_name(generator, field), target, *values++,
                 array_name(generator, field), row);
        }
    }
}

void stores_write(const row_loop_t *loop, const char **values, bool edge)
{
    generator_t *generator = loop->body.generator;
    int depth = generator->code.depth;
    if (loop->staging && loop->staging->may_bypass) {
        EMIT("if (direct) {");
        write_calls(loop, values, edge, true);
        EMIT("} else {");
    }
    write_calls(loop, values, edge, false);
    close_blocks(generator, depth);
}
