#include "runtime/io/lineage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/io/time_axis.h"

static uint64_t digest_of(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

void lineage_describe_job(lineage_t *lineage, const program_t *program, uint64_t inputs)
{
    arena_t scratch = {0};
    leg_t own = {lineage->restored_step, digest_of(ncvar_signature(&scratch, program)),
                 (inputs + lineage->scalars) | 1, lineage->changes ? lineage->changes : ""};
    arena_free(&scratch);
    lineage->legs.count = lineage->inherited;
    const leg_t *last = lineage->inherited ? &lineage->legs.items[lineage->inherited - 1] : NULL;
    if (!last || last->model != own.model || last->inputs != own.inputs || own.changes[0])
        LIST_PUSH(&lineage->arena, lineage->legs, own);
}

/* ---- In files ---- */

const char *lineage_text(arena_t *arena, const lineage_t *lineage)
{
    text_t text = {.arena = arena};
    FOR_EACH (leg, lineage->legs)
        text_add(&text, "%s%" PRId64 " %016" PRIx64 " %016" PRIx64 "%s%s", text.length ? "\n" : "",
                 leg->step, leg->model, leg->inputs, leg->changes[0] ? " " : "", leg->changes);
    return text_string(&text);
}

/* A file of the first release has only its model, which makes one leg. */
static lineage_t lineage_read(int netcdf)
{
    lineage_t found = {0};
    char *rest = files_text(&found.arena, netcdf, NC_GLOBAL, LINEAGE_ATTRIBUTE);
    for (char *line; rest && rest[0] && (line = strsep(&rest, "\n"));) {
        leg_t leg = {.step = strtoll(line, &line, 10)};
        leg.model = strtoull(line, &line, 16);
        leg.inputs = strtoull(line, &line, 16);
        leg.changes = line + (line[0] == ' ');
        LIST_PUSH(&found.arena, found.legs, leg);
    }
    if (!found.legs.count)
        LIST_PUSH(&found.arena, found.legs,
                  {0, digest_of(files_text(&found.arena, netcdf, NC_GLOBAL, "model")), 0, ""});
    return found;
}

/* How many legs two lineages share from their start. */
static int count_shared(const lineage_t *a, const lineage_t *b)
{
    int count = 0;
    for (; count < min_int(a->legs.count, b->legs.count); count++) {
        const leg_t *x = &a->legs.items[count], *y = &b->legs.items[count];
        if (x->step != y->step || x->model != y->model ||
            (x->inputs && y->inputs && x->inputs != y->inputs))
            break;
    }
    return count;
}

/* A run that goes back to a checkpoint of its own still has its outputs open, with its lineage. */
void lineage_restore(lineage_t *lineage, input_file_t *checkpoint, int64_t step,
                     const char *changes)
{
    lineage_t saved = lineage_read(checkpoint->netcdf);
    if (lineage->settled && !changes[0] && saved.legs.count == lineage->legs.count &&
        count_shared(lineage, &saved) == saved.legs.count) {
        arena_free(&saved.arena);
        lineage->restored_step = step;
        return;
    }
    saved.inherited = saved.legs.count;
    saved.restored_step = step;
    saved.changes = arena_format(&saved.arena, "%s", changes);
    arena_free(&lineage->arena);
    *lineage = saved;
}

bool lineage_refuse(const char *path)
{
    return fail_to_continue(path, "it is an output of a run with other inputs, forcing or changes");
}

static bool has_model(const lineage_t *lineage, uint64_t model)
{
    FOR_EACH (leg, lineage->legs)
        if (leg->model == model)
            return true;
    return false;
}

/* Legs of the output that start at the checkpoint or later are cut off with their records. */
bool lineage_check(const lineage_t *lineage, int netcdf, const char *path, int64_t *last_own)
{
    lineage_t found = lineage_read(netcdf);
    int shared = count_shared(lineage, &found);
    bool same_model = has_model(lineage, found.legs.items[0].model);
    bool is_known = found.legs.count > 1 || found.legs.items[0].inputs;
    bool agrees = shared > 0 && (shared == found.legs.count ||
                                 found.legs.items[shared].step >= lineage->restored_step);
    arena_free(&found.arena);
    *last_own =
        is_known && shared < lineage->inherited ? lineage->legs.items[shared].step : MOST_STEPS;
    if (!same_model)
        return fail_to_continue(path, "it is not an output of this model");
    return !is_known || agrees || lineage_refuse(path);
}
