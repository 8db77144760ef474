/* Loop fusion. Each statement becomes a node, and kernels are then joined wherever the nodes
 * between them allow it and the cost model says that it pays. That takes four rounds over a list:
 *
 * 1. Each statement joins the nearest earlier kernel that it shares a field with, unless it would
 *    repeat that kernel's work at a shift. So the equations of one substep come together first.
 * 2. The same, with such repeats.
 * 3. Several kernels in a row become one, for a chain that pays only as a whole.
 * 4. Kernels join that share only their points, and so do the components of a field array. This
 *    comes last because it gains least, and must not stand in the way of the others. */
#include "graph/passes/order_components.h"

#include <string.h>

enum {
    LOOK_BACK = 32,   /* nodes that a kernel may move past to reach another */
    MOST_TRIES = 8,   /* of kernels to join, for one kernel in one round */
    MOST_FIELDS = 96, /* that a kernel reads; each is an argument */

    MOST_STATEMENTS = 192, /* bounds the work of fusing */
    MOST_HALO = 4          /* to which fusing may deepen halos */
};

/* A node, with what is known of it if it is a kernel. */
typedef struct unit {
    node_t *node;
    fusion_group_t *group;
    int_list_t positions; /* of its statements in the section */
    int first;            /* the lowest of those */
    group_size_t size;
    double cost; /* negative until it is needed */
} unit_t;

typedef LIST(unit_t) unit_list_t;

typedef struct fuser {
    graph_t *graph;
    expr_pool_t *pool;
    arena_t scratch;
    int_list_t *readers; /* for each field, the positions of the statements that read it */
    bool *kept;          /* for the outputs of the group at hand */
    bool *lasting;       /* for each field, whether it must outlast the section */
    int position;
    bool repeated; /* the section runs many times */
} fuser_t;

/* ---- Whether a join pays ---- */

static bool is_sweep(const unit_t *unit)
{
    return unit->group->phases.items->order != ORDER_PARALLEL;
}

/* A temporary has to be stored if a later statement outside the unit reads it. */
static bool is_needed(const fuser_t *fuser, const unit_t *unit, int field)
{
    const int_list_t *readers = &fuser->readers[field];
    bool needed = fuser->lasting[field];
    for (int n = readers->count - 1; !needed && n >= 0; n--) {
        if (readers->items[n] < unit->first)
            break;
        needed = list_find(&unit->positions, readers->items[n]) < 0;
    }
    return needed;
}

static double cost_of(const fuser_t *fuser, unit_t *unit)
{
    if (unit->cost >= 0)
        return unit->cost;
    FOR_EACH (output, unit->group->phases.items->outputs)
        if (output->field >= 0)
            fuser->kept[output->field] = is_needed(fuser, unit, output->field);
    return unit->cost = group_cost(fuser->graph, unit->group, fuser->kept);
}

/* The temporaries that only these sweeps use, and that pass from one to another. */
static int count_columns(const fuser_t *fuser, const unit_t *unit)
{
    arena_t scratch = {0};
    int_list_t written = {0}, columns = {0};
    FOR_EACH (phase, unit->group->phases) {
        loop_nest_t nest = phase_nest(&scratch, phase, NULL);
        dag_t dag = stores_dag(&scratch, fuser->pool, &nest.stores);
        FOR_EACH (term, dag.terms)
            if (term->expr->op == OP_READ && list_find(&written, term->expr->symbol) >= 0)
                list_include(&scratch, &columns, term->expr->symbol);
        FOR_EACH (output, phase->outputs)
            if (axes_have(fuser->graph->fields.items[output->field].axes, AXIS_K) &&
                !is_needed(fuser, unit, output->field))
                LIST_PUSH(&scratch, written, output->field);
    }
    arena_free(&scratch);
    return columns.count;
}

static bool same_columns(const fusion_group_t *a, const fusion_group_t *b)
{
    arena_t scratch = {0};
    box_t x = phase_nest(&scratch, a->phases.items, NULL).box;
    box_t y = phase_nest(&scratch, b->phases.items, NULL).box;
    arena_free(&scratch);
    x.along[AXIS_K] = y.along[AXIS_K];
    return region_covers(x, y) && region_covers(y, x);
}

typedef enum { ROUND_NO_REPEATS, ROUND_SHARED_FIELDS, ROUND_SHARED_POINTS } round_t;

/* Sweeps gain most if a temporary passes from one to the other. Otherwise their columns stay cached
 * between them, which is not worth sending any temporary to memory for. */
static bool sweeps_pay(const fuser_t *fuser, const unit_t *first, const unit_t *second,
                       const unit_t *joined, round_t round)
{
    if (!same_columns(first->group, second->group))
        return false;
    int a = count_columns(fuser, first), b = count_columns(fuser, second),
        both = count_columns(fuser, joined);
    return both > a + b || (round == ROUND_SHARED_POINTS &&
                            both <= max_int(column_room(fuser->graph), max_int(a, b)));
}

/* Statements that have most of their terms in common may pass the usual size, as apart they would
 * each have it. */
static bool fits(const fuser_t *fuser, group_size_t a, group_size_t b, group_size_t joined)
{
    bool overlap = 4 * joined.terms <= 3 * (a.terms + b.terms);
    int halo = target_halo_limit(&fuser->graph->target, MOST_HALO);
    return joined.terms <= (overlap ? 4 : 1) * MOST_TERMS &&
           joined.fields <= max_int(MOST_FIELDS, max_int(a.fields, b.fields)) &&
           joined.halo <= max_int(halo, max_int(a.halo, b.halo));
}

/* False if one kernel cannot do both. */
static bool join(fuser_t *fuser, const unit_t *first, const unit_t *second, unit_t *joined)
{
    if (first->positions.count + second->positions.count > MOST_STATEMENTS ||
        max_int(first->size.terms, second->size.terms) > 4 * MOST_TERMS)
        return false;
    unit_t unit = {first->node, group_join(fuser->graph, first->group, second->group),
                   .first = first->first, .cost = -1};
    if (!unit.group)
        return false;
    unit.size = group_size(fuser->graph, unit.group);
    if (!fits(fuser, first->size, second->size, unit.size))
        return false;
    FOR_EACH (position, first->positions)
        LIST_PUSH(&fuser->scratch, unit.positions, *position);
    FOR_EACH (position, second->positions)
        LIST_PUSH(&fuser->scratch, unit.positions, *position);
    *joined = unit;
    return true;
}

/* ---- Joining pairs ---- */

static bool can_move_past(const node_t *node, const node_t *earlier)
{
    return !node_is_control(earlier) && !accesses_conflict(&node->accesses, &earlier->accesses);
}

static bool reads_at_shift(const fuser_t *fuser, const unit_t *unit, const int_list_t *fields)
{
    arena_t scratch = {0};
    loop_nest_t nest = phase_nest(&scratch, unit->group->phases.items, NULL);
    dag_t dag = stores_dag(&scratch, fuser->pool, &nest.stores);
    bool found = false;
    FOR_EACH (term, dag.terms)
        found |= term->expr->op == OP_READ && expr_is_shifted(term->expr) &&
                 list_find(fields, term->expr->symbol) >= 0;
    arena_free(&scratch);
    return found;
}

static bool may_join(const fuser_t *fuser, const unit_t *first, const unit_t *second, round_t round)
{
    if (!first->group || first->group->axes != second->group->axes ||
        is_sweep(first) != is_sweep(second))
        return false;
    const accesses_t *a = &first->node->accesses, *b = &second->node->accesses;
    bool alike = first->node->statement->component == second->node->statement->component;
    if (round != ROUND_SHARED_POINTS || is_sweep(first))
        return alike && accesses_share_field(a, b) &&
               !(round == ROUND_NO_REPEATS && reads_at_shift(fuser, second, &a->writes));

    if (a->reads.count + a->writes.count + b->reads.count + b->writes.count >
        device_most_arrays(&fuser->graph->target))
        return false;

    /* Work that is done once takes longer to compile than to run, so components keep one code. */
    return fuser->repeated || alike || (first->node->statement->component && !a->reads.count);
}

static bool try_joining(fuser_t *fuser, unit_t *first, unit_t *second, round_t round)
{
    unit_t joined;
    if (accesses_use_assigned(&second->node->accesses, &first->node->accesses) ||
        !join(fuser, first, second, &joined) ||
        !(is_sweep(first)
              ? sweeps_pay(fuser, first, second, &joined, round)
              : cost_of(fuser, &joined) <= cost_of(fuser, first) + cost_of(fuser, second)))
        return false;
    accesses_add(fuser->graph->arena, &first->node->accesses, &second->node->accesses);
    *first = joined;
    return true;
}

/* Joins the unit at `from` to an earlier one, and gives the place of that; or -1. With `reader`, it
 * tries only those that feed that. */
static int join_earlier(fuser_t *fuser, unit_list_t *units, int from, round_t round,
                        const accesses_t *reader)
{
    unit_t *unit = &units->items[from];
    for (int n = from - 1, tries = 0; n >= max_int(0, from - LOOK_BACK) && tries < MOST_TRIES;
         n--) {
        unit_t *earlier = &units->items[n];
        bool wanted = may_join(fuser, earlier, unit, round) &&
                      (!reader || accesses_feed(&earlier->node->accesses, reader));
        if (wanted && try_joining(fuser, earlier, unit, round)) {
            memmove(unit, unit + 1, sizeof(unit_t) * (size_t)(--units->count - from));
            return n;
        }
        tries += wanted;
        if (!can_move_past(unit->node, earlier->node))
            break;
    }
    return -1;
}

/* A statement that has joined one of the kernels that feed it may then draw in the others. */
static void place(fuser_t *fuser, unit_list_t *units, unit_t unit, round_t round)
{
    int last = units->count, limit = max_int(0, last - LOOK_BACK);
    LIST_PUSH(&fuser->scratch, *units, unit);
    int joined = unit.group ? join_earlier(fuser, units, last, round, NULL) : -1;
    while (joined >= 0)
        joined = join_earlier(fuser, units, joined, round, &unit.node->accesses);

    /* Arithmetic on scalars moves up, out of the way of the statements that use it. */
    for (int n = last; n > limit && unit.node->kind == NODE_SCALAR; n--) {
        if (!can_move_past(unit.node, units->items[n - 1].node))
            break;
        units->items[n] = units->items[n - 1];
        units->items[n - 1] = unit;
    }
}

static unit_list_t join_pairs(fuser_t *fuser, unit_list_t units, round_t round)
{
    unit_list_t placed = {0};
    FOR_EACH (unit, units)
        if (unit->node)
            place(fuser, &placed, *unit, round);
    return placed;
}

/* ---- Joining chains ---- */

/* Whether the unit at `last` uses a field of the chain, and can move past the others before it. */
static bool extends_chain(const fuser_t *fuser, const unit_list_t *units, const int_list_t *chain,
                          int last)
{
    const unit_t *unit = &units->items[last];
    bool related = false;
    for (int n = chain->items[0]; n < last && unit->group; n++) {
        const node_t *other = units->items[n].node;
        bool in_chain = list_find(chain, n) >= 0;
        if (in_chain ? accesses_use_assigned(&unit->node->accesses, &other->accesses)
                     : other && !can_move_past(unit->node, other))
            return false;
        related |= in_chain && may_join(fuser, &units->items[n], unit, ROUND_SHARED_FIELDS);
    }
    return related;
}

/* Makes one kernel of the chain from `first` on that gains most. The others lose their nodes. */
static void join_chain(fuser_t *fuser, unit_list_t *units, int first)
{
    enum { HOPELESS = 2 }; /* times the cost of the kernels apart */
    unit_t joined = units->items[first], best = joined;
    int_list_t chain = {0};
    LIST_PUSH(&fuser->scratch, chain, first);
    double apart = 0, best_gain = 0;
    int length = 1, end = min_int(units->count, first + LOOK_BACK);
    for (int n = first + 1; n < end && chain.count < MOST_TRIES; n++) {
        if (!extends_chain(fuser, units, &chain, n))
            continue;
        if (!join(fuser, &joined, &units->items[n], &joined))
            break;
        LIST_PUSH(&fuser->scratch, chain, n);
        apart += cost_of(fuser, &units->items[n]);
        double gain = cost_of(fuser, &units->items[first]) + apart - cost_of(fuser, &joined);
        if (gain > best_gain) {
            best = joined;
            best_gain = gain;
            length = chain.count;
        } else if (joined.cost > HOPELESS * (joined.cost + gain)) {
            break;
        }
    }
    for (int n = 1; n < length; n++) {
        accesses_add(fuser->graph->arena, &best.node->accesses,
                     &units->items[chain.items[n]].node->accesses);
        units->items[chain.items[n]] = (unit_t){0};
    }
    if (length > 1)
        units->items[first] = best;
}

/* ---- Lists of statements ---- */

static node_list_t fuse_list(fuser_t *fuser, const statement_list_t *statements);

static unit_t unit_create(fuser_t *fuser, const statement_t *statement)
{
    static const node_kind_t kinds[] = {
        [STATEMENT_ASSIGN] = NODE_KERNEL, [STATEMENT_SPREAD] = NODE_SPREAD,
        [STATEMENT_SCALAR] = NODE_SCALAR, [STATEMENT_REDUCE] = NODE_KERNEL,
        [STATEMENT_SWAP] = NODE_SWAP,     [STATEMENT_CALL] = NODE_CALL,
        [STATEMENT_SWEEP] = NODE_KERNEL,  [STATEMENT_REPEAT] = NODE_REPEAT,
        [STATEMENT_WHILE] = NODE_WHILE,   [STATEMENT_IF] = NODE_IF,
        [STATEMENT_POINTS] = NODE_POINTS};
    node_t *node = ARENA_NEW(fuser->graph->arena, node_t, 1);
    node->kind = kinds[statement->kind];
    node->statement = statement;
    node->accesses = statement_accesses(fuser->graph->arena, fuser->pool, statement);
    unit_t unit = {node, .first = fuser->position, .cost = -1};
    LIST_PUSH(&fuser->scratch, unit.positions, fuser->position++);
    if (node->kind == NODE_KERNEL) {
        unit.group = group_create(fuser->graph, statement);
        unit.size = group_size(fuser->graph, unit.group);
    } else {
        node->prelude = fuse_list(fuser, &statement->prelude);
        node->body = fuse_list(fuser, &statement->body);
        node->otherwise = fuse_list(fuser, &statement->otherwise);
    }
    return unit;
}

/* Such a copy is free in the kernel that overwrites its source, and in no other. */
static bool saves_target(const unit_t *copy, const unit_t *next)
{
    const statement_t *first = copy->node->statement, *second = next->node->statement;
    return copy->positions.count == 1 && first->kind == STATEMENT_ASSIGN &&
           second->kind == STATEMENT_ASSIGN && first->value->op == OP_READ &&
           first->value->symbol == second->target && first->component == second->component;
}

static node_list_t fuse_list(fuser_t *fuser, const statement_list_t *statements)
{
    unit_list_t units = {0};
    FOR_EACH (statement, *statements) {
        unit_t unit = unit_create(fuser, statement);
        unit_t *last = units.count ? &units.items[units.count - 1] : NULL;
        if (statement->kind == STATEMENT_SWEEP && !statement->body.count)
            continue;
        if (!last || !saves_target(last, &unit) ||
            !try_joining(fuser, last, &unit, ROUND_SHARED_FIELDS))
            LIST_PUSH(&fuser->scratch, units, unit);
    }
    units = join_pairs(fuser, units, ROUND_NO_REPEATS);
    units = join_pairs(fuser, units, ROUND_SHARED_FIELDS);
    for (int n = 0; n < units.count; n++)
        if (units.items[n].group && !is_sweep(&units.items[n]))
            join_chain(fuser, &units, n);
    units = join_pairs(fuser, units, ROUND_SHARED_POINTS);

    node_list_t nodes = {0};
    FOR_EACH (unit, units) {
        unit->node->group = unit->group;
        LIST_PUSH(fuser->graph->arena, nodes, unit->node);
    }
    return nodes;
}

static void find_readers(fuser_t *fuser, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        accesses_t accesses = statement_accesses(&fuser->scratch, fuser->pool, statement);
        FOR_EACH (field, accesses.reads)
            LIST_PUSH(&fuser->scratch, fuser->readers[*field], fuser->position);
        fuser->position++;
        if (statement->kind == STATEMENT_SWEEP)
            continue;
        find_readers(fuser, &statement->prelude);
        find_readers(fuser, &statement->body);
        find_readers(fuser, &statement->otherwise);
    }
}

void fuse_section(graph_t *graph, int section)
{
    fuser_t fuser = {graph, &graph->program->pool,
                     .repeated = section == SECTION_STEP || section == SECTION_TIME_BLOCK};
    fuser.readers = ARENA_NEW(&fuser.scratch, int_list_t, graph->fields.count);
    fuser.kept = ARENA_NEW(&fuser.scratch, bool, graph->fields.count);
    fuser.lasting = find_lasting_fields(&fuser.scratch, graph);
    speculation_enter(graph, section);
    find_readers(&fuser, &graph->statements[section]);
    fuser.position = 0;
    graph->sections[section] = fuse_list(&fuser, &graph->statements[section]);
    graph->fused[section] = true;
    arena_free(&fuser.scratch);
}

void fuse_statements(graph_t *graph)
{
    for (int section = 0; section < SECTION_COUNT; section++)
        fuse_section(graph, section);
}
