/* Materialisation, the reverse of inlining: storing what a very large statement would otherwise
 * compute at many shifts. A chain of n lets, each read at its neighbours, expands to about n^3
 * terms, which no compiler gets through. Its links become temporaries, and fusion may then inline
 * again those that are cheap. */
#include "graph/passes/passes.h"

#include "graph/resizable.h"
#include "graph/shifted_copies.h"

enum {
    LARGE_STATEMENT = 1200,  /* terms; a smaller one is left as it is */
    LARGE_IF_INDIRECT = 400, /* where neighbouring points share no registers */
    WORTH_STORING = 40,      /* operations and leaves, written out */
    MOST_STORED = 200        /* for one statement, which bounds the work */
};

typedef struct term_size {
    int written_out; /* up to WORTH_STORING */
    int users;
    bool tried;
} term_size_t;

static term_size_t *find_sizes(arena_t *arena, const dag_t *dag)
{
    term_size_t *sizes = ARENA_NEW(arena, term_size_t, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];
        sizes[n].written_out = 1;
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++) {
            term_size_t *part = &sizes[term->operands[operand]];
            sizes[n].written_out = min_int(WORTH_STORING, sizes[n].written_out + part->written_out);
            part->users++;
        }
    }
    return sizes;
}

/* Where a temporary must hold the copies. False if that is past an edge, where it has no points. */
static bool find_box(const shifted_terms_t *terms, const copies_t *copies, box_t *box)
{
    const domain_t *domain = terms->pool->domain;
    axes_t axes = copies->value->axes;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t whole = range_make(0, domain_size(domain, axes, axis), 1),
                hull = range_make(0, 0, 1);
        FOR_EACH (copy, copies->positions)
            hull =
                range_hull(hull, range_shift(box->along[axis], shifted_centre(terms, *copy, axis)));
        bool has_order = axes_have(axes & ~domain->indirect, axis),
             fits = range_covers(whole, hull);
        if (has_order && !fits && !domain->periodic[axis])
            return false;
        box->along[axis] = has_order && fits ? hull : whole;
    }
    return true;
}

static bool try_storing(graph_t *graph, const shifted_terms_t *terms, const copies_t *copies,
                        statement_t *statement, statement_list_t *list)
{
    box_t box = region_loosened(terms->pool->domain, statement->region);
    if (copies->positions.count < 2 || !find_box(terms, copies, &box))
        return false;
    int field = graph_add_field(graph, shared_temporary(copies->value));
    LIST_PUSH(graph->arena, *list,
              {STATEMENT_ASSIGN, statement->at, statement->stage, .target = field, .region = box,
               .value = copies->value, .defines = true});

    const dag_t *dag = &terms->dag;
    const expr_t **rebuilt = ARENA_NEW(terms->arena, const expr_t *, dag->terms.count);
    FOR_EACH (copy, copies->positions)
        rebuilt[*copy] = shifted_read(terms, *copy, field, &graph->fields.items[field]);
    dag_rebuild(terms->pool, dag, rebuilt);
    statement->value = rebuilt[dag->roots.items[0]];
    statement->mask = statement->mask ? rebuilt[dag->roots.items[1]] : NULL;
    return true;
}

/* Stores the innermost part that is worth it, if the statement is still large. */
static bool store_one(graph_t *graph, statement_t *statement, statement_list_t *list)
{
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    dag_t dag = statement_dag(&scratch, pool, statement);
    if (dag.terms.count <= (pool->domain->indirect ? LARGE_IF_INDIRECT : LARGE_STATEMENT))
        dag = (dag_t){0};
    shifted_terms_t terms = shifted_terms_find(&scratch, pool, dag);
    term_size_t *sizes = find_sizes(&scratch, &dag);
    bool stored = false;
    for (int n = 0, tries = 0; n < dag.terms.count && tries < MOST_STORED && !stored; n++) {
        /* On a mesh, copies that are reached along different paths are different terms. */
        if (sizes[n].tried || (sizes[n].users < 2 && !terms.paths[n]) ||
            sizes[n].written_out < WORTH_STORING || !dag.terms.items[n].expr->axes)
            continue;
        copies_t copies = shifted_copies(&terms, n);
        FOR_EACH (copy, copies.positions)
            sizes[*copy].tried = true;
        stored = try_storing(graph, &terms, &copies, statement, list);
        tries++;
    }
    arena_free(&scratch);
    return stored;
}

static statement_list_t materialise_list(graph_t *graph, statement_list_t statements)
{
    statement_list_t list = statements_with_room(graph, statements.count);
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
