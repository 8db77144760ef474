/* The header of a file of series: CF's orthogonal representation of the feature timeSeries. */
#include <netcdf.h>
#include <netcdf_mem.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/files.h"
#include "runtime/io/series_file.h"
#include "runtime/io/variables.h"

typedef struct header {
    arena_t arena;
    const program_t *program;
    const point_list_t *list;
    int file;
    int status;                     /* the first failure */
    int time, station, name_length; /* dimensions */
    size_t longest_name;
    text_t coordinates;
} header_t;

static void keep(header_t *header, int status)
{
    if (header->status == NC_NOERR)
        header->status = status;
}

static void put_text(header_t *header, int variable, const char *attribute, const char *text)
{
    keep(header, nc_put_att_text(header->file, variable, attribute, strlen(text), text));
}

static int define(header_t *header, const char *name, nc_type type, int first, int second)
{
    int variable = 0;
    keep(header, nc_def_var(header->file, name, type, second < 0 ? 1 : 2,
                            (const int[]){first, second}, &variable));
    return variable;
}

static void define_column(header_t *header, const char *name)
{
    static const struct {
        const char *short_name, *name, *units;
    } places[] = {{"lon", "longitude", "degrees_east"}, {"lat", "latitude", "degrees_north"}};
    int variable = define(header, name, NC_DOUBLE, header->station, -1);
    text_add(&header->coordinates, " %s", name);
    for (int n = 0; n < COUNT_OF(places); n++) {
        if (!strcasecmp(name, places[n].short_name) || !strcasecmp(name, places[n].name)) {
            put_text(header, variable, "standard_name", places[n].name);
            put_text(header, variable, "units", places[n].units);
        }
    }
}

static void define_stations(header_t *header)
{
    int names = define(header, "station_name", NC_CHAR, header->station, header->name_length);
    put_text(header, names, "long_name", "station name");
    put_text(header, names, "cf_role", "timeseries_id");
    put_text(header, names, "_Encoding", "utf-8");
    text_add(&header->coordinates, "station_name");
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (!axes_have(header->program->domain.axes, axis))
            continue;
        const char name[] = {axis_letter(axis), '\0'};
        put_text(header, define(header, name, NC_INT, header->station, -1), "long_name",
                 arena_format(&header->arena, "index along %s", name));
        text_add(&header->coordinates, " %s", name);
    }
    FOR_EACH (column, header->list->columns)
        define_column(header, *column);
}

/* What is said of `time` is then said of that scalar, and not of the steps that a series counts. */
static bool has_scalar_time(const program_t *program)
{
    FOR_EACH (scalar, program->scalars)
        if (scalar->declared && !strcmp(scalar->name, "time"))
            return true;
    return false;
}

/* In the order that they have in a row. */
static void define_rows(header_t *header)
{
    int step = define(header, "step", NC_DOUBLE, header->time, -1);
    put_text(header, step, "long_name", "step number");
    put_text(header, step, HIDDEN_FROM_CDO);
    int time = define(header, "time", NC_DOUBLE, header->time, -1);
    put_text(header, time, "standard_name", "time");
    put_text(header, time, "axis", "T");
    put_text(header, time, "units", "1");
    if (!has_scalar_time(header->program))
        keep(header, stored_describe(header->file, time, header->program, "time"));
    const double missing = NAN;
    FOR_EACH (series, header->list->series) {
        int variable = define(header, *series, NC_DOUBLE, header->time, header->station);
        keep(header, stored_describe(header->file, variable, header->program, *series));
        put_text(header, variable, "coordinates", text_string(&header->coordinates));
        keep(header,
             nc_put_att_double(header->file, variable, "_FillValue", NC_DOUBLE, 1, &missing));
    }
}

/* The variables are numbered in the order of define_stations. */
static void put_stations(header_t *header)
{
    const point_list_t *list = header->list;
    size_t count = (size_t)list->points.count;
    char *names = ARENA_NEW(&header->arena, char, count * header->longest_name);
    double *numbers = ARENA_NEW(&header->arena, double, count);
    for (size_t n = 0; n < count; n++)
        memcpy(names + n * header->longest_name, list->points.items[n].name,
               strlen(list->points.items[n].name));
    keep(header, nc_put_var_text(header->file, 0, names));
    int axes = axes_have(header->program->domain.axes, AXIS_K) ? 3 : 2;
    for (int number = 0; number < axes + list->columns.count; number++) {
        for (size_t n = 0; n < count; n++)
            numbers[n] = number < axes ? list->points.items[n].index[number]
                                       : list->points.items[n].values[number - axes];
        keep(header, nc_put_var_double(header->file, 1 + number, numbers));
    }
}

static void write_header(header_t *header)
{
    int file = header->file;
    FOR_EACH (point, header->list->points)
        if (strlen(point->name) > header->longest_name)
            header->longest_name = strlen(point->name);
    put_text(header, NC_GLOBAL, "Conventions", "CF-1.8");
    put_text(header, NC_GLOBAL, "featureType", "timeSeries");
    put_text(header, NC_GLOBAL, "title",
             arena_format(&header->arena, "time series at %s", header->list->name));
    keep(header, nc_def_dim(file, "time", NC_UNLIMITED, &header->time));
    keep(header, nc_def_dim(file, "station", (size_t)header->list->points.count, &header->station));
    keep(header, nc_def_dim(file, "name_length", header->longest_name, &header->name_length));
    define_stations(header);
    define_rows(header);
    keep(header, nc_enddef(file));
    put_stations(header);
}

char *series_netcdf_header(const program_t *program, const point_list_t *list, size_t *size)
{
    header_t header = {.program = program, .list = list, .coordinates.arena = &header.arena};
    NC_memio contents = {0};
    files_lock();
    header.status = nc_create_mem("series", NC_64BIT_OFFSET, 0, &header.file);
    if (header.status == NC_NOERR) {
        write_header(&header);
        keep(&header, nc_close_memio(header.file, &contents));
    }
    files_unlock();
    arena_free(&header.arena);
    *size = contents.size;
    if (header.status == NC_NOERR)
        return contents.memory;
    free(contents.memory);
    fail("cannot describe the series at '%s' in netCDF: %s", list->name,
         nc_strerror(header.status));
    return NULL;
}
