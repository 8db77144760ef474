/* Making drafts, fields and notes, and looking into them. */
#include "stencils/connectivity.h"
#include "stencils/dag.h"
#include "stencils/language/checker.h"

lowered_t *lowered_add(checker_t *checker, const ast_t *node, lowered_t lowered)
{
    const context_t *context = &checker->context;
    if (lowered.kind != LOWERED_MOMENT && ++checker->statement_count > LIMIT_STATEMENTS)
        refuse(checker, node->at,
               "the program is too large: it expands past the limit of %d statements",
               LIMIT_STATEMENTS);
    lowered.node = node;
    lowered.site = checker->site;
    lowered.stage = context->stage;
    lowered.in_sweep = context->in_sweep;
    lowered.region = context->region;
    lowered_t *added = arena_copy(&checker->arena, &lowered, sizeof(lowered));
    lowered_find_inputs(checker, added);
    LIST_PUSH(&checker->arena, *context->block, added);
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
        terms[n] = arity
                       ? expr_written(checker->pool, old->op, operands[0], operands[1], operands[2])
                       : replace(old, data);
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

static void flatten(checker_t *checker, lowered_list_t block, lowered_list_t *flat)
{
    FOR_EACH (lowered, block) {
        checker_spend(checker, (*lowered)->node->at, 1);
        LIST_PUSH(&checker->arena, *flat, *lowered);
        flatten(checker, (*lowered)->prelude, flat);
        flatten(checker, (*lowered)->body, flat);
        flatten(checker, (*lowered)->otherwise, flat);
    }
}

lowered_list_t lowered_flatten(checker_t *checker, lowered_list_t block)
{
    lowered_list_t flat = {0};
    flatten(checker, block, &flat);
    return flat;
}

int checker_add_field(checker_t *checker, location_t at, field_t field)
{
    program_t *program = checker->program;
    if (program->fields.count == LIMIT_FIELDS)
        refuse(checker, at,
               "too many fields: the limit is %d, counting the temps of every stage call, and "
               "each index of a further axis",
               LIMIT_FIELDS);
    field.name = arena_format(&program->arena, "%s", field.name);
    LIST_PUSH(&program->arena, program->fields, field);
    return program->fields.count - 1;
}

int checker_add_scalar(checker_t *checker, const char *name)
{
    program_t *program = checker->program;
    LIST_PUSH(&program->arena, program->scalars,
              {.name = arena_format(&program->arena, "%s", name)});
    return program->scalars.count - 1;
}

field_t *checker_field(const checker_t *checker, int field)
{
    return &checker->program->fields.items[field];
}

const expr_t *note_attach(checker_t *checker, const expr_t *leaf, const ast_t *name)
{
    expr_t noted = *leaf;
    noted.note = NOTE_STEP * checker->notes.count;
    LIST_PUSH(&checker->arena, checker->notes,
              {.name = name, .symbol = leaf->symbol, .scalar = leaf->op == OP_SCALAR});
    return expr_leaf(checker->pool, noted);
}

const expr_t *note_copy(checker_t *checker, const expr_t *leaf)
{
    note_t note = *note_of(checker, leaf);
    note.symbol = leaf->symbol;
    expr_t noted = *leaf;
    noted.note = NOTE_STEP * checker->notes.count + leaf->note % NOTE_STEP;
    if (note.moment)
        LIST_PUSH(&checker->arena, note.moment->notes, checker->notes.count);
    LIST_PUSH(&checker->arena, checker->notes, note);
    return expr_leaf(checker->pool, noted);
}

note_t *note_of(const checker_t *checker, const expr_t *leaf)
{
    return &checker->notes.items[leaf->note / NOTE_STEP];
}

const char *read_spelling(checker_t *checker, const expr_t *read)
{
    text_t text = {.arena = &checker->arena};
    text_add(&text, "%s", note_of(checker, read)->name->name);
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

static bool is_within(location_t at, const ast_t *statement)
{
    return at.source == statement->at.source && at.offset >= statement->at.offset &&
           at.offset < statement->end;
}

void refuse_read(checker_t *checker, const lowered_t *lowered, const expr_t *read,
                 const char *format, ...)
{
    text_t message = {.arena = &checker->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);

    const note_t *note = note_of(checker, read);
    location_t at = note->name->at;
    checker->site = lowered->site;
    if (is_within(at, lowered->node))
        refuse(checker, at, "%s", text_string(&message));
    refuse_with_remark(checker, lowered->node->at, text_string(&message), at,
                       "the read comes from here");
}
