/* Choices among numbered cases, by an index: the entries of a constant table, the components of a
 * field array, or the distances that a read may have.
 *
 * A choice is a binary tree of selects. If the index follows from extra dimensions alone, as in
 * cx[q], each component of the statement takes one case. Its tests are therefore marked, and
 * binding the dimensions keeps only that case, so the others are never checked or
 * computed. Any other index chooses as the program runs. */
#include <math.h>

#include "stencils/language/lower.h"

static const expr_t *at_least(const choice_t *choice, int place)
{
    double first = choice->numbers ? choice->numbers[place] : place;
    annotation_t mark = {choice->use, .decides = true,
                         .entries = choice->of_table ? choice->count : 0};
    return AS_WRITTEN(choice->checker, OP_GREATER_EQUAL, choice->index,
                      annotate(choice->checker, (expr_t){.op = OP_CONSTANT, .value = first}, mark));
}

static const expr_t *choose_between(const choice_t *choice, int begin, int end)
{
    checker_spend(choice->checker, choice->at, REWRITING_WORK);
    if (end - begin == 1)
        return choice->make_case(choice, choice->numbers ? choice->numbers[begin] : begin);
    int middle = (begin + end) / 2;
    const expr_t *lower = choose_between(choice, begin, middle);
    const expr_t *upper = choose_between(choice, middle, end);
    return AS_WRITTEN(choice->checker, OP_SELECT, at_least(choice, middle), upper, lower);
}

const expr_t *choose(const choice_t *choice)
{
    const expr_t *tree = choose_between(choice, 0, choice->count);
    /* A single case gets a test too, so that a table in its index is checked. */
    bool untested = choice->count == 1 && (choice->of_table || choice->numbers);
    return untested ? AS_WRITTEN(choice->checker, OP_SELECT, at_least(choice, 0), tree, tree)
                    : tree;
}

/* ---- Deciding them ---- */

static void require_entry(checker_t *checker, const ast_t *name, double index, int first, int count)
{
    if (index != floor(index))
        refuse(checker, name->at,
               "an index of the table '%s' must be a whole number, but this is %.17g", name->name,
               index);
    if (index < first || index >= count)
        refuse(checker, name->at,
               "the index %.17g is out of range: the table '%s' runs from 0 to %d", index,
               name->name, count - 1);
}

/* What a term has become; and its number, if it is then made of constants alone. */
typedef struct rewritten {
    const expr_t *expr;
    bool known;
    double number;
} rewritten_t;

/* A depth-first walk, which marks the terms that it has done as dag_make does. */
typedef struct walk {
    checker_t *checker;
    axes_t axes;
    LIST(rewritten_t) done;
} walk_t;

static const rewritten_t *result_of(const walk_t *walk, const expr_t *expr)
{
    bool reached = expr->bookkeeping->dag_number == walk->checker->pool->dag_number;
    return reached ? &walk->done.items[expr->bookkeeping->position] : NULL;
}

/* The side that a select takes, if it is part of a choice whose index is now known; or NULL. */
static const expr_t *decided_side(const walk_t *walk, const expr_t *select)
{
    const expr_t *test = select->operands[0];
    if (select->op != OP_SELECT || test->op != OP_GREATER_EQUAL)
        return NULL;
    annotation_t mark = annotation_of(test->operands[1]);
    const rewritten_t *outcome = result_of(walk, test);
    if (!mark.decides || !outcome || !outcome->known)
        return NULL;
    if (mark.entries)
        require_entry(walk->checker, use_site_of(walk->checker, test->operands[1])->name,
                      result_of(walk, test->operands[0])->number, 0, mark.entries);
    return select->operands[outcome->number != 0 ? 1 : 2];
}

/* A term without any axes is visited too, as it may be a part of an index. */
static bool is_unaffected(const walk_t *walk, const expr_t *expr)
{
    return walk->axes && expr->axes && !(expr->axes & walk->axes);
}

static const expr_t *operand_to_visit(const walk_t *walk, const expr_t *expr)
{
    const expr_t *side = decided_side(walk, expr);
    if (side)
        return result_of(walk, side) ? NULL : side;
    for (int n = 0; n < operations[expr->op].arity && !is_unaffected(walk, expr); n++)
        if (!result_of(walk, expr->operands[n]))
            return expr->operands[n];
    return NULL;
}

static rewritten_t rewrite_operation(const walk_t *walk, const expr_t *expr)
{
    const expr_t *side = decided_side(walk, expr), *operands[3] = {NULL};
    if (side)
        return *result_of(walk, side);
    const double *numbers[3] = {NULL};
    rewritten_t result = {.known = true};
    for (int n = 0; n < operations[expr->op].arity; n++) {
        const rewritten_t *operand = result_of(walk, expr->operands[n]);
        operands[n] = operand->expr;
        numbers[n] = &operand->number;
        result.known &= operand->known;
    }
    if (result.known)
        operation_apply(expr->op, false, 1, numbers, &result.number);
    result.expr = expr_written(walk->checker->pool, expr->op, operands);
    return result;
}

const expr_t *rewrite_and_decide(checker_t *checker, location_t at, const expr_t *root, axes_t axes,
                                 leaf_function_t replace, void *data)
{
    if (!root->operands[0])
        return replace(root, data);
    arena_free(&checker->scratch);
    walk_t walk = {checker, .axes = axes};
    expr_list_t stack = {0};
    checker->pool->dag_number++;
    LIST_PUSH(&checker->scratch, stack, root);
    while (stack.count) {
        const expr_t *expr = stack.items[stack.count - 1], *next = operand_to_visit(&walk, expr);
        if (next) {
            LIST_PUSH(&checker->scratch, stack, next);
            continue;
        }
        rewritten_t result = {.expr = expr->operands[0] ? expr : replace(expr, data)};
        if (result.expr->op == OP_CONSTANT)
            result = (rewritten_t){result.expr, true, result.expr->value};
        else if (expr->operands[0] && !is_unaffected(&walk, expr))
            result = rewrite_operation(&walk, expr);
        expr->bookkeeping->dag_number = checker->pool->dag_number;
        expr->bookkeeping->position = walk.done.count;
        LIST_PUSH(&checker->scratch, walk.done, result);
        stack.count--;
    }
    checker_spend(checker, at, (int64_t)REWRITING_WORK * walk.done.count);
    return result_of(&walk, root)->expr;
}

/* ---- Constant tables ---- */

static const expr_t *const *table_entries(checker_t *checker, symbol_t *table, location_t at)
{
    const ast_list_t items = table->declaration->items;
    if (table->active)
        refuse(checker, at, "the table '%s' cannot use itself", table->name);
    if (table->entries)
        return table->entries;
    table->active = true;
    table->entries = ARENA_NEW(&checker->arena, const expr_t *, items.count);
    for (int n = 0; n < items.count; n++)
        table->entries[n] = lower_constant(checker, items.items[n], "an entry of a table");
    table->active = false;
    return table->entries;
}

/* Kernels that serve many components take such a constant as an argument. */
static const expr_t *entry_case(const choice_t *choice, int number)
{
    expr_t entry = *((const expr_t *const *)choice->data)[number];
    entry.per_component = choice->index->axes & AXES_EXTRA;
    return expr_leaf(choice->checker->pool, entry);
}

/* An index such as k + 1 is known before the run too, for each point of the region. */
static void require_entries_along_axis(checker_t *checker, const ast_t *name, const expr_t *index,
                                       int count)
{
    double shift = 0;
    if ((index->op == OP_ADD || index->op == OP_SUBTRACT) &&
        is_constant(checker, name->at, index->operands[1])) {
        shift = expr_compute(checker->pool, index->operands[1], false)->value;
        shift = floor(index->op == OP_ADD ? shift : -shift);
        index = index->operands[0];
    }
    int axis = axis_named_by(checker, index);
    if (axis < 0 || axis >= AXIS_COUNT || !range_count(axis_range(checker, axis)))
        return;
    range_t range = axis_range(checker, axis);
    require_entry(checker, name, range.begin + shift, 0, count);
    require_entry(checker, name, min_int(range.end, axis_size(checker, axis)) - 1 + shift, 0,
                  count);
}

const expr_t *lower_table_entry(checker_t *checker, const ast_t *node, symbol_t *table)
{
    const ast_t *name = node->value, *subscript = node->items.items[0];
    if (node->items.count != 1 || subscript->kind == AST_LEVEL)
        refuse(checker, node->at, "a table takes one plain index, as in %s[0] or %s[q]", name->name,
               name->name);
    const expr_t *const *entries = table_entries(checker, table, node->at);
    const expr_t *index = lower_expression(checker, subscript);
    int count = table->declaration->items.count;
    if (is_constant(checker, node->at, index)) {
        double number = expr_compute(checker->pool, index, false)->value;
        require_entry(checker, name, number, -count, count);
        return entries[wrap_index((int)number, count)];
    }
    require_entries_along_axis(checker, name, index, count);
    LIST_PUSH(&checker->arena, checker->uses, {.name = name, .scalar = true});
    return choose(&(choice_t){checker, node->at, index, count, .of_table = true,
                              .use = checker->uses.count - 1, .make_case = entry_case,
                              .data = entries});
}

void lower_table(checker_t *checker, const ast_t *node)
{
    table_entries(checker, node->symbol, node->at);
}
