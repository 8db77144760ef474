#include "runtime/io/restart/restart.h"

#include <math.h>
#include <string.h>

#include "runtime/io/checkpoint.h"
#include "runtime/io/restart/changes.h"
#include "runtime/io/restart/identity.h"

/* The attribute that holds a scalar, or NULL for one that no later step depends on. */
static const char *scalar_attribute(arena_t *arena, const program_t *program, int number)
{
    const scalar_t *scalar = &program->scalars.items[number];
    if (scalar->declared)
        return arena_format(arena, "scalar_%.*s", NC_MAX_NAME - (int)strlen("scalar_"),
                            scalar->name);
    return number && number == program->stop_scalar ? "stopped" : NULL;
}

static const char *mask_attribute(arena_t *arena, const field_t *field)
{
    return arena_format(arena, "mask_%.*s", NC_MAX_NAME - (int)strlen("mask_"), field->name);
}

/* ---- Saving ---- */

static void add_mask_sizes(ncfile_t *file, const program_t *program, const int64_t *sizes)
{
    for (int n = 0; n < program->fields.count && sizes; n++)
        if (sizes[n])
            ncfile_number(file, NC_GLOBAL, mask_attribute(&file->arena, &program->fields.items[n]),
                          NC_INT64, (double)sizes[n]);
}

static void add_scalars(ncfile_t *file, const program_t *program, const double *scalars)
{
    for (int n = 0; n < program->scalars.count; n++) {
        const char *attribute = scalar_attribute(&file->arena, program, n);
        if (attribute)
            ncfile_number(file, NC_GLOBAL, attribute, NC_DOUBLE,
                          isnan(scalars[n]) ? NAN : scalars[n]);
    }
}

bool checkpoint_save(const checkpoint_t *checkpoint, const char *path, state_file_t **pending)
{
    const program_t *program = checkpoint->program;
    sundog_context *context = checkpoint->context;
    engine_t *engine = checkpoint->engine;
    ncfile_t file = {.path = path};
    double *scalars = ARENA_NEW(&file.arena, double, program->scalars.count);
    for (int n = 0; n < program->scalars.count; n++)
        scalars[n] = engine->functions->get_scalar(engine, n);
    origin_list_t origins =
        provenance_list(&file.arena, checkpoint->provenance, checkpoint->inputs, checkpoint->step);
    const lineage_t *lineage = provenance_lineage(checkpoint->provenance, checkpoint->inputs, true);
    if (context->rank == 0) {
        state_file_create(&file, checkpoint->step);
        ncfile_number(&file, NC_GLOBAL, "sundog_checkpoint", NC_INT, CHECKPOINT_VERSION);
        identity_write(&file, program);
        changes_save_paces(&file, checkpoint->inputs->clock);
        add_scalars(&file, program, scalars);
        intervals_save(checkpoint->intervals, checkpoint->step, scalars, &file);
        add_mask_sizes(&file, program, checkpoint->mask_sizes);
        origins_write(&origins, &file);
        ncfile_text(&file, NC_GLOBAL, LINEAGE_ATTRIBUTE, lineage_text(&file.arena, lineage));
        const char *marks = series_marks(checkpoint->series);
        if (marks[0])
            ncfile_text(&file, NC_GLOBAL, "series", marks);
        inputs_save_coordinates(checkpoint->inputs, &file);
    }
    ncvar_list_t all = ncvar_all(&file.arena, program);
    intervals_list_tallies(checkpoint->intervals, checkpoint->step, &file.arena, &all);
    return state_file_save(&file, checkpoint->inputs, &all, pending);
}

/* ---- Restoring ---- */

/* A checkpoint's file, with what has been read of its attributes. */
typedef struct saved {
    input_file_t file;
    long long step;
    double *scalars; /* by number */
    bool has_origins;
    origin_list_t origins;
    changes_t changes;
} saved_t;

static bool read_attributes(saved_t *saved, const program_t *program)
{
    input_file_t *file = &saved->file;
    if (!checkpoint_number(file, "step", NC_INT64, &saved->step))
        return false;
    if (saved->step < 0 || saved->step > MOST_STEPS)
        return fail("'%s' is damaged: its step is %lld", file->path, saved->step);
    saved->scalars = ARENA_NEW(&file->arena, double, program->scalars.count);
    for (int n = 0; n < program->scalars.count; n++) {
        const char *attribute = scalar_attribute(&file->arena, program, n);
        if (attribute && !checkpoint_number(file, attribute, NC_DOUBLE, &saved->scalars[n]))
            return false;
    }
    saved->has_origins = origins_read(file, &saved->origins);
    return true;
}

static bool accept_file(const checkpoint_t *checkpoint, saved_t *saved)
{
    input_file_t *file = &saved->file;
    file->exact = true;
    if (!files_parse(file) ||
        !changes_accept(&saved->changes, file, checkpoint->program, checkpoint->allow) ||
        !read_attributes(saved, checkpoint->program))
        return false;
    if (!saved->has_origins)
        return inputs_check_as_stored(checkpoint->inputs, file->path);
    return checkpoint->started || checkpoint->allow & SUNDOG_ALLOW_NEW_INPUTS ||
           provenance_check_reads(checkpoint->provenance, &saved->origins, file->path);
}

static void restore_mask_sizes(input_file_t *file, const program_t *program, int64_t *sizes)
{
    failure_t kept = *failure_last();
    for (int n = 0; n < program->fields.count && sizes; n++)
        if (!checkpoint_number(file, mask_attribute(&file->arena, &program->fields.items[n]),
                               NC_INT64, &sizes[n]))
            sizes[n] = 0;
    *failure_last() = kept;
}

static bool restore_state(const checkpoint_t *checkpoint, saved_t *saved)
{
    const program_t *program = checkpoint->program;
    engine_t *engine = checkpoint->engine;
    for (int n = 0; n < program->scalars.count; n++)
        if (scalar_attribute(&saved->file.arena, program, n))
            engine->functions->set_scalar(engine, n, saved->scalars[n]);
    ncvar_list_t all = ncvar_all(&saved->file.arena, program);
    bool well = intervals_restore(checkpoint->intervals, &saved->file, &all);
    FOR_EACH (stored, all) {
        well = well && files_read(&saved->file, engine, stored);
        files_note_change(engine, stored);
    }
    return well;
}

/* Collective. Follows the restoring of the fields and scalars. */
static void go_on(const checkpoint_t *checkpoint, saved_t *saved)
{
    inputs_t *inputs = checkpoint->inputs;
    changes_apply(&saved->changes, &saved->file, inputs->clock, saved->step);
    lineage_restore(&checkpoint->provenance->lineage, &saved->file, saved->step,
                    text_string(&saved->changes.words));
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing)
            forcing_forget((*input)->forcing);
    if (saved->has_origins)
        provenance_resume(checkpoint->provenance, inputs, &saved->origins, saved->step);
}

bool checkpoint_restore(checkpoint_t *checkpoint, const char *path)
{
    sundog_context *context = checkpoint->context;
    saved_t saved = {0};
    checkpoint->step = -1;
    bool well = checkpoint_open(context, &saved.file, path) &&
                context_agree(context, accept_file(checkpoint, &saved)) &&
                inputs_restore_coordinates(checkpoint->inputs, &saved.file);
    if (well) {
        checkpoint->step = saved.step;
        const char *marks = files_text(&saved.file.arena, saved.file.netcdf, NC_GLOBAL, "series");
        restore_mask_sizes(&saved.file, checkpoint->program, checkpoint->mask_sizes);
        series_close(checkpoint->series);
        series_set_marks(checkpoint->series, marks);
        well = context_agree(context, restore_state(checkpoint, &saved));
    }
    if (well)
        go_on(checkpoint, &saved);
    changes_free(&saved.changes);
    files_close(&saved.file);
    return well;
}
