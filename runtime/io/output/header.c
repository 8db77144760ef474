#include "runtime/io/output/header.h"

#include <string.h>

#include "runtime/io/time_axis.h"

enum { TIMES_IN_CHUNK = 512 };

static int define_along_time(ncfile_t *file, int time, const char *name, nc_type type,
                             const char *long_name)
{
    int variable = ncfile_variable(file, name, type, 1, &time);
    ncfile_check(
        file, nc_def_var_chunking(file->netcdf, variable, NC_CHUNKED, &(size_t){TIMES_IN_CHUNK}));
    ncfile_text(file, variable, "long_name", long_name);
    return variable;
}

/* Returns the dimension. */
static int define_time(ncfile_t *file, const program_t *program)
{
    int time = ncfile_dimension(file, TIME_NAME, NC_UNLIMITED);
    int variable = define_along_time(file, time, TIME_NAME, NC_DOUBLE, "time");
    ncfile_text(file, variable, "axis", "T");
    ncvar_describe(file, variable, program, TIME_NAME);
    ncfile_hide_from_cdo(file, define_along_time(file, time, STEP_NAME, NC_INT64, "steps done"));
    return time;
}

bool header_create(stream_t *stream)
{
    ncfile_t file = {.path = stream->path, .trial = stream->trial};
    ncfile_create(&file, 0);
    codec_register();
    ncvar_describe_file(&file, stream->program);
    ncfile_text(&file, NC_GLOBAL, "history", stream->history);
    ncfile_text(&file, NC_GLOBAL, "sundog_output", stream->settings);
    ncfile_text(&file, NC_GLOBAL, LINEAGE_ATTRIBUTE, lineage_text(&file.arena, stream->lineage));
    int time = define_time(&file, stream->program);
    const int *ids = coordinates_define_fields(stream->coordinates, &file, time);
    for (int n = 0; n < stream->variables.count; n++)
        codec_define(&stream->variables.items[n].codec, &file, ids[n]);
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
    if (strcmp(settings, stream->settings) != 0)
        return fail_to_continue(stream->path, "it has %s and not %s", settings, stream->settings);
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
