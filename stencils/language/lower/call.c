/* Lowering calls of stages. One in the language is inlined; a hand-written one stays a call. */
#include "stencils/language/faces.h"
#include "stencils/language/lower.h"
#include "stencils/language/names.h"

/* The temps of a stage have the extra dimensions and the location of its arguments. */
static void expand_stage(checker_t *checker, const ast_t *call)
{
    const ast_t *stage = call->symbol->declaration;
    call_enter(checker, call);
    context_t outer = checker->context;
    checker->context.stage = stage->name;
    checker->context.argument_axes = 0;
    FOR_EACH (name, stage->items) {
        const symbol_t *argument = (*name)->symbol;
        const expr_t *given = argument->read ? argument->read : argument->value;
        if (given && given->op != OP_INDEX)
            checker->context.argument_axes |= given->axes;
        checker->context.specialised |= argument->value != NULL;
    }
    lower_block(checker, stage->body);
    checker->context = outer;
    call_leave(checker);
}

static void check_surroundings(checker_t *checker, const ast_t *call)
{
    const context_t *context = &checker->context;
    const char *place = NULL;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (context->region.along[axis].stride != 1)
            place = "in a region with a stride";
    if (context->mask)
        place = "under a pointwise 'if'";
    if (context->bound)
        place = "in a region with a computed bound";
    if (context->in_sweep)
        place = "in a sweep";
    if (place)
        refuse(checker, call->at,
               "the hand-written stage '%s' computes whole boxes of points, so it cannot be called "
               "%s",
               call->name, place);
}

static const int *lower_accesses(checker_t *checker, const ast_t *call, const sundog_stage *stage,
                                 const binding_t *binding)
{
    int *fields = ARENA_NEW(&checker->program->arena, int, stage->access_count);
    for (int n = 0; n < stage->access_count; n++) {
        const sundog_access *access = &stage->accesses[n];
        location_t at = call->items.items[n]->at;
        const expr_t *components =
            lower_fields(checker, call->items.items[n], "a hand-written stage");
        fields[n] = extra_dims_component(checker, components, binding)->symbol;
        const field_t *field = checker_field(checker, fields[n]);
        axes_t lacking = wide_axes(checker, binding->axes & ~components->axes);
        if (access->mode != SUNDOG_READ && lacking)
            refuse(checker, at,
                   "the hand-written stage '%s' runs for each index of %s and writes '%s', which "
                   "must then have that axis",
                   stage->name, axis_name(checker, __builtin_ctz(lacking)),
                   fields_name(checker, components));
        if (field->type != access->type)
            refuse(checker, at, "the hand-written stage '%s' takes '%s' as %s, but '%s' is %s",
                   stage->name, access->field, type_name(access->type), field->name,
                   type_name(field->type));
        if (access->mode != SUNDOG_READ && (field->axes & AXES_HORIZONTAL) != AXES_HORIZONTAL)
            refuse(checker, at,
                   "the hand-written stage '%s' writes '%s', which must then have the axes i and j",
                   stage->name, field->name);
        for (int earlier = 0; earlier < n; earlier++)
            if (fields[earlier] == fields[n])
                refuse(checker, at, "'%s' is passed twice to the hand-written stage '%s'",
                       field->name, stage->name);
    }
    return fields;
}

static void lower_paths(checker_t *checker, const ast_t *call, lowered_t *lowered)
{
    int *paths = ARENA_NEW(&checker->program->arena, int, call->items.count);
    lowered->axes = AXES_ALL;
    for (int n = 0; n < call->items.count; n++) {
        int location = -1, known = axes_location(lowered->axes);
        paths[n] = neighbours_of_access(checker, call->items.items[n]->at, lowered, n, &location);
        if (location >= 0 && known >= 0 && location != known)
            refuse(checker, call->items.items[n]->at,
                   "the hand-written stage '%s' works on %s, but its access to '%s' is from %s",
                   call->name, checker->domain->locations[known].plural,
                   checker_field(checker, lowered->call.fields[n])->name,
                   checker->domain->locations[location].plural);
        lowered->axes |= location < 0 ? 0 : location_axes(location);
    }
    lowered->call.paths = paths;
}

static const expr_t *const *lower_scalars(checker_t *checker, const ast_t *call)
{
    const expr_t **scalars = ARENA_NEW(&checker->program->arena, const expr_t *, call->body.count);
    for (int n = 0; n < call->body.count; n++) {
        const symbol_t *symbol = call->body.items[n]->symbol;
        if (symbol->kind == SYMBOL_SCALAR)
            scalars[n] = expr_scalar(checker->pool, symbol->number);
        else if (symbol->kind == SYMBOL_PARAM || symbol->kind == SYMBOL_CONSTANT)
            scalars[n] = symbol->value;
        else
            refuse(checker, call->at,
                   "the hand-written stage '%s' reads '%s' as a scalar or parameter, but here it "
                   "is %s",
                   call->name, symbol->name, symbol_description(symbol));
    }
    return scalars;
}

void lower_stage_call(checker_t *checker, const ast_t *call)
{
    call = call_through_argument(checker, call);
    if (call->symbol->kind == SYMBOL_STAGE) {
        expand_stage(checker, call);
        return;
    }
    const sundog_stage *stage = &checker->program->stages.items[call->symbol->number];
    require_arguments(checker, call, stage->access_count);
    context_t outer = checker->context;
    lowered_t lowered = {.kind = LOWERED_CALL, .call.stage = stage};
    axes_t axes = 0;
    FOR_EACH (item, call->items)
        axes |= lower_fields(checker, *item, "a hand-written stage")->axes;
    FOR_EACH_BINDING (binding, checker, axes) {
        lowered.call.fields = lower_accesses(checker, call, stage, &binding);
        faces_choose_for_call(checker, call->at, &lowered.call);
        check_surroundings(checker, call);
        lower_paths(checker, call, &lowered);
        lowered.call.scalars = lower_scalars(checker, call);
        if (region_is_empty(checker->context.region))
            break;
        lowered_add(checker, call, lowered);
    }
    checker->context = outer;
}
