#include "stencils/generator/cpu_host_row.h"

static bool is_apart(const row_loop_t *loop)
{
    const variant_t *variant = &loop->body.generator->variant;
    return variant->stores_apart && !variant->stages_loads && loop->body.in_row &&
           loop->body.rows.end == 1 && !loop->guard && !loop->prelude;
}

/* A row is aligned to its first store, so an only one needs no buffer. */
const staging_t *host_row_stage(const row_loop_t *loop)
{
    const body_t *body = &loop->body;
    generator_t *generator = body->generator;
    arena_t *arena = generator->code.arena;
    if (!body->in_row || is_apart(loop))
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

/* The stores that are not streamed join the last loop, as the others may read what they replace.
 * For the same reason, all loops must then have the same edges between strips. */
void host_row_write(const row_loop_t *loop)
{
    arena_t *arena = loop->body.generator->code.arena;
    int_list_t streamed = is_apart(loop) ? row_loop_streamed(loop) : (int_list_t){0};
    if (!streamed.count) {
        row_loop_write(loop);
        return;
    }
    row_loop_t one = *loop;
    one.whole = &loop->body;
    one.turns = streamed.count;
    one.moves_strip &= streamed.count == loop->body.stores.count;
    for (; one.turn < one.turns; one.turn++) {
        one.body.stores = (store_list_t){0};
        FOR_EACH (store, loop->body.stores)
            if (store->field == streamed.items[one.turn])
                LIST_PUSH(arena, one.body.stores, *store);
        FOR_EACH (store, loop->body.stores)
            if (one.turn == one.turns - 1 && list_find(&streamed, store->field) < 0)
                LIST_PUSH(arena, one.body.stores, *store);
        row_loop_write(&one);
    }
}
