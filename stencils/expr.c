#include "stencils/expr.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "stencils/dag.h"
#include "stencils/device/dialect.h"

/* ---- The pool ---- */

/* The key for hash-consing: all that tells one expression from another, without padding. */
typedef struct identity {
    uint64_t words[5];
    int numbers[16];
} identity_t;

static identity_t identify(const expr_t *e)
{
    return (identity_t){{(uintptr_t)e->operands[0], (uintptr_t)e->operands[1],
                         (uintptr_t)e->operands[2], (uintptr_t)e->annotation, sd_bits(e->value)},
                        {e->op, e->single, (int)e->axes, e->symbol, e->offset[0], e->offset[1],
                         e->offset[2], e->fixed_level, e->per_component, e->parameters,
                         e->looked_up, e->range.begin, e->range.end, e->range.stride, e->path,
                         e->origin}};
}

static void grow_table(expr_pool_t *pool)
{
    int capacity = pool->capacity ? 2 * pool->capacity : 256;
    const expr_t **table = ARENA_NEW(pool->arena, const expr_t *, capacity);
    for (int n = 0; n < pool->capacity; n++) {
        if (!pool->table[n])
            continue;
        uint64_t place = pool->table[n]->bookkeeping->hash;
        while (table[place % (uint64_t)capacity])
            place++;
        table[place % (uint64_t)capacity] = pool->table[n];
    }
    pool->table = table;
    pool->capacity = capacity;
}

static const expr_t *intern(expr_pool_t *pool, expr_t expr)
{
    if (2 * pool->count >= pool->capacity)
        grow_table(pool);
    identity_t identity = identify(&expr);
    uint64_t hash = XXH3_64bits(&identity, sizeof(identity));
    for (uint64_t place = hash;; place++) {
        const expr_t **entry = &pool->table[place % (uint64_t)pool->capacity];
        if (!*entry) {
            expr.bookkeeping = ARENA_NEW(pool->arena, expr_bookkeeping_t, 1);
            expr.bookkeeping->hash = hash;
            pool->count++;
            return *entry = arena_copy(pool->arena, &expr, sizeof(expr));
        }
        if ((*entry)->bookkeeping->hash == hash) {
            identity_t other = identify(*entry);
            if (memcmp(&identity, &other, sizeof(identity)) == 0)
                return *entry;
        }
    }
}

/* ---- Leaves ---- */

const expr_t *expr_leaf(expr_pool_t *pool, expr_t leaf)
{
    return intern(pool, leaf);
}

const expr_t *expr_constant(expr_pool_t *pool, double value)
{
    return intern(pool, (expr_t){.op = OP_CONSTANT, .value = value});
}

const expr_t *expr_scalar(expr_pool_t *pool, int scalar)
{
    return intern(pool, (expr_t){.op = OP_SCALAR, .symbol = scalar});
}

const expr_t *expr_index(expr_pool_t *pool, int axis)
{
    return intern(pool, (expr_t){.op = OP_INDEX, .axes = 1U << axis, .symbol = axis});
}

const expr_t *expr_read(expr_pool_t *pool, int symbol, const field_t *field)
{
    return intern(pool, (expr_t){.op = OP_READ,
                                 .single = field->type == SUNDOG_F32,
                                 .axes = axes_plain(field->axes),
                                 .symbol = symbol});
}

const expr_t *expr_inside(expr_pool_t *pool, int axis, int offset, range_t range)
{
    expr_t inside = {.op = OP_INSIDE, .axes = 1U << axis, .symbol = axis, .range = range};
    inside.offset[axis] = offset;
    return intern(pool, inside);
}

bool expr_is_shifted(const expr_t *read)
{
    return read->fixed_level || read->offset[AXIS_K] || expr_is_sideways(read);
}

bool expr_is_sideways(const expr_t *read)
{
    return read->offset[AXIS_I] || read->offset[AXIS_J] || read->path;
}

/* ---- Operations ---- */

static const expr_t *combine(expr_pool_t *pool, operation_t op, bool single, const expr_t *a,
                             const expr_t *b, const expr_t *c)
{
    axes_t axes = a->axes | (b ? b->axes : 0) | (c ? c->axes : 0);
    return intern(pool, (expr_t){.op = op, .single = single, .axes = axes, .operands = {a, b, c}});
}

const expr_t *expr_written(expr_pool_t *pool, operation_t op, const expr_t *const operands[3])
{
    return combine(pool, op, false, operands[0], operands[1], operands[2]);
}

static bool is_constant_or_absent(const expr_t *operand)
{
    return !operand || operand->op == OP_CONSTANT;
}

/* `&&` or `||` with one constant side. */
static const expr_t *fold_logic(expr_pool_t *pool, operation_t op, const expr_t *known,
                                const expr_t *other)
{
    if ((known->value != 0) == (op == OP_OR))
        return expr_constant(pool, op == OP_OR);
    if (operations[other->op].logical)
        return other;
    return combine(pool, OP_NOT_EQUAL, false, other, expr_constant(pool, 0), NULL);
}

/* Constants that follow from parameters in different ways stay apart, even where they are equal. */
static int fold_parameters(operation_t op, const expr_t *const operands[3])
{
    uint64_t digest = op;
    bool any = false;
    for (int n = 0; n < 3 && operands[n]; n++) {
        int parameters = operands[n]->parameters;
        uint64_t word = parameters ? (uint64_t)parameters : sd_bits(operands[n]->value);
        digest = XXH3_64bits_withSeed(&word, sizeof(word), digest);
        any |= parameters != 0;
    }
    return any ? (int)(digest >> 36) | 1 << 28 : 0;
}

const expr_t *expr_apply(expr_pool_t *pool, operation_t op, bool single, const expr_t *a,
                         const expr_t *b, const expr_t *c)
{
    if (op == OP_SELECT && a->op == OP_CONSTANT)
        return a->value != 0 ? b : c;
    if (op == OP_SELECT && b == c)
        return b;
    if (op == OP_ROUND && a->single)
        return a;
    if (is_constant_or_absent(a) && is_constant_or_absent(b) && is_constant_or_absent(c)) {
        const double *operands[3] = {&a->value, b ? &b->value : NULL, c ? &c->value : NULL};
        double value = 0;
        operation_apply(op, single, 1, operands, &value);
        bool per_component = a->per_component || (b && b->per_component) || (c && c->per_component);
        return intern(pool,
                      (expr_t){.op = OP_CONSTANT,
                               .single = single,
                               .value = value,
                               .per_component = per_component,
                               .parameters = fold_parameters(op, (const expr_t *[]){a, b, c})});
    }
    if ((op == OP_AND || op == OP_OR) && b && (a->op == OP_CONSTANT || b->op == OP_CONSTANT))
        return a->op == OP_CONSTANT ? fold_logic(pool, op, a, b) : fold_logic(pool, op, b, a);
    return combine(pool, op, single, a, b, c);
}

const expr_t *expr_select(expr_pool_t *pool, const expr_t *condition, const expr_t *yes,
                          const expr_t *no)
{
    return expr_apply(pool, OP_SELECT, yes->single && no->single, condition, yes, no);
}

const expr_t *expr_stored(expr_pool_t *pool, const expr_t *value, sundog_type type)
{
    if (type == SUNDOG_F64)
        return value;
    bool single = type == SUNDOG_F32;
    return expr_apply(pool, single ? OP_ROUND : OP_TRUNCATE, single, value, NULL, NULL);
}

const expr_t *expr_negated(expr_pool_t *pool, const expr_t *value, sundog_type type)
{
    return expr_stored(pool, expr_apply(pool, OP_NEGATE, value->single, value, NULL, NULL), type);
}

const expr_t *expr_landed(expr_pool_t *pool, landing_t landing, sundog_type type)
{
    expr_t constant = {.op = OP_CONSTANT, .value = landing.value, .parameters = landing.parameters};
    return expr_stored(pool, intern(pool, constant), type);
}

/* ---- Rebuilding ---- */

typedef enum { KEEP_AS_WRITTEN, FOLD } treatment_t;

static const expr_t *rebuild(expr_pool_t *pool, const expr_t *root, treatment_t treatment,
                             leaf_function_t replace, void *data)
{
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, pool, &root, 1);
    const expr_t **rebuilt = ARENA_NEW(&scratch, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *old = dag.terms.items[n].expr;
        const int *at = dag.terms.items[n].operands;
        int arity = operations[old->op].arity;
        const expr_t *a = rebuilt[at[0]];
        const expr_t *b = arity > 1 ? rebuilt[at[1]] : NULL, *c = arity > 2 ? rebuilt[at[2]] : NULL;
        if (arity == 0)
            rebuilt[n] = replace ? replace(old, data) : old;
        else if (treatment == KEEP_AS_WRITTEN)
            rebuilt[n] = combine(pool, old->op, old->single, a, b, c);
        else
            rebuilt[n] = expr_apply(pool, old->op, old->single, a, b, c);
    }
    const expr_t *result = rebuilt[dag.terms.count - 1];
    arena_free(&scratch);
    return result;
}

const expr_t *expr_rewrite(expr_pool_t *pool, const expr_t *root, leaf_function_t replace,
                           void *data)
{
    return rebuild(pool, root, KEEP_AS_WRITTEN, replace, data);
}

const expr_t *expr_substitute(expr_pool_t *pool, const expr_t *root, leaf_function_t replace,
                              void *data)
{
    return rebuild(pool, root, FOLD, replace, data);
}

typedef struct leaf_change {
    expr_pool_t *pool;
    const int *offset;
    int level;
} leaf_change_t;

static const expr_t *shift_leaf(const expr_t *leaf, void *data)
{
    const leaf_change_t *change = data;
    expr_t shifted = *leaf;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (axes_have(leaf->axes, axis))
            shifted.offset[axis] += change->offset[axis];
    return intern(change->pool, shifted);
}

const expr_t *expr_shift(expr_pool_t *pool, const expr_t *root, const int offset[AXIS_COUNT])
{
    if (!offset[AXIS_I] && !offset[AXIS_J] && !offset[AXIS_K])
        return root;
    return expr_rewrite(pool, root, shift_leaf, &(leaf_change_t){.pool = pool, .offset = offset});
}

static const expr_t *fix_leaf(const expr_t *leaf, void *data)
{
    const leaf_change_t *change = data;
    const domain_t *domain = change->pool->domain;
    if (!axes_have(leaf->axes, AXIS_K))
        return leaf;
    int level = change->level + leaf->offset[AXIS_K];
    if (domain->periodic[AXIS_K])
        level = wrap_index(level, domain_size(domain, leaf->axes, AXIS_K));
    if (leaf->op != OP_READ)
        return expr_constant(change->pool,
                             leaf->op == OP_INDEX ? level : range_has(leaf->range, level));
    expr_t fixed = *leaf;
    fixed.axes &= ~(axes_t)AXES_K;
    fixed.fixed_level = true;
    fixed.offset[AXIS_K] = level;
    return intern(change->pool, fixed);
}

const expr_t *expr_at_level(expr_pool_t *pool, const expr_t *root, int level)
{
    return expr_rewrite(pool, root, fix_leaf, &(leaf_change_t){.pool = pool, .level = level});
}
