#include "runtime/io/mesh_input.h"

#include <string.h>
#include <strings.h>

#include "mesh/surface.h"
#include "runtime/io/cf/decoding.h"
#include "runtime/io/files.h"
#include "runtime/io/mesh_write.h"
#include "stencils/connectivity.h"
#include "support/units.h"

#define ADVICE "Remap it to this mesh, or take it by index with --allow other-coordinates"

enum { MOST_CANDIDATES = 4 }; /* for each of the two coordinates */

typedef struct input {
    arena_t *arena;
    int netcdf, variable, dimension;
    const char *subject; /* the variable and its file, in words */
    const mesh_t *mesh;
    element_kind_t kind;
} input_t;

static const char *text_of(const input_t *input, int variable, const char *attribute)
{
    return files_text(input->arena, input->netcdf, variable, attribute);
}

static const char *name_of(const input_t *input, int variable)
{
    char name[NC_MAX_NAME + 1] = "";
    nc_inq_varname(input->netcdf, variable, name);
    return arena_format(input->arena, "%s", name);
}

/* ---- Names ---- */

/* By UGRID's attribute, or the dimensions of ICON, MPAS, FESOM, FVCOM, ESMF, SCRIP and uxarray; or
 * -1. ICON's model output calls the dimension of any location "ncells". */
static int named_location(const input_t *input)
{
    static const char *const names[LOCATION_COUNT] = {
        "cell nCells face n_face nFaces elem nele ntriags elementCount grid_size",
        "edge nEdges n_edge edg_n", "vertex nVertices node n_node nNodes nod2 nodeCount"};
    char dimension[NC_MAX_NAME + 1] = "";
    nc_inq_dimname(input->netcdf, input->dimension, dimension);
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        if (strcmp(text_of(input, input->variable, "location"), ugrid_location(kind)) == 0)
            return (int)kind;
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        if (word_is_among(dimension, names[kind]))
            return (int)kind;
    return -1;
}

static bool check_location(const input_t *input)
{
    int location = named_location(input);
    return location < 0 || location == (int)input->kind ||
           fail("%s lies on %s, but the field is on %s. Read it into a field on those, or take it "
                "by index with --allow other-coordinates",
                input->subject, kind_plural(location), kind_plural(input->kind));
}

static bool check_names(const input_t *input)
{
    const mesh_t *mesh = input->mesh;
    const char *identity = text_of(input, NC_GLOBAL, "uuidOfHGrid");
    if (mesh->identity && *identity && strcasecmp(identity, mesh->identity) != 0)
        return fail("%s is for the mesh with uuidOfHGrid %s, but '%s' has %s. " ADVICE,
                    input->subject, identity, mesh->name, mesh->identity);
    if (input->kind == EDGES && mesh->edges_renumbered &&
        strncmp(text_of(input, NC_GLOBAL, "source"), "Sundog", 6) != 0)
        return fail("%s may follow the edges of '%s', which Sundog had to number anew, as that "
                    "lacks edge_node_connectivity. Add it, or take the values in Sundog's order "
                    "with --allow other-coordinates",
                    input->subject, mesh->name);
    return check_location(input);
}

/* ---- The file's coordinates ---- */

/* The longitude (0) or the latitude (1), or on a plane x or y, that a variable holds; or -1. */
static int coordinate_axis(const input_t *input, int variable)
{
    static const struct {
        const char *standard_name, *units, *names;
    } clues[2][2] = {
        {{"longitude", "degrees_east degree_east",
          "lon longitude lonc clon elon vlon lonCell lonEdge lonVertex grid_center_lon"},
         {"latitude", "degrees_north degree_north",
          "lat latitude latc clat elat vlat latCell latEdge latVertex grid_center_lat"}},
        {{"projection_x_coordinate", "", "x xCell xEdge xVertex cartesian_x_vertices"},
         {"projection_y_coordinate", "", "y yCell yEdge yVertex cartesian_y_vertices"}}};
    int rank = 0, dimension = -1;
    if (nc_inq_varndims(input->netcdf, variable, &rank) || rank != 1 ||
        nc_inq_vardimid(input->netcdf, variable, &dimension) || dimension != input->dimension)
        return -1;
    for (int axis = 0; axis < 2; axis++) {
        __auto_type clue = &clues[input->mesh->planar][axis];
        if (word_is_among(text_of(input, variable, "standard_name"), clue->standard_name) ||
            word_is_among(text_of(input, variable, "units"), clue->units) ||
            word_is_among(name_of(input, variable), clue->names))
            return axis;
    }
    return -1;
}

/* Those that the variable lists come first. */
static void find_coordinates(const input_t *input, int_list_t found[2])
{
    const char *listed = text_of(input, input->variable, "coordinates");
    int count = 0;
    nc_inq_nvars(input->netcdf, &count);
    for (int any = 0; any < 2 && !(found[0].count && found[1].count); any++)
        for (int variable = 0; variable < count; variable++) {
            int axis = coordinate_axis(input, variable);
            if (axis >= 0 && variable != input->variable && found[axis].count < MOST_CANDIDATES &&
                (any || word_is_among(name_of(input, variable), listed)))
                list_include(input->arena, &found[axis], variable);
        }
}

/* Missing values become NaN, and so do all if they cannot be read. */
static const double *read_coordinate(const input_t *input, arena_t *arena, int variable)
{
    size_t length = 0;
    nc_type type = NC_NAT;
    nc_inq_dimlen(input->netcdf, input->dimension, &length);
    nc_inq_vartype(input->netcdf, variable, &type);
    double *values = ARENA_NEW(arena, double, length);
    attributes_t attributes = attributes_read(arena, input->netcdf, variable);
    decoding_t decoding = {0};
    bool read = nc_get_var_double(input->netcdf, variable, values) == NC_NOERR &&
                decoding_make(&decoding, arena, type, &attributes, input->subject);
    if (read)
        decode(&decoding, values, length);
    for (size_t n = 0; n < length; n++)
        values[n] = read && fabs(values[n]) < 1e20 ? values[n] : NAN;
    return values;
}

/* ---- Comparing them ---- */

/* Models differ on where a cell's centre is. It may be well inside, or a triangle's circumcentre.
 */
static bool is_at(const surface_t *surface, element_kind_t kind, int element, vector_t point)
{
    const mesh_t *mesh = surface->mesh;
    vector_t centre = surface_centre(surface, kind, element), corners[MOST_OUTLINE_CORNERS];
    double distance = surface_distance(mesh, centre, point);
    if (distance <= 3e-7 * sqrt(vector_dot(centre, centre))) /* the rounding of a float */
        return true;
    int count = surface_outline(surface, kind, element, corners);
    double size = 0, nearest = INFINITY, farthest = 0;
    for (int n = 0; n < count; n++) {
        size += surface_distance(mesh, centre, corners[n]) / count;
        nearest = fmin(nearest, surface_distance(mesh, point, corners[n]));
        farthest = fmax(farthest, surface_distance(mesh, point, corners[n]));
    }
    return distance <= (kind == CELLS ? 0.5 : 0.25) * size ||
           (kind == CELLS && count == 3 && farthest < 1.01 * nearest && distance < 20 * size);
}

/* The first element that is elsewhere, or -1. */
static int find_displaced(const input_t *input, const surface_t *surface, const double *x,
                          const double *y, double unit)
{
    const mesh_t *mesh = input->mesh;
    size_t length = 0;
    nc_inq_dimlen(input->netcdf, input->dimension, &length);
    bool merged = length != (size_t)mesh->count[input->kind];
    for (int element = 0; element < mesh->count[input->kind]; element++) {
        int n = merged ? mesh->source_index[input->kind][element] : element;
        if (!isnan(x[n] + y[n]) &&
            !is_at(surface, input->kind, element, surface_point(mesh, x[n] * unit, y[n] * unit)))
            return element;
    }
    return -1;
}

/* Angles without units may be in either. */
static bool check_pair(const input_t *input, const surface_t *surface, const int pair[2])
{
    const mesh_t *mesh = input->mesh;
    const char *units = text_of(input, pair[0], "units");
    bool degrees = !mesh->planar && strncasecmp(units, "rad", 3) != 0;
    bool radians = !degrees || strncasecmp(units, "deg", 3) != 0;
    arena_t scratch = {0};
    const double *x = read_coordinate(input, &scratch, pair[0]);
    const double *y = read_coordinate(input, &scratch, pair[1]);
    int element = degrees ? find_displaced(input, surface, x, y, M_PI / 180) : 0;
    int other = radians && element >= 0 ? find_displaced(input, surface, x, y, 1) : element;
    element = other < 0 ? other : max_int(element, other);
    arena_free(&scratch);
    if (element < 0)
        return true;
    double unit = mesh->planar ? 1 : 180 / M_PI;
    return check_location(input) &&
           fail("%s lies on another mesh, or on this one in another order: by its coordinates %s "
                "and %s, %s %d (counting from 0) is not at (%g, %g) as it is in '%s'. " ADVICE,
                input->subject, name_of(input, pair[0]), name_of(input, pair[1]),
                kind_singular(input->kind), element,
                unit * surface_position(surface, input->kind, element, 0),
                unit * surface_position(surface, input->kind, element, 1), mesh->name);
}

bool mesh_check_input(arena_t *arena, int netcdf, const char *path, int variable, int dimension,
                      const domain_t *domain, axes_t axes)
{
    if (!domain_location(domain, axes))
        return true;
    input_t input = {arena,
                     netcdf,
                     variable,
                     dimension,
                     .mesh = domain->connectivity->mesh,
                     .kind = axes_location(axes)};
    input.subject = arena_format(arena, "variable '%s' of '%s'", name_of(&input, variable), path);
    int_list_t found[2] = {0};
    find_coordinates(&input, found);
    if (!found[0].count || !found[1].count || !input.mesh->longitude[VERTICES])
        return check_names(&input);

    /* A file may have other positions beside those of its elements, so any pair will do. */
    arena_t scratch = {0};
    surface_t surface = surface_make(&scratch, input.mesh);
    bool same = false;
    for (int n = found[0].count * found[1].count - 1; n >= 0 && !same; n--)
        same = check_pair(
            &input, &surface,
            (int[]){found[0].items[n / found[1].count], found[1].items[n % found[1].count]});
    arena_free(&scratch);
    return same;
}
