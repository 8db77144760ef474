#include "stencils/generator/cpu/stores.h"

enum { COLUMN, OWN, OWN_STREAMED, HOST, HOST_STREAMED, HOST_QUEUED, STAGED, STAGING_BYPASSED };

/* At an edge, a store to one of Sundog's own arrays blends in the old values of the lanes outside
 * the row. In a host array, it must not touch those lanes. A column's buffer has room for them. */
static const store_way_t WAYS[] = {
    [COLUMN] = {{"sd_store_%s", ""}, {"sd_store_%s", ""}, VIA_CACHE},
    [OWN] = {{"sd_store_%s", ""}, {"sd_store_some_%s", ", some"}, VIA_CACHE},
    [OWN_STREAMED] = {{"sd_stream_%s", ", %s_held[%d], place"},
                      {"sd_store_some_%s", ", some"},
                      VIA_REGISTERS},
    [HOST] = {{"sd_store_%s", ""}, {"sd_store_within_%s", ", within"}, VIA_CACHE},
    [HOST_STREAMED] = {{"sd_stream_%s", ", %s_held[%d], place"},
                       {"sd_store_lanes_%s", ", within"},
                       VIA_REGISTERS},
    [HOST_QUEUED] = {{"sd_stream_late_%s", ", queue, place, line == first"},
                     {"sd_store_lanes_%s", ", within"},
                     VIA_QUEUE},
    [STAGED] = {{"sd_store_%s", ""}, {"sd_store_within_%s", ", within"}, VIA_STAGING},
    [STAGING_BYPASSED] = {
        {"SD_STREAM_DOUBLES", ""}, {"sd_store_lanes_%s", ", within"}, VIA_REGISTERS}};

static int choose_way(const row_loop_t *loop, int field)
{
    const generator_t *generator = loop->body.generator;
    bool streamed = loop->streams && generator->rows.alignment != ROWS_UNALIGNED &&
                    is_in_memory(generator, field) && !reads_have(&loop->reads, field) &&
                    generator->fields[field].type != SUNDOG_I32;
    if (is_column(generator, field))
        return COLUMN;
    if (!generator->rows.masked)
        return streamed ? OWN_STREAMED : OWN;
    if (!streamed)
        return HOST;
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
            if (loop->ways[n]->via == VIA_STAGING)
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
    loop->ways = ARENA_NEW(generator->code.arena, const store_way_t *, loop->body.stores.count);
    loop->line = LINE_BYTES / sizeof(double);
    for (int n = 0; n < loop->body.stores.count; n++) {
        int field = loop->body.stores.items[n].field;
        loop->ways[n] = &WAYS[choose_way(loop, field)];
        if (loop->ways[n]->via != VIA_CACHE)
            loop->line = max_int(loop->line, LINE_BYTES / type_size(generator->fields[field].type));
    }
    loop->staging = loop->body.in_row ? plan_staging(loop) : NULL;
}

static void write_calls(const row_loop_t *loop, const char **values, bool edge, bool bypass)
{
    generator_t *generator = loop->body.generator;
    if (edge && !generator->rows.masked)
        EMIT("const sd_mask some = sd_between(i, first, end);");
    for (int row = 0; row < loop->body.rows.end; row++) {
        for (int n = 0; n < loop->body.stores.count; n++) {
            int field = loop->body.stores.items[n].field;
            const store_way_t *way = loop->ways[n];
            if (way->via == VIA_STAGING && bypass)
                way = &WAYS[STAGING_BYPASSED];
            store_call_t call = edge ? way->edge : way->whole;
            EMIT("%s(&%s, %s%s);", FORMAT(call.function, element_name(generator, field)),
                 way->via == VIA_STAGING ? staged_target(loop->staging, field, row)
                                         : target_code(generator, field, row),
                 *values++, FORMAT(call.arguments, array_name(generator, field), row));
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
