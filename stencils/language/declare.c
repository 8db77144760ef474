#include "stencils/language/declare.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_AXIS = 1 << 30 };
static const double MOST_POINTS = 0x1p50;

/* ---- The kinds of domain ---- */

static void require_grid_axis(checker_t *checker, location_t at, int axis)
{
    if (!axes_have(checker->domain->axes, axis))
        refuse(checker, at,
               "the grid has no axis %c; a third size adds it, as in 'grid nx, ny, nz'",
               axis_letter(axis));
}

/* Checkpoints store this wording. */
static void add_grid_to_signature(checker_t *checker)
{
    const domain_t *domain = checker->domain;
    text_t text = {.arena = &checker->arena};
    FOR_EACH_AXIS (axis, domain->axes)
        text_add(&text, "%s%d%s", axis ? " x " : "", domain_cells(domain, axis),
                 domain->periodic[axis] ? " (periodic)" : "");
    signature_add(checker, "grid", "", text_string(&text));
}

static const domain_syntax_t GRID_SYNTAX = {.axes = "i, j or k",
                                            .reduction_hint = "",
                                            .require_axis = require_grid_axis,
                                            .add_to_signature = add_grid_to_signature};

const domain_syntax_t *domain_syntax(const checker_t *checker)
{
    static const domain_syntax_t *const kinds[DOMAIN_KIND_COUNT] = {
        [DOMAIN_GRID] = &GRID_SYNTAX, [DOMAIN_MESH] = &MESH_SYNTAX};
    return kinds[checker->domain->kind];
}

void require_axis(checker_t *checker, location_t at, int axis)
{
    if (axis < FIRST_EXTRA)
        domain_syntax(checker)->require_axis(checker, at, axis);
}

/* ---- Declarations ---- */

/* The value that the text gives, unless a setting overrides it. */
static double settled_value(checker_t *checker, const ast_t *node, const char *purpose)
{
    double value = node->value ? lower_constant(checker, node->value, purpose)->value : 0;
    FOR_EACH (setting, checker->program->settings)
        if (!strcmp(setting->name, node->name))
            value = setting->value;
    return value;
}

/* A namelist's name stands for the one that has just its letters, or else for the only one that
 * has them in another case. */
static void settle_case(checker_t *checker, setting_t *setting)
{
    const char *found = NULL;
    int count = 0;
    FOR_EACH (node, checker->declarations) {
        if (((*node)->kind != AST_PARAM && (*node)->kind != AST_SCALAR) ||
            strcasecmp((*node)->name, setting->name) != 0)
            continue;
        found = (*node)->name;
        count++;
    }
    if (count == 1)
        setting->name = arena_format(&checker->program->arena, "%s", found);
}

static void check_setting(checker_t *checker, const char *name)
{
    text_t known = {.arena = &checker->arena};
    FOR_EACH (node, checker->declarations) {
        if ((*node)->kind != AST_PARAM && (*node)->kind != AST_SCALAR)
            continue;
        if (!strcmp((*node)->name, name))
            return;
        text_add(&known, "%s%s", known.length ? ", " : "", (*node)->name);
    }
    fail_call("cannot set '%s': the program has no parameter or scalar of that name. It has %s",
              name, known.length ? text_string(&known) : "none");
    checker_stop(checker);
}

static void declare_parameter(checker_t *checker, const ast_t *node)
{
    program_t *program = checker->program;
    double value = settled_value(checker, node, "a parameter");
    int number = program_is_resizable(program) ? program->parameters.count + 1 : 0;
    node->symbol->value =
        expr_leaf(checker->pool, (expr_t){.op = OP_CONSTANT, .value = value, .parameters = number});
    LIST_PUSH(&program->arena, program->parameters, {node->name, value});
}

static void declare_scalar(checker_t *checker, const ast_t *node)
{
    double value = settled_value(checker, node, "the first value of a scalar");
    node->symbol->number = checker_add_scalar(checker, node->name);
    scalar_t *scalar = &checker->program->scalars.items[node->symbol->number];
    scalar->first_value = value;
    scalar->declared = true;
    /* For the first values of later scalars, and no longer. */
    node->symbol->value = expr_constant(checker->pool, value);
}

static void declare_grid(checker_t *checker, const ast_t *node)
{
    if (node->items.count < 2 || node->items.count > AXIS_COUNT)
        refuse(checker, node->at,
               "a grid has two or three sizes, as in 'grid nx, ny' or 'grid nx, ny, nz', but this "
               "has %d",
               node->items.count);
    domain_t domain = {.size = {1, 1, 1},
                       .resizable = program_is_resizable(checker->program) ? AXES_HORIZONTAL : 0};
    double points = 1;
    for (int axis = 0; axis < node->items.count; axis++) {
        const ast_t *item = node->items.items[axis];
        double size = lower_whole_number(checker, item, "a size of the grid");
        if (size < 1 || size > LONGEST_AXIS)
            refuse(checker, item->at,
                   "a size of the grid must be at least 1 and at most %d, but along %c it is %.17g",
                   LONGEST_AXIS, axis_letter(axis), size);
        domain.axes |= 1U << axis;
        domain.size[axis] = (int)size;
        points *= size;
    }
    if (points > MOST_POINTS)
        refuse(checker, node->at,
               "the grid is too large: it has %.3g points, and the limit is 2^50", points);
    checker->program->domain = domain;
}

static void declare_axis(checker_t *checker, const ast_t *node)
{
    double size = lower_whole_number(checker, node->value, "the size of an axis");
    if (size < 1 || size > LIMIT_FIELDS)
        refuse(checker, node->value->at,
               "the size of an extra dimension must be at least 1 and at most %d, but this is "
               "%.17g",
               LIMIT_FIELDS, size);
    checker->extra[node->symbol->number - FIRST_EXTRA] =
        (extra_dim_t){node->name, .size = (int)size};
}

void require_plain_axis(checker_t *checker, const ast_t *slice, const char *use)
{
    if (slice->axis >= FIRST_EXTRA)
        refuse(checker, slice->at, "'%s' is an extra dimension, which cannot %s", slice->name, use);
    require_axis(checker, slice->at, slice->axis);
}

static void declare_periodic(checker_t *checker, const ast_t *node)
{
    require_feature(checker, node->at, FEATURE_PERIODIC);
    FOR_EACH (slice, node->slices) {
        require_plain_axis(checker, *slice, "be periodic");
        checker->program->domain.periodic[(*slice)->axis] = true;
    }
}

ast_t *find_single(checker_t *checker, ast_kind_t kind, const char *word)
{
    ast_t *found = NULL;
    FOR_EACH (node, checker->declarations) {
        if ((*node)->kind != kind)
            continue;
        if (found)
            refuse_with_remark(checker, (*node)->at, found->at, "the first is here",
                               "'%s' is already declared; a program has only one", word);
        found = *node;
    }
    return found;
}

static void declare_each(checker_t *checker, ast_kind_t kind,
                         void (*declare)(checker_t *, const ast_t *))
{
    FOR_EACH (node, checker->declarations)
        if ((*node)->kind == kind)
            declare(checker, *node);
}

/* A file for other programs to `use` can be checked alone, as far as that goes without a grid. */
static void declare_no_grid(checker_t *checker)
{
    ast_t *callable = NULL;
    bool needs_grid = false;
    FOR_EACH (node, checker->declarations) {
        ast_kind_t kind = (*node)->kind;
        if (kind == AST_FUNC || kind == AST_STAGE)
            callable = callable ? callable : *node;
        needs_grid |= kind == AST_FIELDS || kind == AST_BOUNDARY || kind == AST_PERIODIC ||
                      kind == AST_POINTS || kind == AST_NEIGHBOURS || kind == AST_DESCRIBE ||
                      kind == AST_INIT || kind == AST_STEP || kind == AST_REPORT;
    }
    if (needs_grid || !callable)
        refuse(checker, checker->start,
               "the program has no grid; add a line such as 'grid 64, 64'");
    checker_warn(
        checker, callable,
        "this file has no grid and nothing to run, so only its syntax and names are checked");
    checker->program->domain = (domain_t){.axes = AXES_HORIZONTAL, .size = {1, 1, 1}};
}

void declare_all(checker_t *checker)
{
    find_single(checker, AST_INIT, "init");
    find_single(checker, AST_STEP, "step");
    const ast_t *grid = find_single(checker, AST_GRID, "grid");
    const ast_t *mesh = find_single(checker, AST_MESH, "mesh");
    if (grid && mesh)
        refuse_with_remark(checker, mesh->at, grid->at, "the grid is here",
                           "a program has a grid or a mesh, but not both");
    if (!grid && !mesh)
        declare_no_grid(checker);
    checker->program->source = checker->start.source;
    FOR_EACH (number, checker->program->in_any_case)
        settle_case(checker, &checker->program->settings.items[*number]);
    FOR_EACH (setting, checker->program->settings)
        check_setting(checker, setting->name);

    declare_each(checker, AST_PARAM, declare_parameter);
    declare_each(checker, AST_SCALAR, declare_scalar);
    FOR_EACH (node, checker->declarations)
        if ((*node)->kind == AST_SCALAR)
            (*node)->symbol->value = NULL;
    declare_each(checker, AST_GRID, declare_grid);
    declare_each(checker, AST_MESH, declare_mesh);
    declare_each(checker, AST_NEIGHBOURS, declare_chain);
    declare_each(checker, AST_AXIS, declare_axis);
    declare_each(checker, AST_PERIODIC, declare_periodic);
    declare_faces(checker);
    declare_each(checker, AST_FIELDS, declare_fields);
    declare_each(checker, AST_BOUNDARY, declare_boundary);
    declare_each(checker, AST_POINTS, declare_points);
    declare_each(checker, AST_DESCRIBE, declare_description);
}
