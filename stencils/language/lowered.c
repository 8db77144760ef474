#include "stencils/language/lowered.h"

#include <string.h>
#include <xxhash.h>

#include "stencils/connectivity.h"

lowered_t *lowered_add(checker_t *checker, const ast_t *node, lowered_t lowered)
{
    const context_t *context = &checker->context;
    if (lowered.kind != LOWERED_SAVE_POINT && ++checker->statement_count > LIMIT_STATEMENTS)
        refuse(checker, node->at,
               "the program is too large: it expands past the limit of %d statements",
               LIMIT_STATEMENTS);
    lowered.node = node;
    lowered.caller = checker->caller;
    lowered.stage = context->stage;
    lowered.in_sweep = context->in_sweep;
    lowered.region = context->region;
    lowered_t *added = arena_copy(&checker->arena, &lowered, sizeof(lowered));
    lowered_find_inputs(checker, added);
    LIST_PUSH(&checker->arena, *context->output, added);
    return added;
}

expr_list_t checker_leaves(checker_t *checker, location_t at, const expr_t *root)
{
    arena_free(&checker->scratch);
    dag_t dag = dag_make(&checker->scratch, checker->pool, &root, 1);
    checker_spend(checker, at, dag.terms.count);
    expr_list_t leaves = {0};
    FOR_EACH (term, dag.terms)
        if (operations[term->expr->op].arity == 0 && term->expr->op != OP_CONSTANT)
            LIST_PUSH(&checker->scratch, leaves, term->expr);
    return leaves;
}

const expr_t *checker_rewrite(checker_t *checker, location_t at, const expr_t *root,
                              leaf_function_t replace, void *data)
{
    /* In the checker's own arena, as `replace` may end the check. */
    arena_free(&checker->scratch);
    dag_t dag = dag_make(&checker->scratch, checker->pool, &root, 1);
    checker_spend(checker, at, (int64_t)REWRITING_WORK * dag.terms.count);
    const expr_t **terms = ARENA_NEW(&checker->scratch, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *old = dag.terms.items[n].expr, *operands[3] = {NULL};
        int arity = operations[old->op].arity;
        for (int operand = 0; operand < arity; operand++)
            operands[operand] = terms[dag.terms.items[n].operands[operand]];
        terms[n] = arity ? expr_written(checker->pool, old->op, operands) : replace(old, data);
    }
    return terms[dag.terms.count - 1];
}

void lowered_find_inputs(checker_t *checker, lowered_t *lowered)
{
    const expr_t *roots[] = {lowered->mask, lowered->value};
    lowered->inputs.count = 0;
    for (int n = 0; n < COUNT_OF(roots); n++) {
        if (!roots[n])
            continue;
        expr_list_t leaves = checker_leaves(checker, lowered->node->at, roots[n]);
        FOR_EACH (leaf, leaves)
            if ((*leaf)->op != OP_INDEX && (*leaf)->op != OP_INSIDE)
                LIST_PUSH(&checker->arena, lowered->inputs, *leaf);
    }
}

static void flatten(checker_t *checker, lowered_list_t statements, lowered_list_t *flat)
{
    FOR_EACH (lowered, statements) {
        checker_spend(checker, (*lowered)->node->at, 1);
        LIST_PUSH(&checker->arena, *flat, *lowered);
        flatten(checker, (*lowered)->prelude, flat);
        flatten(checker, (*lowered)->body, flat);
        flatten(checker, (*lowered)->otherwise, flat);
    }
}

lowered_list_t lowered_flatten(checker_t *checker, lowered_list_t statements)
{
    lowered_list_t flat = {0};
    flatten(checker, statements, &flat);
    return flat;
}

const expr_t *annotate(checker_t *checker, expr_t leaf, annotation_t annotation)
{
    /* Every annotation belongs to a term, so LIMIT_TERMS bounds their number and the chains. */
    enum {
        BUCKETS = LIMIT_TERMS / 16,
        KEY_BYTES = offsetof(annotation_t, extra) + sizeof(annotation.extra)
    };
    if (!checker->annotations)
        checker->annotations = ARENA_NEW(&checker->arena, const annotation_t *, BUCKETS);
    const annotation_t **bucket =
        &checker->annotations[XXH3_64bits(&annotation, KEY_BYTES) % BUCKETS];
    leaf.annotation = annotation.next = *bucket;
    while (leaf.annotation && memcmp(leaf.annotation, &annotation, KEY_BYTES) != 0)
        leaf.annotation = leaf.annotation->next;
    if (!leaf.annotation)
        leaf.annotation = *bucket = arena_copy(&checker->arena, &annotation, sizeof(annotation));
    return expr_leaf(checker->pool, leaf);
}

const expr_t *use_site_add(checker_t *checker, const expr_t *leaf, const ast_t *name)
{
    annotation_t annotation = annotation_of(leaf);
    annotation.use = checker->uses.count;
    LIST_PUSH(&checker->arena, checker->uses,
              {.name = name, .symbol = leaf->symbol, .scalar = leaf->op == OP_SCALAR});
    return annotate(checker, *leaf, annotation);
}

int use_site_copy(checker_t *checker, const expr_t *component)
{
    use_site_t use = *use_site_of(checker, component);
    use.symbol = component->symbol;
    if (use.save_point)
        LIST_PUSH(&checker->arena, use.save_point->uses, checker->uses.count);
    LIST_PUSH(&checker->arena, checker->uses, use);
    return checker->uses.count - 1;
}

const char *read_spelling(checker_t *checker, const expr_t *read)
{
    text_t text = {.arena = &checker->arena};
    text_add(&text, "%s", use_site_of(checker, read)->name->name);
    const char *separator = "[";
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        bool fixed = axis == AXIS_K && read->fixed_level;
        if (!fixed && !read->offset[axis])
            continue;
        if (fixed && read->looked_up)
            text_add(&text, "%s%s...", separator, read->looked_up == IN_COLUMN ? "k=" : "");
        else
            text_add(&text, fixed ? "%s%c=%d" : "%s%c%+d", separator, axis_letter(axis),
                     read->offset[axis]);
        separator = ", ";
    }
    text_add(&text, "%s%s", *separator == '[' ? "" : "]",
             path_spelling(&checker->arena, checker->domain->connectivity, read->path));
    return text_string(&text);
}

static _Noreturn void refuse_use(checker_t *checker, location_t at, location_t use, bool near,
                                 const char *message)
{
    refuse_with_remark(checker, near ? use : at, near ? (location_t){0} : use,
                       "the read comes from here", "%s", message);
}

void refuse_leaf(checker_t *checker, location_t at, const expr_t *leaf, const char *message)
{
    location_t use = leaf->op == OP_READ ? use_site_of(checker, leaf)->name->at : at;
    refuse_use(checker, at, use, use.source == at.source && use.line == at.line, message);
}

void refuse_read(checker_t *checker, const lowered_t *lowered, const expr_t *read,
                 const char *format, ...)
{
    text_t message = {.arena = &checker->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);

    location_t at = lowered->node->at, use = use_site_of(checker, read)->name->at;
    bool within =
        use.source == at.source && use.offset >= at.offset && use.offset < lowered->node->end;
    checker->caller = lowered->caller;
    refuse_use(checker, at, use, within, text_string(&message));
}
