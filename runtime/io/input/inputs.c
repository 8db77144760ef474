#include "runtime/io/input/inputs.h"

#include <xxhash.h>

/* ---- The list ---- */

static bool open_collection(const inputs_t *inputs, input_t *input, const char *name,
                            const char *path, const char *request)
{
    collection_t *collection = &input->collection;
    arena_t *arena = &collection->arena;
    if (!target_find(&input->target, inputs->program, arena_format(arena, "%s", name)))
        return false;
    collection->path = arena_format(arena, "%s", path);
    collection->request = arena_format(arena, "%s", request);
    collection->stored = input->target.stored;
    collection->run = inputs->clock->units;
    collection->by_names = inputs->allow & SUNDOG_ALLOW_OTHER_DATES;
    if (!collection_open(collection))
        return false;
    return input->target.kind != TARGET_COLUMN || pacing_forces(&collection->pacing) ||
           fail_call("a column is read only as forcing, with every=N or by=date; give constant "
                     "values of '%s' in its list of points",
                     name);
}

/* A file may appear or grow while the ranks look, and nodes may have folders of their own. */
static bool ranks_agree(const inputs_t *inputs, const collection_t *collection)
{
    uint64_t digest = XXH3_64bits_withSeed(collection->times.seconds,
                                           sizeof(double) * (size_t)collection->times.count,
                                           (uint64_t)collection->count);
    return context_all_same(inputs->context, digest + (uint64_t)collection->files.count) ||
           fail("the ranks find different records at '%s'", collection->path);
}

static bool set_up(inputs_t *inputs, input_t *input, int64_t steps)
{
    collection_t *collection = &input->collection;
    target_attach(&input->target, &collection->arena, inputs->clock, inputs->context->rank == 0);
    if (!ranks_agree(inputs, collection) || !inputs_align(inputs, input))
        return false;
    if (!pacing_forces(&collection->pacing))
        return true;
    input->forcing = ARENA_NEW(&collection->arena, forcing_t, 1);
    *input->forcing = (forcing_t){.context = inputs->context, collection, &input->target};
    return forcing_create(input->forcing, steps, inputs->allow & SUNDOG_ALLOW_OTHER_DATES);
}

input_t *inputs_open(inputs_t *inputs, const char *name, const char *path, const char *request,
                     int64_t steps)
{
    arena_t arena = {0};
    input_t *input = ARENA_NEW(&arena, input_t, 1);
    input->collection.arena = arena;
    if (context_agree(inputs->context, open_collection(inputs, input, name, path, request)) &&
        set_up(inputs, input, steps))
        return input;
    input_free(input);
    return NULL;
}

bool inputs_fill(const inputs_t *inputs, input_t *input, engine_t *engine)
{
    bool done = collection_fill(&input->collection, input->collection.first_record, engine);
    collection_leave(&input->collection);
    files_note_change(engine, &input->target.stored);
    return context_agree(inputs->context, done);
}

void input_free(input_t *input)
{
    if (input->forcing)
        forcing_destroy(input->forcing);
    arena_free(&input->site_arena);
    collection_leave(&input->collection);
    arena_t arena = input->collection.arena; /* which holds the input itself */
    arena_free(&arena);
}

void inputs_keep(inputs_t *inputs, input_t *input)
{
    input_keep_site(&inputs->atlas, input, true);
    int kept = 0;
    FOR_EACH (old, inputs->list) {
        if (!target_covers(&input->target, &(*old)->target)) {
            inputs->list.items[kept++] = *old;
            continue;
        }
        target_take_over(&input->target, &(*old)->target);
        input_free(*old);
    }
    inputs->list.count = kept;
    LIST_PUSH(&inputs->arena, inputs->list, input);
}

void inputs_free(inputs_t *inputs)
{
    FOR_EACH (input, inputs->list) {
        target_detach(&(*input)->target);
        input_free(*input);
    }
    arena_free(&inputs->atlas.arena);
    arena_free(&inputs->arena);
}

/* ---- Forcing ---- */

bool inputs_are_forcing(const inputs_t *inputs, const ncvar_t *stored)
{
    FOR_EACH (input, inputs->list) {
        const ncvar_t *own = &(*input)->target.stored;
        if ((*input)->forcing && (*input)->target.kind == TARGET_FIELDS &&
            own->first < stored->first + stored->count && stored->first < own->first + own->count)
            return true;
    }
    return false;
}

bool inputs_follow_dates(const inputs_t *inputs)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->collection.pacing.by_date)
            return true;
    return false;
}

/* The steps of a prepared program assign the blend whether or not it has records. */
static bool check_blend(const inputs_t *inputs, const blend_t *blend)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing && (*input)->forcing->blend == blend)
            return true;
    return fail_call("the program was prepared for linear forcing of '%s', but the run has none",
                     blend->target.stored.name);
}

bool inputs_cover(const inputs_t *inputs, int64_t steps, const horizon_t *horizon)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing && !forcing_cover((*input)->forcing, steps, horizon))
            return false;
    return true;
}

bool inputs_renew(const inputs_t *inputs, int64_t steps)
{
    const blends_t *blends = inputs->program->blends;
    for (int n = 0; blends && n < blends->list.count; n++)
        if (!check_blend(inputs, &blends->list.items[n]))
            return false;
    FOR_EACH (input, inputs->list) {
        (*input)->renewed = false;
        if ((*input)->forcing && !forcing_renew((*input)->forcing, steps, &(*input)->renewed))
            return false;
    }
    return true;
}

int64_t inputs_steps_until_due(const inputs_t *inputs, int64_t steps, int64_t most)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing)
            most = forcing_steps_until_due((*input)->forcing, steps, most);
    return most;
}

void inputs_rest(const inputs_t *inputs)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing)
            read_ahead_rest(&(*input)->forcing->ahead);
}

bool inputs_check_overdue(const inputs_t *inputs, int64_t steps)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->collection.pacing.every &&
            !counted_check_overdue(&(*input)->forcing->counted, steps))
            return false;
    return true;
}
