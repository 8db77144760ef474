/* The declarations `mesh` and `neighbours`, the built-in names of a mesh, and the locations of its
 * fields. */
#include <inttypes.h>
#include <xxhash.h>

#include "mesh/geometry.h"
#include "stencils/language/declare.h"

enum { DEFAULT_REFINEMENT = 2, MOST_LEVELS = 1 << 16, LONGEST_CHAIN = 8 };

/* The value of `boundary_cell` and its like: whether one of the element's edges, or the edge
 * itself, lacks a cell. It starts from a test that is always false, but has the location's axes. */
static const expr_t *boundary_test(checker_t *checker, int location)
{
    expr_pool_t *pool = checker->pool;
    connectivity_t *connectivity = checker->domain->connectivity;
    const table_t(*tables)[LOCATION_COUNT] = connectivity->mesh->tables;
    const expr_t *test =
        AS_WRITTEN(checker, OP_LESS, expr_element(pool, location), expr_constant(pool, 0));
    for (int slot = 0; slot < (location == EDGES ? 1 : tables[location][EDGES].width); slot++) {
        int edge = location == EDGES
                       ? 0
                       : path_extend(connectivity, 0, mesh_table_number(location, EDGES), slot);
        for (int side = 0; side < 2; side++) {
            bool has_slot = side < tables[EDGES][CELLS].width;
            if (has_slot && !(tables[EDGES][CELLS].gaps >> side & 1))
                continue;
            int cell = has_slot
                           ? path_extend(connectivity, edge, mesh_table_number(EDGES, CELLS), side)
                           : 0;
            const expr_t *lacks = cell ? AS_WRITTEN(checker, OP_NOT, expr_exists(pool, cell))
                                       : expr_constant(pool, 1);
            if (edge)
                lacks = AS_WRITTEN(checker, OP_AND, expr_exists(pool, edge), lacks);
            test = AS_WRITTEN(checker, OP_OR, test, lacks);
        }
    }
    return test;
}

static void add_axis(checker_t *checker, int axis, int neighbourhood)
{
    const neighbourhood_t *around =
        &checker->domain->connectivity->neighbourhoods.items[neighbourhood];
    checker->extra[axis - FIRST_EXTRA] =
        (extra_dim_t){around->name, around->table.width, true, neighbourhood};
}

void mesh_add_names(checker_t *checker, names_t *names)
{
    program_t *program = checker->program;
    ast_t *line = find_single(checker, AST_MESH, "mesh");
    if (!line && program->mesh) {
        fail_call("a mesh is given, but the program has no 'mesh' line to put its fields there");
        checker_stop(checker);
    }
    if (!line)
        return;
    if (!program->mesh) {
        checker_warn(checker, line,
                     checker_format(checker,
                                    "no mesh is given, so this is the built-in icosahedron:%d",
                                    DEFAULT_REFINEMENT));
        program->mesh = mesh_icosahedron(&program->arena, DEFAULT_REFINEMENT);
    }
    program->fingerprint =
        XXH3_64bits_withSeed(&program->mesh->fingerprint, sizeof(uint64_t), program->fingerprint);
    connectivity_create(&program->arena, program->mesh, &program->domain);
    for (int location = 0; location < LOCATION_COUNT; location++) {
        const char *name = kind_singular(location);
        names_add(names, SYMBOL_INDEX, name, NULL)->number = FIRST_LOCATION + location;
        names_add(names, SYMBOL_CONSTANT, checker_format(checker, "boundary_%s", name), NULL)
            ->value = boundary_test(checker, location);
    }
    for (int number = 0; number < LOCATION_COUNT * LOCATION_COUNT; number++) {
        int axis = FIRST_EXTRA + checker->extra_count++;
        add_axis(checker, axis, number);
        names_add(names, SYMBOL_INDEX, axis_name(checker, axis), NULL)->number = axis;
    }
}

void declare_mesh(checker_t *checker, const ast_t *node)
{
    domain_t *domain = &checker->program->domain;
    double levels =
        node->value ? lower_whole_number(checker, node->value, "the number of levels") : 1;
    if (node->value && (levels < 1 || levels > MOST_LEVELS))
        refuse(checker, node->value->at, "a mesh has from 1 to %d levels, but this is %.17g",
               MOST_LEVELS, levels);
    domain->axes |= node->value ? AXES_K : 0;
    domain->size[AXIS_K] = (int)levels;
}

void declare_chain(checker_t *checker, const ast_t *node)
{
    if (!checker->domain->connectivity)
        refuse(checker, node->at,
               "neighbours are those of a mesh, and the program has no 'mesh' line");
    if (node->slices.count < 2 || node->slices.count > LONGEST_CHAIN)
        refuse(checker, node->at,
               "a chain has from 2 to %d locations, as in 'edge -> cell -> vertex'", LONGEST_CHAIN);
    int locations[LONGEST_CHAIN];
    for (int n = 0; n < node->slices.count; n++) {
        const ast_t *link = node->slices.items[n];
        if (!axis_is_location(link->axis))
            refuse(checker, link->at, "expected 'cell', 'edge' or 'vertex', but found '%s'",
                   link->name);
        locations[n] = link->axis - FIRST_LOCATION;
    }
    /* The chain takes each link's table, and for its order the one from its start to its end. */
    const neighbourhood_t *tables = checker->domain->connectivity->neighbourhoods.items;
    for (int n = 1; n < node->slices.count; n++)
        require_whole_table(checker, node->at,
                            &tables[mesh_table_number(locations[n - 1], locations[n])]);
    require_whole_table(
        checker, node->at,
        &tables[mesh_table_number(locations[0], locations[node->slices.count - 1])]);
    if (node->with_centre && locations[0] != locations[node->slices.count - 1])
        refuse(checker, node->at, "'%s' leads from %s to %s, so it cannot hold its own centre",
               node->name, kind_plural(locations[0]),
               kind_plural(locations[node->slices.count - 1]));
    int number = connectivity_add_chain(checker->domain->connectivity, node->name, locations,
                                        node->slices.count, node->with_centre);
    if (number < 0)
        refuse(checker, node->at,
               "'%s' reaches more than the limit of %d elements from one %s; nest two sums instead",
               node->name, MOST_SLOTS, kind_singular(locations[0]));
    add_axis(checker, node->symbol->number, number);
}

/* ---- The row of meshes in the table of domains ---- */

static void require_mesh_axis(checker_t *checker, location_t at, int axis)
{
    if (axis < AXIS_K)
        refuse(checker, at,
               "a mesh has no axis %c. Its fields are on 'cell', 'edge' or 'vertex', and read each "
               "other through neighbourhoods, as in sum(f, edges_of_cell)",
               axis_letter(axis));
    if (axis_is_location(axis))
        refuse(checker, at,
               "the elements of a mesh have no order to slice or shift. Choose some with a "
               "condition, as in 'if %s == 5' or 'if boundary_%s'",
               axis_name(checker, axis), axis_name(checker, axis));
    if (!axes_have(checker->domain->axes, axis))
        refuse(checker, at, "the mesh has no levels; a number adds them, as in 'mesh nz'");
}

/* A field without brackets is where the stage's arguments are, or else on the cells. One that lists
 * only neighbourhoods is where the first of them starts. */
static axes_t mesh_field_axes(checker_t *checker, const ast_t *name, axes_t listed,
                              int_list_t extra)
{
    axes_t given = checker->context.argument_axes & AXES_LOCATIONS;
    if (!name->slices.count && given & (given - 1))
        refuse(checker, name->at,
               "the stage's arguments are on several locations, so say where '%s' is, as in "
               "'%s[cell%s]'",
               name->name, name->name, checker->domain->axes & AXES_K ? ", k" : "");
    if (!name->slices.count)
        return checker->domain->axes | (given ? given : location_axes(CELLS));

    if (__builtin_popcount(listed & AXES_LOCATIONS) > 1)
        refuse(checker, name->at,
               "'%s' can be on only one location. For a value for each neighbour, give it a "
               "neighbourhood, as in '%s[edges_of_cell]'",
               name->name, name->name);
    int location = axes_location(listed), reached = location;
    FOR_EACH (axis, extra) {
        const neighbourhood_t *around = axis_neighbourhood(checker, *axis);
        require_whole_table(checker, name->at, around);
        if (around && reached >= 0 && around->from != reached)
            refuse(checker, name->at,
                   "in '%s', '%s' starts from %s, but what comes before it is on %s", name->name,
                   around->name, kind_plural(around->from), kind_plural(reached));
        location = around && location < 0 ? around->from : location;
        reached = around ? around->to : reached;
    }
    return location < 0 ? listed : listed | location_axes(location);
}

static const char *mesh_name_advice(const char *name)
{
    return quantity_named(name) ? "take it from the mesh with a 'mesh field' line" : NULL;
}

/* Checkpoints store this wording. */
static void add_mesh_to_signature(checker_t *checker)
{
    const mesh_t *mesh = checker->program->mesh;
    signature_add(checker, "mesh", "",
                  checker_format(checker, "%d cells, %d edges, %d vertices and %d levels",
                                 mesh->count[CELLS], mesh->count[EDGES], mesh->count[VERTICES],
                                 domain_cells(checker->domain, AXIS_K)));
    signature_add(checker, "mesh's numbering", "",
                  checker_format(checker, "#%016" PRIx64, mesh->fingerprint));
}

const domain_syntax_t MESH_SYNTAX = {.axes = "cell, edge, vertex, k, a neighbourhood",
                                     .reduction_hint =
                                         "; or a neighbourhood, such as edges_of_cell",
                                     .require_axis = require_mesh_axis,
                                     .field_axes = mesh_field_axes,
                                     .name_advice = mesh_name_advice,
                                     .add_to_signature = add_mesh_to_signature};
