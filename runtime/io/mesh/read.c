#include "runtime/io/mesh/read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "mesh/merge.h"
#include "mesh/surface.h"
#include "runtime/io/files.h"
#include "runtime/io/mesh/reader.h"

/* What may follow the name of a mesh. */
typedef struct choices {
    const char *path, *topology;
    double radius, period[2]; /* 0 unless they are chosen */
    bool unmerged;
} choices_t;

typedef const char *table_names_t[LOCATION_COUNT][LOCATION_COUNT];

/* Reads those of the tables that the file has. Their indices count from 1. */
static bool read_named_tables(mesh_reader_t *reader, const table_names_t names)
{
    for (int to = VERTICES; to >= CELLS; to--)
        for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
            if (names[from][to] && reader_variable(reader, names[from][to]) >= 0 &&
                !reader_table(reader, names[from][to], from, (element_kind_t)to, 1))
                return false;
    return true;
}

/* ---- ICON ---- */

/* The unused slots of a vertex may repeat its last or its first neighbour. */
static void drop_padding(const mesh_t *mesh, element_kind_t to)
{
    const table_t *table = &mesh->tables[VERTICES][to];
    for (int vertex = 0; table->entries && vertex < mesh->count[VERTICES]; vertex++) {
        int *row = table_row(table, vertex);
        for (int slot = table->width - 1; slot >= 3; slot--) {
            if (row[slot] != NO_NEIGHBOUR && row[slot] != row[slot - 1] && row[slot] != row[0])
                break;
            row[slot] = NO_NEIGHBOUR;
        }
    }
}

static bool read_icon(mesh_reader_t *reader)
{
    enum { SPHERE = 1, TORUS = 2, CHANNEL = 3 };
    static const table_names_t names = {
        {"neighbor_cell_index", "edge_of_cell", "vertex_of_cell"},
        {"adjacent_cell_of_edge", NULL, "edge_vertices"},
        {"cells_of_vertex", "edges_of_vertex", "vertices_of_vertex"}};
    mesh_t *mesh = reader->mesh;
    double geometry = reader_number(reader, NC_GLOBAL, "grid_geometry", SPHERE);
    mesh->planar = geometry != SPHERE;
    if (geometry == TORUS || geometry == CHANNEL)
        mesh->period[0] = reader_number(reader, NC_GLOBAL, "domain_length", 0);
    if (geometry == TORUS)
        mesh->period[1] = reader_number(reader, NC_GLOBAL, "domain_height", 0);
    if (!reader_coordinates(reader, VERTICES, mesh->planar ? "cartesian_x_vertices" : "vlon",
                            mesh->planar ? "cartesian_y_vertices" : "vlat", false) ||
        !read_named_tables(reader, names))
        return false;
    for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
        drop_padding(mesh, to);
    return mesh->planar || (reader_coordinates(reader, CELLS, "clon", "clat", false) &&
                            reader_coordinates(reader, EDGES, "elon", "elat", false));
}

/* ---- MPAS ---- */

/* Slots past an element's own number of neighbours may hold anything, and MPAS itself writes one
 * more than the last number for a neighbour that is missing. */
static bool clear_unused_slots(mesh_reader_t *reader, element_kind_t from, element_kind_t to)
{
    const mesh_t *mesh = reader->mesh;
    const table_t *table = &mesh->tables[from][to];
    const char *name = from == CELLS ? "nEdgesOnCell" : "nEdgesOnEdge";
    bool counted = table->entries && (from == CELLS || (from == EDGES && to == EDGES)) &&
                   reader_variable(reader, name) >= 0;
    arena_t scratch = {0};
    const double *used = counted ? reader_values(reader, &scratch, name, from) : NULL;
    for (int element = 0; table->entries && element < mesh->count[from]; element++)
        for (int slot = 0, *row = table_row(table, element); slot < table->width; slot++)
            if ((used && slot >= used[element]) || row[slot] == mesh->count[to])
                row[slot] = NO_NEIGHBOUR;
    arena_free(&scratch);
    return !counted || used;
}

static bool says_no(const mesh_reader_t *reader, const char *attribute)
{
    return strncasecmp(reader_text(reader, NC_GLOBAL, attribute), "NO", 2) == 0;
}

static bool read_mpas(mesh_reader_t *reader)
{
    static const table_names_t names = {{"cellsOnCell", "edgesOnCell", "verticesOnCell"},
                                        {"cellsOnEdge", "edgesOnEdge", "verticesOnEdge"},
                                        {"cellsOnVertex", "edgesOnVertex", NULL}};
    static const char *const coordinates[2][LOCATION_COUNT][2] = {
        {{"lonCell", "latCell"}, {"lonEdge", "latEdge"}, {"lonVertex", "latVertex"}},
        {{"xCell", "yCell"}, {"xEdge", "yEdge"}, {"xVertex", "yVertex"}}};
    bool planar = reader->mesh->planar = says_no(reader, "on_a_sphere");
    reader->dimensions[CELLS] = "nCells";
    reader->dimensions[EDGES] = "nEdges";
    reader->dimensions[VERTICES] = "nVertices";
    bool done = read_named_tables(reader, names);
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        done = done && reader_coordinates(reader, kind, coordinates[planar][kind][0],
                                          coordinates[planar][kind][1], false);
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            done = done && clear_unused_slots(reader, from, to);
    return done;
}

/* ---- FESOM's description for CDO ---- */

/* Its "cells" are those of the dual mesh, around the nodes of the model's triangles. */
static bool read_fesom(mesh_reader_t *reader)
{
    reader->dimensions[CELLS] = "ntriags";
    reader->mesh->measured_as_dual = true;
    return reader_coordinates(reader, VERTICES, "lon", "lat", true) &&
           reader_table(reader, "triag_nodes", CELLS, VERTICES, 1);
}

/* ---- The surface ---- */

/* By MPAS's name, or by those of a CF grid mapping, which ICON's files have as global attributes.
 * An ellipsoid has no radius. */
static double stated_radius(const mesh_reader_t *reader, int variable)
{
    double major = reader_number(reader, variable, "semi_major_axis", 0);
    bool round = reader_number(reader, variable, "inverse_flattening", 0) == 0 &&
                 reader_number(reader, variable, "semi_minor_axis", major) == major;
    return reader_number(reader, variable, "sphere_radius",
                         reader_number(reader, variable, "earth_radius", round ? major : 0));
}

static bool is_from_sundog(const mesh_reader_t *reader)
{
    return strncmp(reader_text(reader, NC_GLOBAL, "source"), "Sundog", strlen("Sundog")) == 0;
}

/* A file for the unit sphere leaves the radius to the model. */
static void read_surface(const mesh_reader_t *reader)
{
    static const char *const periods[2] = {"x_period", "y_period"};
    mesh_t *mesh = reader->mesh;
    int count = 0;
    nc_inq_nvars(reader->file, &count);
    for (int variable = NC_GLOBAL; variable < count && !mesh->source_radius; variable++) {
        double radius = mesh->planar ? 0 : stated_radius(reader, variable);
        mesh->source_radius = isnormal(radius) && radius > 0 ? radius : 0;
    }
    mesh->radius = mesh->source_radius == 1 && !is_from_sundog(reader) ? 0 : mesh->source_radius;
    for (int axis = 0; axis < 2 && !says_no(reader, "is_periodic"); axis++)
        mesh->period[axis] = reader_number(reader, NC_GLOBAL, periods[axis], mesh->period[axis]);
    const char *identity = reader_text(reader, NC_GLOBAL, "uuidOfHGrid");
    mesh->identity = *identity ? arena_format(reader->arena, "%s", identity) : NULL;
}

static bool apply_choices(mesh_t *mesh, const choices_t *choices)
{
    if (mesh->planar ? choices->radius > 0 : choices->period[0] + choices->period[1] > 0)
        return fail("mesh '%s' lies on a %s", mesh->name,
                    mesh->planar ? "plane, so it has no radius" : "sphere, so it has no periods");
    mesh->radius = choices->radius > 0 ? choices->radius : mesh->radius;
    for (int axis = 0; axis < 2; axis++)
        mesh->period[axis] = choices->period[axis] > 0 ? choices->period[axis] : mesh->period[axis];
    return true;
}

/* A quadrilateral whose corners are listed row by row has its diagonals for two of its sides. No
 * other cell has those, so they would be walls. */
static bool check_corners_go_round(const mesh_t *mesh, int cell)
{
    const table_t *table = &mesh->tables[CELLS][VERTICES];
    vector_t corners[MOST_NEIGHBOURS];
    int count = 0, walls = 0, left = 0, right = 0;
    for (int slot = 0; slot < table->width; slot++) {
        int vertex = table_row(table, cell)[slot];
        if (vertex != NO_NEIGHBOUR)
            corners[count++] = surface_point(mesh, mesh->longitude[VERTICES][vertex],
                                             mesh->latitude[VERTICES][vertex]);
    }
    const table_t *sides = &mesh->tables[CELLS][EDGES];
    for (const int *edge = table_row(sides, cell); edge < table_row(sides, cell + 1); edge++)
        walls += *edge != NO_NEIGHBOUR && mesh->boundary[EDGES][*edge];
    for (int n = 0; count == 4 && walls >= 2 && n < count; n++) {
        double turn =
            surface_triangle(mesh, corners[n], corners[(n + 1) % 4], corners[(n + 2) % 4]);
        double least = 1e-6 * pow(surface_distance(mesh, corners[n], corners[(n + 2) % 4]), 2);
        left += turn > least;
        right += turn < -least;
    }
    return left != 2 || right != 2 ||
           fail("two sides of cell %d of mesh '%s' (counting from 0) cross; table %s must list the "
                "corners in order round each cell",
                cell, mesh->name, table->name);
}

/* ---- Any format ---- */

typedef struct format {
    const char *marker; /* a variable by which it is known, or NULL */
    bool (*read)(mesh_reader_t *reader);
    bool slots_first;
    enum { NODES_DISTINCT, NODES_MAY_COINCIDE, NODES_UNLISTED } nodes;
} format_t;

static const format_t *find_format(const mesh_reader_t *reader)
{
    static const format_t ugrid = {NULL, ugrid_read, false, NODES_MAY_COINCIDE},
                          bounds = {NULL, bounds_read, false, NODES_UNLISTED};
    static const format_t marked[] = {{"vertex_of_cell", read_icon, true, NODES_DISTINCT},
                                      {"verticesOnCell", read_mpas, false, NODES_DISTINCT},
                                      {"triag_nodes", read_fesom, false, NODES_DISTINCT},
                                      {"elementConn", esmf_read, false, NODES_MAY_COINCIDE},
                                      {"grid_corner_lon", scrip_read, false, NODES_UNLISTED}};
    if (reader->ugrid >= 0)
        return &ugrid;
    for (const format_t *format = marked; format < marked + COUNT_OF(marked); format++)
        if (reader_variable(reader, format->marker) >= 0)
            return format;
    if (bounds_are_present(reader))
        return &bounds;
    fail("'%s' holds no mesh: it has no UGRID mesh_topology of two dimensions, no list of cells "
         "with bounds, and none of ICON's vertex_of_cell, MPAS's verticesOnCell, FESOM's "
         "triag_nodes, ESMF's elementConn and SCRIP's grid_corner_lon",
         reader->mesh->name);
    return NULL;
}

/* With `turned`, tables that do not show their orientation are read against the format's rule. */
static bool read_tables(mesh_reader_t reader, const format_t *format, bool turned)
{
    arena_t scratch = {0};
    *reader.mesh = (mesh_t){.name = reader.mesh->name, .path = reader.mesh->path};
    reader.slots_first = format->slots_first != turned;
    reader.scratch = &scratch;
    bool read = format->read(&reader);
    arena_free(&scratch);
    return read && mesh_complete(reader.arena, reader.mesh, reader.warnings);
}

/* Read across, a table of corners makes no surface. If neither way does, the usual one's failure
 * is reported. */
static bool read_either_way(const mesh_reader_t *reader, const format_t *format)
{
    size_t warned = reader->warnings->length;
    if (read_tables(*reader, format, false))
        return true;
    failure_t first = *failure_last();
    reader->warnings->length = warned;
    if (read_tables(*reader, format, true))
        return true;
    *failure_last() = first;
    return false;
}

/* Where the file lists no nodes, it has no numbers for them that merging could change. */
static bool merge(const mesh_reader_t *reader, const format_t *format)
{
    mesh_t *mesh = reader->mesh;
    static const char advice[] = "To keep them apart, add ,unmerged to the mesh's name";
    if (!mesh_merge(reader->arena, mesh, reader->warnings))
        return fail("%s, once the nodes that coincide are merged. %s",
                    failure_cause(reader->scratch), advice);
    if (format->nodes == NODES_UNLISTED) {
        mesh->source_index[VERTICES] = NULL;
        mesh->source_count[VERTICES] = 0;
    }
    if (mesh->source_index[VERTICES])
        text_add(reader->warnings,
                 "%s: warning: %d of its %d nodes coincide with others, and are merged with them. "
                 "%s\n",
                 mesh->name, mesh->source_count[VERTICES] - mesh->count[VERTICES],
                 mesh->source_count[VERTICES], advice);
    return true;
}

/* Sundog's own files hold the mesh as a run had it, so they are not merged. */
static bool read_file(mesh_reader_t *reader, const choices_t *choices)
{
    const format_t *format =
        ugrid_find_topology(reader, &reader->ugrid) ? find_format(reader) : NULL;
    if (!format || !read_either_way(reader, format))
        return false;
    read_surface(reader);
    if (!apply_choices(reader->mesh, choices))
        return false;
    if (format->nodes != NODES_DISTINCT && !is_from_sundog(reader) && !choices->unmerged &&
        !merge(reader, format))
        return false;
    for (int cell = 0; cell < reader->mesh->count[CELLS]; cell++)
        if (reader->mesh->boundary[CELLS][cell] && !check_corners_go_round(reader->mesh, cell))
            return false;
    return true;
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

/* ---- The choices ---- */

static bool take_length(const char *word, const char *key, double *length)
{
    char *end = NULL;
    if (strncmp(word, key, strlen(key)) == 0)
        *length = strtod(word + strlen(key), &end);
    return end && !*end && isnormal(*length) && *length > 0;
}

static bool take_choice(const char *word, choices_t *choices)
{
    static const char topology[] = "topology=";
    bool unmerged = strcmp(word, "unmerged") == 0;
    bool named = strncmp(word, topology, strlen(topology)) == 0;
    choices->unmerged |= unmerged;
    choices->topology = named ? word + strlen(topology) : choices->topology;
    return unmerged || named || take_length(word, "radius=", &choices->radius) ||
           take_length(word, "x_period=", &choices->period[0]) ||
           take_length(word, "y_period=", &choices->period[1]) ||
           fail("there is no mesh '%s,%s', and '%s' is none of radius=METRES, x_period=LENGTH, "
                "y_period=LENGTH, topology=NAME and unmerged",
                choices->path, word, word);
}

/* A file's own name may have commas, so choices come off the end until it is found. */
static bool take_choices(char *text, choices_t *choices)
{
    *choices = (choices_t){.path = text};
    for (char *comma; access(text, F_OK) != 0 && (comma = strrchr(text, ','));) {
        *comma = '\0';
        if (!take_choice(comma + 1, choices))
            return false;
    }
    return true;
}

bool mesh_read(arena_t *arena, const char *request, mesh_t *mesh, text_t *warnings)
{
    static const char built_in[] = "icosahedron:";
    choices_t choices;
    if (!take_choices(arena_format(arena, "%s", request), &choices))
        return false;
    const char *path = choices.path;
    if (strncmp(path, built_in, strlen(built_in)) == 0)
        return make_icosahedron(arena, path + strlen(built_in), mesh) &&
               apply_choices(mesh, &choices);
    if (strcmp(path, "icosahedron") == 0)
        return fail("the built-in mesh needs a refinement from 0 to %d, as in icosahedron:4",
                    MOST_REFINEMENTS);

    *mesh = (mesh_t){.name = path, .path = path};
    input_file_t file;
    bool done = files_open(&file, path) && files_parse(&file) &&
                read_file(&(mesh_reader_t){arena, &file.arena, mesh, warnings, file.netcdf,
                                           .topology = choices.topology},
                          &choices);
    files_close(&file);
    return done;
}
