#include "stencils/generator/reuse.h"

#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    MOST_BUFFERS = 24,
    MOST_COST = 1 << 20,
    WIDEST = 33,    /* points that a buffer spans along an axis; a GPU unrolls its rows */
    MOST_ROWS = 128 /* that all buffers keep together, on a CPU worker's stack */
};

/* A term apart from its place: terms with one `pattern` are shifts of each other. */
typedef struct shape {
    uint64_t pattern;
    int anchor[AXIS_COUNT];
    int term, height, cost;
    bool movable; /* it may be computed past the edges of the grid, and reads no buffer */
} shape_t;

static shape_t leaf_shape(expr_pool_t *pool, const expr_t *leaf, axes_t axes)
{
    shape_t shape = {.cost = operations[leaf->op].cost};
    expr_t centred = *leaf;
    FOR_EACH_AXIS (axis, axes & leaf->axes) {
        shape.anchor[axis] = leaf->offset[axis];
        centred.offset[axis] = 0;
    }
    shape.pattern = expr_leaf(pool, centred)->bookkeeping->hash;
    bool is_index = leaf->op == OP_INDEX || leaf->op == OP_INSIDE;
    shape.movable = is_index ? leaf->symbol == AXIS_K || !pool->domain->periodic[leaf->symbol]
                             : !is_reuse_buffer(leaf->symbol);
    return shape;
}

static shape_t operation_shape(const term_t *term, const shape_t *shapes)
{
    const expr_t *expr = term->expr;
    int arity = operations[expr->op].arity;
    shape_t shape = {.cost = operations[expr->op].cost, .movable = true};
    for (int n = arity - 1; n >= 0; n--)
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (axes_have(expr->operands[n]->axes, axis))
                shape.anchor[axis] = shapes[term->operands[n]].anchor[axis];

    int64_t key[2 + 3 * (1 + AXIS_COUNT)] = {expr->op, expr->single};
    for (int n = 0; n < arity; n++) {
        const shape_t *operand = &shapes[term->operands[n]];
        key[2 + (1 + AXIS_COUNT) * n] = (int64_t)operand->pattern;
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (axes_have(expr->operands[n]->axes, axis))
                key[3 + (1 + AXIS_COUNT) * n + axis] = operand->anchor[axis] - shape.anchor[axis];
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

typedef LIST(const shape_t) copies_t;

/* The tallest set of shifted copies that is cheaper as a buffer; it may be empty. */
static copies_t find_copies(arena_t *arena, expr_pool_t *pool, const dag_t *dag, int price,
                            axes_t axes)
{
    int count = dag->terms.count;
    shape_t *shapes = ARENA_NEW(arena, shape_t, count);
    for (int n = 0; n < count; n++) {
        const term_t *term = &dag->terms.items[n];
        shapes[n] = operations[term->expr->op].arity ? operation_shape(term, shapes)
                                                     : leaf_shape(pool, term->expr, axes);
        shapes[n].term = n;
    }
    qsort(shapes, (size_t)count, sizeof(shape_t), compare_shapes);

    copies_t best = {0};
    for (int first = 0, end = 0; first < count; first = end) {
        const shape_t *shape = &shapes[first];
        while (end < count && shapes[end].pattern == shape->pattern)
            end++;
        const expr_t *expr = dag->terms.items[shape->term].expr;
        int found = end - first;
        if (shape->movable && shape->height > 0 && !operations[expr->op].logical &&
            (expr->axes & AXES_HORIZONTAL) == AXES_HORIZONTAL &&
            (int64_t)(found - 1) * shape->cost >= (int64_t)price * (found + 1) &&
            (!best.count ||
             (shape->height == best.items->height && shape->term < best.items->term)))
            best = (copies_t){shape, found, found};
    }
    return best;
}

/* The copies' term at their centre, where its loads are most likely aligned; and its anchor. There
 * may be no copy there, as in a centred difference. */
static const expr_t *central_term(expr_pool_t *pool, const dag_t *dag, copies_t copies,
                                  int anchor[AXIS_COUNT])
{
    int64_t sum[AXIS_COUNT] = {0}, least = INT64_MAX;
    FOR_EACH (copy, copies)
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            sum[axis] += copy->anchor[axis];
    const shape_t *central = copies.items;
    FOR_EACH (copy, copies) {
        int64_t distance = 0;
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            distance += llabs((int64_t)copy->anchor[axis] * copies.count - sum[axis]);
        if (distance < least) {
            least = distance;
            central = copy;
        }
    }
    int64_t off_centre = sum[AXIS_I] - (int64_t)central->anchor[AXIS_I] * copies.count;
    int shift[AXIS_COUNT] = {(int)(off_centre / copies.count)};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        anchor[axis] = central->anchor[axis] + shift[axis];
    return expr_shift(pool, dag->terms.items[central->term].expr, shift);
}

/* Turns the copies under the roots into reads of a new buffer, and gives its value. */
static const expr_t *extract(arena_t *arena, expr_pool_t *pool, const dag_t *dag, copies_t copies,
                             int symbol, store_list_t *roots)
{
    const expr_t **rebuilt = ARENA_NEW(arena, const expr_t *, dag->terms.count);
    int anchor[AXIS_COUNT];
    const expr_t *value = central_term(pool, dag, copies, anchor);
    FOR_EACH (copy, copies) {
        expr_t read = {
            .op = OP_READ, .single = value->single, .axes = value->axes, .symbol = symbol};
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            read.offset[axis] = copy->anchor[axis] - anchor[axis];
        if (expr_shift(pool, value, read.offset) == dag->terms.items[copy->term].expr)
            rebuilt[copy->term] = expr_leaf(pool, read);
    }
    dag_rebuild(pool, dag, rebuilt);
    for (int n = 0; n < roots->count; n++)
        roots->items[n].value = rebuilt[dag->roots.items[n]];
    return value;
}

/* Adds what `reader` needs to the buffers, which are still in the order of their numbers. */
static void add_needs(expr_pool_t *pool, reuse_buffer_t *buffers, const reuse_buffer_t *reader)
{
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, pool, &reader->value, 1);
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || !is_reuse_buffer(read->symbol))
            continue;
        reuse_buffer_t *buffer = &buffers[reuse_number(read->symbol)];
        buffer->feeds_buffer |= is_reuse_buffer(reader->symbol);
        for (int axis = 0; axis < AXIS_COUNT; axis++) {
            range_t wanted = range_shift(reader->needed[axis], read->offset[axis]);
            buffer->needed[axis] = range_hull(buffer->needed[axis], wanted);
            buffer->oldest[axis] = min_int(buffer->oldest[axis], wanted.end - 1);
        }
    }
    arena_free(&scratch);
}

static reuse_t find_up_to(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price,
                          axes_t axes, int most)
{
    /* The stores, and then the buffers, each before those that it reads. */
    store_list_t roots = {0};
    FOR_EACH (store, nest->stores)
        LIST_PUSH(arena, roots, *store);
    int count = 0;
    for (bool found = price > 0 && roots.count; found && count < most; count += found) {
        arena_t scratch = {0};
        dag_t dag = stores_dag(&scratch, pool, &roots);
        copies_t copies = find_copies(&scratch, pool, &dag, price, axes);
        int symbol = reuse_symbol(count);
        found = copies.count;
        if (found)
            LIST_PUSH(arena, roots,
                      {symbol, extract(&scratch, pool, &dag, copies, symbol, &roots)});
        arena_free(&scratch);
    }

    const range_t here = range_make(0, 1, 1);
    reuse_t reuse = {.nest = *nest, .columns = here};
    reuse.nest.stores = (store_list_t){roots.items, nest->stores.count, nest->stores.count};
    reuse_buffer_t *buffers = ARENA_NEW(arena, reuse_buffer_t, count);
    for (int n = 0; n < count; n++)
        buffers[n] = (reuse_buffer_t){reuse_symbol(n), roots.items[nest->stores.count + n].value,
                                      .oldest = {INT_MAX, INT_MAX, INT_MAX}};
    for (int n = 0; n < nest->stores.count && count; n++)
        add_needs(pool, buffers,
                  &(reuse_buffer_t){.value = roots.items[n].value, .needed = {here, here, here}});
    for (int n = 0; n < count; n++)
        add_needs(pool, buffers, &buffers[n]);
    for (int n = count - 1; n >= 0; n--) {
        LIST_PUSH(arena, reuse.buffers, buffers[n]);
        reuse.columns = range_hull(reuse.columns, buffers[n].needed[AXIS_I]);
    }
    return reuse;
}

reuse_t reuse_find(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price)
{
    return reuse_find_along(arena, pool, nest, price, AXES_HORIZONTAL);
}

reuse_t reuse_find_along(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price,
                         axes_t axes)
{
    reuse_t reuse = find_up_to(arena, pool, nest, price, axes, MOST_BUFFERS);

    /* What is needed of a buffer does not depend on those found after it. */
    for (int found = 0, rows = 0; found < reuse.buffers.count; found++) {
        const reuse_buffer_t *buffer = &reuse.buffers.items[reuse.buffers.count - 1 - found];
        rows += reuse_rows(buffer);
        if (rows > MOST_ROWS || range_count(buffer->needed[AXIS_I]) > WIDEST ||
            range_count(buffer->needed[AXIS_J]) > WIDEST ||
            range_count(buffer->needed[AXIS_K]) > WIDEST)
            return find_up_to(arena, pool, nest, price, axes, found);
    }
    return reuse;
}

int reuse_cost(expr_pool_t *pool, const reuse_t *reuse)
{
    arena_t scratch = {0};
    store_list_t roots = {0};
    FOR_EACH (store, reuse->nest.stores)
        LIST_PUSH(&scratch, roots, *store);
    FOR_EACH (buffer, reuse->buffers)
        LIST_PUSH(&scratch, roots, {buffer->symbol, buffer->value});
    dag_t dag = stores_dag(&scratch, pool, &roots);
    int cost = roots.count;
    FOR_EACH (term, dag.terms)
        cost += term->expr->axes ? operations[term->expr->op].cost : 0;
    arena_free(&scratch);
    return cost;
}
