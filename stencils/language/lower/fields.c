/* The declarations of fields and temps: their axes, and whether they are on cells or on faces. */
#include "stencils/language/declare.h"

/* ---- The domain's faces ---- */

static bool is_argument(const ast_t *slice)
{
    return slice->symbol && slice->symbol->kind == SYMBOL_STAGE_ARGUMENT;
}

/* The axes along which some field in these statements may be on faces. */
static axes_t find_faces(ast_list_t nodes)
{
    axes_t faces = 0;
    FOR_EACH (node, nodes) {
        faces |= find_faces((*node)->body) | find_faces((*node)->otherwise);
        for (int n = 0; (*node)->kind == AST_FIELDS && n < (*node)->items.count; n++)
            FOR_EACH (slice, (*node)->items.items[n]->slices)
                if ((*slice)->face)
                    faces |= is_argument(*slice) ? AXES_ALL : 1U << (*slice)->axis;
    }
    return faces;
}

void declare_faces(checker_t *checker)
{
    domain_t *domain = &checker->program->domain;
    FOR_EACH_AXIS (axis, find_faces(checker->declarations) & domain->axes & ~domain->indirect) {
        if (domain->periodic[axis])
            continue;
        domain->staggered |= 1U << axis;
        domain->size[axis]++;
    }
}

/* ---- The shape of a field ---- */

typedef struct shape {
    axes_t axes, faces;
    int_list_t extra;
} shape_t;

/* A stage's arguments may stand for the axes in any order. */
static shape_t listed_shape(checker_t *checker, const ast_t *name)
{
    shape_t shape = {0};
    bool any_order = false;
    FOR_EACH (slice, name->slices)
        any_order |= is_argument(*slice);
    FOR_EACH (slice, name->slices) {
        int axis = (*slice)->axis;
        if ((*slice)->face && axis >= AXIS_COUNT)
            refuse(checker, (*slice)->at, "only the axes i, j and k have faces, and '%s' has none",
                   (*slice)->name);
        if (axis_is_location(axis)) {
            shape.axes |= 1U << axis;
            continue;
        }
        require_axis(checker, (*slice)->at, axis);
        if (axis >= FIRST_EXTRA ? list_find(&shape.extra, axis) >= 0
            : any_order         ? axes_have(shape.axes, axis)
                                : (shape.axes & AXES_ALL) >> axis != 0)
            refuse(checker, (*slice)->at,
                   "the axes of a field are written once each, in the order i, j, k");
        if (axis < FIRST_EXTRA)
            shape.axes |= 1U << axis;
        else
            LIST_PUSH(&checker->arena, shape.extra, axis);
        shape.faces |= (*slice)->face ? 1U << axis : 0;
    }
    return shape;
}

/* The axes along which all the fields that the present stage is given are on faces. Those in
 * expressions count only if no argument is a field by itself. */
static axes_t argument_faces(checker_t *checker)
{
    axes_t faces = 0, cells = 0;
    ast_list_t arguments =
        checker->caller ? checker->caller->call->symbol->declaration->items : (ast_list_t){0};
    bool has_field = false;
    FOR_EACH (argument, arguments)
        has_field = has_field || (*argument)->symbol->read;
    FOR_EACH (argument, arguments) {
        const expr_t *value = has_field ? (*argument)->symbol->read : (*argument)->symbol->value;
        expr_list_t leaves =
            value ? checker_leaves(checker, (*argument)->at, value) : (expr_list_t){0};
        FOR_EACH (leaf, leaves) {
            axes_t axes =
                (*leaf)->op == OP_READ ? checker_field(checker, (*leaf)->symbol)->axes : 0;
            faces |= axes_on_faces(axes);
            cells |= axes & ~axes_on_faces(axes);
        }
    }
    return faces & ~cells;
}

/* A temp without brackets takes after the stage's arguments. */
static shape_t usual_shape(checker_t *checker)
{
    shape_t shape = {.axes = checker->domain->axes, .faces = argument_faces(checker)};
    FOR_EACH_AXIS (axis, checker->context.argument_axes & AXES_EXTRA & ~neighbourhood_axes(checker))
        LIST_PUSH(&checker->arena, shape.extra, axis);
    return shape;
}

static shape_t own_shape(checker_t *checker, const ast_t *name)
{
    shape_t shape = name->slices.count ? listed_shape(checker, name) : usual_shape(checker);
    if (domain_syntax(checker)->field_axes)
        shape.axes = domain_syntax(checker)->field_axes(checker, name, shape.axes, shape.extra);
    return shape;
}

static shape_t shape_like(checker_t *checker, const ast_t *name, const expr_t *model)
{
    if (name->slices.count || name->symbol->kind != SYMBOL_TEMP)
        refuse(checker, name->at,
               "'like' gives a temp the axes of another field, as in 'temp %s like q', so it takes "
               "no brackets, and cannot declare a 'field'",
               name->name);
    const field_t *field = checker_field(checker, model->symbol);
    shape_t shape = {.axes = axes_plain(field->axes), .faces = axes_on_faces(field->axes)};
    for (int place = 0; field->field_array && place < field->field_array->axis_count; place++) {
        int axis = field_array_axis(checker, field->field_array, place);
        if (axes_have(model->axes, axis))
            LIST_PUSH(&checker->arena, shape.extra, axis);
    }
    return shape;
}

void declare_fields(checker_t *checker, const ast_t *node)
{
    const expr_t *model = node->value ? lower_fields(checker, node->value, "'like'") : NULL;
    FOR_EACH (item, node->items) {
        const ast_t *name = *item;
        shape_t shape = model ? shape_like(checker, name, model) : own_shape(checker, name);
        field_t field = {.name = name->name,
                         .type = model ? checker_field(checker, model->symbol)->type : node->type,
                         .axes = domain_place(checker->domain, shape.axes, shape.faces),
                         .temporary = name->symbol->kind == SYMBOL_TEMP,
                         .from_mesh = node->from_mesh,
                         .declared = name->at};
        if (field.from_mesh && !domain_is_indirect(checker->domain, field.axes))
            refuse(checker, name->at,
                   "a 'mesh field' is on the cells, edges or vertices of a mesh, as in '%s[cell]'",
                   name->name);
        name->symbol->read = field_array_add(checker, name->at, field, shape.extra);
    }
}
