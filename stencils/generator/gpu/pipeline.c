/* Planning a marching kernel: its stages, its loads, and which of those get windows. */
#include "stencils/generator/gpu/march.h"

enum { VECTOR_BYTES = 16 };

int pipeline_vector(const generator_t *generator, const pipeline_t *pipeline, int field)
{
    return min_int(pipeline->width, VECTOR_BYTES / type_size(generator->fields[field].type));
}

reuse_buffer_t pipeline_stage(const pipeline_t *pipeline, int stage)
{
    const range_t here = range_make(0, 1, 1);
    return stage < pipeline->reuse.buffers.count ? pipeline->reuse.buffers.items[stage]
                                                 : (reuse_buffer_t){.needed = {here, here, here}};
}

body_t pipeline_body(generator_t *generator, const pipeline_t *pipeline, int stage)
{
    reuse_buffer_t buffer = pipeline_stage(pipeline, stage);
    body_t body = body_of(generator, &pipeline->reuse.nest);
    store_list_t stores =
        buffer.value ? (store_list_t){&(store_t){buffer.symbol, buffer.value}, 1, 1} : body.stores;
    body.stores = (store_list_t){0};
    FOR_EACH (store, stores)
        for (int column = 0; column < pipeline->width; column++)
            LIST_PUSH(generator->code.arena, body.stores,
                      {store->field,
                       expr_shift(generator->pool, store->value, (const int[]){column, 0, 0})});
    if (pipeline->axis == AXIS_K) {
        body.rows = range_make(buffer.needed[AXIS_J].begin,
                               buffer.needed[AXIS_J].end + pipeline->rows - 1, 1);
        body.levels = range_make(body.levels.begin + buffer.needed[AXIS_K].begin,
                                 body.levels.end + buffer.needed[AXIS_K].end - 1, 1);
    }
    return body;
}

/* ---- Loads ---- */

static bool has_load(const expr_t *read)
{
    return read->op == OP_READ && read->symbol >= 0 && axes_have(read->axes, AXIS_I) &&
           !read->looked_up && !read->fixed_level;
}

/* The load of just this read. */
static load_t load_of(const generator_t *generator, const pipeline_t *pipeline, const expr_t *read,
                      range_t needed)
{
    int element =
        wrap_index(read->offset[AXIS_I], pipeline_vector(generator, pipeline, read->symbol));
    int offset[AXIS_COUNT] = {-element};
    offset[pipeline->axis] = -read->offset[pipeline->axis];
    needed = axes_have(read->axes, pipeline->axis)
                 ? range_shift(needed, read->offset[pipeline->axis])
                 : range_make(0, 1, 1);
    return (load_t){expr_shift(generator->pool, read, offset), 1U << element, needed.end - 1,
                    needed.end - 1, .earliest = needed.begin};
}

load_t *pipeline_load(const generator_t *generator, const pipeline_t *pipeline, const expr_t *read,
                      int lead)
{
    if (!has_load(read))
        return NULL;
    load_t wanted = load_of(generator, pipeline, read, range_make(lead, lead + 1, 1));
    FOR_EACH (load, pipeline->loads)
        if (load->read == wanted.read && load->oldest <= wanted.newest &&
            wanted.newest <= load->newest)
            return load;
    return NULL;
}

static void join_loads(load_t *load, const load_t *other)
{
    load->elements |= other->elements;
    load->stage = min_int(load->stage, other->stage);
    load->oldest = min_int(load->oldest, other->oldest);
    load->newest = max_int(load->newest, other->newest);
    load->earliest = min_int(load->earliest, other->earliest);
}

static void add_stage(generator_t *generator, pipeline_t *pipeline, int stage)
{
    range_t needed = pipeline_stage(pipeline, stage).needed[pipeline->axis];
    body_t body = pipeline_body(generator, pipeline, stage);
    dag_t dag = body_dag(&body);
    pipeline->warm_up = max_int(pipeline->warm_up, range_count(needed) - 1);
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;

        if (!has_load(read))
            continue;
        load_t wanted = load_of(generator, pipeline, read, needed);
        wanted.stage = stage;
        load_t *known = pipeline_load(generator, pipeline, read, needed.end - 1);
        if (known)
            join_loads(known, &wanted);
        else
            LIST_PUSH(generator->code.arena, pipeline->loads, wanted);
    }
}

static int window_registers(const generator_t *generator, const load_t *load)
{
    return (load->newest - load->oldest) * __builtin_popcount(load->elements) *
           type_size(generator->fields[load->read->symbol].type) / 4;
}

/* All loads of one vector as one window, and the number that this saves. */
static load_t window_of(const pipeline_t *pipeline, const load_t *load, int *saved)
{
    load_t window = *load;
    *saved = -1;
    FOR_EACH (other, pipeline->loads) {
        if (other->read == load->read) {
            join_loads(&window, other);
            ++*saved;
        }
    }
    return window;
}

/* Takes the window that saves most for each register. False if none fits. */
static bool add_window(const generator_t *generator, pipeline_t *pipeline, int *room)
{
    load_t best = {0};
    double most = 0;
    FOR_EACH (load, pipeline->loads) {
        int saved;
        load_t window = window_of(pipeline, load, &saved);
        double worth = saved ? (double)saved / (window.newest - window.oldest) : 0;
        if (worth > most && window_registers(generator, &window) <= *room) {
            best = window;
            most = worth;
        }
    }
    if (!best.read)
        return false;
    int kept = 0;
    FOR_EACH (load, pipeline->loads)
        if (load->read != best.read)
            pipeline->loads.items[kept++] = *load;
    pipeline->loads.items[kept] = best;
    pipeline->loads.count = kept + 1;
    *room -= window_registers(generator, &best);

    return true;
}

static bool leads_its_field(const generator_t *generator, const pipeline_t *pipeline,
                            const load_t *load)
{
    const int *offset = load->read->offset;
    bool leads = is_in_memory(generator, load->read->symbol) && !offset[AXIS_I];
    FOR_EACH (other, pipeline->loads)
        leads &= other->read != load->read || other->newest <= load->newest;
    return leads;
}

static void find_leading_loads(const generator_t *generator, pipeline_t *pipeline)
{
    FOR_EACH (load, pipeline->loads) {
        int row = load->read->offset[AXIS_J];
        load->leads =
            leads_its_field(generator, pipeline, load) && row >= 0 && row < pipeline->rows;
    }
    FOR_EACH (load, pipeline->loads) {
        load->newest += load->leads && generator->variant.preloads;
        load->stage = load->leads ? 0 : load->stage;
    }
}

pipeline_t pipeline_make(generator_t *generator, const loop_nest_t *nest)
{
    const variant_t *variant = &generator->variant;
    pipeline_t pipeline = {march_axis(generator->pool, generator->kernel->nests.items),
                           variant->width, .rows = variant->rows};
    pipeline.reuse = march_reuse(generator->code.arena, generator->pool, &generator->target, nest,
                                 pipeline.axis);
    for (int stage = 0; stage < pipeline_stages(&pipeline); stage++)
        add_stage(generator, &pipeline, stage);
    for (int room = variant->window; add_window(generator, &pipeline, &room);)
        continue;
    find_leading_loads(generator, &pipeline);
    return pipeline;
}
