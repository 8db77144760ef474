/* Reading a mesh that follows the UGRID conventions, or nearly so. */
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "mesh/surface.h"
#include "runtime/io/files.h"
#include "runtime/io/mesh/reader.h"
#include "runtime/io/mesh_write.h"

/* An attribute of the topology, such as face_dimension. */
static char *attribute_of(const mesh_reader_t *reader, int topology, element_kind_t kind,
                          const char *what)
{
    return reader_text(reader, topology,
                       arena_format(reader->scratch, "%s_%s", ugrid_location(kind), what));
}

bool ugrid_find_topology(const mesh_reader_t *reader, int *topology)
{
    int count = 0, found = 0;
    text_t names = {.arena = reader->scratch};
    nc_inq_nvars(reader->file, &count);
    *topology = -1;
    for (int variable = 0; variable < count; variable++) {
        if (strcmp(reader_text(reader, variable, "cf_role"), "mesh_topology") != 0 ||
            reader_number(reader, variable, "topology_dimension", 2) != 2)
            continue;
        char name[NC_MAX_NAME + 1] = "";
        nc_inq_varname(reader->file, variable, name);
        text_add(&names, "%s%s", found++ ? ", " : "", name);
        if (!reader->topology || strcmp(name, reader->topology) == 0)
            *topology = variable;
    }
    if (reader->topology && *topology < 0)
        return fail("'%s' has no UGRID mesh called '%s'; it has %s", reader->mesh->name,
                    reader->topology, found ? text_string(&names) : "none");
    return reader->topology || found < 2 ||
           fail("'%s' holds several meshes (%s); choose one by adding ,topology=NAME to its name",
                reader->mesh->name, text_string(&names));
}

/* ---- Coordinates ---- */

/* 0 for a longitude, 1 for a latitude, and -1 for anything else. */
static int angle_of(const mesh_reader_t *reader, const char *name)
{
    int variable = reader_variable(reader, name);
    const char *standard = reader_text(reader, variable, "standard_name");
    const char *units = reader_text(reader, variable, "units");
    bool degrees = strncasecmp(units, "degree", 6) == 0;
    if (strcmp(standard, "longitude") == 0 || (degrees && strcasestr(units + 6, "e")))
        return 0;
    if (strcmp(standard, "latitude") == 0 || (degrees && strcasestr(units + 6, "n")))
        return 1;
    bool angle = !*units || degrees || strncasecmp(units, "rad", 3) == 0;
    return angle && strcasestr(name, "lon") ? 0 : angle && strcasestr(name, "lat") ? 1 : -1;
}

static bool is_projected_y(const mesh_reader_t *reader, const char *name)
{
    const char *standard = reader_text(reader, reader_variable(reader, name), "standard_name");
    return strcmp(standard, "projection_y_coordinate") == 0;
}

/* Angles without units are in degrees. But then a whole sphere in radians would be a small patch.
 */
static bool check_degrees(const mesh_reader_t *reader, const char *name)
{
    const mesh_t *mesh = reader->mesh;
    if (mesh->planar || *reader_units(reader, name))
        return true;
    double west = INFINITY, east = -INFINITY, polar = 0;
    for (int n = 0; n < mesh->count[VERTICES]; n++) {
        west = fmin(west, mesh->longitude[VERTICES][n] * 180 / M_PI);
        east = fmax(east, mesh->longitude[VERTICES][n] * 180 / M_PI);
        polar = fmax(polar, fabs(mesh->latitude[VERTICES][n]) * 180 / M_PI);
    }
    return east - west < 4.5 || east - west > 6.284 || polar < 1.1 || polar > 1.571 ||
           fail("variable '%s' of mesh '%s' has no units, and its values could be degrees or "
                "radians; give the coordinates the attribute `units`",
                name, mesh->name);
}

/* Of the variables that the topology lists, a longitude and a latitude; or else the first two. */
static bool read_coordinates(mesh_reader_t *reader, int topology, element_kind_t kind)
{
    char *list = attribute_of(reader, topology, kind, "coordinates"), *rest = NULL;
    const char *angles[2] = {0}, *first[2] = {0};
    for (char *name = strtok_r(list, " ,", &rest); name; name = strtok_r(NULL, " ,", &rest)) {
        int angle = angle_of(reader, name);
        if (angle >= 0 && !angles[angle])
            angles[angle] = name;
        if (!first[1])
            first[first[0] != NULL] = name;
    }
    if (!first[1])
        return kind != VERTICES || fail("mesh '%s' does not name two variables in node_coordinates",
                                        reader->mesh->name);

    const char *const *pair = angles[0] && angles[1] ? angles : first;
    const char *units = reader_units(reader, pair[0]);
    bool planar =
        pair == first && strncasecmp(units, "degree", 6) != 0 && strncasecmp(units, "rad", 3) != 0;
    int x = planar && is_projected_y(reader, pair[0]);
    if (kind == VERTICES)
        reader->mesh->planar = planar;
    return planar != reader->mesh->planar ||
           (reader_coordinates(reader, kind, pair[x], pair[!x], true) &&
            (kind != VERTICES || check_degrees(reader, pair[0])));
}

/* ---- Tables ---- */

static bool read_table(mesh_reader_t *reader, int topology, element_kind_t from, element_kind_t to)
{
    mesh_t *mesh = reader->mesh;
    const char *name =
        attribute_of(reader, topology, from,
                     arena_format(reader->scratch, "%s_connectivity", ugrid_location(to)));
    int variable = reader_variable(reader, name);
    /* Subsets of a file often name tables that they have left out. */
    if (!*name || (variable < 0 && !(from == CELLS && to == VERTICES)))
        return true;
    bool primary = to == VERTICES && from != VERTICES;
    if (primary || (from != EDGES && to != EDGES) || mesh->count[EDGES])
        return reader_table(reader, name, from, to,
                            reader_number(reader, variable, "start_index", 0));
    mesh->edges_renumbered = true;
    text_add(reader->warnings,
             "%s: warning: table %s is not used, as the file does not give the nodes of its "
             "edges; they are numbered anew\n",
             mesh->name, name);
    return true;
}

/* The sum of the squared distances between each element's vertices, if they count from `first`. */
static double spread_of(const mesh_t *mesh, element_kind_t from, int first)
{
    const table_t *table = &mesh->tables[from][VERTICES];
    double sum = 0;
    for (int element = 0; element < mesh->count[from]; element++) {
        vector_t start = {0};
        for (int slot = 0, count = 0; slot < table->width; slot++) {
            int vertex = table_row(table, element)[slot] - first;
            if (vertex < 0)
                continue;
            vector_t point = surface_point(mesh, mesh->longitude[VERTICES][vertex],
                                           mesh->latitude[VERTICES][vertex]);
            start = count++ ? start : point;
            sum += vector_dot(vector_subtract(point, start), vector_subtract(point, start));
        }
    }
    return sum;
}

/* Without a start_index, a table should count from 0. Some count from 1, which shows where a table
 * lacks the first element and has one past the last. If some vertex is unused it may lack both;
 * then the wrong reading makes the elements larger. */
static void correct_start(const mesh_reader_t *reader, element_kind_t from, element_kind_t to)
{
    const mesh_t *mesh = reader->mesh;
    const table_t *table = &mesh->tables[from][to];
    if (!table->entries ||
        !isnan(reader_number(reader, reader_variable(reader, table->name), "start_index", NAN)))
        return;
    size_t size = (size_t)mesh->count[from] * (size_t)table->width;
    int least = INT_MAX, most = 0;
    for (size_t n = 0; n < size; n++) {
        int entry = table->entries[n];
        least = entry != NO_NEIGHBOUR && entry < least ? entry : least;
        most = entry > most ? entry : most;
    }
    bool from_one = least > 0 && (most == mesh->count[to] ||
                                  (most < mesh->count[to] && to == VERTICES && from != VERTICES &&
                                   spread_of(mesh, from, 1) < spread_of(mesh, from, 0)));
    for (size_t n = 0; n < size && from_one; n++)
        table->entries[n] -= table->entries[n] != NO_NEIGHBOUR;
}

bool ugrid_read(mesh_reader_t *reader)
{
    int topology = reader->ugrid;
    if (!read_coordinates(reader, topology, VERTICES))
        return false;
    reader->dimensions[CELLS] = attribute_of(reader, topology, CELLS, "dimension");
    reader->dimensions[EDGES] = attribute_of(reader, topology, EDGES, "dimension");
    reader->mesh->edges_renumbered =
        *reader->dimensions[EDGES] || *attribute_of(reader, topology, EDGES, "coordinates");

    /* Tables to vertices come first, as they tell how many cells and edges there are. */
    for (int to = VERTICES; to >= CELLS; to--)
        for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
            if (!read_table(reader, topology, from, (element_kind_t)to))
                return false;
    reader->mesh->edges_renumbered &= !reader->mesh->count[EDGES];
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            correct_start(reader, from, to);
    if (reader->mesh->tables[CELLS][VERTICES].entries)
        mesh_drop_repeated_corners(reader->mesh);
    return read_coordinates(reader, topology, EDGES) && read_coordinates(reader, topology, CELLS);
}
