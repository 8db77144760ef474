#include "graph/passes/materialise.h"

#include <limits.h>
#include <xxhash.h>

#include "graph/resizable.h"
#include "stencils/connectivity.h"
#include "stencils/device/dialect.h"

enum {
    LARGE_STATEMENT = 1200,  /* terms; a smaller one is left as it is */
    LARGE_IF_INDIRECT = 400, /* where neighbouring points share no registers */
    WORTH_STORING = 40,      /* operations and leaves, written out */
    MOST_STORED = 200        /* for one statement, which bounds the work */
};

/* A term apart from its place: all its shifted copies have the same hash. */
typedef struct shape {
    uint64_t hash;
    int low[AXIS_COUNT], high[AXIS_COUNT]; /* the extreme shifts of its leaves */
    int size;                              /* written out, up to WORTH_STORING */
    int users;
    bool tried;
} shape_t;

typedef struct sharer {
    graph_t *graph;
    expr_pool_t *pool;
    arena_t scratch;
    dag_t dag;
    shape_t *shapes;
    const int *paths;
} sharer_t;

/* The point that a term belongs to. It is in the grid if its reads are. */
static int centre(const shape_t *shape, int axis)
{
    int low = shape->low[axis], high = shape->high[axis];
    return low > high ? 0 : low + (high - low) / 2;
}

static void find_shape(sharer_t *sharer, int position)
{
    const term_t *term = &sharer->dag.terms.items[position];
    const expr_t *expr = term->expr;
    shape_t *shape = &sharer->shapes[position];
    int arity = operations[expr->op].arity;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        bool moves = !arity && axes_have(expr->axes, axis);
        shape->low[axis] = moves ? expr->offset[axis] : INT_MAX;
        shape->high[axis] = moves ? expr->offset[axis] : INT_MIN;
        for (int n = 0; n < arity; n++) {
            const shape_t *operand = &sharer->shapes[term->operands[n]];
            shape->low[axis] = min_int(shape->low[axis], operand->low[axis]);
            shape->high[axis] = max_int(shape->high[axis], operand->high[axis]);
        }
    }
    int64_t own[3 + AXIS_COUNT] = {expr->op, expr->symbol, (int64_t)sd_bits(expr->value)};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        own[3 + axis] = (int64_t)shape->high[axis] - shape->low[axis];
    shape->hash = XXH3_64bits(own, sizeof(own));
    shape->size = 1;
    for (int n = 0; n < arity; n++) {
        shape_t *operand = &sharer->shapes[term->operands[n]];
        shape->hash = XXH3_64bits_withSeed(&operand->hash, sizeof(operand->hash), shape->hash);
        shape->size = min_int(WORTH_STORING, shape->size + operand->size);
        operand->users++;
    }
}

/* The term at `position`, moved to the point being computed. */
static const expr_t *centred(const sharer_t *sharer, int position)
{
    int back[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        back[axis] = -centre(&sharer->shapes[position], axis);
    return expr_unfollow(sharer->pool,
                         expr_shift(sharer->pool, sharer->dag.terms.items[position].expr, back),
                         sharer->paths[position]);
}

/* Where a temporary must hold the copies. False if that is past an edge, where it has no points. */
static bool find_box(const sharer_t *sharer, const int_list_t *copies, axes_t axes, box_t *box)
{
    const domain_t *domain = sharer->pool->domain;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t whole = range_make(0, domain_size(domain, axes, axis), 1),
                hull = range_make(0, 0, 1);
        FOR_EACH (copy, *copies)
            hull = range_hull(hull,
                              range_shift(box->along[axis], centre(&sharer->shapes[*copy], axis)));
        bool has_order = axes_have(axes & ~domain->indirect, axis),
             fits = range_covers(whole, hull);
        if (has_order && !fits && !domain->periodic[axis])
            return false;
        box->along[axis] = has_order && fits ? hull : whole;
    }
    return true;
}

static void read_instead(sharer_t *sharer, statement_t *statement, const int_list_t *copies,
                         int field)
{
    const dag_t *dag = &sharer->dag;
    const expr_t **rebuilt = ARENA_NEW(&sharer->scratch, const expr_t *, dag->terms.count);
    FOR_EACH (copy, *copies) {
        expr_t read = *expr_read(sharer->pool, field, &sharer->graph->fields.items[field]);
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            read.offset[axis] = centre(&sharer->shapes[*copy], axis);
        rebuilt[*copy] =
            expr_follow(sharer->pool, expr_leaf(sharer->pool, read), sharer->paths[*copy]);
    }
    dag_rebuild(sharer->pool, dag, rebuilt);
    statement->value = rebuilt[dag->roots.items[0]];
    statement->mask = statement->mask ? rebuilt[dag->roots.items[1]] : NULL;
}

static bool try_storing(sharer_t *sharer, statement_t *statement, int position,
                        statement_list_t *list)
{
    const expr_t *value = centred(sharer, position);
    int_list_t copies = {0};
    for (int n = 0; n < sharer->dag.terms.count; n++) {
        shape_t *shape = &sharer->shapes[n];
        if (shape->hash == sharer->shapes[position].hash && centred(sharer, n) == value) {
            shape->tried = true;
            LIST_PUSH(&sharer->scratch, copies, n);
        }
    }
    box_t box = region_loosened(sharer->pool->domain, statement->region);
    if (copies.count < 2 || !find_box(sharer, &copies, value->axes, &box))
        return false;

    graph_t *graph = sharer->graph;
    LIST_PUSH(graph->arena, graph->fields,
              {"shared", value->single ? SUNDOG_F32 : SUNDOG_F64, value->axes, .temporary = true});
    LIST_PUSH(graph->arena, *list,
              {STATEMENT_ASSIGN, statement->at, statement->stage, .target = graph->fields.count - 1,
               .region = box, .value = value});
    read_instead(sharer, statement, &copies, graph->fields.count - 1);
    return true;
}

/* Stores the innermost part that is worth it, if the statement is still large. */
static bool store_one(graph_t *graph, statement_t *statement, statement_list_t *list)
{
    sharer_t sharer = {.graph = graph, .pool = &graph->program->pool};
    sharer.dag = statement_dag(&sharer.scratch, sharer.pool, statement);
    int large = graph->program->domain.indirect ? LARGE_IF_INDIRECT : LARGE_STATEMENT;
    int count = sharer.dag.terms.count > large ? sharer.dag.terms.count : 0;
    sharer.shapes = ARENA_NEW(&sharer.scratch, shape_t, count);
    sharer.paths = paths_of_terms(&sharer.scratch, sharer.pool->domain->connectivity, &sharer.dag);
    for (int n = 0; n < count; n++)
        find_shape(&sharer, n);
    bool stored = false;
    for (int n = 0, tries = 0; n < count && tries < MOST_STORED && !stored; n++) {
        const shape_t *shape = &sharer.shapes[n];
        /* On a mesh, copies that are reached along different paths are different terms. */
        if (shape->tried || (shape->users < 2 && !sharer.paths[n]) || shape->size < WORTH_STORING ||
            !sharer.dag.terms.items[n].expr->axes)
            continue;
        stored = try_storing(&sharer, statement, n, list);
        tries++;
    }
    arena_free(&sharer.scratch);
    return stored;
}

statement_list_t materialise_terms(graph_t *graph, statement_list_t statements)
{
    statement_list_t list = {0};
    FOR_EACH (original, statements) {
        statement_t statement = *original;
        if (statement.kind == STATEMENT_ASSIGN || statement.kind == STATEMENT_REDUCE) {
            for (int n = 0; n < MOST_STORED && store_one(graph, &statement, &list); n++)
                continue;
        } else if (statement.kind != STATEMENT_SWEEP) {
            statement.prelude = materialise_terms(graph, statement.prelude);
            statement.body = materialise_terms(graph, statement.body);
            statement.otherwise = materialise_terms(graph, statement.otherwise);
        }
        LIST_PUSH(graph->arena, list, statement);
    }
    return list;
}
