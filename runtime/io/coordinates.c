#include "runtime/io/coordinates.h"

#include <string.h>

#include "runtime/io/cf/line.h"
#include "runtime/io/coordinate_fields.h"
#include "runtime/io/graph_writer.h"
#include "runtime/io/sites.h"
#include "support/units.h"

/* A larger coordinate is written like any field, so that rank 0 never holds all of it. */
enum { MOST_GATHERED = 1 << 26 };

/* A field of the program, as a variable of the graph. */
typedef struct node {
    ncvar_t stored;
    const site_t *site; /* whose points it has, or NULL */
    bool implied;       /* see coordinate_field_is_implied */
    double *values;     /* if it is a coordinate that never changes */
    bool wanted;        /* in the file */

    cf_variable_t *variable;   /* NULL until it has been placed */
    cf_dimension_t *dimension; /* that it is the coordinate variable of, or NULL */
} node_t;

struct file_coordinates {
    arena_t *arena;
    const inputs_t *inputs;
    bool numbered;
    LIST(node_t) nodes;  /* all the program's fields, and then the components that are asked for */
    int_list_t recorded; /* the nodes that the caller writes, in its order */
    LIST(cf_dimension_t *) plain; /* the dimensions without any coordinate but their indices */
    substitutes_t substitutes;
    LIST(const cf_variable_t *) reached;
};

typedef file_coordinates_t chooser_t;

static node_t *find_node(const chooser_t *chooser, const char *name)
{
    FOR_EACH (node, chooser->nodes)
        if (strcmp(node->stored.name, name) == 0)
            return node;
    return NULL;
}

static attributes_t descriptions_of(const chooser_t *chooser, const node_t *node)
{
    return ncvar_descriptions(chooser->arena, chooser->inputs->program, node->stored.name);
}

static cf_dimension_t *dimension_for(const cf_variable_t *variable, const dimension_t *own)
{
    FOR_EACH (dimension, variable->dimensions)
        if (strcmp((*dimension)->own_name, own->name) == 0)
            return *dimension;
    return NULL;
}

/* ---- The inputs' dimensions ---- */

/* Whether an input has any coordinate along one of its dimensions. */
static bool is_located(const site_t *site, const cf_dimension_t *dimension)
{
    FOR_EACH (reference, site->variable.references)
        if (cf_dimension_along(reference->variable, dimension->axis))
            return true;
    return dimension->coordinate;
}

/* Whether an input seems to lie on the faces along some axes, as the components of a velocity do.
 */
static bool seems_staggered(const site_t *site, axes_t axes)
{
    FOR_EACH (dimension, site->variable.dimensions) {
        const cf_variable_t *coordinate = (*dimension)->coordinate;
        const char *name = (*dimension)->name;
        if (!axes_have(axes & AXES_ALL, (*dimension)->axis))
            continue;
        char letter = "uvw"[(*dimension)->axis];
        if (site->field[0] == letter || (site->variable.name[0] | 32) == letter ||
            strstr(name, "face") || strstr(name, "edge") || strstr(name, "stag") ||
            (coordinate && attributes_find(&coordinate->attributes, "c_grid_axis_shift")))
            return true;
    }
    return false;
}

/* The first input for which `lends` holds: by preference one that is aligned, and on the centres.
 */
typedef bool (*lends_t)(const site_t *site, const void *wish);

static const site_t *find_lender(const chooser_t *chooser, axes_t axes, lends_t lends,
                                 const void *wish)
{
    const site_t *best = NULL;
    int least = 4;
    FOR_EACH (site, chooser->inputs->atlas.sites) {
        int doubts = 2 * site->apart + seems_staggered(site, axes);
        if (site->path[0] && doubts < least && lends(site, wish)) {
            best = site;
            least = doubts;
        }
    }
    return best;
}

static bool lends_dimension(const site_t *site, const void *own)
{
    const cf_dimension_t *dimension = dimension_for(&site->variable, own);
    return dimension && is_located(site, dimension);
}

/* Another dimension of the same file is another set of points, so it lends nothing. */
static cf_dimension_t *borrow_dimension(const chooser_t *chooser, const node_t *node,
                                        const dimension_t *own)
{
    const site_t *lender = find_lender(chooser, 1U << own->axis, lends_dimension, own);
    cf_dimension_t *dimension = lender ? dimension_for(&lender->variable, own) : NULL;
    if (dimension && !dimension->coordinate)
        lender = find_lender(chooser, AXES_HORIZONTAL, lends_dimension, own);
    dimension = lender ? dimension_for(&lender->variable, own) : NULL;
    const cf_dimension_t *read = node->site ? dimension_for(&node->site->variable, own) : NULL;
    bool other = dimension && read && strcmp(lender->path, node->site->path) == 0 &&
                 strcmp(dimension->name, read->name) != 0;
    return other ? NULL : dimension;
}

/* Without any coordinate, CDO cannot tell which axes a field has. Faces lie between the indices. */
static cf_variable_t *number(arena_t *arena, cf_dimension_t *dimension)
{
    static const char *const letters[] = {"X", "Y", "Z"};
    cf_variable_t *indices = ARENA_NEW(arena, cf_variable_t, 1);
    indices->name = dimension->name;
    indices->type = dimension->on_faces ? NC_DOUBLE : NC_INT;
    indices->values = ARENA_NEW(arena, double, dimension->size);
    for (int n = 0; n < dimension->size; n++)
        indices->values[n] = n - 0.5 * dimension->on_faces;
    LIST_PUSH(arena, indices->dimensions, dimension);
    attributes_set_text(arena, &indices->attributes, "axis", letters[dimension->axis]);
    return indices;
}

static cf_dimension_t *plain_dimension(chooser_t *chooser, const ncvar_t *stored,
                                       const dimension_t *own)
{
    FOR_EACH (plain, chooser->plain)
        if (strcmp((*plain)->name, own->name) == 0)
            return *plain;
    cf_dimension_t *dimension = dimension_to_graph(chooser->arena, stored, own);
    if (chooser->numbered && own->axis < AXIS_COUNT && dimension_is_free(stored, own))
        dimension->coordinate = number(chooser->arena, dimension);
    LIST_PUSH(chooser->arena, chooser->plain, dimension);
    return dimension;
}

/* ---- The program's own coordinates ---- */

static cf_variable_t *place(chooser_t *chooser, node_t *node, const cf_variable_t *user,
                            bool as_bounds);

static bool is_line(const node_t *node, const dimension_t *own)
{
    cf_dimension_t *dimension = &(cf_dimension_t){.size = own->size};
    return node->values && node->stored.dimension_count == 1 &&
           strcmp(node->stored.dimensions[0].name, own->name) == 0 &&
           dimension_is_free(&node->stored, own) &&
           cf_is_monotonic(
               &(cf_variable_t){.dimensions = {&dimension, 1, 1}, .values = node->values});
}

/* A constant may serve fields on different dimensions, and is then written for each. */
static cf_variable_t *fit_to(const chooser_t *chooser, cf_variable_t *constant,
                             const cf_variable_t *user)
{
    if (!constant->values || cf_fits(constant, user))
        return constant;
    cf_variable_t copy = {constant->name, constant->type, constant->attributes,
                          .values = constant->values};
    FOR_EACH (dimension, constant->dimensions) {
        cf_dimension_t *own = dimension_for(user, &(dimension_t){.name = (*dimension)->own_name});
        LIST_PUSH(chooser->arena, copy.dimensions, own ? own : *dimension);
    }
    return arena_copy(chooser->arena, &copy, sizeof(copy));
}

/* Whether an input has a coordinate with the values of one of the program's. */
static bool is_twin(const cf_variable_t *read, const cf_variable_t *computed, int *order)
{
    bool same =
        read &&
        strcmp(read->dimensions.items[0]->own_name, computed->dimensions.items[0]->own_name) == 0 &&
        line_compare(read, computed, &(int_list_t){0}, order) == RELATION_SAME &&
        line_factor(read, computed) == line_factor(computed, read);
    for (int n = 0; same && n < (int)cf_count(computed); n++)
        same = order[n] == n;
    return same;
}

/* The dimension of which a field is the coordinate variable. Where an input has the same points, it
 * is the input's dimension, so that the file has one grid and not two. */
static cf_dimension_t *own_dimension(chooser_t *chooser, node_t *node)
{
    if (node->dimension)
        return node->dimension;
    cf_dimension_t *dimension =
        dimension_to_graph(chooser->arena, &node->stored, &node->stored.dimensions[0]);
    cf_variable_t shape = {.name = node->stored.name,
                           .attributes = descriptions_of(chooser, node),
                           .dimensions = {&dimension, 1, 1},
                           .values = node->values};
    int *order = ARENA_NEW(chooser->arena, int, dimension->size);
    dimension->name = node->stored.name;
    FOR_EACH (read, chooser->inputs->atlas.dimensions)
        if (!dimension->coordinate && is_twin((*read)->coordinate, &shape, order) &&
            substitute_for(&chooser->substitutes, (*read)->coordinate) == (*read)->coordinate)
            dimension = *read;
    node->dimension = dimension;
    cf_variable_t *variable = fit_to(chooser, place(chooser, node, &shape, false), &shape);
    if (!dimension->coordinate) {
        dimension->coordinate = variable;
        return dimension;
    }
    LIST_PUSH(chooser->arena, chooser->substitutes, {dimension->coordinate, variable});
    FOR_EACH (reference, dimension->coordinate->references)
        if (!cf_referred(variable, reference->attribute) &&
            word_is_among(reference->attribute, "bounds"))
            LIST_PUSH(chooser->arena, variable->references, *reference);
    return dimension;
}

static cf_dimension_t *named_dimension(chooser_t *chooser, const node_t *node,
                                       const dimension_t *own)
{
    attributes_t described = descriptions_of(chooser, node);
    char *rest = arena_format(chooser->arena, "%s", attributes_text(&described, "coordinates"));
    for (const char *name; (name = strsep(&rest, " ,"));) {
        node_t *named = find_node(chooser, name);
        if (named && is_line(named, own))
            return own_dimension(chooser, named);
        FOR_EACH (read, chooser->inputs->atlas.dimensions)
            if (!named && strcmp((*read)->name, name) == 0 &&
                strcmp((*read)->own_name, own->name) == 0)
                return *read;
    }
    return NULL;
}

static cf_dimension_t *choose_dimension(chooser_t *chooser, node_t *node, const dimension_t *own)
{
    cf_dimension_t *dimension = named_dimension(chooser, node, own);
    if (dimension)
        return dimension;
    if (is_line(node, own))
        return own_dimension(chooser, node);
    if (node->site && lends_dimension(node->site, own))
        return dimension_for(&node->site->variable, own);
    FOR_EACH (other, chooser->nodes)
        if (other->implied && is_line(other, own))
            return own_dimension(chooser, other);
    dimension = borrow_dimension(chooser, node, own);
    return dimension ? dimension : plain_dimension(chooser, &node->stored, own);
}

/* ---- References ---- */

typedef struct referrer {
    chooser_t *chooser;
    const cf_variable_t *variable;
    const char *attribute;
} referrer_t;

static const cf_variable_t *find_named(void *data, const char *attribute, const char *name)
{
    const referrer_t *referrer = data;
    node_t *node = find_node(referrer->chooser, name);
    bool is_part = word_is_among(attribute, "bounds formula_terms");
    cf_variable_t *found = node ? place(referrer->chooser, node, referrer->variable,
                                        word_is_among(attribute, "bounds"))
                                : NULL;
    if (found && !is_part)
        found = fit_to(referrer->chooser, found, referrer->variable);
    FOR_EACH (read, referrer->chooser->inputs->atlas.variables)
        if (!found && strcmp((*read)->name, name) == 0 &&
            (is_part || cf_fits(*read, referrer->variable)))
            found = *read;
    return found && (is_part || cf_fits(found, referrer->variable)) ? found : NULL;
}

/* A level belongs to its own field alone. A grid mapping needs the horizontal dimensions. */
static bool lends_reference(const site_t *site, const void *wish)
{
    const referrer_t *referrer = wish;
    bool any = false, maps = word_is_among(referrer->attribute, "grid_mapping");
    for (int axis = AXIS_I; axis <= AXIS_J && maps; axis++)
        if (!cf_dimension_along(referrer->variable, axis) ||
            cf_dimension_along(referrer->variable, axis) !=
                cf_dimension_along(&site->variable, axis))
            return false;
    FOR_EACH (reference, site->variable.references)
        any = any || (strcmp(reference->attribute, referrer->attribute) == 0 &&
                      (maps || reference->variable->dimensions.count) &&
                      cf_fits(reference->variable, referrer->variable));
    return any;
}

static void borrow_references(chooser_t *chooser, cf_variable_t *variable, const site_t *site,
                              const char *attribute, bool scalars)
{
    FOR_EACH (reference, site->variable.references)
        if (strcmp(reference->attribute, attribute) == 0 &&
            cf_fits(reference->variable, variable) &&
            (reference->variable->dimensions.count == 0) == scalars)
            LIST_PUSH(chooser->arena, variable->references, *reference);
}

/* The longitudes and latitudes of a curvilinear grid that the program computes. */
static bool refer_to_implied(chooser_t *chooser, cf_variable_t *variable)
{
    bool found[2] = {false};
    FOR_EACH (node, chooser->nodes) {
        if (!node->implied || node->stored.dimension_count != 2 ||
            !dimension_for(variable, &node->stored.dimensions[0]) ||
            !dimension_for(variable, &node->stored.dimensions[1]))
            continue;
        attributes_t described = descriptions_of(chooser, node);
        int axis = cf_geographic_axis("", &described);
        if (!found[axis] && node->values)
            LIST_PUSH(chooser->arena, variable->references,
                      {"coordinates", "", "",
                       fit_to(chooser, place(chooser, node, variable, false), variable)});
        found[axis] = found[axis] || node->values;
    }
    return found[0] || found[1];
}

static void inherit_references(chooser_t *chooser, const node_t *node, cf_variable_t *variable,
                               const char *attribute)
{
    referrer_t referrer = {chooser, variable, attribute};
    bool maps = word_is_among(attribute, "grid_mapping"),
         locates = word_is_among(attribute, "coordinates");
    const site_t *site = node->site && lends_reference(node->site, &referrer) ? node->site : NULL;
    if (!site && !(locates && refer_to_implied(chooser, variable)))
        site = find_lender(chooser, AXES_HORIZONTAL, lends_reference, &referrer);
    if (site && maps) {
        FOR_EACH (reference, site->variable.references)
            if (word_is_among(reference->attribute, attribute))
                LIST_PUSH(chooser->arena, variable->references, *reference);
    } else if (site) {
        borrow_references(chooser, variable, site, attribute, false);
    }
    const site_t *read = atlas_find(&chooser->inputs->atlas, node->stored.name);
    if (locates && read &&
        !(node->stored.axes & conventions_of(&node->stored.program->domain)->fixed_names))
        borrow_references(chooser, variable, read, attribute, true);
}

/* Gives a placed field its attributes: those of its input, unless the program describes others. */
static void describe(chooser_t *chooser, const node_t *node, cf_variable_t *variable)
{
    static const char *const inherited[] = {"coordinates", "grid_mapping", "cell_measures"};
    const site_t *read = atlas_find(&chooser->inputs->atlas, node->stored.name);
    if (read)
        variable->attributes = attributes_copy(chooser->arena, &read->variable.attributes);
    if (read && field_is_converted(chooser->inputs->program, &node->stored))
        attributes_remove(&variable->attributes, "units");
    referrer_t referrer = {chooser, variable, NULL};
    attributes_t described = descriptions_of(chooser, node);
    FOR_EACH (attribute, described) {
        if (word_is_among(attribute->name, REFERRING_ATTRIBUTES))
            cf_refer(chooser->arena, variable, attribute->name, attribute->text, find_named,
                     &referrer);
        else
            attributes_set_text(chooser->arena, &variable->attributes, attribute->name,
                                attribute->text);
    }
    for (int n = 0; n < COUNT_OF(inherited) && !node->values; n++)
        if (!attributes_find(&described, inherited[n]))
            inherit_references(chooser, node, variable, inherited[n]);
}

/* CF has the corners of cell bounds last, where a field has its extra dimension first. */
static void move_corners_last(arena_t *arena, cf_variable_t *variable)
{
    cf_dimension_t **dimensions = variable->dimensions.items, *corners = dimensions[0];
    size_t count = cf_count(variable), size = (size_t)corners->size;
    double *values = ARENA_NEW(arena, double, count);
    for (size_t n = 0; n < count; n++)
        values[n] = variable->values[n % size * (count / size) + n / size];
    variable->values = values;
    memmove(dimensions, dimensions + 1,
            sizeof(*dimensions) * (size_t)(variable->dimensions.count - 1));
    dimensions[variable->dimensions.count - 1] = corners;
}

/* Makes a field a variable of the graph. A constant takes the dimensions of the `user` that first
 * refers to it, if there is one. */
static cf_variable_t *place(chooser_t *chooser, node_t *node, const cf_variable_t *user,
                            bool as_bounds)
{
    const ncvar_t *stored = &node->stored;
    cf_variable_t shape = {
        .name = stored->name, .type = ncvar_type(stored), .values = node->values};
    for (int n = 0; n < stored->dimension_count && !node->variable; n++) {
        cf_dimension_t *dimension =
            user && node->values ? dimension_for(user, &stored->dimensions[n]) : NULL;
        LIST_PUSH(chooser->arena, shape.dimensions,
                  dimension ? dimension : choose_dimension(chooser, node, &stored->dimensions[n]));
    }
    if (node->variable) /* which choosing its dimensions may have made */
        return node->variable;
    node->variable = arena_copy(chooser->arena, &shape, sizeof(shape));
    if (as_bounds && node->values && stored->dimension_count &&
        stored->dimensions[0].axis >= AXIS_COUNT)
        move_corners_last(chooser->arena, node->variable);
    describe(chooser, node, node->variable);
    return node->variable;
}

/* ---- What the file needs ---- */

static bool changes(const inputs_t *inputs, const ncvar_t *stored)
{
    FOR_EACH (input, inputs->list)
        if (input->selection.every && input->stored.first < stored->first + stored->count &&
            stored->first < input->stored.first + input->stored.count)
            return true;
    return ncvar_is_written(stored, SECTION_STEP);
}

/* A term of a vertical coordinate's formula, such as the surface pressure, may be a field of the
 * program. The input's copy of it would then be out of date. */
static void substitute_term(chooser_t *chooser, const cf_variable_t *term)
{
    FOR_EACH (node, chooser->nodes) {
        const site_t *read = atlas_find(&chooser->inputs->atlas, node->stored.name);
        if (strcmp(read ? read->variable.name : node->stored.name, term->name) != 0 ||
            !cf_dimension_along(term, AXIS_I) ||
            !(node->wanted || changes(chooser->inputs, &node->stored)))
            continue;
        const cf_variable_t *field = place(chooser, node, NULL, false);
        if (field != term && cf_fits(field, term) && cf_fits(term, field))
            LIST_PUSH(chooser->arena, chooser->substitutes, {term, field});
    }
}

/* Marks the fields that a variable leads to as wanted. */
static void reach(chooser_t *chooser, const cf_variable_t *variable)
{
    variable = substitute_for(&chooser->substitutes, variable);
    FOR_EACH (reached, chooser->reached)
        if (*reached == variable)
            return;
    LIST_PUSH(chooser->arena, chooser->reached, variable);
    FOR_EACH (node, chooser->nodes)
        node->wanted = node->wanted || node->variable == variable;
    FOR_EACH (dimension, variable->dimensions)
        if ((*dimension)->coordinate)
            reach(chooser, (*dimension)->coordinate);
    FOR_EACH (reference, variable->references) {
        if (word_is_among(reference->attribute, "formula_terms"))
            substitute_term(chooser, reference->variable);
        reach(chooser, reference->variable);
    }
}

static void trace_sites(chooser_t *chooser)
{
    program_t *program = chooser->inputs->program;
    const atlas_t *atlas = &chooser->inputs->atlas;
    bool *placed = ARENA_NEW(chooser->arena, bool, program->fields.count);
    for (int n = 0; n < program->fields.count; n++)
        placed[n] =
            !program->fields.items[n].temporary && atlas_find(atlas, program->fields.items[n].name);
    const int *places = fields_trace_places(chooser->arena, program, placed);
    FOR_EACH (node, chooser->nodes) {
        int place = places[node->stored.first];
        node->site = place < 0 ? NULL : atlas_find(atlas, program->fields.items[place].name);
    }
}

/* On rank 0. Constants come last, so that they take the dimensions of those that refer to them. */
static void place_wanted(chooser_t *chooser)
{
    if (chooser->inputs->atlas.sites.count)
        trace_sites(chooser);
    for (int constants = 0; constants <= 1; constants++)
        FOR_EACH (node, chooser->nodes)
            if (node->wanted && (node->values != NULL) == constants)
                place(chooser, node, NULL, false);
    FOR_EACH (node, chooser->nodes)
        if (node->wanted)
            reach(chooser, node->variable);
}

/* Makes a node for each field, and notes which are asked for. */
static int_list_t list_nodes(chooser_t *chooser, const ncvar_list_t *fields)
{
    ncvar_list_t all = ncvar_all(chooser->arena, chooser->inputs->program);
    FOR_EACH (stored, all)
        LIST_PUSH(chooser->arena, chooser->nodes, {.stored = *stored});
    int_list_t asked = {0};
    FOR_EACH (stored, *fields) {
        if (!find_node(chooser, stored->name))
            LIST_PUSH(chooser->arena, chooser->nodes, {.stored = *stored});
        node_t *node = find_node(chooser, stored->name);
        node->wanted = true;
        LIST_PUSH(chooser->arena, asked, (int)(node - chooser->nodes.items));
    }
    return asked;
}

/* Collective. Replaces the fields by those that rank 0 has `recorded`: first the ones asked for. */
static void list_recorded(chooser_t *chooser, const int_list_t *asked, bool *recorded,
                          ncvar_list_t *fields)
{
    MPI_Bcast(recorded, chooser->nodes.count, MPI_C_BOOL, 0, chooser->inputs->context->ranks);
    FOR_EACH (node, *asked)
        if (recorded[*node])
            LIST_PUSH(chooser->arena, chooser->recorded, *node);
    for (int n = 0; n < chooser->nodes.count; n++)
        if (recorded[n])
            list_include(chooser->arena, &chooser->recorded, n);
    *fields = (ncvar_list_t){0};
    FOR_EACH (node, chooser->recorded)
        LIST_PUSH(chooser->arena, *fields, chooser->nodes.items[*node].stored);
}

/* Collective. A file keeps its fields as they are if it is to hold nothing but constants. */
static void gather_constants(chooser_t *chooser)
{
    const inputs_t *inputs = chooser->inputs;
    bool *constant = ARENA_NEW(chooser->arena, bool, chooser->nodes.count), others = false;
    for (int n = 0; n < chooser->nodes.count; n++) {
        node_t *node = &chooser->nodes.items[n];
        node->implied =
            !strchr(node->stored.name, '[') && coordinate_field_is_implied(&node->stored);
        constant[n] = (node->implied || coordinate_field_is_named(&node->stored)) &&
                      region_count(node->stored.whole) * node->stored.count <= MOST_GATHERED &&
                      !changes(inputs, &node->stored);
        others = others || (node->wanted && !constant[n]);
    }
    for (int n = 0; n < chooser->nodes.count; n++) {
        node_t *node = &chooser->nodes.items[n];
        if (constant[n] && (others || !node->wanted))
            node->values = coordinate_field_gather(chooser->arena, inputs->context, inputs->engine,
                                                   &node->stored);
    }
}

file_coordinates_t *coordinates_choose(arena_t *arena, const inputs_t *inputs, ncvar_list_t *fields,
                                       bool numbered)
{
    chooser_t *chooser = ARENA_NEW(arena, chooser_t, 1);
    *chooser = (chooser_t){.arena = arena, .inputs = inputs, .numbered = numbered};
    int_list_t asked = list_nodes(chooser, fields);
    gather_constants(chooser);
    if (inputs->context->rank == 0)
        place_wanted(chooser);
    bool *recorded = ARENA_NEW(arena, bool, chooser->nodes.count);
    for (int n = 0; n < chooser->nodes.count; n++)
        recorded[n] = chooser->nodes.items[n].wanted && !chooser->nodes.items[n].values;
    list_recorded(chooser, &asked, recorded, fields);
    return inputs->context->rank == 0 ? chooser : NULL;
}

void coordinates_follow(arena_t *arena, const inputs_t *inputs, ncvar_list_t *fields,
                        const char *path)
{
    chooser_t chooser = {.arena = arena, .inputs = inputs};
    int_list_t asked = list_nodes(&chooser, fields);
    bool *recorded = ARENA_NEW(arena, bool, chooser.nodes.count);
    input_file_t file = {.netcdf = -1};
    int time = -1;
    if (inputs->context->rank == 0 && files_open(&file, path) && files_parse(&file))
        nc_inq_unlimdim(file.netcdf, &time);
    for (int n = 0; n < chooser.nodes.count; n++) {
        int id = 0, rank = 0, dimensions[NC_MAX_VAR_DIMS];
        recorded[n] = chooser.nodes.items[n].wanted;
        if (time >= 0 && !nc_inq_varid(file.netcdf, chooser.nodes.items[n].stored.name, &id) &&
            !nc_inq_var(file.netcdf, id, NULL, NULL, &rank, dimensions, NULL))
            recorded[n] = rank > 0 && dimensions[0] == time &&
                          rank == 1 + chooser.nodes.items[n].stored.dimension_count &&
                          (recorded[n] || rank > 1);
    }
    files_close(&file);
    list_recorded(&chooser, &asked, recorded, fields);
}

int *coordinates_define_fields(const file_coordinates_t *coordinates, ncfile_t *file, int leading)
{
    const node_t *nodes = coordinates->nodes.items;
    graph_writer_t writer = {.file = file, .mark = "_", .substitutes = coordinates->substitutes};
    FOR_EACH (node, coordinates->recorded)
        graph_reserve(&writer, nodes[*node].stored.name);
    int *ids = ARENA_NEW(&file->arena, int, coordinates->recorded.count + 1);

    /* Once netCDF has written any values, the caller could not choose how the fields are stored. */
    FOR_EACH (variable, coordinates->reached) {
        FOR_EACH (dimension, (*variable)->dimensions)
            graph_write_dimension(&writer, *dimension);
        graph_write_variable(&writer, *variable);
    }
    for (int n = 0; n < coordinates->recorded.count; n++) {
        const node_t *node = &nodes[coordinates->recorded.items[n]];
        ncvar_t renamed = node->stored;
        for (int m = 0; m < renamed.dimension_count; m++)
            renamed.dimensions[m].name =
                graph_write_dimension(&writer, node->variable->dimensions.items[m]);
        ids[n] = ncvar_define(file, &renamed, leading);
        graph_write_attributes(&writer, node->variable, ids[n]);
        ncvar_describe_field(file, ids[n], &node->stored);
    }
    return ids;
}
