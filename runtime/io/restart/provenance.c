#include "runtime/io/restart/provenance.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/io/restart/digest.h"
#include "runtime/io/restart/identity.h"

#define OPT_OUT "--allow new-inputs"

static origin_t origin_of(const input_t *input, uint64_t digest)
{
    const collection_t *collection = &input->collection;
    return (origin_t){input->target.stored.name, collection->path, collection->request,
                      collection->pacing,        {NAN, NAN},       digest};
}

static bool is_forcing(const origin_t *origin)
{
    return pacing_forces(&origin->pacing);
}

static origin_t origin_copy(arena_t *arena, origin_t origin)
{
    origin.field = arena_format(arena, "%s", origin.field);
    origin.path = arena_format(arena, "%s", origin.path);
    origin.request = arena_format(arena, "%s", origin.request);
    return origin;
}

static origin_t *find_origin(const origin_list_t *origins, const char *field, bool forced)
{
    FOR_EACH (origin, *origins)
        if (strcmp(origin->field, field) == 0 && is_forcing(origin) == forced)
            return origin;
    return NULL;
}

static objection_t *find_objection(const provenance_t *provenance, const char *field)
{
    FOR_EACH (objection, provenance->objections)
        if (strcmp(objection->saved.field, field) == 0)
            return objection;
    return NULL;
}

/* ---- Does the forcing go on? ---- */

/* Collective. With the digest of the record that the latest step used. It is read again, so that
 * forcing costs nothing more in a run without checkpoints. */
static origin_t forcing_at(const inputs_t *inputs, input_t *input, int64_t step)
{
    origin_t origin = origin_of(input, 0);
    int record = forcing_latest(input->forcing, step, origin.times);
    if (record == NO_RECORD)
        return origin;
    digester_t digester = digester_make(input->target.engine, &input->target.stored, false);
    bool read = collection_fill(&input->collection, record, &digester.base);
    uint64_t digest = digester_finish(&digester, inputs->context);
    origin.digest = context_agree(inputs->context, read) ? digest : 0;
    return origin;
}

/* The number of steps, from `step` on, after which a forcing takes its next record; or may. */
static int64_t next_due(const origin_t *forcing, int64_t step)
{
    return forcing->pacing.every ? step + counted_steps_until_due(&forcing->pacing, step) : step;
}

/* A checkpoint holds the record in a field or a scalar, but not that in a column. */
static int64_t lasts_until(const origin_t *saved, int64_t step)
{
    return strchr(saved->field, '.') ? step : next_due(saved, step);
}

/* What keeps a forcing from following a saved one after a step; or NULL. */
static const char *find_break(const run_clock_t *clock, const origin_t *saved, const origin_t *own,
                              int64_t step)
{
    const pacing_t *old = &saved->pacing, *new = &own->pacing;
    if (new->after >= step)
        return is_forcing(saved) && new->after > lasts_until(saved, step) ? "starts too late"
                                                                          : NULL;
    if (!is_forcing(saved))
        return "would start in its middle";
    if (new->every != old->every || new->linear != old->linear ||
        next_due(own, step) != next_due(saved, step))
        return "changes its records at other steps";
    /* If it starts after the saved record, its timetable says whether that is soon enough. */
    if (!isnan(own->times[0]) && !clock_has_reached(clock, step, own->times[0], saved->times[0]))
        return "has no record of that date";
    return saved->digest && own->digest && own->digest != saved->digest
               ? "has other values for that step"
               : NULL;
}

/* Collective. Lets forcing go on from a saved one, and gives NULL; or says why it cannot. */
static const char *take_up(const inputs_t *inputs, input_t *input, const origin_t *saved,
                           int64_t step)
{
    if (input->collection.pacing.after < step)
        forcing_resume(input->forcing, step, saved->times);
    origin_t own = forcing_at(inputs, input, step);
    const char *fault = find_break(inputs->clock, saved, &own, step);
    if (fault)
        forcing_forget(input->forcing);
    return fault;
}

/* `own` is NULL if the field is no longer forced. */
static void object(provenance_t *provenance, const origin_t *saved, const collection_t *own,
                   const char *fault, int64_t step)
{
    int64_t due = lasts_until(saved, step);
    text_t message = {.arena = &provenance->arena};
    text_add(&message, "at the checkpoint's step %" PRId64 ", '%s' was ", step, saved->field);
    if (is_forcing(saved))
        text_add(&message, "forced by --read '%s=%s:%s'", saved->field, saved->path,
                 saved->request);
    else
        text_add(&message, "not forced");
    if (own)
        text_add(&message, ", and the forcing from '%s:%s' %s", own->path, own->request, fault);
    else
        text_add(&message, ", and now has no forcing");
    text_add(&message,
             "; restart with the same, start new forcing with ,after=%" PRId64 ", or use " OPT_OUT,
             due);
    LIST_PUSH(
        &provenance->arena, provenance->objections,
        {origin_copy(&provenance->arena, *saved), (own ? step : due) + 1, text_string(&message)});
}

bool provenance_permits(const provenance_t *provenance, int64_t last_step)
{
    FOR_EACH (objection, provenance->objections)
        if (last_step >= objection->first_step)
            return fail("%s", objection->message);
    return true;
}

/* ---- Reading ---- */

static bool read_at_start(provenance_t *provenance, const inputs_t *inputs, input_t *input)
{
    if (input->forcing)
        return forcing_start(input->forcing, 0);
    digester_t digester = digester_make(input->target.engine, &input->target.stored, true);
    if (!inputs_fill(inputs, input, &digester.base))
        return false;
    origin_t origin = origin_copy(&provenance->arena,
                                  origin_of(input, digester_finish(&digester, inputs->context)));
    origin_t *earlier = find_origin(&provenance->reads, origin.field, false);
    if (earlier)
        *earlier = origin;
    else
        LIST_PUSH(&provenance->arena, provenance->reads, origin);
    return true;
}

/* A step may have changed a forced field since its record was read. So a forcing that is awaited is
 * first only compared. Anything else is the host model's decision, and takes effect at once. */
static bool read_later(provenance_t *provenance, const inputs_t *inputs, input_t *input,
                       int64_t steps)
{
    objection_t *objection = find_objection(provenance, input->target.stored.name);
    bool goes_on = objection && input->forcing && !take_up(inputs, input, &objection->saved, steps);
    if (!goes_on && !(input->forcing ? forcing_start(input->forcing, steps)
                                     : inputs_fill(inputs, input, input->target.engine)))
        return false;
    if (objection)
        *objection = provenance->objections.items[--provenance->objections.count];
    return true;
}

bool provenance_read(provenance_t *provenance, inputs_t *inputs, const char *name, const char *path,
                     const char *request, int64_t steps)
{
    input_t *input = inputs_open(inputs, name, path, request, steps < 0 ? 0 : steps);
    if (!input)
        return false;
    if (steps < 0 ? !read_at_start(provenance, inputs, input)
                  : !read_later(provenance, inputs, input, steps)) {
        input_free(input);
        return false;
    }
    if (input->forcing)
        input->files = digest_files(inputs->context, &input->collection);
    inputs_keep(inputs, input);
    return true;
}

static uint64_t digest_with_name(const char *name, uint64_t digest)
{
    return XXH3_64bits_withSeed(name, strlen(name), digest);
}

const lineage_t *provenance_lineage(provenance_t *provenance, const inputs_t *inputs, bool settle)
{
    lineage_t *lineage = &provenance->lineage;
    if (lineage->settled)
        return lineage;
    uint64_t sum = identity_of_stages(inputs->program);
    FOR_EACH (origin, provenance->reads)
        sum += digest_with_name(origin->field, origin->digest);
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing)
            sum += digest_with_name((*input)->target.stored.name, (*input)->files);
    lineage_describe_job(lineage, inputs->program, sum);
    lineage->settled = settle;
    return lineage;
}

/* ---- In a checkpoint ---- */

origin_list_t provenance_list(arena_t *arena, const provenance_t *provenance, inputs_t *inputs,
                              int64_t step)
{
    origin_list_t all = {0};
    FOR_EACH (origin, provenance->reads)
        LIST_PUSH(arena, all, *origin);
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing && !find_objection(provenance, (*input)->target.stored.name))
            LIST_PUSH(arena, all, forcing_at(inputs, *input, step));
    FOR_EACH (objection, provenance->objections)
        if (is_forcing(&objection->saved))
            LIST_PUSH(arena, all, objection->saved);
    return all;
}

static const char *attribute_name(arena_t *arena, int number, const char *member)
{
    return arena_format(arena, "input_%d_%s", number + 1, member);
}

void origins_write(const origin_list_t *origins, ncfile_t *file)
{
    arena_t *arena = &file->arena;
    ncfile_number(file, NC_GLOBAL, "inputs", NC_INT, origins->count);
    for (int n = 0; n < origins->count; n++) {
        const origin_t *origin = &origins->items[n];
        ncfile_text(file, NC_GLOBAL, attribute_name(arena, n, "field"), origin->field);
        ncfile_text(file, NC_GLOBAL, attribute_name(arena, n, "path"), origin->path);
        ncfile_text(file, NC_GLOBAL, attribute_name(arena, n, "variable"), origin->request);
        ncfile_text(file, NC_GLOBAL, attribute_name(arena, n, "records"),
                    arena_format(arena, "%" PRId64 " %" PRId64 " %016" PRIx64, origin->pacing.every,
                                 origin->pacing.after, origin->digest));
        if (origin->pacing.by_date)
            ncfile_text(file, NC_GLOBAL, attribute_name(arena, n, "dates"),
                        arena_format(arena, "%d %.17g %.17g", origin->pacing.linear,
                                     origin->times[0], origin->times[1]));
    }
}

static char *member_text(input_file_t *file, int number, const char *member)
{
    return files_text(&file->arena, file->netcdf, NC_GLOBAL,
                      attribute_name(&file->arena, number, member));
}

bool origins_read(input_file_t *file, origin_list_t *origins)
{
    for (int n = 0; member_text(file, n, "field")[0]; n++) {
        origin_t origin = {.field = member_text(file, n, "field"),
                           .path = member_text(file, n, "path"),
                           .request = member_text(file, n, "variable")};
        char *rest = member_text(file, n, "records");
        origin.pacing.every = strtoll(rest, &rest, 10);
        origin.pacing.after = strtoll(rest, &rest, 10);
        origin.digest = strtoull(rest, NULL, 16);
        rest = member_text(file, n, "dates");
        origin.pacing.by_date = rest[0];
        origin.pacing.linear = strtol(rest, &rest, 10);
        for (int which = 0; which < 2; which++)
            origin.times[which] = origin.pacing.by_date ? strtod(rest, &rest) : NAN;
        LIST_PUSH(&file->arena, *origins, origin);
    }
    return nc_inq_attid(file->netcdf, NC_GLOBAL, "inputs", NULL) == NC_NOERR;
}

/* The same option as in the first job passes whatever its file now holds, as --write may have
 * replaced that. A field that was forced is left to the objections. */
bool provenance_check_reads(const provenance_t *provenance, const origin_list_t *saved,
                            const char *checkpoint)
{
    FOR_EACH (own, provenance->reads) {
        const origin_t *first = find_origin(saved, own->field, false);
        if (first ? first->digest == own->digest || (strcmp(first->path, own->path) == 0 &&
                                                     strcmp(first->request, own->request) == 0)
                  : find_origin(saved, own->field, true) != NULL)
            continue;
        return fail("what is read into '%s' from '%s:%s' would be lost: a restart takes the field "
                    "from '%s', whose run %s; leave the read out, or use " OPT_OUT " to ignore it",
                    own->field, own->path, own->request, checkpoint,
                    first ? "started from other values" : "did not read it");
    }
    return true;
}

static bool is_forced(const inputs_t *inputs, const char *name)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing && strcmp((*input)->target.stored.name, name) == 0)
            return true;
    return false;
}

static void compare_forcing(provenance_t *provenance, inputs_t *inputs, const origin_list_t *saved,
                            int64_t step)
{
    FOR_EACH (old, *saved)
        if (is_forcing(old) && !is_forced(inputs, old->field))
            object(provenance, old, NULL, NULL, step);
    FOR_EACH (input, inputs->list) {
        if (!(*input)->forcing)
            continue;
        const origin_t none = {(*input)->target.stored.name, "", "", .times = {NAN, NAN}};
        const origin_t *old = find_origin(saved, none.field, true);
        const char *fault = take_up(inputs, *input, old ? old : &none, step);
        if (fault)
            object(provenance, old ? old : &none, &(*input)->collection, fault, step);
    }
}

void provenance_resume(provenance_t *provenance, inputs_t *inputs, const origin_list_t *saved,
                       int64_t step)
{
    arena_free(&provenance->arena);
    *provenance = (provenance_t){.lineage = provenance->lineage};
    FOR_EACH (origin, *saved)
        if (!is_forcing(origin))
            LIST_PUSH(&provenance->arena, provenance->reads,
                      origin_copy(&provenance->arena, *origin));
    compare_forcing(provenance, inputs, saved, step);
    if (inputs->allow & SUNDOG_ALLOW_NEW_INPUTS)
        provenance->objections.count = 0;
}
