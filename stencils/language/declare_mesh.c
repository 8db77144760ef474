/* Giving a program its mesh, its neighbourhoods, and the locations of its fields. */
#include <xxhash.h>

#include "stencils/language/neighbours.h"

enum { DEFAULT_REFINEMENT = 2, MOST_LEVELS = 1 << 16, LONGEST_CHAIN = 8 };

static ast_t *find_mesh_line(const checker_t *checker)
{
    FOR_EACH (node, checker->declarations)
        if ((*node)->kind == AST_MESH)
            return *node;
    return NULL;
}

/* Whether one of the slots leads to an edge that lacks a cell; or, with no slots, is one. */
static const expr_t *boundary_test(checker_t *checker, int location)
{
    expr_pool_t *pool = checker->pool;
    connectivity_t *connectivity = checker->domain->connectivity;
    const table_t(*tables)[LOCATION_COUNT] = connectivity->mesh->tables;
    const expr_t *test =
        expr_written(pool, OP_LESS, expr_element(pool, location), expr_constant(pool, 0), NULL);
    for (int slot = 0; slot < (location == EDGES ? 1 : tables[location][EDGES].width); slot++) {
        int edge = location == EDGES
                       ? 0
                       : path_extend(connectivity, 0, mesh_table_number(location, EDGES), slot);
        for (int side = 0; side < 2; side++) {
            bool has_slot = side < tables[EDGES][CELLS].width;
            if (has_slot && !(tables[EDGES][CELLS].gaps >> side & 1))
                continue;
            const expr_t *lacks = expr_constant(pool, 1);
            if (has_slot)
                lacks = expr_written(
                    pool, OP_NOT,
                    expr_exists(pool, path_extend(connectivity, edge,
                                                  mesh_table_number(EDGES, CELLS), side)),
                    NULL, NULL);
            if (edge)
                lacks = expr_written(pool, OP_AND, expr_exists(pool, edge), lacks, NULL);
            test = expr_written(pool, OP_OR, test, lacks, NULL);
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
    ast_t *line = find_mesh_line(checker);
    if (!line && program->mesh) {
        fail_call("a mesh is given, but the program has no 'mesh' line to put its fields there");
        checker_stop(checker);
    }
    if (!line)
        return;
    if (!program->mesh) {
        checker_warn(checker, line, "no mesh is given, so this is the built-in icosahedron:%d",
                     DEFAULT_REFINEMENT);
        program->mesh = mesh_icosahedron(&program->arena, DEFAULT_REFINEMENT);
    }
    program->fingerprint =
        XXH3_64bits_withSeed(&program->mesh->fingerprint, sizeof(uint64_t), program->fingerprint);
    connectivity_create(&program->arena, program->mesh, &program->domain);
    for (int location = 0; location < LOCATION_COUNT; location++) {
        const char *name = kind_singular(location);
        names_add(names, SYMBOL_INDEX, name, NULL)->number = FIRST_LOCATION + location;
        names_add(names, SYMBOL_CONSTANT, arena_format(&checker->arena, "boundary_%s", name), NULL)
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
    int number = connectivity_add_chain(checker->domain->connectivity,
                                        arena_format(&checker->program->arena, "%s", node->name),
                                        locations, node->slices.count);
    if (number < 0)
        refuse(checker, node->at,
               "'%s' reaches more than the limit of %d elements from one %s; nest two sums instead",
               node->name, MOST_SLOTS, kind_singular(locations[0]));
    add_axis(checker, node->symbol->number, number);
}

axes_t mesh_field_axes(checker_t *checker, const ast_t *name, axes_t listed, int_list_t extra)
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
        if (around && reached >= 0 && around->from != reached)
            refuse(checker, name->at,
                   "in '%s', '%s' starts from %s, but what comes before it is on %s", name->name,
                   around->name, kind_plural(around->from), kind_plural(reached));
        location = around && location < 0 ? around->from : location;
        reached = around ? around->to : reached;
    }
    return location < 0 ? listed : listed | location_axes(location);
}
