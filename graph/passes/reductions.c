/* Code motion for reductions. A reduction is cheapest in the kernel that stores its operand, so
 * this pass brings it to where fusion can join the two:
 *
 * - Loop rotation. What a `while` computes for its condition moves to the end of its body, with a
 *   copy before the loop. So does a reduction at the start of any loop's body, or of the step,
 * whose operand is stored at the end.
 * - A reduction moves up past swaps, and reads the other field instead.
 * - Common subexpressions. A reduction whose result is still at hand becomes a copy of that.
 * - An `if` with only scalars in it becomes selects, and so stands in the way of nothing.
 *
 * First each reduction gets a scalar of its own, which only later statements of its block read. So
 * it does no harm to compute one early, or once too often. */
#include <string.h>

#include "graph/passes/passes.h"

enum { REACH = 32 }; /* statements that a search goes through, which keeps the pass linear */

typedef struct mover {
    graph_t *graph;
    expr_pool_t *pool;
    arena_t scratch;
    bool *in_parts; /* for each scalar, whether several reductions add up to it */
} mover_t;

static bool is_control(const statement_t *statement)
{
    return statement->kind == STATEMENT_REPEAT || statement->kind == STATEMENT_WHILE ||
           statement->kind == STATEMENT_IF;
}

static bool is_whole_reduction(const mover_t *mover, const statement_t *statement)
{
    return statement->kind == STATEMENT_REDUCE && !mover->in_parts[statement->target];
}

static accesses_t accesses_of(mover_t *mover, const statement_t *statement)
{
    return statement_accesses(&mover->scratch, mover->pool, statement);
}

static bool may_pass(mover_t *mover, const accesses_t *moved, const statement_t *other)
{
    accesses_t accesses = accesses_of(mover, other);
    return !is_control(other) && !accesses_conflict(moved, &accesses);
}

static bool is_pointwise(mover_t *mover, const statement_t *reduction)
{
    dag_t dag = statement_dag(&mover->scratch, mover->pool, reduction);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ && (expr_is_shifted(term->expr) || term->expr->looked_up))
            return false;
    return true;
}

/* ---- Moving up ---- */

typedef struct swapper {
    expr_pool_t *pool;
    const statement_t *swap;
} swapper_t;

static const expr_t *swap_read(const expr_t *leaf, void *data)
{
    const swapper_t *swapper = data;
    int a = swapper->swap->target, b = swapper->swap->source;
    if (leaf->op != OP_READ || (leaf->symbol != a && leaf->symbol != b))
        return leaf;
    expr_t read = *leaf;
    read.symbol = a + b - leaf->symbol;
    return expr_leaf(swapper->pool, read);
}

/* Follows a reduction up from the end of a list, to just after the assignment that stores its
 * operand. Gives that place, with the reduction as it must read there; or -1 if there is none. With
 * `passes_users`, it counts on fusion to move those of its scalar out of the way. */
static int find_producer(mover_t *mover, const statement_list_t *list, statement_t *reduction,
                         bool passes_users)
{
    if (!is_whole_reduction(mover, reduction) || !is_pointwise(mover, reduction))
        return -1;
    accesses_t accesses = accesses_of(mover, reduction);
    for (int n = list->count - 1; list->items && n >= max_int(list->count - REACH, 0); n--) {
        const statement_t *other = &list->items[n];
        const field_t *fields = mover->graph->fields.items;
        if (other->kind == STATEMENT_SWAP &&
            field_same_rules(&fields[other->target], &fields[other->source])) {
            reduction->value = expr_rewrite(mover->pool, reduction->value, swap_read,
                                            &(swapper_t){mover->pool, other});
            accesses = accesses_of(mover, reduction);
        } else if (!(passes_users && other->kind == STATEMENT_SCALAR) &&
                   !may_pass(mover, &accesses, other)) {
            bool produces = other->kind == STATEMENT_ASSIGN &&
                            list_find(&accesses.reads, other->target) >= 0 &&
                            axes_plain(fields[other->target].axes) == axes_plain(reduction->axes);
            return produces ? n + 1 : -1;
        }
    }
    return -1;
}

/* The scalar that holds the result of an equal reduction at the end of a list, or -1. */
static int find_equal(mover_t *mover, const statement_list_t *list, const statement_t *reduction)
{
    accesses_t accesses = accesses_of(mover, reduction);
    accesses.assigned.count = 0;
    for (int n = list->count - 1; list->items && n >= max_int(list->count - REACH, 0); n--) {
        const statement_t *other = &list->items[n];
        if (is_whole_reduction(mover, other) && other->value == reduction->value &&
            other->reduction == reduction->reduction && other->axes == reduction->axes &&
            memcmp(&other->region, &reduction->region, sizeof(region_t)) == 0 &&
            !mover->pool->domain->resizable)
            return other->target;
        if (!may_pass(mover, &accesses, other))
            break;
    }
    return -1;
}

static bool has_swap_from(const statement_list_t *list, int place)
{
    while (place < list->count && list->items[place].kind != STATEMENT_SWAP)
        place++;
    return place < list->count;
}

/* Fusion takes a reduction past other statements by itself, but not past a swap. */
static void append(mover_t *mover, statement_list_t *list, statement_t statement)
{
    statement_t moved = statement;
    int end = list->count, place = find_producer(mover, list, &moved, false);
    if (place >= 0 && has_swap_from(list, place)) {
        while (is_whole_reduction(mover, &list->items[place]))
            place++;
        statement = moved;
    } else {
        place = end;
    }
    int equal = is_whole_reduction(mover, &statement)
                    ? find_equal(mover, &(statement_list_t){list->items, place, place}, &statement)
                    : -1;
    if (equal >= 0)
        statement = (statement_t){STATEMENT_SCALAR, statement.at, statement.stage, statement.target,
                                  .value = expr_scalar(mover->pool, equal)};
    LIST_PUSH(mover->graph->arena, *list, statement);
    memmove(list->items + place + 1, list->items + place,
            sizeof(statement_t) * (size_t)(end - place));
    list->items[place] = statement;
    arena_free(&mover->scratch);
}

/* ---- Loops ---- */

static bool may_start_loop(mover_t *mover, const statement_list_t *before,
                           const statement_t *reduction, bool of_step)
{
    if (before->count > REACH || !is_whole_reduction(mover, reduction))
        return false;
    accesses_t accesses = accesses_of(mover, reduction);
    FOR_EACH (other, *before)
        if (!may_pass(mover, &accesses, other))
            return false;
    return !of_step || !accesses.scalars.count; /* which can change between steps */
}

/* Moves reductions from the start of a loop's body to its end. Returns them. */
static statement_list_t rotate(mover_t *mover, statement_list_t *body, bool of_step)
{
    statement_list_t kept = {0}, rotated = {0};
    FOR_EACH (statement, *body) {
        statement_t trial = *statement;
        int next = (int)(statement - body->items) + 1;
        const statement_list_t after = {statement + 1, body->count - next, 0};
        bool moves = may_start_loop(mover, &kept, statement, of_step) &&
                     find_producer(mover, &after, &trial, true) >= 0;
        statement_list_t *list = moves ? &rotated : &kept;
        LIST_PUSH(mover->graph->arena, *list, *statement);
    }
    FOR_EACH (reduction, rotated)
        append(mover, &kept, *reduction);
    *body = kept;
    return rotated;
}

static bool has_only_scalars(const statement_list_t *statements)
{
    FOR_EACH (statement, *statements)
        if (statement->kind != STATEMENT_SCALAR)
            return false;
    return true;
}

static void append_as_selects(mover_t *mover, statement_list_t *list, const statement_t *branch)
{
    expr_pool_t *pool = mover->pool;
    int outcome = graph_add_scalar(mover->graph, "outcome");
    append(mover, list,
           (statement_t){STATEMENT_SCALAR, branch->at, branch->stage, outcome,
                         .value = branch->value});
    for (int taken = 1; taken >= 0; taken--) {
        FOR_EACH (old, *(taken ? &branch->body : &branch->otherwise)) {
            statement_t statement = *old;
            const expr_t *kept = expr_scalar(pool, old->target);
            statement.value = expr_select(pool, expr_scalar(pool, outcome),
                                          taken ? old->value : kept, taken ? kept : old->value);
            append(mover, list, statement);
        }
    }
}

static void append_all(mover_t *mover, statement_list_t *list, const statement_list_t *statements)
{
    FOR_EACH (old, *statements) {
        statement_t statement = *old;
        if (is_control(old)) {
            statement.prelude = statement.body = statement.otherwise = (statement_list_t){0};
            append_all(mover, list, &old->prelude);
            append_all(mover, &statement.body, &old->body);
            append_all(mover, &statement.body, &old->prelude);
            append_all(mover, &statement.otherwise, &old->otherwise);
        }
        if (is_control(old) && old->kind != STATEMENT_IF) {
            statement_list_t first = rotate(mover, &statement.body, false);
            append_all(mover, list, &first);
        }
        if (old->kind == STATEMENT_IF && has_only_scalars(&statement.body) &&
            has_only_scalars(&statement.otherwise))
            append_as_selects(mover, list, &statement);
        else
            append(mover, list, statement);
    }
}

/* The copies before the first step are under an `if`, as the caller may change fields between any
 * two steps. */
static void rotate_step(mover_t *mover, statement_list_t *step)
{
    graph_t *graph = mover->graph;
    statement_list_t first = rotate(mover, step, true), whole = {0};
    if (!first.count)
        return;
    graph->carried_flag = graph_add_scalar(graph, "carried");
    const expr_t *flag = expr_scalar(mover->pool, graph->carried_flag);
    statement_t guard = {STATEMENT_IF, first.items->at, first.items->stage, .body = first,
                         .value = expr_apply(mover->pool, OP_NOT, false, flag, NULL, NULL)};
    LIST_PUSH(graph->arena, whole, guard);
    LIST_PUSH(graph->arena, whole,
              {STATEMENT_SCALAR, guard.at, guard.stage, graph->carried_flag,
               .value = expr_constant(mover->pool, 1)});
    FOR_EACH (statement, *step)
        LIST_PUSH(graph->arena, whole, *statement);
    FOR_EACH (reduction, first) {
        accesses_t accesses = accesses_of(mover, reduction);
        FOR_EACH (field, accesses.reads)
            list_include(graph->arena, &graph->carried_fields, *field);
    }
    *step = whole;
}

static void find_parts(mover_t *mover, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        if (statement->kind == STATEMENT_REDUCE && statement->continues)
            mover->in_parts[statement->target] = true;
        find_parts(mover, &statement->prelude);
        find_parts(mover, &statement->body);
        find_parts(mover, &statement->otherwise);
    }
}

/* ---- Scalars of their own ---- */

static void count_writers(mover_t *mover, const statement_list_t *statements, int *writers)
{
    FOR_EACH (statement, *statements) {
        if (!is_control(statement) && !statement->continues) {
            accesses_t accesses = accesses_of(mover, statement);
            FOR_EACH (scalar, accesses.assigned)
                writers[*scalar]++;
        }
        count_writers(mover, &statement->prelude, writers);
        count_writers(mover, &statement->body, writers);
        count_writers(mover, &statement->otherwise, writers);
    }
}

/* `on i[0] { s = f }` is a reduction straight into the program's scalar. */
static void give_own_scalars(mover_t *mover, statement_list_t *statements, const int *writers)
{
    graph_t *graph = mover->graph;
    statement_list_t all = {0};
    FOR_EACH (old, *statements) {
        statement_t statement = *old;
        if (is_control(old)) {
            give_own_scalars(mover, &statement.prelude, writers);
            give_own_scalars(mover, &statement.body, writers);
            give_own_scalars(mover, &statement.otherwise, writers);
        }
        if (old->kind == STATEMENT_REDUCE &&
            (writers[old->target] > 1 || graph->scalars.items[old->target].declared)) {
            statement.target = graph_add_scalar(graph, "point");
            LIST_PUSH(graph->arena, all, statement);
            statement = (statement_t){STATEMENT_SCALAR, old->at, old->stage, old->target,
                                      .value = expr_scalar(mover->pool, statement.target)};
        }
        LIST_PUSH(graph->arena, all, statement);
    }
    *statements = all;
}

void move_reductions(graph_t *graph)
{
    mover_t mover = {graph, .pool = &graph->program->pool};
    int *writers = ARENA_NEW(graph->arena, int, graph->scalars.count);
    for (int section = 0; section < SECTION_COUNT; section++)
        count_writers(&mover, &graph->statements[section], writers);
    for (int section = 0; section < SECTION_COUNT; section++)
        give_own_scalars(&mover, &graph->statements[section], writers);
    mover.in_parts = ARENA_NEW(graph->arena, bool, graph->scalars.count);
    for (int section = 0; section < SECTION_COUNT; section++) {
        statement_list_t moved = {0};
        find_parts(&mover, &graph->statements[section]);
        append_all(&mover, &moved, &graph->statements[section]);
        graph->statements[section] = moved;
    }
    if (!graph->target.host_arrays)
        rotate_step(&mover, &graph->statements[SECTION_STEP]);
    arena_free(&mover.scratch);
}
