/* Loop fission by cost, the reverse of fusion. A let is inlined at every shift, and in a statement
 * with more axes at every index of those. Where a fused kernel so repeats heavy work, and reuse
 * buffers cannot save it, an earlier kernel stores that work in temporaries. A program thus gets
 * the same plan with lets as with temps.
 *
 * The work is sought in the kernel's fast region, where no boundary rule makes its copies differ.
 * Elsewhere, and where a copy lies past an edge, the kernel computes as before. */
#include "graph/passes/passes.h"

#include <math.h>
#include <stdlib.h>

#include "graph/shifted_copies.h"
#include "graph/specialise.h"

enum { MOST_CANDIDATES = 4, MOST_STORED = 6 };

/* Fission must bring the cost down to this fraction, as it may also add a halo exchange. That costs
 * little on a GPU that has the only block. */
static double least_gain(const target_t *target)
{
    return target->gpu && target->one_block ? 0.97 : 0.85;
}

/* A kernel, and the groups that store parts of it beforehand. */
typedef struct split {
    loop_nest_t fast; /* where it reads those parts, and how */
    fusion_group_t *main, *producers[MOST_STORED];
    int producer_count;
    double cost;
} split_t;

typedef struct splitter {
    graph_t *graph;
    expr_pool_t *pool;
    arena_t scratch;
    const fusion_group_t *whole; /* the kernel at hand, without its dead outputs */
    bool *kept;                  /* also for the fields that are still to be added */
} splitter_t;

/* ---- Candidates ---- */

typedef struct candidate {
    uint64_t hash;
    int position;
    double saving; /* the arithmetic, in bytes, that it would save at each point */
} candidate_t;

typedef LIST(candidate_t) candidate_list_t;

static int by_hash(const void *first, const void *second)
{
    const candidate_t *a = first, *b = second;
    return a->hash != b->hash ? (a->hash > b->hash ? 1 : -1) : a->position - b->position;
}

static int by_saving(const void *first, const void *second)
{
    const candidate_t *a = first, *b = second;
    return a->saving != b->saving ? (a->saving < b->saving ? 1 : -1) : a->position - b->position;
}

/* For each term, how often a kernel with these axes computes it, for each time that it must. */
static double *count_repeats(const shifted_terms_t *terms, axes_t axes)
{
    int count = terms->dag.terms.count;
    candidate_t *sorted = ARENA_NEW(terms->arena, candidate_t, count);
    for (int n = 0; n < count; n++)
        sorted[n] = (candidate_t){terms->shapes[n].hash, n, 0};
    qsort(sorted, (size_t)count, sizeof(candidate_t), by_hash);
    double *repeats = ARENA_NEW(terms->arena, double, count);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].hash == sorted[first].hash)
            end++;
        axes_t lacking = axes & ~terms->dag.terms.items[sorted[first].position].expr->axes;
        double points = (double)region_count(domain_points(terms->pool->domain, lacking));
        for (int n = first; n < end; n++)
            repeats[sorted[n].position] = (end - first) * points;
    }
    return repeats;
}

/* The terms that are repeated more often than one that uses them, those that save most first. */
static candidate_list_t find_candidates(const splitter_t *self, const shifted_terms_t *terms,
                                        axes_t axes)
{
    enum { STORED_BYTES = 12, CACHED_BYTES = 2, MOST_BYTES = 1 << 20 };
    const target_t *target = &self->graph->target;
    const double *repeats = count_repeats(terms, axes);
    double *bytes = ARENA_NEW(terms->arena, double, terms->dag.terms.count); /* written out */
    candidate_list_t found = {0};
    for (int n = 0; n < terms->dag.terms.count; n++) {
        const term_t *term = &terms->dag.terms.items[n];
        bytes[n] = operation_price(target, term->expr) / device_balance(target);
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++) {
            int part = term->operands[operand];
            const expr_t *value = terms->dag.terms.items[part].expr;
            bytes[n] = fmin(bytes[n] + bytes[part], MOST_BYTES);
            bool smaller = value->axes != axes;
            candidate_t candidate = {terms->shapes[part].hash, part,
                                     smaller ? bytes[part] : (repeats[part] - 1) * bytes[part]};
            bool wanted = value->axes && repeats[part] > repeats[n] &&
                          !operations[value->op].logical &&
                          candidate.saving > (smaller ? CACHED_BYTES : STORED_BYTES);
            for (int known = 0; wanted && known < found.count; known++)
                wanted = found.items[known].hash != candidate.hash;
            if (wanted)
                LIST_PUSH(terms->arena, found, candidate);
        }
    }
    if (found.count)
        qsort(found.items, (size_t)found.count, sizeof(candidate_t), by_saving);
    found.count = min_int(found.count, MOST_CANDIDATES);
    return found;
}

/* ---- Storing one ---- */

/* Narrows the box to the points from which a read of a temporary passes no edge, and gives the
 * points that it then reads. */
static box_t keep_within_edges(const domain_t *domain, const expr_t *read, box_t *box)
{
    box_t used = domain_points(domain, read->axes);
    FOR_EACH_AXIS (axis, read->axes & AXES_ALL) {
        if (domain->periodic[axis])
            continue;
        box->along[axis] =
            range_intersect(box->along[axis], range_shift(used.along[axis], -read->offset[axis]));
        used.along[axis] = range_shift(box->along[axis], read->offset[axis]);
    }
    return used;
}

static fusion_group_t *with_fast_region(const splitter_t *self, const loop_nest_t *fast)
{
    fusion_group_t *group = group_copy(self->graph->arena, self->whole);
    FOR_EACH (output, group->phases.items->outputs)
        FOR_EACH (store, fast->stores)
            if (store->field == output->field)
                output->value = region_select(self->pool, &(statement_t){.region = fast->box},
                                              group->axes, store->value, output->value);
    return group;
}

static double split_cost(const splitter_t *self, const split_t *split)
{
    double cost = group_cost(self->graph, split->main, self->kept);
    for (int n = 0; n < split->producer_count; n++)
        cost += group_cost(self->graph, split->producers[n], self->kept);
    return cost;
}

/* It joins the last producer if that pays. It may read what that one stores. */
static void add_producer(const splitter_t *self, split_t *split, const statement_t *statement)
{
    graph_t *graph = self->graph;
    fusion_group_t *own = group_create(graph, statement);
    fusion_group_t **last = &split->producers[max_int(split->producer_count - 1, 0)];
    fusion_group_t *joined = split->producer_count ? group_join(graph, *last, own) : NULL;
    if (joined && group_cost(graph, joined, self->kept) <=
                      group_cost(graph, *last, self->kept) + group_cost(graph, own, self->kept))
        *last = joined;
    else
        split->producers[split->producer_count++] = own;
}

/* The split with the copies of one more term stored, in the graph's last field, which this sets. */
static split_t store_term(splitter_t *self, split_t split, const shifted_terms_t *terms,
                          int position)
{
    graph_t *graph = self->graph;
    int field = graph->fields.count - 1;
    copies_t copies = shifted_copies(terms, position);
    graph->fields.items[field] = shared_temporary(copies.value);
    const expr_t **rebuilt = ARENA_NEW(terms->arena, const expr_t *, terms->dag.terms.count);
    box_t needed = region_nothing();
    FOR_EACH (copy, copies.positions) {
        rebuilt[*copy] = shifted_read(terms, *copy, field, &graph->fields.items[field]);
        needed = region_hull(
            needed, keep_within_edges(self->pool->domain, rebuilt[*copy], &split.fast.box));
    }
    if (region_is_empty(split.fast.box))
        return (split_t){.cost = INFINITY};
    dag_rebuild(self->pool, &terms->dag, rebuilt);
    store_list_t *stores = &split.fast.stores;
    stores->items =
        arena_copy(&self->scratch, stores->items, sizeof(store_t) * (size_t)stores->count);
    for (int n = 0; n < stores->count; n++)
        stores->items[n].value = rebuilt[terms->dag.roots.items[n]];
    split.main = with_fast_region(self, &split.fast);

    const statement_t *user = split.main->statements.items[0];
    statement_t *statement = ARENA_NEW(graph->arena, statement_t, 1);
    *statement = (statement_t){STATEMENT_ASSIGN,
                               user->at,
                               user->stage,
                               .target = field,
                               .region = needed,
                               .value = copies.value,
                               .component = user->component,
                               .defines = true};
    add_producer(self, &split, statement);
    split.cost = split_cost(self, &split);
    return split;
}

/* ---- Kernels ---- */

/* Stores the candidate that gives the lowest cost, in a new field. False if there is none. */
static bool store_best(splitter_t *self, split_t *split)
{
    graph_t *graph = self->graph;
    arena_t scratch = {0};
    shifted_terms_t terms = shifted_terms_find(
        &scratch, self->pool, stores_dag(&scratch, self->pool, &split->fast.stores));
    candidate_list_t candidates = find_candidates(self, &terms, self->whole->axes);
    split_t best = {.cost = INFINITY};
    field_t best_field = {0};
    int field = graph_add_field(graph, best_field);
    FOR_EACH (candidate, candidates) {
        split_t trial = store_term(self, *split, &terms, candidate->position);
        if (trial.cost < best.cost) {
            best = trial;
            best_field = graph->fields.items[field];
        }
    }
    graph->fields.items[field] = best_field;
    arena_free(&scratch);
    *split = best;
    return best.main;
}

static fusion_group_t *without_dead_outputs(const splitter_t *self, const fusion_group_t *group)
{
    fusion_group_t *copy = group_copy(self->graph->arena, group);
    phase_t *phase = copy->phases.items;
    phase->outputs.count = 0;
    FOR_EACH (output, group->phases.items->outputs)
        if (output->field < 0 || self->kept[output->field])
            phase->outputs.items[phase->outputs.count++] = *output;
    return copy;
}

/* Several terms may pay together where none does alone, so the search goes on past a loss. */
static split_t find_split(splitter_t *self, fusion_group_t *group)
{
    graph_t *graph = self->graph;
    self->whole = without_dead_outputs(self, group);
    loop_nest_t nest = phase_nest(&self->scratch, self->whole->phases.items, NULL);
    split_t best = {.main = group}, split = {0};
    if (nest.stores.count)
        split.fast =
            nest_specialise(&self->scratch, self->pool, &nest, nest_fast_region(self->pool, &nest));
    int fields = graph->fields.count;
    for (int n = 0; n < MOST_STORED && split.fast.stores.count && store_best(self, &split); n++) {
        best.cost = n ? best.cost : least_gain(&graph->target) * split_cost(self, &best);
        if (split.cost < best.cost) {
            best = split;
            fields = graph->fields.count;
        }
    }
    graph->fields.count = fields;
    return best;
}

static node_t *producer_node(const splitter_t *self, fusion_group_t *group)
{
    arena_t *arena = self->graph->arena;
    node_t *node = ARENA_NEW(arena, node_t, 1);
    *node = (node_t){NODE_KERNEL, .statement = group->statements.items[0], .group = group};
    FOR_EACH (statement, group->statements) {
        accesses_t accesses = statement_accesses(arena, self->pool, *statement);
        accesses_add(arena, &node->accesses, &accesses);
    }
    return node;
}

static node_list_t split_list(splitter_t *self, node_list_t nodes)
{
    node_list_t list = {0};
    FOR_EACH (item, nodes) {
        node_t *node = *item;
        if (node->group && node->group->phases.items->order == ORDER_PARALLEL) {
            split_t split = find_split(self, node->group);
            for (int n = 0; n < split.producer_count; n++)
                LIST_PUSH(self->graph->arena, list, producer_node(self, split.producers[n]));
            node->group = split.main;
        }
        node->body = split_list(self, node->body);
        node->otherwise = split_list(self, node->otherwise);
        LIST_PUSH(self->graph->arena, list, node);
    }
    return list;
}

/* Ahead of time, no new test of an edge can be made. On a mesh, the cost model does not know what
 * neighbours share. */
void split_section(graph_t *graph, int section)
{
    if (graph->target.aot || graph->program->domain.indirect)
        return;
    splitter_t self = {.graph = graph, .pool = &graph->program->pool};
    speculation_enter(graph, section);
    node_list_t nodes = section_nodes(&self.scratch, graph, section);
    const bool *kept = find_kept_fields(&self.scratch, graph, section);
    int room = graph->fields.count + MOST_STORED * nodes.count;
    self.kept = ARENA_NEW(&self.scratch, bool, room);
    for (int field = 0; field < room; field++)
        self.kept[field] = field >= graph->fields.count || kept[field];
    graph->sections[section] = split_list(&self, graph->sections[section]);
    arena_free(&self.scratch);
}

void split_kernels(graph_t *graph)
{
    split_section(graph, SECTION_STEP);
}
