/* The body of a loop as straight-line code. Scalars are substituted into their readers, a scalar
 * `if` becomes masks (if-conversion), a short `repeat` is unrolled, and a source becomes an
 * assignment for each of its points. */
#include "graph/passes/blocking/blocking.h"

#include "graph/specialise.h"

/* Statements of the body, with those of its loops and sources counted each time. */
enum { MOST_VISITS = 256 };

typedef struct flattener {
    graph_t *graph;
    expr_pool_t *pool;
    turn_t *turn;
    const expr_t *condition; /* of the `if`s around the statement, or NULL */
    int_list_t written;      /* fields, so far */
    int visits;
} flattener_t;

/* ---- Scalars ---- */

const expr_t *scalar_updates_find(const scalar_updates_t *updates, const expr_t *leaf)
{
    FOR_EACH (update, *updates)
        if (leaf->op == OP_SCALAR && update->statement->target == leaf->symbol)
            return update->value;
    return leaf;
}

static const expr_t *put_scalar(const expr_t *leaf, void *updates)
{
    return scalar_updates_find(updates, leaf);
}

static const expr_t *at_start(const flattener_t *flattener, const expr_t *value)
{
    return expr_rewrite(flattener->pool, value, put_scalar, &flattener->turn->scalars);
}

static void add_scalar(flattener_t *flattener, const statement_t *statement)
{
    expr_pool_t *pool = flattener->pool;
    scalar_update_t new = {statement, at_start(flattener, statement->value)};
    if (flattener->condition)
        new.value = expr_select(pool, flattener->condition, new.value,
                                at_start(flattener, expr_scalar(pool, statement->target)));
    FOR_EACH (update, flattener->turn->scalars) {
        if (update->statement->target == statement->target) {
            *update = new;
            return;
        }
    }
    LIST_PUSH(flattener->graph->arena, flattener->turn->scalars, new);
}

/* ---- Fields ---- */

static bool holds_nothing(const flattener_t *flattener, int field)
{
    return !turn_hands_on(flattener->graph, flattener->turn, field) &&
           list_find(&flattener->written, field) < 0;
}

/* Adds an assignment or a record. */
static void add(flattener_t *flattener, statement_t statement)
{
    arena_t *arena = flattener->graph->arena;
    statement.value = at_start(flattener, statement.value);
    statement.mask = both_hold(flattener->pool, flattener->condition,
                               statement.mask ? at_start(flattener, statement.mask) : NULL);
    if (statement.kind == STATEMENT_ASSIGN) {
        statement.defines |= holds_nothing(flattener, statement.target);
        list_include(arena, &flattener->written, statement.target);
    }
    LIST_PUSH(arena, flattener->turn->statements, statement);
}

static void add_copy(flattener_t *flattener, const statement_t *swap, int target, int source)
{
    const field_t *field = &flattener->graph->fields.items[source];
    add(flattener, (statement_t){STATEMENT_ASSIGN, swap->at, swap->stage, target,
                                 .region = domain_points(flattener->pool->domain, field->axes),
                                 .value = holds_nothing(flattener, source)
                                              ? expr_undefined(flattener->pool, field->type)
                                              : expr_read(flattener->pool, source, field)});
}

/* A swap can wait for the end of the time block if it only renames two fields. Any other becomes
 * three copies, which substitution removes. */
static void add_swap(flattener_t *flattener, const statement_t *swap)
{
    graph_t *graph = flattener->graph;
    field_t first = graph->fields.items[swap->target], second = graph->fields.items[swap->source];
    if (!flattener->condition && !first.temporary && !second.temporary &&
        field_same_rules(&first, &second)) {
        LIST_PUSH(graph->arena, flattener->turn->statements, *swap);
        return;
    }
    int spare = graph_add_temporary_like(graph, swap->target, "swapped");
    add_copy(flattener, swap, spare, swap->target);
    add_copy(flattener, swap, swap->target, swap->source);
    add_copy(flattener, swap, swap->source, spare);
}

/* ---- Sources ---- */

typedef struct source_point {
    graph_t *graph;
    const point_list_t *list;
    const point_t *point;
} source_point_t;

static int column_scalar(graph_t *graph, const char *name, const double *value)
{
    FOR_EACH (known, graph->column_scalars)
        if (known->value == value)
            return known->scalar;
    int scalar = graph_add_scalar(graph, name);
    graph->scalars.items[scalar].first_value = *value;
    LIST_PUSH(graph->arena, graph->column_scalars, {scalar, value});
    return scalar;
}

/* Of the columns, only the weights of interpolation are sure to stay as they are. */
static const expr_t *put_column(const expr_t *leaf, void *data)
{
    const source_point_t *at = data;
    int column = leaf->op == OP_SCALAR ? point_list_column(at->list, leaf->symbol) : -1;
    if (column < 0)
        return leaf;
    expr_pool_t *pool = &at->graph->program->pool;
    const double *value = &at->point->values[column];
    return column < at->list->declared_columns
               ? expr_scalar(pool, column_scalar(at->graph, at->list->columns.items[column], value))
               : expr_constant(pool, *value);
}

/* Lets the assignment take in one to a further point, if that continues its line. */
static bool extend_line(statement_t *line, const statement_t *next)
{
    box_t both = region_hull(line->region, next->region);
    if (line->value != next->value || region_covers(line->region, next->region) ||
        region_count(both) != region_count(line->region) + 1)
        return false;
    line->region = both;
    return true;
}

static bool add_source(flattener_t *flattener, const statement_t *source)
{
    axes_t axes = flattener->graph->fields.items[source->target].axes;
    if (source->value->axes & ~axes)
        return false;
    statement_t line = {0};
    FOR_EACH (point, source->points->points) {
        if (!point_is_in(point, source->region))
            continue;
        statement_t next = {STATEMENT_ASSIGN, source->at, source->stage, .target = source->target};
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            next.region.along[axis] = range_make(point->index[axis], point->index[axis] + 1, 1);
        next.region = region_project(next.region, axes);
        next.value = expr_substitute(flattener->pool, source->value, put_column,
                                     &(source_point_t){flattener->graph, source->points, point});
        if (line.value && extend_line(&line, &next))
            continue;
        if (++flattener->visits > MOST_VISITS)
            return false;
        if (line.value)
            add(flattener, line);
        line = next;
    }
    if (line.value)
        add(flattener, line);
    return true;
}

/* ---- Control ---- */

static bool add_list(flattener_t *flattener, const statement_list_t *statements);

static bool add_branches(flattener_t *flattener, const statement_t *branch)
{
    expr_pool_t *pool = flattener->pool;
    turn_t *turn = flattener->turn;
    const expr_t *outer = flattener->condition, *yes = at_start(flattener, branch->value);
    const expr_t *no = expr_apply(pool, OP_NOT, false, yes, NULL, NULL);
    int outcome = turn->is_step ? branch_predict(flattener->graph, branch) : UNSURE;
    if (outcome != UNSURE) {
        turn->assumption = both_hold(pool, turn->assumption, outcome ? yes : no);
        turn->predicted = turn->predicted ? turn->predicted : branch;
        return add_list(flattener, outcome ? &branch->body : &branch->otherwise);
    }
    flattener->condition = both_hold(pool, outer, yes);
    bool flat = add_list(flattener, &branch->body);
    flattener->condition = both_hold(pool, outer, no);
    flat = flat && add_list(flattener, &branch->otherwise);
    flattener->condition = outer;
    return flat;
}

static bool add_statement(flattener_t *flattener, const statement_t *statement)
{
    switch (statement->kind) {
    case STATEMENT_ASSIGN: add(flattener, *statement); return true;
    case STATEMENT_SCALAR: add_scalar(flattener, statement); return true;
    case STATEMENT_SWAP: add_swap(flattener, statement); return true;
    case STATEMENT_IF: return add_branches(flattener, statement);
    case STATEMENT_REPEAT:
        for (int64_t turn = 0; turn < statement->count; turn++)
            if (++flattener->visits > MOST_VISITS || !add_list(flattener, &statement->body))
                return false;
        return true;
    case STATEMENT_POINTS:
        if (flattener->graph->target.aot) /* its code must not depend on where the points lie */
            return false;
        if (statement->target >= 0)
            return add_source(flattener, statement);
        add(flattener, *statement);
        return true;
    default: return false;
    }
}

static bool add_list(flattener_t *flattener, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements)
        if (statement->component || ++flattener->visits > MOST_VISITS ||
            !add_statement(flattener, statement))
            return false;
    return true;
}

bool turn_flatten(graph_t *graph, const statement_list_t *body, turn_t *turn)
{
    return add_list(&(flattener_t){graph, &graph->program->pool, .turn = turn}, body);
}
