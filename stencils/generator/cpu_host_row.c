#include "stencils/generator/cpu_host_row.h"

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
                         .rows_ahead = loop->ahead[AXIS_J]};
    int_list_t streamed = row_loop_streamed(loop);
    for (int row = 0; row < body->rows.end && body->stores.count * body->rows.end > 1; row++)
        FOR_EACH (field, streamed)
            LIST_PUSH(arena, staging.stores, {.read = {.symbol = *field, .offset[AXIS_J] = row}});
    if (generator->variant.stages_loads) {
        walk_t walk = body_walk(arena, body);
        staging.loads = staging_find_loads(generator, &walk);
    }
    if (!staging.loads.count && !staging.stores.count)
        return NULL;
    staging_declare(&staging);
    return arena_copy(arena, &staging, sizeof(staging));
}
