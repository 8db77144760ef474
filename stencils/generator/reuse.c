#include "stencils/generator/reuse.h"

#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    MOST_LAYERS = 24,
    MOST_COST = 1 << 20,
    WIDEST = 33,    /* points that a layer spans along an axis; a GPU unrolls its rows */
    MOST_ROWS = 128 /* that all layers keep together, on a CPU worker's stack */
};

/* A term apart from its place: terms with one `pattern` are horizontal shifts of each other. */
typedef struct shape {
    uint64_t pattern;
    int anchor[2];
    int term, height, cost;
    bool movable; /* it may be computed past the edges of the grid, and reads no layer */
} shape_t;

static shape_t leaf_shape(expr_pool_t *pool, const expr_t *leaf)
{
    shape_t shape = {.anchor = {leaf->offset[AXIS_I], leaf->offset[AXIS_J]},
                     .cost = operations[leaf->op].cost};
    expr_t centred = *leaf;
    centred.offset[AXIS_I] = centred.offset[AXIS_J] = 0;
    shape.pattern = expr_leaf(pool, centred)->bookkeeping->hash;
    bool is_index = leaf->op == OP_INDEX || leaf->op == OP_INSIDE;
    shape.movable = is_index ? leaf->symbol == AXIS_K || !pool->grid->periodic[leaf->symbol]
                             : !is_layer(leaf->symbol);
    return shape;
}

static shape_t operation_shape(const term_t *term, const shape_t *shapes)
{
    const expr_t *expr = term->expr;
    int arity = operations[expr->op].arity;
    shape_t shape = {.cost = operations[expr->op].cost, .movable = true};
    for (int n = arity - 1; n >= 0; n--)
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            if (axes_have(expr->operands[n]->axes, axis))
                shape.anchor[axis] = shapes[term->operands[n]].anchor[axis];

    int64_t key[2 + 3 * 3] = {expr->op, expr->single};
    for (int n = 0; n < arity; n++) {
        const shape_t *operand = &shapes[term->operands[n]];
        key[2 + 3 * n] = (int64_t)operand->pattern;
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            if (axes_have(expr->operands[n]->axes, axis))
                key[3 + 3 * n + axis] = operand->anchor[axis] - shape.anchor[axis];
        shape.height = max_int(shape.height, operand->height + 1);
        shape.cost = min_int(shape.cost + (expr->operands[n]->axes ? operand->cost : 0), MOST_COST);
        shape.movable &= operand->movable;
    }
    shape.pattern = XXH3_64bits(key, sizeof(key));
    return shape;
}

/* The tallest first. Patterns hash addresses, so no choice may depend on their order. */
static int compare_shapes(const void *first, const void *second)
{
    const shape_t *a = first, *b = second;
    if (a->height != b->height)
        return b->height - a->height;
    return a->pattern != b->pattern ? (a->pattern > b->pattern ? 1 : -1) : a->term - b->term;
}

typedef struct kin {
    const shape_t *members;
    int count;
} kin_t;

/* The tallest family of shifted copies that is cheaper as a layer; it may have no members. */
static kin_t find_family(arena_t *arena, expr_pool_t *pool, const walk_t *walk, int price)
{
    int count = walk->terms.count;
    shape_t *shapes = ARENA_NEW(arena, shape_t, count);
    for (int n = 0; n < count; n++) {
        const term_t *term = &walk->terms.items[n];
        shapes[n] = operations[term->expr->op].arity ? operation_shape(term, shapes)
                                                     : leaf_shape(pool, term->expr);
        shapes[n].term = n;
    }
    qsort(shapes, (size_t)count, sizeof(shape_t), compare_shapes);

    kin_t best = {0};
    for (int first = 0, end = 0; first < count; first = end) {
        const shape_t *shape = &shapes[first];
        while (end < count && shapes[end].pattern == shape->pattern)
            end++;
        const expr_t *expr = walk->terms.items[shape->term].expr;
        int copies = end - first;
        if (shape->movable && shape->height > 0 && !operations[expr->op].logical &&
            (expr->axes & AXES_HORIZONTAL) == AXES_HORIZONTAL &&
            (int64_t)(copies - 1) * shape->cost >= (int64_t)price * (copies + 1) &&
            (!best.count ||
             (shape->height == best.members->height && shape->term < best.members->term)))
            best = (kin_t){shape, copies};
    }
    return best;
}

/* The family's term at its centre, where its loads are most likely aligned; and its anchor. There
 * may be no member there, as in a centred difference. */
static const expr_t *central_term(expr_pool_t *pool, const walk_t *walk, kin_t family,
                                  int anchor[2])
{
    int64_t sum[2] = {0}, least = INT64_MAX;
    for (int n = 0; n < family.count; n++)
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            sum[axis] += family.members[n].anchor[axis];
    const shape_t *central = family.members;
    for (const shape_t *member = family.members; member < family.members + family.count; member++) {
        int64_t distance = llabs((int64_t)member->anchor[AXIS_I] * family.count - sum[AXIS_I]) +
                           llabs((int64_t)member->anchor[AXIS_J] * family.count - sum[AXIS_J]);
        if (distance < least) {
            least = distance;
            central = member;
        }
    }
    int shift[AXIS_COUNT] = {
        (int)((sum[AXIS_I] - (int64_t)central->anchor[AXIS_I] * family.count) / family.count)};
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        anchor[axis] = central->anchor[axis] + shift[axis];
    return expr_shift(pool, walk->terms.items[central->term].expr, shift);
}

/* Turns the family's members among the roots into reads of a new layer, and gives its value. */
static const expr_t *extract(arena_t *arena, expr_pool_t *pool, const walk_t *walk, kin_t family,
                             int symbol, store_list_t *roots)
{
    const expr_t **rebuilt = ARENA_NEW(arena, const expr_t *, walk->terms.count);
    int anchor[2];
    const expr_t *value = central_term(pool, walk, family, anchor);
    for (const shape_t *member = family.members; member < family.members + family.count; member++) {
        expr_t read = {
            .op = OP_READ, .single = value->single, .axes = value->axes, .symbol = symbol};
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            read.offset[axis] = member->anchor[axis] - anchor[axis];
        if (expr_shift(pool, value, read.offset) == walk->terms.items[member->term].expr)
            rebuilt[member->term] = expr_leaf(pool, read);
    }
    walk_rebuild(pool, walk, rebuilt);
    for (int n = 0; n < roots->count; n++)
        roots->items[n].value = rebuilt[walk->roots.items[n]];
    return value;
}

/* Notes what `reader` needs of the layers, which are still in the order of their numbers. */
static void note_reads(expr_pool_t *pool, layer_t *layers, const layer_t *reader)
{
    arena_t scratch = {0};
    walk_t walk = walk_make(&scratch, pool, &reader->value, 1);
    FOR_EACH (term, walk.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || !is_layer(read->symbol))
            continue;
        layer_t *layer = &layers[layer_number(read->symbol)];
        layer->feeds_layer |= is_layer(reader->symbol);
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            layer->needed[axis] = range_hull(layer->needed[axis],
                                             range_shift(reader->needed[axis], read->offset[axis]));
        layer->oldest_row =
            min_int(layer->oldest_row, reader->needed[AXIS_J].end - 1 + read->offset[AXIS_J]);
    }
    arena_free(&scratch);
}

static layering_t find_up_to(arena_t *arena, expr_pool_t *pool, const pass_t *pass, int price,
                             int most)
{
    /* The stores, and then the layers, each before those that it reads. */
    store_list_t roots = {0};
    FOR_EACH (store, pass->stores)
        LIST_PUSH(arena, roots, *store);
    int count = 0;
    for (bool found = price > 0 && roots.count; found && count < most; count += found) {
        arena_t scratch = {0};
        walk_t walk = stores_walk(&scratch, pool, &roots);
        kin_t family = find_family(&scratch, pool, &walk, price);
        int symbol = layer_symbol(count);
        found = family.count;
        if (found)
            LIST_PUSH(arena, roots,
                      {symbol, extract(&scratch, pool, &walk, family, symbol, &roots)});
        arena_free(&scratch);
    }

    const range_t here = range_make(0, 1, 1);
    layering_t layering = {.pass = *pass, .columns = here};
    layering.pass.stores = (store_list_t){roots.items, pass->stores.count, pass->stores.count};
    layer_t *layers = ARENA_NEW(arena, layer_t, count);
    for (int n = 0; n < count; n++) {
        const store_t *root = &roots.items[pass->stores.count + n];
        layers[n] = (layer_t){.symbol = root->field, .value = root->value, .oldest_row = INT_MAX};
    }
    for (int n = 0; n < pass->stores.count && count; n++)
        note_reads(pool, layers, &(layer_t){.value = roots.items[n].value, .needed = {here, here}});
    for (int n = 0; n < count; n++)
        note_reads(pool, layers, &layers[n]);
    for (int n = count - 1; n >= 0; n--) {
        LIST_PUSH(arena, layering.layers, layers[n]);
        layering.columns = range_hull(layering.columns, layers[n].needed[AXIS_I]);
    }
    return layering;
}

layering_t layers_find(arena_t *arena, expr_pool_t *pool, const pass_t *pass, int price)
{
    layering_t layering = find_up_to(arena, pool, pass, price, MOST_LAYERS);

    /* What is needed of a layer does not depend on those found after it. */
    for (int found = 0, rows = 0; found < layering.layers.count; found++) {
        const layer_t *layer = &layering.layers.items[layering.layers.count - 1 - found];
        rows += layer->needed[AXIS_J].end - layer->oldest_row;
        if (rows > MOST_ROWS || range_count(layer->needed[AXIS_I]) > WIDEST ||
            range_count(layer->needed[AXIS_J]) > WIDEST)
            return find_up_to(arena, pool, pass, price, found);
    }
    return layering;
}

int layering_cost(expr_pool_t *pool, const layering_t *layering)
{
    arena_t scratch = {0};
    store_list_t roots = {0};
    FOR_EACH (store, layering->pass.stores)
        LIST_PUSH(&scratch, roots, *store);
    FOR_EACH (layer, layering->layers)
        LIST_PUSH(&scratch, roots, {layer->symbol, layer->value});
    walk_t walk = stores_walk(&scratch, pool, &roots);
    int cost = roots.count;
    FOR_EACH (term, walk.terms)
        cost += term->expr->axes ? operations[term->expr->op].cost : 0;
    arena_free(&scratch);
    return cost;
}
