#include "runtime/io/series/places.h"

#include <math.h>
#include <string.h>

#include "mesh/surface.h"
#include "runtime/io/input/sites.h"

typedef struct place {
    const char *name, *standard_name, *units;
} place_t;

static const place_t ANGLES[2] = {{"lon", "longitude", "degrees_east"},
                                  {"lat", "latitude", "degrees_north"}};
static const place_t PLANE[2] = {{"x", "projection_x_coordinate", NULL},
                                 {"y", "projection_y_coordinate", NULL}};

static bool names_place(const char *name, const place_t *place)
{
    return !strcasecmp(name, place->name) || !strcasecmp(name, place->standard_name);
}

static void describe_place(ncfile_t *file, int variable, const place_t *place)
{
    ncfile_text(file, variable, "standard_name", place->standard_name);
    if (place->units)
        ncfile_text(file, variable, "units", place->units);
}

/* Gives its id, and in `values` room for one at each station. */
static int add_variable(stations_t *stations, const char *name, nc_type type, double **values)
{
    arena_t *arena = &stations->file->arena;
    int id = ncfile_variable(stations->file, name, type, 1, &stations->dimension);
    *values = ARENA_NEW(arena, double, stations->list->points.count);
    LIST_PUSH(arena, stations->variables, {id, *values});
    text_add(&stations->coordinates, " %s", name);
    return id;
}

/* ---- What the list says ---- */

static void add_index(stations_t *stations, const domain_t *domain, int axis)
{
    const point_list_t *list = stations->list;
    ncfile_t *file = stations->file;
    bool listed = domain_is_indirect(domain, 1U << axis), between = axes_have(list->between, axis);
    const char letter[] = {axis_letter(axis), '\0'};
    const char *name = listed ? domain_location(domain, list->axes)->singular : letter;
    double *values;
    ncfile_text(
        file, add_variable(stations, name, between ? NC_DOUBLE : NC_INT, &values), "long_name",
        arena_format(&file->arena, listed ? "number of the %s, from 0" : "index along %s", name));
    FOR_EACH (point, list->points)
        *values++ = between ? point->position[axis] : point->index[axis];
}

static void add_column(stations_t *stations, int column)
{
    const char *name = stations->list->columns.items[column];
    double *values;
    int id = add_variable(stations, name, NC_DOUBLE, &values);
    for (int axis = 0; axis < COUNT_OF(ANGLES); axis++)
        if (names_place(name, &ANGLES[axis]))
            describe_place(stations->file, id, &ANGLES[axis]);
    FOR_EACH (point, stations->list->points)
        *values++ = point->values[column];
}

stations_t stations_define(ncfile_t *file, const domain_t *domain, const point_list_t *list)
{
    stations_t stations = {file, list,
                           ncfile_dimension(file, "station", (size_t)list->points.count),
                           .coordinates.arena = &file->arena};
    FOR_EACH (point, list->points)
        if (strlen(point->name) > stations.name_length)
            stations.name_length = strlen(point->name);
    const int dimensions[] = {stations.dimension,
                              ncfile_dimension(file, "name_length", stations.name_length)};
    stations.names = ncfile_variable(file, "station_name", NC_CHAR, 2, dimensions);
    ncfile_text(file, stations.names, "long_name", "station name");
    ncfile_text(file, stations.names, "cf_role", "timeseries_id");
    ncfile_text(file, stations.names, "_Encoding", "utf-8");
    text_add(&stations.coordinates, "station_name");
    FOR_EACH_AXIS (axis, domain->axes & AXES_ALL & ~(domain->indirect & AXES_J))
        add_index(&stations, domain, axis);
    for (int column = 0; column < list->declared_columns; column++)
        add_column(&stations, column);
    return stations;
}

void stations_put(const stations_t *stations)
{
    ncfile_t *file = stations->file;
    size_t count = (size_t)stations->list->points.count;
    char *names = ARENA_NEW(&file->arena, char, count * stations->name_length);
    FOR_EACH (point, stations->list->points)
        memcpy(names + (size_t)point->origin * stations->name_length, point->name,
               strlen(point->name));
    ncfile_put(file, stations->names, NULL, NULL, names);
    FOR_EACH (variable, stations->variables)
        if (!file->failed)
            ncfile_check(file, nc_put_var_double(file->netcdf, variable->id, variable->values));
}

/* ---- Places ---- */

/* Gives room for the values; or NULL if a column or a series has that name. */
static double *add_place(stations_t *stations, const place_t *place)
{
    FOR_EACH (column, stations->list->columns)
        if (names_place(*column, place))
            return NULL;
    FOR_EACH (name, stations->list->series)
        if (names_place(*name, place))
            return NULL;
    double *values;
    describe_place(stations->file, add_variable(stations, place->name, NC_DOUBLE, &values), place);
    return values;
}

/* A station is where the list puts it, or else at the centre of its cell. */
static void add_places_on_mesh(stations_t *stations, const mesh_t *mesh)
{
    const point_list_t *list = stations->list;
    if (!mesh->longitude[VERTICES])
        return;
    surface_t surface = surface_make(&stations->file->arena, mesh);
    double unit = mesh->planar ? 1 : M_PI / 180;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        double *values = add_place(stations, mesh->planar ? &PLANE[axis] : &ANGLES[axis]);
        for (int n = 0; values && n < list->points.count; n++) {
            const point_t *point = &list->points.items[n];
            values[n] = list->form == BY_CELL
                            ? surface_position(&surface, CELLS, point->index[AXIS_I], axis) / unit
                            : point->position[axis];
        }
    }
}

/* Whether it is the longitude or the latitude of the cells. */
static bool suits(const cf_variable_t *variable, int axis)
{
    if (!variable || !variable->values ||
        cf_geographic_axis(variable->name, &variable->attributes) != axis)
        return false;
    FOR_EACH (dimension, variable->dimensions)
        if (((*dimension)->axis != AXIS_I && (*dimension)->axis != AXIS_J) ||
            (*dimension)->on_faces)
            return false;
    return true;
}

static const cf_variable_t *find_coordinate(const atlas_t *atlas, int axis)
{
    FOR_EACH (site, atlas->sites) {
        FOR_EACH (dimension, site->variable.dimensions)
            if (!site->apart && suits((*dimension)->coordinate, axis))
                return (*dimension)->coordinate;
        FOR_EACH (reference, site->variable.references)
            if (!site->apart && suits(reference->variable, axis))
                return reference->variable;
    }
    return NULL;
}

static double value_at(const cf_variable_t *coordinate, const int index[AXIS_COUNT])
{
    size_t position = 0;
    FOR_EACH (dimension, coordinate->dimensions)
        position = position * (size_t)(*dimension)->size +
                   (size_t)min_int(index[(*dimension)->axis], (*dimension)->size - 1);
    return coordinate->values[position];
}

/* Angles differ by the shorter way round, so a station may lie across the date line. */
static double interpolate_angle(const cf_variable_t *coordinate, const corner_t *corners, int count)
{
    double first = value_at(coordinate, corners[0].index), angle = first;
    for (int n = 1; n < count; n++)
        angle += corners[n].weight * remainder(value_at(coordinate, corners[n].index) - first, 360);
    return angle;
}

static void add_places_on_grid(stations_t *stations, const domain_t *domain, const atlas_t *atlas)
{
    const point_list_t *list = stations->list;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        const cf_variable_t *coordinate = find_coordinate(atlas, axis);
        double *values = coordinate ? add_place(stations, &ANGLES[axis]) : NULL;
        for (int n = 0; values && n < list->points.count; n++) {
            corner_t corners[MOST_CORNERS];
            int count = point_corners(domain, &list->points.items[n],
                                      list->between & AXES_HORIZONTAL, corners);
            values[n] = interpolate_angle(coordinate, corners, count);
        }
    }
}

void stations_add_places(stations_t *stations, const inputs_t *inputs)
{
    program_t *program = inputs->program;
    if (stations->list->form != BY_INDICES) {
        add_places_on_mesh(stations, program->mesh);
        return;
    }
    atlas_t own = {0};
    if (!inputs->foreseen)
        sites_foresee(&own, program);
    add_places_on_grid(stations, &program->domain, inputs->foreseen ? &inputs->atlas : &own);
    arena_free(&own.arena);
}
