#include "stencils/generator/mesh_reuse.h"

#include "stencils/connectivity.h"

enum { MOST_LAYERS = 8, MOST_PATHS = 12 };

/* The work of each term on every level, written out, up to `enough`. */
static int *find_costs(arena_t *arena, const walk_t *walk, int enough)
{
    int *costs = ARENA_NEW(arena, int, walk->terms.count);
    for (int n = 0; n < walk->terms.count; n++) {
        const term_t *term = &walk->terms.items[n];
        if (!axes_have(term->expr->axes, AXIS_K))
            continue;
        costs[n] = operations[term->expr->op].function ? enough : 1;
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            costs[n] = min_int(enough, costs[n] + costs[term->operands[operand]]);
    }
    return costs;
}

/* For each term that could be a layer, its value at the element that its path ends on. A term gives
 * way to a part of it that more neighbours have, as one with a weight for its slot does. */
static const expr_t **find_values(arena_t *arena, expr_pool_t *pool, const walk_t *walk,
                                  const int *paths, int worthwhile)
{
    const int count = walk->terms.count, *costs = find_costs(arena, walk, worthwhile);
    const expr_t **values = ARENA_NEW(arena, const expr_t *, count);
    for (int n = 0; n < count; n++) {
        const expr_t *expr = walk->terms.items[n].expr;
        if (paths[n] && costs[n] == worthwhile && !operations[expr->op].logical)
            values[n] = expr_unfollow(pool, expr, paths[n]);
    }
    int *copies = ARENA_NEW(arena, int, count);
    for (int n = 0; n < count; n++)
        for (int other = 0; values[n] && other < count; other++)
            copies[n] += values[other] == values[n];
    for (int n = 0; n < count; n++) {
        const term_t *term = &walk->terms.items[n];
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++) {
            int part = term->operands[operand];
            if (paths[part] == paths[n] && copies[part] > copies[n]) {
                copies[n] = copies[part];
                values[n] = NULL;
            }
        }
    }
    return values;
}

/* The read that stands for a term, or NULL if there is no room for it. */
static const expr_t *read_layer(arena_t *arena, expr_pool_t *pool, mesh_layering_t *layering,
                                const expr_t *term, const expr_t *value, int path)
{
    int number = 0;
    while (number < layering->layers.count && layering->layers.items[number].value != value)
        number++;
    if (number == MOST_LAYERS)
        return NULL;
    if (number == layering->layers.count)
        LIST_PUSH(arena, layering->layers, {.symbol = layer_symbol(number), .value = value});
    mesh_layer_t *layer = &layering->layers.items[number];
    if (layer->paths.count == MOST_PATHS)
        return NULL;
    list_include(arena, &layer->paths, path);
    expr_t read = {.op = OP_READ, .single = term->single, .axes = term->axes, .path = path};
    read.symbol = layer->symbol;
    return expr_leaf(pool, read);
}

mesh_layering_t mesh_layers_find(arena_t *arena, expr_pool_t *pool, const pass_t *pass, int price)
{
    mesh_layering_t layering = {.pass = *pass};
    if (!price)
        return layering;
    walk_t walk = stores_walk(arena, pool, &pass->stores);
    const int *paths = paths_of_terms(arena, pool->grid->topology, &walk);
    const expr_t **values = find_values(arena, pool, &walk, paths, 3 * price);
    const expr_t **rebuilt = ARENA_NEW(arena, const expr_t *, walk.terms.count);
    bool *needed = ARENA_NEW(arena, bool, walk.terms.count);
    FOR_EACH (root, walk.roots)
        needed[*root] = true;

    /* From the roots down, so that layers are as large as they can be. */
    for (int n = walk.terms.count - 1; n >= 0; n--) {
        const term_t *term = &walk.terms.items[n];
        if (needed[n] && values[n])
            rebuilt[n] = read_layer(arena, pool, &layering, term->expr, values[n], paths[n]);
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            needed[term->operands[operand]] |= needed[n] && !rebuilt[n];
    }
    walk_rebuild(pool, &walk, rebuilt);
    layering.pass.stores = (store_list_t){0};
    for (int n = 0; n < pass->stores.count; n++)
        LIST_PUSH(arena, layering.pass.stores,
                  {pass->stores.items[n].field, rebuilt[walk.roots.items[n]]});
    return layering;
}
