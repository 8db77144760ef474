#include "runtime/io/mesh_read.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "runtime/io/files.h"

enum { SLAB_VALUES = 1 << 20 };

/* ---- Variables and attributes ---- */

typedef struct reader {
    arena_t *arena, *scratch;
    mesh_t *mesh;
    text_t *warnings;
    int file;
} reader_t;

static bool check_netcdf(const reader_t *reader, const char *name, int status)
{
    return status == NC_NOERR || fail("cannot read variable '%s' of mesh '%s': %s", name,
                                      reader->mesh->name, nc_strerror(status));
}

/* -1 if there is none. Beware that netCDF takes -1 for NC_GLOBAL. */
static int variable_named(const reader_t *reader, const char *name)
{
    int variable = -1;
    return nc_inq_varid(reader->file, name, &variable) == NC_NOERR ? variable : -1;
}

/* Empty if there is none. */
static char *text_attribute(reader_t *reader, int variable, const char *name)
{
    return files_text(reader->scratch, reader->file, variable, name);
}

/* Some writers give numbers as text. */
static double number_attribute(reader_t *reader, int variable, const char *name, double otherwise)
{
    const char *text = text_attribute(reader, variable, name);
    size_t length = 0;
    double number = 0;
    if (*text)
        return strtod(text, NULL);
    bool single = nc_inq_attlen(reader->file, variable, name, &length) == NC_NOERR && length == 1;
    return single && nc_get_att_double(reader->file, variable, name, &number) == NC_NOERR
               ? number
               : otherwise;
}

typedef struct array {
    const char *name;
    int variable;
    int along; /* which of its dimensions runs over the elements */
    size_t length[2];
    char dimension[2][NC_MAX_NAME + 1];
} array_t;

static bool find_array(const reader_t *reader, const char *name, int rank, array_t *array)
{
    *array = (array_t){.name = name, .variable = variable_named(reader, name)};
    if (array->variable < 0)
        return fail("mesh '%s' lacks the variable '%s'", reader->mesh->name, name);
    int found = 0, dimensions[2];
    nc_inq_varndims(reader->file, array->variable, &found);
    if (found != rank)
        return fail("variable '%s' of mesh '%s' must have %d dimensions, not %d", name,
                    reader->mesh->name, rank, found);
    int status = nc_inq_vardimid(reader->file, array->variable, dimensions);
    for (int n = 0; n < rank && status == NC_NOERR; n++)
        status = nc_inq_dim(reader->file, dimensions[n], array->dimension[n], &array->length[n]);
    return check_netcdf(reader, name, status);
}

/* The first array of a location tells how many elements it has, and the others must agree. */
static bool count_elements(reader_t *reader, const array_t *array, element_kind_t kind)
{
    size_t length = array->length[array->along];
    int *count = &reader->mesh->count[kind];
    if (length < 1 || length > MOST_ELEMENTS)
        return fail("mesh '%s' has %zu %s; it may have 1 to %d", reader->mesh->name, length,
                    kind_plural(kind), MOST_ELEMENTS);
    if (*count && *count != (int)length)
        return fail("variable '%s' of mesh '%s' is for %zu %s, but the mesh has %d", array->name,
                    reader->mesh->name, length, kind_plural(kind), *count);
    *count = (int)length;
    return true;
}

/* One number for each element, or NULL. */
static double *read_numbers(reader_t *reader, arena_t *arena, const char *name, element_kind_t kind)
{
    array_t array;
    if (!find_array(reader, name, 1, &array) || !count_elements(reader, &array, kind))
        return NULL;
    double *values = ARENA_NEW(arena, double, array.length[0]);
    return check_netcdf(reader, name, nc_get_var_double(reader->file, array.variable, values))
               ? values
               : NULL;
}

/* Vertices must have coordinates, which also give their count. For the others they are optional. */
static bool read_coordinates(reader_t *reader, element_kind_t kind, const char *x, const char *y,
                             double unit)
{
    mesh_t *mesh = reader->mesh;
    if (kind != VERTICES &&
        (!mesh->count[kind] || variable_named(reader, x) < 0 || variable_named(reader, y) < 0))
        return true;
    mesh->longitude[kind] = read_numbers(reader, reader->arena, x, kind);
    mesh->latitude[kind] =
        mesh->longitude[kind] ? read_numbers(reader, reader->arena, y, kind) : NULL;
    for (int n = 0; mesh->latitude[kind] && n < mesh->count[kind]; n++) {
        mesh->longitude[kind][n] *= unit;
        mesh->latitude[kind][n] *= unit;
    }
    return mesh->latitude[kind];
}

/* ---- Tables ---- */

/* A value that cannot be an index becomes INT_MAX, which the mesh's checks report as out of range.
 */
static int to_index(double value, double first, double fill)
{
    if (isnan(value) || value == fill || value < first)
        return NO_NEIGHBOUR;
    return value - first < INT_MAX && value == floor(value) ? (int)(value - first) : INT_MAX;
}

/* `first` is the number that the file gives its first element. */
static bool read_table(reader_t *reader, const array_t *array, element_kind_t from,
                       element_kind_t to, double first)
{
    size_t count = array->length[array->along], width = array->length[!array->along];
    if (!count_elements(reader, array, from))
        return false;
    if (width < 1 || width > MOST_SLOTS_STORED)
        return fail("table %s of mesh '%s' has %zu slots for each %s; it may have 1 to %d",
                    array->name, reader->mesh->name, width, kind_singular(from), MOST_SLOTS_STORED);
    table_t *table = &reader->mesh->tables[from][to];
    *table = (table_t){.width = (int)width,
                       .entries = ARENA_NEW(reader->arena, int, count *width),
                       .name = arena_format(reader->arena, "%s", array->name)};

    double fill = number_attribute(reader, array->variable, "_FillValue", NAN);
    size_t most_rows = SLAB_VALUES / width < count ? SLAB_VALUES / width : count;
    double *slab = ARENA_NEW(reader->scratch, double, most_rows *width);
    for (size_t done = 0, rows = 0; done < count; done += rows) {
        rows = count - done < most_rows ? count - done : most_rows;
        size_t start[2] = {0, 0}, size[2] = {width, width};
        start[array->along] = done;
        size[array->along] = rows;
        if (!check_netcdf(reader, array->name,
                          nc_get_vara_double(reader->file, array->variable, start, size, slab)))
            return false;
        for (size_t row = 0; row < rows; row++)
            for (size_t slot = 0; slot < width; slot++)
                table->entries[(done + row) * width + slot] = to_index(
                    slab[array->along ? slot * rows + row : row * width + slot], first, fill);
    }
    return true;
}

/* Some writers fill the unused slots of a row by repeating its last or its first entry. */
static void drop_padding(const mesh_t *mesh, element_kind_t from, element_kind_t to)
{
    const table_t *table = &mesh->tables[from][to];
    for (int element = 0; table->entries && element < mesh->count[from]; element++) {
        int *row = table_row(table, element);
        for (int slot = table->width - 1; slot >= 3; slot--) {
            if (row[slot] != NO_NEIGHBOUR && row[slot] != row[slot - 1] && row[slot] != row[0])
                break;
            row[slot] = NO_NEIGHBOUR;
        }
    }
}

typedef const char *table_names_t[LOCATION_COUNT][LOCATION_COUNT];

/* Reads those of the tables that the file has. Their indices count from 1. */
static bool read_named_tables(reader_t *reader, const table_names_t names, bool slots_first)
{
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++) {
            array_t array;
            if (!names[from][to] || variable_named(reader, names[from][to]) < 0)
                continue;
            if (!find_array(reader, names[from][to], 2, &array))
                return false;
            array.along = slots_first;
            if (!read_table(reader, &array, from, to, 1))
                return false;
        }
    return true;
}

/* ---- ICON ---- */

static bool read_icon(reader_t *reader)
{
    static const table_names_t names = {
        {"neighbor_cell_index", "edge_of_cell", "vertex_of_cell"},
        {"adjacent_cell_of_edge", NULL, "edge_vertices"},
        {"cells_of_vertex", "edges_of_vertex", "vertices_of_vertex"}};
    if (!read_named_tables(reader, names, true))
        return false;
    for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
        drop_padding(reader->mesh, VERTICES, to);

    enum { ICON_SPHERE = 1 };
    reader->mesh->planar =
        number_attribute(reader, NC_GLOBAL, "grid_geometry", ICON_SPHERE) != ICON_SPHERE;
    if (reader->mesh->planar)
        return read_coordinates(reader, VERTICES, "cartesian_x_vertices", "cartesian_y_vertices",
                                1);
    return read_coordinates(reader, CELLS, "clon", "clat", 1) &&
           read_coordinates(reader, EDGES, "elon", "elat", 1) &&
           read_coordinates(reader, VERTICES, "vlon", "vlat", 1);
}

/* ---- MPAS ---- */

/* Slots past an element's own number of neighbours may hold anything, and MPAS itself writes one
 * more than the last number for a neighbour that is missing. */
static bool clear_unused_slots(reader_t *reader, element_kind_t from, element_kind_t to)
{
    const mesh_t *mesh = reader->mesh;
    const table_t *table = &mesh->tables[from][to];
    const char *name = from == CELLS ? "nEdgesOnCell" : "nEdgesOnEdge";
    bool counted = table->entries && (from == CELLS || (from == EDGES && to == EDGES)) &&
                   variable_named(reader, name) >= 0;
    arena_t scratch = {0};
    const double *used = counted ? read_numbers(reader, &scratch, name, from) : NULL;
    for (int element = 0; table->entries && element < mesh->count[from]; element++)
        for (int slot = 0, *row = table_row(table, element); slot < table->width; slot++)
            if ((used && slot >= used[element]) || row[slot] == mesh->count[to])
                row[slot] = NO_NEIGHBOUR;
    arena_free(&scratch);
    return !counted || used;
}

static bool read_mpas(reader_t *reader)
{
    static const table_names_t names = {{"cellsOnCell", "edgesOnCell", "verticesOnCell"},
                                        {"cellsOnEdge", "edgesOnEdge", "verticesOnEdge"},
                                        {"cellsOnVertex", "edgesOnVertex", NULL}};
    static const char *const coordinates[2][LOCATION_COUNT][2] = {
        {{"lonCell", "latCell"}, {"lonEdge", "latEdge"}, {"lonVertex", "latVertex"}},
        {{"xCell", "yCell"}, {"xEdge", "yEdge"}, {"xVertex", "yVertex"}}};
    bool planar = strncasecmp(text_attribute(reader, NC_GLOBAL, "on_a_sphere"), "NO", 2) == 0;
    reader->mesh->planar = planar;
    bool done = read_named_tables(reader, names, false);
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        done = done && read_coordinates(reader, kind, coordinates[planar][kind][0],
                                        coordinates[planar][kind][1], 1);
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            done = done && clear_unused_slots(reader, from, to);
    return done;
}

/* ---- UGRID ---- */

const char *ugrid_location(element_kind_t kind)
{
    static const char *const names[LOCATION_COUNT] = {"face", "edge", "node"};
    return names[kind];
}

/* The first variable that describes a mesh of two dimensions, or -1. */
static int find_topology(reader_t *reader)
{
    int count = 0, first = -1;
    nc_inq_nvars(reader->file, &count);
    for (int variable = 0; variable < count; variable++) {
        if (strcmp(text_attribute(reader, variable, "cf_role"), "mesh_topology") != 0 ||
            number_attribute(reader, variable, "topology_dimension", 2) != 2)
            continue;
        char name[NC_MAX_NAME + 1] = "";
        nc_inq_varname(reader->file, variable, name);
        if (first < 0)
            first = variable;
        else
            text_add(reader->warnings, "%s: warning: only the first mesh is read, and not '%s'\n",
                     reader->mesh->name, name);
    }
    return first;
}

/* 0 for a longitude, 1 for a latitude, and -1 for anything else. */
static int angle_of(reader_t *reader, const char *name)
{
    int variable = variable_named(reader, name);
    const char *standard = text_attribute(reader, variable, "standard_name");
    const char *units = text_attribute(reader, variable, "units");
    bool degrees = strncasecmp(units, "degree", 6) == 0;
    if (strcmp(standard, "longitude") == 0 || (degrees && strcasestr(units + 6, "e")))
        return 0;
    if (strcmp(standard, "latitude") == 0 || (degrees && strcasestr(units + 6, "n")))
        return 1;
    bool angle = !*units || degrees || strncasecmp(units, "rad", 3) == 0;
    return angle && strcasestr(name, "lon") ? 0 : angle && strcasestr(name, "lat") ? 1 : -1;
}

/* Of the variables that the topology lists, a longitude and a latitude; or else the first two. */
static bool read_ugrid_coordinates(reader_t *reader, int topology, element_kind_t kind)
{
    const char *attribute = arena_format(reader->scratch, "%s_coordinates", ugrid_location(kind));
    char *list = text_attribute(reader, topology, attribute), *rest = NULL;
    const char *angles[2] = {0}, *first[2] = {0};
    for (char *name = strtok_r(list, " ,", &rest); name; name = strtok_r(NULL, " ,", &rest)) {
        int angle = angle_of(reader, name);
        if (angle >= 0 && !angles[angle])
            angles[angle] = name;
        if (!first[1])
            first[first[0] != NULL] = name;
    }
    if (!first[1])
        return kind != VERTICES ||
               fail("mesh '%s' does not name two variables in %s", reader->mesh->name, attribute);

    const char *const *pair = angles[0] && angles[1] ? angles : first;
    const char *units = text_attribute(reader, variable_named(reader, pair[0]), "units");
    bool planar = pair == first && strncasecmp(units, "degree", 6) != 0;
    if (kind == VERTICES)
        reader->mesh->planar = planar;
    double unit = planar || strncasecmp(units, "rad", 3) == 0 ? 1 : M_PI / 180;
    return planar != reader->mesh->planar || read_coordinates(reader, kind, pair[0], pair[1], unit);
}

static bool read_ugrid_table(reader_t *reader, int topology, element_kind_t from, element_kind_t to)
{
    const char *location = ugrid_location(from);
    const char *name = text_attribute(
        reader, topology,
        arena_format(reader->scratch, "%s_%s_connectivity", location, ugrid_location(to)));
    const char *dimension =
        text_attribute(reader, topology, arena_format(reader->scratch, "%s_dimension", location));
    /* Subsets of a file often name tables that they have left out. */
    if (!*name || (variable_named(reader, name) < 0 && !(from == CELLS && to == VERTICES)))
        return true;
    bool primary = to == VERTICES && from != VERTICES;
    if (!primary && (from == EDGES || to == EDGES) && !reader->mesh->count[EDGES]) {
        text_add(reader->warnings,
                 "%s: warning: table %s is not used, as the file does not give the nodes of its "
                 "edges; they are numbered anew\n",
                 reader->mesh->name, name);
        return true;
    }
    array_t array;
    if (!find_array(reader, name, 2, &array))
        return false;
    array.along = strcmp(array.dimension[1], dimension) == 0;
    return read_table(reader, &array, from, to,
                      number_attribute(reader, array.variable, "start_index", 0));
}

/* Without a start_index, a table should count from 0. Some count from 1, which shows where a
 * table lacks the first element and has one past the last. */
static void correct_start(reader_t *reader, element_kind_t from, element_kind_t to)
{
    const mesh_t *mesh = reader->mesh;
    const table_t *table = &mesh->tables[from][to];
    if (!table->entries ||
        !isnan(number_attribute(reader, variable_named(reader, table->name), "start_index", NAN)))
        return;
    size_t size = (size_t)mesh->count[from] * (size_t)table->width;
    int least = INT_MAX, most = 0;
    for (size_t n = 0; n < size; n++) {
        int entry = table->entries[n];
        least = entry != NO_NEIGHBOUR && entry < least ? entry : least;
        most = entry > most ? entry : most;
    }
    for (size_t n = 0; n < size && least > 0 && most == mesh->count[to]; n++)
        table->entries[n] -= table->entries[n] != NO_NEIGHBOUR;
}

static bool read_ugrid(reader_t *reader, int topology)
{
    /* Tables to vertices come first, as they tell how many cells and edges there are. */
    for (int to = VERTICES; to >= CELLS; to--)
        for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
            if (!read_ugrid_table(reader, topology, from, (element_kind_t)to))
                return false;
    drop_padding(reader->mesh, CELLS, VERTICES);
    if (!read_ugrid_coordinates(reader, topology, VERTICES))
        return false;
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            correct_start(reader, from, to);
    return read_ugrid_coordinates(reader, topology, EDGES) &&
           read_ugrid_coordinates(reader, topology, CELLS);
}

/* ---- Any of them ---- */

static bool read_any(reader_t *reader)
{
    int topology = find_topology(reader);
    if (topology >= 0)
        return read_ugrid(reader, topology);
    if (variable_named(reader, "vertex_of_cell") >= 0)
        return read_icon(reader);
    if (variable_named(reader, "verticesOnCell") >= 0)
        return read_mpas(reader);
    return fail("'%s' holds no mesh: it has neither ICON's vertex_of_cell, nor MPAS's "
                "verticesOnCell, nor a UGRID mesh_topology of two dimensions",
                reader->mesh->name);
}

static bool make_icosahedron(arena_t *arena, const char *refinement, mesh_t *mesh)
{
    size_t digits = strspn(refinement, "0123456789");
    if (digits < 1 || digits > 9 || refinement[digits])
        return fail("the refinement of an icosahedron must be from 0 to %d, not '%s'",
                    MOST_REFINEMENTS, refinement);
    const mesh_t *sphere = mesh_icosahedron(arena, (int)strtol(refinement, NULL, 10));
    if (sphere)
        *mesh = *sphere;
    return sphere;
}

bool mesh_read(arena_t *arena, const char *path, mesh_t *mesh, text_t *warnings)
{
    static const char built_in[] = "icosahedron:";
    if (strncmp(path, built_in, strlen(built_in)) == 0)
        return make_icosahedron(arena, path + strlen(built_in), mesh);
    if (strcmp(path, "icosahedron") == 0)
        return fail("the built-in mesh needs a refinement from 0 to %d, as in icosahedron:4",
                    MOST_REFINEMENTS);

    const char *name = arena_format(arena, "%s", path);
    *mesh = (mesh_t){.name = name, .path = name};
    input_file_t file;
    bool done = files_open(&file, path) && files_parse(&file) &&
                read_any(&(reader_t){arena, &file.arena, mesh, warnings, file.netcdf});
    files_close(&file);
    return done && mesh_complete(arena, mesh, warnings);
}
