/* Lowering statements. Regions, masks and sweeps become the context of those within. */
#include "stencils/language/declare.h"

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

static const expr_t *lower_at_save_point(checker_t *checker, const ast_t *node)
{
    lowered_t *save_point = save_point_begin(checker, node);
    const expr_t *value = lower_expression(checker, node->value);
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

static void lower_if(checker_t *checker, const ast_t *node)
{
    const expr_t *condition =
        extra_dims_bind_single(checker, node->at, lower_at_save_point(checker, node));
    bool pointwise = condition->axes || checker->context.in_sweep;
    lowered_t *lowered =
        lowered_add(checker, node,
                    (lowered_t){.kind = pointwise ? LOWERED_MASKED : LOWERED_IF,
                                .value = at_all_indices(checker, node->at, condition),
                                .axes = condition->axes});
    if (region_is_empty(checker->context.region))
        lowered->inputs.count = 0; /* there is no point at which to read them */
    if (!pointwise) {
        lower_block_into(checker, node->body, &lowered->body);
        lower_block_into(checker, node->otherwise, &lowered->otherwise);
        return;
    }
    lower_masked_block(checker, node->body, condition, &lowered->body);
    lower_masked_block(checker, node->otherwise, AS_WRITTEN(checker, OP_NOT, condition),
                       &lowered->otherwise);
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
    if (region_is_empty(checker->context.region))
        lower_block_into(checker, node->body, &(lowered_list_t){0}); /* only to find mistakes */
    else
        lower_block_into(checker, node->body, &lowered_add(checker, node, loop)->body);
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

static void lower_statement(checker_t *checker, const ast_t *node)
{
    switch (node->kind) {
    case AST_ASSIGN: lower_assignment(checker, node); break;
    case AST_LET: node->symbol->value = lower_at_save_point(checker, node); break;
    case AST_FIELDS: lower_temps(checker, node); break;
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
