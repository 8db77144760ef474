#include "runtime/io/output/coordinates.h"

#include <string.h>

#include "runtime/io/input/coordinate_fields.h"
#include "runtime/io/output/coordinate_choice.h"
#include "support/units.h"

/* A larger coordinate is written like any field, so that rank 0 never holds all of it. */
enum { MOST_GATHERED = 1 << 26 };

/* ---- What the file needs ---- */

static bool changes(const inputs_t *inputs, const ncvar_t *stored)
{
    return inputs_are_forcing(inputs, stored) || ncvar_is_written(stored, SECTION_STEP);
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
        const cf_variable_t *field = chooser_place(chooser, node, NULL, false);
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

static bool have_same_points(const site_t *a, const site_t *b)
{
    bool same = cf_fits(&a->variable, &b->variable) && cf_fits(&b->variable, &a->variable);
    FOR_EACH (reference, a->variable.references) {
        bool shared = !reference->variable->dimensions.count ||
                      !word_is_among(reference->attribute, "coordinates");
        FOR_EACH (other, b->variable.references)
            shared = shared || other->variable == reference->variable;
        same = same && shared;
    }
    return same;
}

/* A place is the number of the first site that has those points. */
static void trace_sites(chooser_t *chooser)
{
    program_t *program = chooser->inputs->program;
    const atlas_t *atlas = &chooser->inputs->atlas;
    int *places = ARENA_NEW(chooser->arena, int, program->fields.count);
    for (int n = 0; n < program->fields.count; n++) {
        const field_t *field = &program->fields.items[n];
        const site_t *site = field_is_declared(field) ? atlas_find(atlas, field->name) : NULL;
        places[n] = site ? 0 : -1;
        while (site && !have_same_points(site, &atlas->sites.items[places[n]]))
            places[n]++;
    }
    fields_trace_places(program, places);
    FOR_EACH (node, chooser->nodes) {
        int place = places[node->stored.first];
        node->site = atlas_find(atlas, node->stored.name);
        node->site = node->site || place < 0 ? node->site : &atlas->sites.items[place];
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
                chooser_place(chooser, node, NULL, false);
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
        if (!chooser_node(chooser, stored->name))
            LIST_PUSH(chooser->arena, chooser->nodes, {.stored = *stored});
        node_t *node = chooser_node(chooser, stored->name);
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

/* Whether a field is to have records in a file that is continued. */
static bool has_records(const input_file_t *file, const node_t *node)
{
    int time = -1, id = 0, rank = 0, dimensions[NC_MAX_VAR_DIMS];
    nc_inq_unlimdim(file->netcdf, &time);
    if (nc_inq_varid(file->netcdf, node->stored.name, &id) ||
        nc_inq_var(file->netcdf, id, NULL, NULL, &rank, dimensions, NULL))
        return node->wanted;
    return rank == 1 + node->stored.dimension_count && dimensions[0] == time &&
           (node->wanted || rank > 1);
}

bool coordinates_follow(arena_t *arena, const inputs_t *inputs, ncvar_list_t *fields,
                        const char *path)
{
    chooser_t chooser = {.arena = arena, .inputs = inputs};
    int_list_t asked = list_nodes(&chooser, fields);
    bool *recorded = ARENA_NEW(arena, bool, chooser.nodes.count), well = true;
    input_file_t file = {.netcdf = -1};
    bool parsed = inputs->context->rank == 0 && files_open(&file, path) && files_parse(&file);
    for (int n = 0; n < chooser.nodes.count; n++) {
        const node_t *node = &chooser.nodes.items[n];
        recorded[n] = parsed ? has_records(&file, node) : node->wanted;
        well = well &&
               (!parsed || !recorded[n] || inputs_check_continued(inputs, &file, &node->stored));
    }
    files_close(&file);
    list_recorded(&chooser, &asked, recorded, fields);
    return context_agree(inputs->context, well);
}

/* The first component of a field array has fewer dimensions than the array. */
static const node_t *recorded_node(const chooser_t *chooser, const ncvar_t *variable)
{
    const int *number = chooser->recorded.items;
    while (chooser->nodes.items[*number].stored.first != variable->first ||
           chooser->nodes.items[*number].stored.dimension_count != variable->dimension_count)
        number++;
    return &chooser->nodes.items[*number];
}

int *coordinates_define_fields(const file_coordinates_t *coordinates, ncfile_t *file, int leading,
                               const ncvar_list_t *variables, crop_t crop)
{
    const node_t *nodes = coordinates->nodes.items;
    graph_writer_t writer = {.file = file, .substitutes = coordinates->substitutes, .crop = crop};
    FOR_EACH (node, coordinates->nodes)
        if (node->wanted)
            graph_reserve(&writer, node->variable);
    int *ids = ARENA_NEW(&file->arena, int, variables->count + 1);

    /* Once netCDF has written any values, the caller could not choose how the fields are stored. */
    FOR_EACH (node, coordinates->recorded) {
        const domain_t *domain = &nodes[*node].stored.program->domain;
        if (conventions_of(domain)->describe_location)
            conventions_of(domain)->describe_location(file, domain, nodes[*node].stored.axes);
    }
    FOR_EACH (variable, coordinates->reached) {
        FOR_EACH (dimension, (*variable)->dimensions)
            graph_write_dimension(&writer, *dimension);
        graph_write_variable(&writer, *variable);
    }
    for (int n = 0; n < variables->count; n++) {
        ncvar_t renamed = variables->items[n];
        const node_t *node = recorded_node(coordinates, &renamed);
        for (int m = 0; m < renamed.dimension_count; m++)
            renamed.dimensions[m].name =
                graph_write_dimension(&writer, node->variable->dimensions.items[m]);
        ids[n] = ncvar_define(file, &renamed, leading);
        graph_write_attributes(&writer, node->variable, ids[n]);
        ncvar_describe_field(file, ids[n], &node->stored);
    }
    return ids;
}
