/* The verifier's checks of single nodes: fusion groups, kernels, and read and write sets. */
#include "graph/verify.h"

#include "graph/access.h"
#include "graph/fusion_group.h"
#include "graph/specialise.h"

static bool includes(const int_list_t *all, const int_list_t *some)
{
    FOR_EACH (item, *some)
        if (list_find(all, *item) < 0)
            return false;
    return true;
}

static bool same_set(const int_list_t *a, const int_list_t *b)
{
    return includes(a, b) && includes(b, a);
}

/* A nest's stores, with the guard as one more that has no field. */
static dag_t nest_dag(verifier_t *verifier, const loop_nest_t *nest)
{
    store_list_t stores =
        nest->guard ? guard_as_store(&verifier->scratch, nest->guard) : (store_list_t){0};
    FOR_EACH (store, nest->stores)
        LIST_PUSH(&verifier->scratch, stores, *store);
    return stores_dag(&verifier->scratch, verifier->pool, &stores);
}

static bool verify_nest(verifier_t *verifier, const loop_nest_t *nest, axes_t axes,
                        int scalar_count)
{
    int_list_t stored = {0};
    FOR_EACH (store, nest->stores) {
        if (store->field >= 0 && !verify_store(verifier, store->field, store->value))
            return false;
        REQUIRE(list_find(&stored, store->field) < 0, "a loop nest stores a field only once");
        LIST_PUSH(&verifier->scratch, stored, store->field);
    }
    dag_t dag = nest_dag(verifier, nest);
    return verify_region(verifier, nest->box, axes) &&
           verify_dag(verifier, &dag, axes, scalar_count);
}

static bool verify_group(verifier_t *verifier, const fusion_group_t *group)
{
    FOR_EACH (statement, group->statements)
        if (!verify_statement(verifier, *statement))
            return false;
    verifier->at = group->statements.items[0]->at;
    FOR_EACH (phase, group->phases) {
        REQUIRE(phase->order != ORDER_PARALLEL || group->phases.count == 1,
                "only sweeps share a group");
        loop_nest_t nest = phase_nest(&verifier->scratch, phase, NULL);
        if (!verify_nest(verifier, &nest, group->axes, verifier->graph->scalars.count))
            return false;
    }
    return true;
}

/* A parallel nest may read a field that it stores at other points only where the store leaves the
 * field as it is. Sweeps may read it only in their own column. */
static bool verify_no_hazard(verifier_t *verifier, const kernel_t *kernel, const loop_nest_t *nest)
{
    extent_list_t extents = {0};
    nest_extents(&verifier->scratch, verifier->pool, nest, &extents);
    FOR_EACH (extent, extents) {
        bool sideways = extent->offset[AXIS_I] || extent->offset[AXIS_J] || extent->path;
        bool vertical = extent->offset[AXIS_K] || extent->fixed_level || extent->any_level;
        if (!(sideways || (vertical && nest->order == ORDER_PARALLEL)) ||
            !kernel_stores(kernel, extent->field))
            continue;
        REQUIRE(nest->order == ORDER_PARALLEL,
                "sweeps read what they store only in its own column");
        box_t read = region_intersect(extent_points(verifier->graph, extent), nest->box);
        if (region_is_empty(read))
            continue;
        loop_nest_t there = nest_specialise(&verifier->scratch, verifier->pool, nest, read);
        REQUIRE(!nest_stores(&there, extent->field),
                "a parallel nest reads no point that another point changes");
    }
    return true;
}

/* Adds the fields of a nest to `found`, but for column temporaries, which have no array. */
static void add_fields(verifier_t *verifier, const kernel_t *kernel, const loop_nest_t *nest,
                       accesses_t *found)
{
    dag_t dag = nest_dag(verifier, nest);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ && list_find(&kernel->columns, term->expr->symbol) < 0)
            list_include(&verifier->scratch, &found->reads, term->expr->symbol);
    FOR_EACH (store, nest->stores)
        if (store->field >= 0 && list_find(&kernel->columns, store->field) < 0)
            list_include(&verifier->scratch, &found->writes, store->field);
}

static bool verify_kernel(verifier_t *verifier, const node_t *node)
{
    const kernel_t *kernel = &node->kernel;
    accesses_t found = {0};
    REQUIRE(kernel->nests.count == 1 || kernel_is_sweep(kernel),
            "a kernel is one parallel nest, or sweeps");
    FOR_EACH (nest, kernel->nests) {
        if (!verify_nest(verifier, nest, kernel->axes, kernel->uniforms.count) ||
            !verify_no_hazard(verifier, kernel, nest))
            return false;
        REQUIRE(region_covers(kernel->box, nest->box), "a kernel's box holds its nests");
        REQUIRE(!nest->guard, "only a fast region has a guard");
        for (int n = 0; n < MOST_REDUCTIONS; n++)
            REQUIRE(nest_stores(nest, reduction_field(n)) == (n < kernel->reductions.count),
                    "a kernel reduces if its nests do");
        add_fields(verifier, kernel, nest, &found);
    }
    if (kernel->has_fast_region) {
        if (!verify_nest(verifier, &kernel->fast, kernel->axes, kernel->uniforms.count))
            return false;
        REQUIRE(!kernel_is_sweep(kernel) &&
                    region_covers(kernel->nests.items->box, kernel->fast.box),
                "a fast region lies within a parallel nest");
        add_fields(verifier, kernel, &kernel->fast, &found);
    }
    REQUIRE(same_set(&found.reads, &node->accesses.reads) &&
                same_set(&found.writes, &node->accesses.writes),
            "the read and write sets match the expressions");
    REQUIRE(includes(&kernel->fields, &found.reads) && includes(&kernel->fields, &found.writes),
            "a kernel's arguments have all its fields");
    REQUIRE(node->formula.roots.count == kernel->uniforms.count,
            "a kernel's formula gives each uniform");
    dag_t uniforms = dag_make(&verifier->scratch, verifier->pool, kernel->uniforms.items,
                              kernel->uniforms.count);
    FOR_EACH (term, uniforms.terms)
        REQUIRE(term->expr->op != OP_SCALAR ||
                    list_find(&node->accesses.scalars, term->expr->symbol) >= 0,
                "the read set has the scalars of the uniforms");
    return verify_dag(verifier, &uniforms, 0, verifier->graph->scalars.count) &&
           verify_region(verifier, kernel->box, kernel->axes);
}

/* Double buffering adds swaps that have no statement of their own. */
static bool verify_swap_node(const verifier_t *verifier, const accesses_t *accesses)
{
    const graph_t *graph = verifier->graph;
    const int *pair = accesses->writes.items;
    REQUIRE(accesses->writes.count == 2 && same_set(&accesses->reads, &accesses->writes) &&
                in_range(pair[0], graph->fields.count) && in_range(pair[1], graph->fields.count),
            "a swap reads and writes two fields");
    return verify_swap(verifier, pair[0], pair[1]);
}

bool verify_node(verifier_t *verifier, const node_t *node)
{
    const accesses_t *accesses = &node->accesses;
    verifier->at = node->statement->at;
    if (!verify_dag(verifier, &node->formula, 0, accesses->scalars.count))
        return false;
    if (node->kind == NODE_KERNEL)
        return node->group ? verify_group(verifier, node->group) : verify_kernel(verifier, node);
    if (node->kind == NODE_SWAP)
        return verify_swap_node(verifier, accesses);
    if (!verify_statement(verifier, node->statement))
        return false;
    accesses_t found = statement_accesses(&verifier->scratch, verifier->pool, node->statement);
    return verify_that(verifier,
                       same_set(&found.reads, &accesses->reads) &&
                           same_set(&found.writes, &accesses->writes) &&
                           includes(&accesses->scalars, &found.scalars) &&
                           same_set(&found.assigned, &accesses->assigned),
                       "the read and write sets match the expressions");
}
