/* Materialisation, the reverse of inlining: storing what a very large statement would otherwise
 * compute at many shifts. A chain of n lets, each read at its neighbours, expands to about n^3
 * terms, which no compiler gets through. Its links become temporaries, and fusion may then inline
 * again those that are cheap. */
#include "graph/passes/passes.h"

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

/* A term apart from its shift: all its shifted copies have the same hash. */
typedef struct shape {
    uint64_t hash;
    int low[AXIS_COUNT], high[AXIS_COUNT]; /* the extreme shifts of its leaves */
    int size;                              /* written out, up to WORTH_STORING */
    int users;
    bool tried;
} shape_t;

typedef struct materialiser {
    graph_t *graph;
    expr_pool_t *pool;
    arena_t scratch;
    dag_t dag;
    shape_t *shapes;
    const int *paths;
} materialiser_t;

/* The point that a term belongs to. It is in the grid if its reads are. */
static int centre(const shape_t *shape, int axis)
{
    int low = shape->low[axis], high = shape->high[axis];
    return low > high ? 0 : low + (high - low) / 2;
}

static void find_shape(materialiser_t *self, int position)
{
    const term_t *term = &self->dag.terms.items[position];
    const expr_t *expr = term->expr;
    shape_t *shape = &self->shapes[position];
    int arity = operations[expr->op].arity;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        bool moves = !arity && axes_have(expr->axes, axis);
        shape->low[axis] = moves ? expr->offset[axis] : INT_MAX;
        shape->high[axis] = moves ? expr->offset[axis] : INT_MIN;
        for (int n = 0; n < arity; n++) {
            const shape_t *operand = &self->shapes[term->operands[n]];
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
        shape_t *operand = &self->shapes[term->operands[n]];
        shape->hash = XXH3_64bits_withSeed(&operand->hash, sizeof(operand->hash), shape->hash);
        shape->size = min_int(WORTH_STORING, shape->size + operand->size);
        operand->users++;
    }
}

/* The term at `position`, moved to the point being computed. */
static const expr_t *centred(const materialiser_t *self, int position)
{
    int back[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        back[axis] = -centre(&self->shapes[position], axis);
    return expr_unfollow(self->pool,
                         expr_shift(self->pool, self->dag.terms.items[position].expr, back),
                         self->paths[position]);
}

/* Where a temporary must hold the copies. False if that is past an edge, where it has no points. */
static bool find_box(const materialiser_t *self, const int_list_t *copies, axes_t axes, box_t *box)
{
    const domain_t *domain = self->pool->domain;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t whole = range_make(0, domain_size(domain, axes, axis), 1),
                hull = range_make(0, 0, 1);
        FOR_EACH (copy, *copies)
            hull =
                range_hull(hull, range_shift(box->along[axis], centre(&self->shapes[*copy], axis)));
        bool has_order = axes_have(axes & ~domain->indirect, axis),
             fits = range_covers(whole, hull);
        if (has_order && !fits && !domain->periodic[axis])
            return false;
        box->along[axis] = has_order && fits ? hull : whole;
    }
    return true;
}

static void read_instead(materialiser_t *self, statement_t *statement, const int_list_t *copies,
                         int field)
{
    const dag_t *dag = &self->dag;
    const expr_t **rebuilt = ARENA_NEW(&self->scratch, const expr_t *, dag->terms.count);
    FOR_EACH (copy, *copies) {
        expr_t read = *expr_read(self->pool, field, &self->graph->fields.items[field]);
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            read.offset[axis] = centre(&self->shapes[*copy], axis);
        rebuilt[*copy] = expr_follow(self->pool, expr_leaf(self->pool, read), self->paths[*copy]);
    }
    dag_rebuild(self->pool, dag, rebuilt);
    statement->value = rebuilt[dag->roots.items[0]];
    statement->mask = statement->mask ? rebuilt[dag->roots.items[1]] : NULL;
}

static bool try_storing(materialiser_t *self, statement_t *statement, int position,
                        statement_list_t *list)
{
    const expr_t *value = centred(self, position);
    int_list_t copies = {0};
    for (int n = 0; n < self->dag.terms.count; n++) {
        shape_t *shape = &self->shapes[n];
        if (shape->hash == self->shapes[position].hash && centred(self, n) == value) {
            shape->tried = true;
            LIST_PUSH(&self->scratch, copies, n);
        }
    }
    box_t box = region_loosened(self->pool->domain, statement->region);
    if (copies.count < 2 || !find_box(self, &copies, value->axes, &box))
        return false;

    graph_t *graph = self->graph;
    sundog_type type = value->single ? SUNDOG_F32 : SUNDOG_F64;
    int field = graph_add_field(graph, (field_t){"shared", type, value->axes, .temporary = true});
    LIST_PUSH(graph->arena, *list,
              {STATEMENT_ASSIGN, statement->at, statement->stage, .target = field, .region = box,
               .value = value, .defines = true});
    read_instead(self, statement, &copies, field);
    return true;
}

/* Stores the innermost part that is worth it, if the statement is still large. */
static bool store_one(graph_t *graph, statement_t *statement, statement_list_t *list)
{
    materialiser_t self = {.graph = graph, .pool = &graph->program->pool};
    self.dag = statement_dag(&self.scratch, self.pool, statement);
    int large = graph->program->domain.indirect ? LARGE_IF_INDIRECT : LARGE_STATEMENT;
    int count = self.dag.terms.count > large ? self.dag.terms.count : 0;
    self.shapes = ARENA_NEW(&self.scratch, shape_t, count);
    self.paths = paths_of_terms(&self.scratch, self.pool->domain->connectivity, &self.dag);
    for (int n = 0; n < count; n++)
        find_shape(&self, n);
    bool stored = false;
    for (int n = 0, tries = 0; n < count && tries < MOST_STORED && !stored; n++) {
        const shape_t *shape = &self.shapes[n];
        /* On a mesh, copies that are reached along different paths are different terms. */
        if (shape->tried || (shape->users < 2 && !self.paths[n]) || shape->size < WORTH_STORING ||
            !self.dag.terms.items[n].expr->axes)
            continue;
        stored = try_storing(&self, statement, n, list);
        tries++;
    }
    arena_free(&self.scratch);
    return stored;
}

static statement_list_t materialise_list(graph_t *graph, statement_list_t statements)
{
    statement_list_t list = {0};
    FOR_EACH (original, statements) {
        statement_t statement = *original;
        if (statement.kind == STATEMENT_ASSIGN || statement.kind == STATEMENT_REDUCE) {
            for (int n = 0; n < MOST_STORED && store_one(graph, &statement, &list); n++)
                continue;
        } else if (statement.kind != STATEMENT_SWEEP) {
            statement.prelude = materialise_list(graph, statement.prelude);
            statement.body = materialise_list(graph, statement.body);
            statement.otherwise = materialise_list(graph, statement.otherwise);
        }
        LIST_PUSH(graph->arena, list, statement);
    }
    return list;
}

void materialise_section(graph_t *graph, int section)
{
    graph->statements[section] = materialise_list(graph, graph->statements[section]);
}

void materialise_terms(graph_t *graph)
{
    for (int section = 0; section < SECTION_COUNT; section++)
        materialise_section(graph, section);
}
