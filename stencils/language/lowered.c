/* Making drafts, fields and notes, and looking into them. */
#include "stencils/connectivity.h"
#include "stencils/dag.h"
#include "stencils/language/checker.h"

draft_t *draft_add(checker_t *checker, const node_t *node, draft_t draft)
{
    const context_t *context = &checker->context;
    if (draft.kind != DRAFT_MOMENT && ++checker->statement_count > LIMIT_STATEMENTS)
        refuse(checker, node->at,
               "the program is too large: it expands past the limit of %d statements",
               LIMIT_STATEMENTS);
    draft.node = node;
    draft.site = checker->site;
    draft.stage = context->stage;
    draft.in_sweep = context->in_sweep;
    draft.region = context->region;
    draft_t *added = arena_copy(&checker->arena, &draft, sizeof(draft));
    draft_find_inputs(checker, added);
    LIST_PUSH(&checker->arena, *context->drafts, added);
    return added;
}

expr_list_t checker_leaves(checker_t *checker, location_t at, const expr_t *root)
{
    arena_free(&checker->scratch);
    walk_t walk = walk_make(&checker->scratch, checker->pool, &root, 1);
    checker_spend(checker, at, walk.terms.count);
    expr_list_t leaves = {0};
    FOR_EACH (term, walk.terms)
        if (operations[term->expr->op].arity == 0 && term->expr->op != OP_CONSTANT)
            LIST_PUSH(&checker->scratch, leaves, term->expr);
    return leaves;
}

const expr_t *checker_rewrite(checker_t *checker, location_t at, const expr_t *root,
                              leaf_function_t replace, void *data)
{
    /* In the checker's own arena, as `replace` may end the check. */
    arena_free(&checker->scratch);
    walk_t walk = walk_make(&checker->scratch, checker->pool, &root, 1);
    checker_spend(checker, at, (int64_t)REWRITING_WORK * walk.terms.count);
    const expr_t **terms = ARENA_NEW(&checker->scratch, const expr_t *, walk.terms.count);
    for (int n = 0; n < walk.terms.count; n++) {
        const expr_t *old = walk.terms.items[n].expr, *operands[3] = {NULL};
        int arity = operations[old->op].arity;
        for (int operand = 0; operand < arity; operand++)
            operands[operand] = terms[walk.terms.items[n].operands[operand]];
        terms[n] = arity
                       ? expr_written(checker->pool, old->op, operands[0], operands[1], operands[2])
                       : replace(old, data);
    }
    return terms[walk.terms.count - 1];
}

void draft_find_inputs(checker_t *checker, draft_t *draft)
{
    const expr_t *roots[] = {draft->mask, draft->value};
    draft->inputs.count = 0;
    for (int n = 0; n < COUNT_OF(roots); n++) {
        if (!roots[n])
            continue;
        expr_list_t leaves = checker_leaves(checker, draft->node->at, roots[n]);
        FOR_EACH (leaf, leaves)
            if ((*leaf)->op != OP_INDEX && (*leaf)->op != OP_INSIDE)
                LIST_PUSH(&checker->arena, draft->inputs, *leaf);
    }
}

static void flatten(checker_t *checker, draft_list_t drafts, draft_list_t *flat)
{
    FOR_EACH (draft, drafts) {
        checker_spend(checker, (*draft)->node->at, 1);
        LIST_PUSH(&checker->arena, *flat, *draft);
        flatten(checker, (*draft)->prelude, flat);
        flatten(checker, (*draft)->body, flat);
        flatten(checker, (*draft)->otherwise, flat);
    }
}

draft_list_t drafts_flatten(checker_t *checker, draft_list_t drafts)
{
    draft_list_t flat = {0};
    flatten(checker, drafts, &flat);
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

const expr_t *note_attach(checker_t *checker, const expr_t *leaf, const node_t *name)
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
             path_spelling(&checker->arena, checker->grid->topology, read->path));
    return text_string(&text);
}

static bool is_within(location_t at, const node_t *statement)
{
    return at.source == statement->at.source && at.offset >= statement->at.offset &&
           at.offset < statement->end;
}

void refuse_read(checker_t *checker, const draft_t *draft, const expr_t *read, const char *format,
                 ...)
{
    text_t message = {.arena = &checker->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);

    const note_t *note = note_of(checker, read);
    location_t at = note->name->at;
    checker->site = draft->site;
    if (is_within(at, draft->node))
        refuse(checker, at, "%s", text_string(&message));
    refuse_with_remark(checker, draft->node->at, text_string(&message), at,
                       "the read comes from here");
}
