/* Reuse buffers on a mesh hold the parts of a loop nest that belong to a neighbour, such as the
 * divergence in a cell beside an edge. Consecutive elements have most neighbours in common, so such
 * a column is computed once for several of them, and kept in the cache or in shared memory. */
#include "stencils/generator/mesh_column.h"

enum { MOST_BUFFERS = 8, MOST_PATHS = 12 };

/* The work of each term on every level, written out, up to `enough`. */
static int *find_costs(arena_t *arena, const dag_t *dag, int enough)
{
    int *costs = ARENA_NEW(arena, int, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];
        if (!axes_have(term->expr->axes, AXIS_K))
            continue;
        costs[n] = operations[term->expr->op].function ? enough : 1;
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            costs[n] = min_int(enough, costs[n] + costs[term->operands[operand]]);
    }
    return costs;
}

/* For each term that could be a buffer, its value at the element that its path ends on. A term
 * gives way to a part of it that more neighbours have, as one with a weight for its slot does. */
static const expr_t **find_values(arena_t *arena, expr_pool_t *pool, const dag_t *dag,
                                  const int *paths, int worthwhile)
{
    const int count = dag->terms.count, *costs = find_costs(arena, dag, worthwhile);
    const expr_t **values = ARENA_NEW(arena, const expr_t *, count);
    for (int n = 0; n < count; n++) {
        const expr_t *expr = dag->terms.items[n].expr;
        if (paths[n] && costs[n] == worthwhile && !operations[expr->op].logical)
            values[n] = expr_unfollow(pool, expr, paths[n]);
    }
    int *copies = ARENA_NEW(arena, int, count);
    for (int n = 0; n < count; n++)
        for (int other = 0; values[n] && other < count; other++)
            copies[n] += values[other] == values[n];
    for (int n = 0; n < count; n++) {
        const term_t *term = &dag->terms.items[n];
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
static const expr_t *read_buffer(arena_t *arena, expr_pool_t *pool, mesh_reuse_t *reuse,
                                 const expr_t *term, const expr_t *value, int path)
{
    int number = 0;
    while (number < reuse->buffers.count && reuse->buffers.items[number].value != value)
        number++;
    if (number == MOST_BUFFERS)
        return NULL;
    if (number == reuse->buffers.count)
        LIST_PUSH(arena, reuse->buffers, {.symbol = reuse_symbol(number), .value = value});
    mesh_reuse_buffer_t *buffer = &reuse->buffers.items[number];
    if (buffer->paths.count == MOST_PATHS)
        return NULL;
    list_include(arena, &buffer->paths, path);
    expr_t read = {.op = OP_READ, .single = term->single, .axes = term->axes, .path = path};
    read.symbol = buffer->symbol;
    return expr_leaf(pool, read);
}

mesh_reuse_t mesh_reuse_find(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price)
{
    mesh_reuse_t reuse = {.nest = *nest};
    if (!price)
        return reuse;
    dag_t dag = stores_dag(arena, pool, &nest->stores);
    const int *paths = paths_of_terms(arena, pool->domain->connectivity, &dag);
    const expr_t **values = find_values(arena, pool, &dag, paths, 3 * price);
    const expr_t **rebuilt = ARENA_NEW(arena, const expr_t *, dag.terms.count);
    bool *needed = ARENA_NEW(arena, bool, dag.terms.count);
    FOR_EACH (root, dag.roots)
        needed[*root] = true;

    /* From the roots down, so that each buffer saves as much as it can. */
    for (int n = dag.terms.count - 1; n >= 0; n--) {
        const term_t *term = &dag.terms.items[n];
        if (needed[n] && values[n])
            rebuilt[n] = read_buffer(arena, pool, &reuse, term->expr, values[n], paths[n]);
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            needed[term->operands[operand]] |= needed[n] && !rebuilt[n];
    }
    dag_rebuild(pool, &dag, rebuilt);
    reuse.nest.stores = (store_list_t){0};
    for (int n = 0; n < nest->stores.count; n++)
        LIST_PUSH(arena, reuse.nest.stores,
                  {nest->stores.items[n].field, rebuilt[dag.roots.items[n]]});
    return reuse;
}
