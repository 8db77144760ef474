#include "runtime/io/restart/provenance.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/io/restart/digest.h"

#define OPT_OUT "--allow new-inputs"

static origin_t origin_of(const input_t *input, uint64_t digest)
{
    return (origin_t){input->stored.name,     input->file.path,       input->request,
                      input->selection.every, input->selection.after, digest};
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
        if (strcmp(origin->field, field) == 0 && (origin->every > 0) == forced)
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

/* Collective. With the digest of the record that a step used. It is read again, so that forcing
 * costs nothing more in a run without checkpoints. */
static origin_t forcing_at(inputs_t *inputs, input_t *input, int64_t step)
{
    digester_t digester = digester_make(inputs->engine, &input->stored, false);
    bool read = input_fill(input, &digester.base, step ? step - 1 : 0);
    uint64_t digest = digester_finish(&digester, inputs->context);
    return origin_of(input, context_agree(inputs->context, read) ? digest : 0);
}

/* The number of steps, from `step` on, after which a forcing takes its next record. */
static int64_t next_due(const origin_t *forcing, int64_t step)
{
    if (step <= forcing->after)
        return forcing->after;
    return step + (forcing->every - (step - forcing->after) % forcing->every) % forcing->every;
}

/* What keeps a forcing from following a saved one after a step; or NULL. */
static const char *find_break(const origin_t *saved, const origin_t *own, int64_t step)
{
    if (own->after >= step)
        return saved->every && own->after > next_due(saved, step) ? "starts too late" : NULL;
    if (!saved->every)
        return "would start in its middle";
    if (own->every != saved->every || next_due(own, step) != next_due(saved, step))
        return "changes its records at other steps";
    return saved->digest && own->digest != saved->digest ? "has other values for that step" : NULL;
}

/* `own` is NULL if the field is no longer forced. */
static void object_if_broken(provenance_t *provenance, const origin_t *saved, const origin_t *own,
                             int64_t step)
{
    const char *fault = own ? find_break(saved, own, step) : "";
    if (!fault)
        return;
    int64_t due = saved->every ? next_due(saved, step) : step;
    text_t message = {.arena = &provenance->arena};
    text_add(&message, "at the checkpoint's step %" PRId64 ", '%s' was ", step, saved->field);
    if (saved->every)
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

/* Collective. The input is freed if this fails. */
static bool read_into(inputs_t *inputs, input_t *input, engine_t *engine, const ncvar_t *stored,
                      const char *path, const char *request, int64_t steps)
{
    if (inputs_read(inputs, input, engine, stored, path, request, steps))
        return true;
    input_free(input);
    return false;
}

static bool read_at_start(provenance_t *provenance, inputs_t *inputs, input_t *input,
                          const ncvar_t *stored, const char *path, const char *request)
{
    digester_t digester = digester_make(inputs->engine, stored, true);
    if (!read_into(inputs, input, &digester.base, stored, path, request, 0))
        return false;
    if (input->selection.every)
        return true;
    origin_t *earlier = find_origin(&provenance->reads, stored->name, false);
    origin_t origin = origin_copy(&provenance->arena,
                                  origin_of(input, digester_finish(&digester, inputs->context)));
    if (earlier)
        *earlier = origin;
    else
        LIST_PUSH(&provenance->arena, provenance->reads, origin);
    return true;
}

/* A step may have changed a forced field since its record was read. So a forcing that is awaited is
 * first only compared. Anything else is the host model's decision, and takes effect at once. */
static bool read_later(provenance_t *provenance, inputs_t *inputs, input_t *input,
                       const ncvar_t *stored, const char *path, const char *request, int64_t steps)
{
    objection_t *objection = find_objection(provenance, stored->name);
    bool goes_on = false;
    if (objection) {
        digester_t digester = digester_make(inputs->engine, stored, false);
        if (!read_into(inputs, input, &digester.base, stored, path, request, steps))
            return false;
        origin_t own = origin_of(input, digester_finish(&digester, inputs->context));
        goes_on = own.every && !find_break(&objection->saved, &own, steps);
        if (!goes_on)
            input_free(input);
    }
    if (!goes_on && !read_into(inputs, input, inputs->engine, stored, path, request, steps))
        return false;
    if (objection)
        *objection = provenance->objections.items[--provenance->objections.count];
    return true;
}

bool provenance_read(provenance_t *provenance, inputs_t *inputs, const ncvar_t *stored,
                     const char *path, const char *request, int64_t steps)
{
    input_t input = {0};
    if (steps < 0 ? !read_at_start(provenance, inputs, &input, stored, path, request)
                  : !read_later(provenance, inputs, &input, stored, path, request, steps))
        return false;
    inputs_keep(inputs, input);
    return true;
}

uint64_t provenance_start(const provenance_t *provenance)
{
    uint64_t sum = 0;
    FOR_EACH (origin, provenance->reads)
        sum += XXH3_64bits_withSeed(origin->field, strlen(origin->field), origin->digest);
    return sum;
}

const lineage_t *provenance_lineage(provenance_t *provenance, const inputs_t *inputs, bool settle)
{
    lineage_t *lineage = &provenance->lineage;
    if (!lineage->settled)
        lineage_describe_job(lineage, inputs->program, provenance_start(provenance));
    lineage->settled |= settle;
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
        if (input->selection.every && !find_objection(provenance, input->stored.name))
            LIST_PUSH(arena, all, forcing_at(inputs, input, step));
    FOR_EACH (objection, provenance->objections)
        if (objection->saved.every)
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
                    arena_format(arena, "%" PRId64 " %" PRId64 " %016" PRIx64, origin->every,
                                 origin->after, origin->digest));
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
        origin.every = strtoll(rest, &rest, 10);
        origin.after = strtoll(rest, &rest, 10);
        origin.digest = strtoull(rest, NULL, 16);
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

static void compare_forcing(provenance_t *provenance, inputs_t *inputs, const origin_list_t *saved,
                            int64_t step)
{
    origin_list_t own = {0};
    FOR_EACH (input, inputs->list)
        if (input->selection.every)
            LIST_PUSH(&provenance->arena, own, forcing_at(inputs, input, step));
    FOR_EACH (forcing, *saved)
        if (forcing->every > 0)
            object_if_broken(provenance, forcing, find_origin(&own, forcing->field, true), step);
    FOR_EACH (forcing, own)
        if (!find_origin(saved, forcing->field, true))
            object_if_broken(provenance, &(origin_t){forcing->field, "", "", 0, 0, 0}, forcing,
                             step);
}

void provenance_resume(provenance_t *provenance, inputs_t *inputs, const origin_list_t *saved,
                       int64_t step)
{
    arena_free(&provenance->arena);
    *provenance = (provenance_t){.lineage = provenance->lineage};
    FOR_EACH (origin, *saved)
        if (!origin->every)
            LIST_PUSH(&provenance->arena, provenance->reads,
                      origin_copy(&provenance->arena, *origin));
    if (!(inputs->allow & SUNDOG_ALLOW_NEW_INPUTS))
        compare_forcing(provenance, inputs, saved, step);
}
