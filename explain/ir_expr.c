#include "explain/ir_expr.h"

#include <math.h>
#include <string.h>

#include "stencils/connectivity.h"

enum { LONGEST_TEXT = 80 }; /* of an operation's operands together, in characters */

/* The language's levels of precedence, from the loosest to the tightest. */
typedef enum { SELECT, OR, AND, EQUALITY, ORDER, SUM, PRODUCT, SIGN, POWER, ATOM } precedence_t;

typedef struct phrase {
    const char *text;
    precedence_t precedence;
} phrase_t;

static precedence_t precedence_of(operation_t op)
{
    switch (op) {
    case OP_SELECT: return SELECT;
    case OP_OR: return OR;
    case OP_AND: return AND;
    case OP_EQUAL:
    case OP_NOT_EQUAL: return EQUALITY;
    case OP_ADD:
    case OP_SUBTRACT: return SUM;
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_MODULO: return PRODUCT;
    case OP_NEGATE:
    case OP_NOT: return SIGN;
    case OP_POWER: return POWER;
    default: return op >= OP_LESS && op <= OP_GREATER_EQUAL ? ORDER : ATOM;
    }
}

/* ---- Leaves ---- */

const char *ir_range(arena_t *arena, range_t range)
{
    if (range_count(range) == 1)
        return arena_format(arena, "%d", range.begin);
    return range.stride > 1 ? arena_format(arena, "%d:%d:%d", range.begin, range.end, range.stride)
                            : arena_format(arena, "%d:%d", range.begin, range.end);
}

/* The name with the leaf's shifts, and with the slots of its path. */
static const char *subscripted(const ir_scope_t *scope, const char *name, const expr_t *leaf)
{
    text_t text = {.arena = scope->arena};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        bool fixed = axis == AXIS_K && leaf->fixed_level && !leaf->looked_up;
        if (fixed || leaf->offset[axis])
            text_add(&text, fixed ? "%s%c=%d" : "%s%c%+d", text.length ? ", " : "[",
                     axis_letter(axis), leaf->offset[axis]);
    }
    text_add(&text, "%s", text.length ? "]" : "");
    const connectivity_t *connectivity = scope->graph->program->domain.connectivity;
    for (int path = leaf->path; path; path = connectivity->paths.items[path].before) {
        const path_t *step = &connectivity->paths.items[path];
        text_add(&text, "[%s=%d]", connectivity->neighbourhoods.items[step->neighbourhood].name,
                 step->slot);
    }
    return arena_format(scope->arena, "%s%s", name, text_string(&text));
}

static const char *index_name(const ir_scope_t *scope, const expr_t *leaf)
{
    const domain_t *domain = &scope->graph->program->domain;
    if (leaf->path)
        return domain->locations[path_end(domain->connectivity, leaf->path)].singular;
    return domain_is_indirect(domain, leaf->axes) && domain_location(domain, leaf->axes)
               ? domain_location(domain, leaf->axes)->singular
               : arena_format(scope->arena, "%c", axis_letter(leaf->symbol));
}

static phrase_t leaf_phrase(const ir_scope_t *scope, const expr_t *leaf)
{
    arena_t *arena = scope->arena;
    if (leaf->op == OP_CONSTANT)
        return (phrase_t){arena_format(arena, "%s%s",
                                       number_in_words(arena, leaf->value, leaf->single),
                                       leaf->single && isfinite(leaf->value) ? "f" : ""),
                          signbit(leaf->value) ? SIGN : ATOM};
    if (leaf->op == OP_SCALAR)
        return (phrase_t){scope->in_kernel ? arena_format(arena, "@%d", leaf->symbol)
                                           : scope->scalars[leaf->symbol],
                          ATOM};
    if (leaf->looked_up == IN_FIELD_ARRAY)
        return (phrase_t){scope->graph->fields.items[leaf->symbol].field_array->name, ATOM};
    if (leaf->op == OP_READ)
        return (phrase_t){subscripted(scope, scope->fields[leaf->symbol], leaf), ATOM};
    const char *index = subscripted(scope, index_name(scope, leaf), leaf);
    if (leaf->op == OP_INDEX)
        return (phrase_t){index, ATOM};
    if (leaf->path)
        return (phrase_t){arena_format(arena, "exists(%s)", index), ATOM};
    return (phrase_t){arena_format(arena, "%s in [%s]", index, ir_range(arena, leaf->range)),
                      ORDER};
}

/* ---- Operations ---- */

static const char *at_least(arena_t *arena, phrase_t phrase, precedence_t precedence)
{
    return phrase.precedence >= precedence ? phrase.text : arena_format(arena, "(%s)", phrase.text);
}

/* Whether the operation is in f64 though all its operands are f32, which the text must then say. */
static bool widens(const expr_t *expr)
{
    bool all_single = true;
    for (int n = 0; n < operations[expr->op].arity; n++)
        all_single &= expr->operands[n]->single;
    return all_single && !expr->single && expr->op >= OP_NEGATE && expr->op != OP_SELECT &&
           !operations[expr->op].logical;
}

static phrase_t operation_phrase(arena_t *arena, const expr_t *expr, phrase_t a, phrase_t b,
                                 phrase_t c)
{
    precedence_t own = precedence_of(expr->op);
    const char *spelling = operations[expr->op].spelling, *text;
    if (widens(expr))
        a = (phrase_t){arena_format(arena, "f64(%s)", a.text), ATOM};
    if (expr->op == OP_LOOKUP)
        text = arena_format(arena, "%s[%s=%s]", a.text,
                            expr->operands[0]->looked_up == IN_COLUMN ? "k" : "entry", b.text);
    else if (own == ATOM && operations[expr->op].arity == 1)
        text = arena_format(arena, "%s(%s)", spelling, a.text);
    else if (own == ATOM && operations[expr->op].arity == 3)
        text = arena_format(arena, "%s(%s, %s, %s)", spelling, a.text, b.text, c.text);
    else if (own == ATOM)
        text = arena_format(arena, "%s(%s, %s)", spelling, a.text, b.text);
    else if (own == SELECT)
        text = arena_format(arena, "%s ? %s : %s", at_least(arena, a, OR), at_least(arena, b, OR),
                            c.text);
    else if (own == SIGN)
        text = arena_format(arena, "%s%s", spelling, at_least(arena, a, SIGN));
    else if (own == POWER)
        text = arena_format(arena, "%s^%s", at_least(arena, a, ATOM), at_least(arena, b, SIGN));
    else /* floating-point arithmetic is not associative, so a + (b + c) keeps its brackets */
        text = arena_format(arena, "%s %s %s", at_least(arena, a, own), spelling,
                            at_least(arena, b, own + 1));
    return (phrase_t){text, own};
}

static void give_name(ir_scope_t *scope, phrase_t *phrase)
{
    text_line(scope->text, "let $%d = %s", ++scope->let_count, phrase->text);
    *phrase = (phrase_t){arena_format(scope->arena, "$%d", scope->let_count), ATOM};
}

/* Names the longest operands, but no leaves, until the rest fit on a line. */
static void shorten_operands(ir_scope_t *scope, const term_t *term, phrase_t *phrases)
{
    for (int round = 0; round < operations[term->expr->op].arity; round++) {
        size_t total = 0;
        phrase_t *longest = NULL;
        for (int n = 0; n < operations[term->expr->op].arity; n++) {
            phrase_t *operand = &phrases[term->operands[n]];
            bool named = operand->text[0] == '$' && operand->precedence == ATOM;
            total += strlen(operand->text);
            if (term->expr->operands[n]->operands[0] && !named &&
                (!longest || strlen(operand->text) > strlen(longest->text)))
                longest = operand;
        }
        if (total > LONGEST_TEXT && longest)
            give_name(scope, longest);
    }
}

const char **ir_expressions(ir_scope_t *scope, const dag_t *dag)
{
    int *users = ARENA_NEW(scope->arena, int, dag->terms.count);
    FOR_EACH (root, dag->roots)
        users[*root]++;
    FOR_EACH (term, dag->terms)
        for (int n = 0; n < operations[term->expr->op].arity; n++)
            users[term->operands[n]]++;

    phrase_t *phrases = ARENA_NEW(scope->arena, phrase_t, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];
        if (!operations[term->expr->op].arity) {
            phrases[n] = leaf_phrase(scope, term->expr);
            continue;
        }
        const int *at = term->operands;
        shorten_operands(scope, term, phrases);
        phrases[n] = operation_phrase(scope->arena, term->expr, phrases[at[0]], phrases[at[1]],
                                      phrases[at[2]]);
        if (users[n] > 1)
            give_name(scope, &phrases[n]);
    }
    const char **roots = ARENA_NEW(scope->arena, const char *, dag->roots.count);
    for (int n = 0; n < dag->roots.count; n++)
        roots[n] = phrases[dag->roots.items[n]].text;
    return roots;
}
