#include "runtime/io/output/header.h"

#include <math.h>
#include <string.h>

#include "runtime/io/time_axis.h"

enum { TIMES_IN_CHUNK = 512 };

static int define_stamp(ncfile_t *file, int time, const stamp_t *stamp)
{
    const int dimensions[] = {time, stamp->width > 1 ? ncfile_dimension(file, "time_ends", 2) : 0};
    const size_t chunk[] = {TIMES_IN_CHUNK, 2};
    int variable = ncfile_variable(file, stamp->name, stamp->type, stamp->width, dimensions);
    ncfile_check(file, nc_def_var_chunking(file->netcdf, variable, NC_CHUNKED, chunk));
    return variable;
}

/* A field may have methods already, from its input or its description. They come first, as CF has
 * them in the order in which they were applied. */
static void add_method(ncfile_t *file, int variable, const tally_t *tally)
{
    static const char *const methods[] = {[SUNDOG_MEAN] = "time: mean",
                                          [SUNDOG_MIN] = "time: minimum",
                                          [SUNDOG_MAX] = "time: maximum"};
    if (!tally || file->failed)
        return;
    const char *method = methods[tally->statistic], *point = "time: point";
    char *old = files_text(&file->arena, file->netcdf, variable, "cell_methods");
    char *last = strstr(old, point) ? strstr(old, point) : strstr(old, method);
    if (last && (strcmp(last, point) == 0 || strcmp(last, method) == 0))
        *last = '\0';
    const char *blank = old[0] && old[strlen(old) - 1] != ' ' ? " " : "";
    ncfile_text(file, variable, "cell_methods",
                arena_format(&file->arena, "%s%s%s", old, blank, method));
}

/* Returns the dimension of time. The bounds take their units and calendar from the time. */
static int define_stamps(ncfile_t *file, const stream_t *stream)
{
    int time = ncfile_dimension(file, TIME_NAME, NC_UNLIMITED);
    for (int n = 0; n < stream->stamps.count; n++) {
        const stamp_t *stamp = &stream->stamps.items[n];
        int variable = define_stamp(file, time, stamp);
        if (n == STAMP_TIME) {
            ncfile_text(file, variable, "long_name", "time");
            ncfile_text(file, variable, "axis", "T");
            ncvar_describe(file, variable, stream->program, TIME_NAME);
            if (stream->choices.options.statistics)
                ncfile_text(file, variable, "bounds", BOUNDS_NAME);
        } else if (n == STAMP_STEP) {
            ncfile_text(file, variable, "long_name", "steps done");
            ncfile_hide_from_cdo(file, variable);
        } else if (stamp->number) {
            ncfile_number(file, variable, "_FillValue", stamp->type, NAN);
            ncvar_describe(file, variable, stream->program, stamp->number->name);
            add_method(file, variable, stamp->tally);
        }
    }
    return time;
}

static void define_variables(ncfile_t *file, const stream_t *stream, int time)
{
    ncvar_list_t stored = {0};
    FOR_EACH (variable, stream->variables)
        LIST_PUSH(&file->arena, stored, variable->stored);
    const int *ids =
        coordinates_define_fields(stream->coordinates, file, time, &stored, stream->choices.crop);
    for (int n = 0; n < stored.count; n++) {
        codec_define(&stream->variables.items[n].codec, file, ids[n]);
        add_method(file, ids[n], stream->variables.items[n].tally);
    }
}

bool header_create(stream_t *stream)
{
    ncfile_t file = {.path = stream->path, .trial = stream->trial};
    ncfile_create(&file, 0);
    codec_register();
    ncvar_describe_file(&file, stream->program);
    ncfile_text(&file, NC_GLOBAL, "history", stream->history);
    ncfile_text(&file, NC_GLOBAL, "sundog_output", stream->choices.settings);
    ncfile_text(&file, NC_GLOBAL, LINEAGE_ATTRIBUTE, lineage_text(&file.arena, stream->lineage));
    define_variables(&file, stream, define_stamps(&file, stream));
    if (ncfile_close(&file)) {
        stream->replacement = file.replacement;
        file.replacement = (replacement_t){0};
    }
    return ncfile_finish(&file);
}

static bool check_attributes(stream_t *stream, int file)
{
    arena_t *arena = &stream->arena;
    const char *settings = files_text(arena, file, NC_GLOBAL, "sundog_output");
    if (!settings[0])
        return fail_to_continue(stream->path, "it is not an output of this model");
    if (!lineage_check(stream->lineage, file, stream->path, &stream->last_own))
        return false;
    if (strcmp(settings, stream->choices.settings) != 0)
        return fail_to_continue(stream->path, "it has %s and not %s", settings,
                                stream->choices.settings);
    stream->history = arena_format(arena, "%s\n%s", files_text(arena, file, NC_GLOBAL, "history"),
                                   stream->history);
    return true;
}

bool header_check(stream_t *stream)
{
    input_file_t file;
    bool same = files_open(&file, stream->path) && files_parse(&file) &&
                check_attributes(stream, file.netcdf) &&
                time_check_units(stream->program, stream->path, file.netcdf);
    files_close(&file);
    return same;
}
