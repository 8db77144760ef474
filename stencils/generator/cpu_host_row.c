#include "stencils/generator/cpu_host_row.h"

/* In a short loop the next turns' loads would wait for these stores, if they are to the same place
 * in another page. The tape's lag keeps them apart. */
static bool may_bypass(const row_loop_t *loop, const staged_row_list_t *stores)
{
    FOR_EACH (row, *stores)
        if (loop->body.generator->fields[row->read.symbol].type != SUNDOG_F64)
            return false;
    return stores->count && !row_loop_is_short(loop);
}

/* A row is aligned to its first store, so an only one needs no buffer. */
const staging_t *host_row_stage(const row_loop_t *loop)
{
    const body_t *body = &loop->body;
    generator_t *generator = body->generator;
    arena_t *arena = generator->code.arena;
    if (!body->in_row)
        return NULL;
    staging_t staging = {.generator = generator,
                         .levels = body->levels,
                         .line = row_loop_line(loop),
                         .rows_ahead = loop->prefetch_distance[AXIS_J]};
    int_list_t streamed = row_loop_streamed(loop);
    for (int row = 0; row < body->rows.end && body->stores.count * body->rows.end > 1; row++)
        FOR_EACH (field, streamed)
            LIST_PUSH(arena, staging.stores, {.read = {.symbol = *field, .offset[AXIS_J] = row}});
    staging.may_bypass = may_bypass(loop, &staging.stores);
    if (generator->variant.stages_loads) {
        dag_t dag = body_dag(arena, body);
        staging.loads = staging_find_loads(generator, &dag);
    }
    if (!staging.loads.count && !staging.stores.count)
        return NULL;
    staging_declare(&staging);
    return arena_copy(arena, &staging, sizeof(staging));
}
