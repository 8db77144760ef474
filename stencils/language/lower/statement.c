/* Lowering statements. Regions, masks and sweeps become the context of those within. */
#include <math.h>

#include "stencils/language/declare.h"
#include "stencils/language/faces.h"

static const double MOST_REPEATS = 0x1p53;

static void lower_block_into(checker_t *checker, ast_list_t statements, lowered_list_t *output)
{
    lowered_list_t *outer = checker->context.output;
    checker->context.output = output;
    lower_block(checker, statements);
    checker->context.output = outer;
}

/* ---- Lets and conditions ---- */

lowered_t *save_point_begin(checker_t *checker, const ast_t *node)
{
    checker_spend(checker, node->at, 50); /* for the memory of a lowered statement */
    return lowered_add(checker, node,
                       (lowered_t){.kind = LOWERED_SAVE_POINT, .first_use = checker->uses.count});
}

void save_point_end(checker_t *checker, lowered_t *save_point)
{
    for (int n = save_point->first_use; n < checker->uses.count; n++) {
        use_site_t *use = &checker->uses.items[n];
        if (use->name->kind != AST_REDUCTION && !use->save_point) {
            use->save_point = save_point;
            LIST_PUSH(&checker->arena, save_point->uses, n);
        }
    }
}

const expr_t *lower_at_save_point(checker_t *checker, const ast_t *line, const ast_t *node)
{
    lowered_t *save_point = save_point_begin(checker, line);
    const expr_t *value = lower_expression(checker, node);
    save_point_end(checker, save_point);
    return value;
}

static void lower_masked_block(checker_t *checker, ast_list_t statements, const expr_t *condition,
                               lowered_list_t *output)
{
    const expr_t *outer = checker->context.mask;
    checker->context.mask = outer ? AS_WRITTEN(checker, OP_AND, outer, condition) : condition;
    lower_block_into(checker, statements, output);
    checker->context.mask = outer;
}

/* A value without extra dimensions that has all the inputs of this one, for the checks. */
static const expr_t *at_all_indices(checker_t *checker, location_t at, const expr_t *value)
{
    const expr_t *all = NULL;
    FOR_EACH_BINDING (binding, checker, value->axes) {
        const expr_t *one = extra_dims_bind(checker, at, value, &binding);
        all = all ? AS_WRITTEN(checker, OP_OR, all, one) : one;
    }
    return all ? all : expr_constant(checker->pool, 0);
}

lowered_t *add_branches(checker_t *checker, const ast_t *node, lowered_kind_t kind,
                        const expr_t *condition)
{
    lowered_t *lowered =
        lowered_add(checker, node,
                    (lowered_t){.kind = kind,
                                .value = at_all_indices(checker, node->at, condition),
                                .axes = condition->axes});
    faces_confine_condition(checker, lowered);
    return lowered;
}

static void lower_if(checker_t *checker, const ast_t *node)
{
    const expr_t *condition =
        extra_dims_bind_single(checker, node->at, lower_at_save_point(checker, node, node->value));
    /* The other branch may make no sense with these constants, as in `if n > 0 { q[m=n-1] ... }`.
     */
    if (checker->context.specialised && is_constant(checker, node->at, condition)) {
        lower_block(checker, expr_compute(checker->pool, condition, false)->value != 0
                                 ? node->body
                                 : node->otherwise);
        return;
    }
    bool pointwise = condition->axes || checker->context.in_sweep;
    lowered_t *lowered =
        add_branches(checker, node, pointwise ? LOWERED_MASKED : LOWERED_IF, condition);
    if (!pointwise) {
        lower_block_into(checker, node->body, &lowered->body);
        lower_block_into(checker, node->otherwise, &lowered->otherwise);
        return;
    }
    axes_t *outer = checker->context.drawn_along, drawn_along = RANDOM_NOT_DRAWN;
    if (!outer && random_fit(checker, node->at, condition, 0) != condition)
        checker->context.drawn_along = &drawn_along;
    lower_masked_block(checker, node->body, condition, &lowered->body);
    lower_masked_block(checker, node->otherwise, AS_WRITTEN(checker, OP_NOT, condition),
                       &lowered->otherwise);
    checker->context.drawn_along = outer;
}

/* ---- Loops and regions ---- */

static void lower_while(checker_t *checker, const ast_t *node)
{
    if (checker->context.in_sweep)
        refuse(checker, node->at,
               "'while' cannot stand in a sweep, where each column runs on its own. Use 'repeat' "
               "with an 'if' inside, or put the sweep inside the loop");
    lowered_list_t *outer = checker->context.output;
    lowered_t loop = {.kind = LOWERED_WHILE};
    checker->context.output = &loop.prelude;
    loop.value = lower_expression(checker, node->value);
    checker->context.output = outer;
    if (loop.value->axes)
        refuse(checker, node->value->at,
               "'while' needs a scalar condition, but this one varies along %s. Reduce it, as in "
               "'while maxval(...) > 0'",
               axes_in_words(checker, loop.value->axes));
    loop.value = unless_failed(checker, node, loop.value);
    bool in_while = checker->context.in_while;
    checker->context.in_while = true;
    if (region_is_empty(checker->context.region))
        lower_block_into(checker, node->body, &(lowered_list_t){0}); /* only to find mistakes */
    else
        lower_block_into(checker, node->body, &lowered_add(checker, node, loop)->body);
    checker->context.in_while = in_while;
}

static void lower_repeat(checker_t *checker, const ast_t *node)
{
    double count = lower_whole_number(checker, node->value, "the count of 'repeat'");
    if (count < 0 || count > MOST_REPEATS)
        refuse(checker, node->value->at,
               "the count of 'repeat' cannot be negative or past 2^53, but this is %.17g", count);
    if (count == 0) {
        lower_block_into(checker, node->body, &(lowered_list_t){0}); /* only to find mistakes */
    } else if (checker->context.in_sweep) {
        if (count > LIMIT_STATEMENTS)
            refuse(
                checker, node->value->at,
                "in a sweep, 'repeat' is written out, and this passes the limit of %d statements",
                LIMIT_STATEMENTS);
        for (int n = 0; n < (int)count; n++) {
            checker_spend(checker, node->at, 1);
            lower_block(checker, node->body);
        }
    } else {
        lowered_t loop = {.kind = LOWERED_REPEAT, .count = (int64_t)count};
        lower_block_into(checker, node->body, &lowered_add(checker, node, loop)->body);
    }
}

/* The loop is written out. */
static void lower_for(checker_t *checker, const ast_t *node)
{
    double bounds[] = {0, 0, 1};
    for (int n = 0; n < node->items.count; n++)
        bounds[n] = lower_whole_number(checker, node->items.items[n],
                                       n < 2 ? "a bound of 'for'" : "a stride");
    if (bounds[2] == 0)
        refuse(checker, node->items.items[2]->at, "a stride cannot be 0");
    double count = fmax(ceil((bounds[1] - bounds[0]) / bounds[2]), 0);
    if (count > LIMIT_STATEMENTS)
        refuse(checker, node->at,
               "'for' is written out, and this passes the limit of %d statements. Use 'repeat', "
               "and count in a scalar",
               LIMIT_STATEMENTS);
    bool specialised = checker->context.specialised;
    checker->context.specialised = true;
    for (int n = 0; n < (int)count; n++) {
        checker_spend(checker, node->at, 1);
        node->symbol->value = expr_constant(checker->pool, bounds[0] + n * bounds[2]);
        lower_block(checker, node->body);
    }
    checker->context.specialised = specialised;
}

static void lower_sweep(checker_t *checker, const ast_t *node)
{
    if (!axes_have(checker->domain->axes, AXIS_K))
        refuse(checker, node->at,
               "a sweep visits the levels of k, but the grid has no axis k; a third size adds it");
    if (checker->context.in_sweep)
        refuse(checker, node->at,
               "a sweep cannot be nested inside another sweep; put one after the other");
    checker->context.before_sweep = save_point_begin(checker, node);
    lowered_t *sweep = lowered_add(checker, node, (lowered_t){.kind = LOWERED_SWEEP});
    checker->context.in_sweep = true;
    lower_block_into(checker, node->body, &sweep->body);
    checker->context.in_sweep = false;
}

static void lower_on(checker_t *checker, const ast_t *node)
{
    context_t outer = checker->context;
    lower_region(checker, node->slices);
    checker->context.in_region = true;
    lower_block(checker, node->body);
    checker->context = outer;
}

/* ---- Blocks and sections ---- */

static void lower_boundary(checker_t *checker, const ast_t *node)
{
    FOR_EACH (item, node->items) {
        const ast_t *name = (*item)->kind == AST_SUBSCRIPT ? (*item)->value : *item;
        if (name->symbol->kind != SYMBOL_TEMP)
            refuse(checker, name->at,
                   "inside a block, only a temp can be given a boundary rule, and '%s' is %s. The "
                   "rule of a field stands at the top level",
                   name->name, symbol_description(name->symbol));
    }
    declare_boundary(checker, node);
}

/* A temp's first value is for all its points, whatever the region or the condition around it. */
static void lower_first_value(checker_t *checker, const ast_t *node)
{
    context_t outer = checker->context;
    if (outer.in_sweep || outer.points)
        refuse(checker, node->at, "a temp with a first value must be declared before the %s",
               outer.in_sweep ? "sweep" : "'at' block");
    checker->context = (context_t){.output = outer.output,
                                   .stage = outer.stage,
                                   .region = domain_points(checker->domain, AXES_ALL)};
    lower_assignment(checker, node);
    checker->context = outer;
}

static void lower_local_scalar(checker_t *checker, const ast_t *node)
{
    if (!node->value)
        refuse(checker, node->at, "a scalar in a block needs a value, as in 'scalar %s = 0'",
               node->name);
    require_all_points(checker, node, "a scalar");
    node->symbol->number = checker_add_scalar(checker, node->name);
    assign_scalar(checker, node, node->name, node->symbol->number);
}

static void lower_statement(checker_t *checker, const ast_t *node)
{
    switch (node->kind) {
    case AST_ASSIGN: lower_assignment(checker, node); break;
    case AST_LET: node->symbol->value = lower_at_save_point(checker, node, node->value); break;
    case AST_FIELDS:
        lower_temps(checker, node);
        FOR_EACH (assignment, node->body)
            lower_first_value(checker, *assignment);
        break;
    case AST_SCALAR: lower_local_scalar(checker, node); break;
    case AST_FOR: lower_for(checker, node); break;
    case AST_REQUIRE: lower_require(checker, node); break;
    case AST_STOP: lower_stop(checker, node); break;
    case AST_BOUNDARY: lower_boundary(checker, node); break;
    case AST_ON: lower_on(checker, node); break;
    case AST_IF: lower_if(checker, node); break;
    case AST_WHILE: lower_while(checker, node); break;
    case AST_REPEAT: lower_repeat(checker, node); break;
    case AST_SWEEP: lower_sweep(checker, node); break;
    case AST_SWAP: lower_swap(checker, node); break;
    case AST_AT: lower_at(checker, node); break;
    case AST_RECORD: lower_record(checker, node); break;
    default: lower_stage_call(checker, node); break;
    }
}

void lower_block(checker_t *checker, ast_list_t statements)
{
    FOR_EACH (node, statements) {
        checker_spend(checker, (*node)->at, 1);
        checker_descend(checker, (*node)->at, LIMIT_EXPANDED_NESTING);
        lower_statement(checker, *node);
        checker->depth--;
    }
}

static void lower_report(checker_t *checker, const ast_t *node)
{
    program_t *program = checker->program;
    int scalar = node->symbol->number = checker_add_scalar(checker, node->name);
    LIST_PUSH(&program->arena, program->reports, {node->name, scalar});
    lower_region(checker, node->slices);
    assign_scalar(checker, node, node->name, scalar);
}

void declare_constants(checker_t *checker)
{
    FOR_EACH (node, checker->declarations) {
        if ((*node)->kind == AST_TABLE)
            lower_table(checker, *node);
        else if ((*node)->kind == AST_REQUIRE)
            check_requirement(checker, *node);
    }
}

lowered_list_t lower_section(checker_t *checker, section_t section)
{
    static const struct {
        ast_kind_t kind;
        const char *name;
    } SECTIONS[] = {{AST_INIT, "init"}, {AST_STEP, "step"}, {AST_REPORT, "report"}};
    lowered_list_t output = {0};
    checker->caller = NULL;
    FOR_EACH (node, checker->declarations) {
        if ((*node)->kind != SECTIONS[section].kind)
            continue;
        checker->context = (context_t){.output = &output,
                                       .stage = SECTIONS[section].name,
                                       .region = domain_points(checker->domain, AXES_ALL)};
        if (section == SECTION_REPORT)
            lower_report(checker, *node);
        else
            lower_block(checker, (*node)->body);
    }
    checker->context = (context_t){0};
    return output;
}
