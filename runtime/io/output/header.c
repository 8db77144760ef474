#include "runtime/io/output/header.h"

#include <errno.h>
#include <netcdf.h>
#include <netcdf_meta.h>
#include <string.h>
#if NC_HAS_PARALLEL4
#include <netcdf_par.h>
#endif

#include "runtime/io/atomic_file.h"
#include "runtime/io/output/coordinates.h"

enum { DESCRIPTION_BYTES = 1 << 14 }; /* generous, for the file and for each variable */
enum { TIMES_IN_CHUNK = 512 };

/* ---- These give netCDF's status ---- */

static int describe_run(stream_t *stream, int file)
{
    int status = stored_describe_file(file, stream->program);
    if (!status)
        status = stored_put_text(file, NC_GLOBAL, "history", stream->history);
    return status ? status : stored_put_text(file, NC_GLOBAL, "sundog_output", stream->settings);
}

static int define_along_time(int file, int time, const char *name, nc_type type,
                             const char *long_name, int *variable)
{
    int status = nc_def_var(file, name, type, 1, &time, variable);
    if (!status)
        status = nc_def_var_chunking(file, *variable, NC_CHUNKED, &(size_t){TIMES_IN_CHUNK});
    return status ? status : stored_put_text(file, *variable, "long_name", long_name);
}

static int define_time(const program_t *program, int file, int *time)
{
    int variable = 0, status = nc_def_dim(file, TIME_NAME, NC_UNLIMITED, time);
    if (!status)
        status = define_along_time(file, *time, TIME_NAME, NC_DOUBLE, "time", &variable);
    if (!status)
        status = stored_put_text(file, variable, "axis", "T");
    if (!status)
        status = stored_describe(file, variable, program, TIME_NAME);
    if (!status)
        status = define_along_time(file, *time, STEP_NAME, NC_INT64, "steps done", &variable);
    return status ? status : stored_put_text(file, variable, HIDDEN_FROM_CDO);
}

static int define_variable(const coordinates_t *coordinates, int file, int time,
                           const variable_t *variable)
{
    stored_t stored = coordinates_rename(coordinates, variable->stored);
    size_t chunk[1 + MOST_DIMENSIONS];
    variable_chunk_shape(variable, chunk);
    int number = 0, status = stored_define(file, &stored, time, &number);
    if (!status)
        status = nc_def_var_chunking(file, number, NC_CHUNKED, chunk);
    if (!status)
        status = coordinates_attach(coordinates, &variable->stored, number);
    if (!status)
        status = stored_describe_field(file, number, &stored);
    return status ? status : codec_define(&variable->codec, file, number);
}

/* A file that is made for parallel access can later be opened either way. A host that links a
 * serial netCDF of its own cannot make one. */
static int create_file(const stream_t *stream, const char *path, int *file)
{
    int status = NC_ENOPAR;
#if NC_HAS_PARALLEL4
    if (!stream->compressed && stream->rank_count > 1)
        status = nc_create_par(path, NC_NETCDF4 | NC_CLOBBER, MPI_COMM_SELF, MPI_INFO_NULL, file);
#endif
    (void)stream;
    return status == NC_ENOPAR ? nc_create(path, NC_NETCDF4 | NC_CLOBBER, file) : status;
}

/* ---- The file ---- */

static bool check_netcdf(const stream_t *stream, int status)
{
    return status == NC_NOERR || fail_to_write(stream->path, nc_strerror(status));
}

static bool define_contents(stream_t *stream, const inputs_t *inputs, int file, int descriptor)
{
    int time = 0;
    if (!check_netcdf(stream, nc_set_fill(file, NC_NOFILL, NULL)) ||
        !check_netcdf(stream, describe_run(stream, file)) ||
        !check_netcdf(stream, define_time(stream->program, file, &time)))
        return false;
    const coordinates_t *coordinates = coordinates_define(stream, inputs, file, descriptor);
    int status = NC_NOERR;
    FOR_EACH (variable, stream->variables)
        if (coordinates && !status)
            status = define_variable(coordinates, file, time, variable);
    return coordinates && check_netcdf(stream, status);
}

static bool fill_file(stream_t *stream, const inputs_t *inputs, const replacement_t *place)
{
    off_t bytes = stored_description_bytes(stream->program) +
                  (off_t)DESCRIPTION_BYTES * (3 + stream->variables.count);
    if (!files_reserve(place->descriptor, 0, bytes))
        return fail_to_write(stream->path, strerror(errno));
    int file = -1;
    codec_register();
    if (!check_netcdf(stream, create_file(stream, place->alias, &file)))
        return false;
    bool defined = define_contents(stream, inputs, file, place->descriptor);
    int closed = nc_close(file);
    return defined && check_netcdf(stream, closed);
}

bool header_create(stream_t *stream, const inputs_t *inputs)
{
    replacement_t place;
    files_lock();
    bool whole = replacement_begin(&place, &stream->arena, stream->path, true) &&
                 fill_file(stream, inputs, &place);
    files_unlock();
    return replacement_end(&place, whole);
}

static bool check_attributes(stream_t *stream, int file)
{
    static const char *const cure = "Move it away, or name another file";
    arena_t *arena = &stream->arena;
    const char *settings = files_text(arena, file, NC_GLOBAL, "sundog_output");
    if (strcmp(files_text(arena, file, NC_GLOBAL, "model"), stored_model(arena, stream->program)) !=
            0 ||
        !settings[0])
        return fail("the restarted run cannot go on with '%s', which is not an output of this "
                    "model. %s",
                    stream->path, cure);
    if (strcmp(settings, stream->settings) != 0)
        return fail("the restarted run cannot go on with '%s', which has %s and not %s. %s",
                    stream->path, settings, stream->settings, cure);
    stream->history = arena_format(arena, "%s\n%s", files_text(arena, file, NC_GLOBAL, "history"),
                                   stream->history);
    return true;
}

bool header_check(stream_t *stream)
{
    input_file_t file;
    bool same = files_open(&file, stream->path) && files_parse(&file) &&
                check_attributes(stream, file.netcdf);
    files_close(&file);
    return same;
}
