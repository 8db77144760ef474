#include "stencils/access.h"

static void add_call_fields(arena_t *arena, accesses_t *accesses, const call_t *call)
{
    for (int n = 0; n < call->stage->access_count; n++) {
        if (call->stage->accesses[n].mode & SUNDOG_READ)
            list_include(arena, &accesses->reads, call->fields[n]);
        if (call->stage->accesses[n].mode & SUNDOG_WRITE)
            list_include(arena, &accesses->writes, call->fields[n]);
    }
}

accesses_t statement_accesses(arena_t *arena, expr_pool_t *pool, const statement_t *statement)
{
    accesses_t accesses = {0};
    arena_t scratch = {0};
    dag_t dag = statement_dag(&scratch, pool, statement);
    if (statement->points && statement->target >= 0) { /* the other points keep their values */
        LIST_PUSH(arena, accesses.reads, statement->target);
        LIST_PUSH(arena, accesses.writes, statement->target);
    }
    FOR_EACH (term, dag.terms) {
        if (term->expr->op == OP_READ)
            list_include(arena, &accesses.reads, term->expr->symbol);
        if (term->expr->op == OP_SCALAR &&
            !(statement->points && point_list_column(statement->points, term->expr->symbol) >= 0))
            list_include(arena, &accesses.scalars, term->expr->symbol);
    }
    switch (statement->kind) {
    case STATEMENT_ASSIGN: list_include(arena, &accesses.writes, statement->target); break;
    case STATEMENT_SPREAD:
        list_include(arena, &accesses.reads, statement->source);
        list_include(arena, &accesses.writes, statement->target);
        break;
    case STATEMENT_SWAP:
        list_include(arena, &accesses.writes, statement->target);
        list_include(arena, &accesses.writes, statement->source);
        accesses.reads = accesses.writes;
        break;
    case STATEMENT_SCALAR:
    case STATEMENT_REDUCE: LIST_PUSH(arena, accesses.assigned, statement->target); break;
    case STATEMENT_CALL: add_call_fields(arena, &accesses, &statement->call); break;
    case STATEMENT_SWEEP:
        FOR_EACH (inner, statement->body) {
            accesses_t more = statement_accesses(&scratch, pool, inner);
            accesses_add(arena, &accesses, &more);
        }
        break;
    default: break;
    }
    arena_free(&scratch);
    return accesses;
}

void statements_mark_writes(expr_pool_t *pool, const statement_list_t *statements, bool *written)
{
    arena_t scratch = {0};
    FOR_EACH (statement, *statements) {
        accesses_t accesses = statement_accesses(&scratch, pool, statement);
        FOR_EACH (field, accesses.writes)
            written[*field] = true;
        statements_mark_writes(pool, &statement->prelude, written);
        statements_mark_writes(pool, &statement->body, written);
        statements_mark_writes(pool, &statement->otherwise, written);
    }
    arena_free(&scratch);
}

static void include_all(arena_t *arena, int_list_t *into, const int_list_t *more)
{
    FOR_EACH (item, *more)
        list_include(arena, into, *item);
}

void accesses_add(arena_t *arena, accesses_t *into, const accesses_t *more)
{
    include_all(arena, &into->assigned, &more->assigned);
    include_all(arena, &into->reads, &more->reads);
    include_all(arena, &into->writes, &more->writes);
    include_all(arena, &into->scalars, &more->scalars);
}

bool accesses_touch(const accesses_t *accesses, int field)
{
    return list_find(&accesses->reads, field) >= 0 || list_find(&accesses->writes, field) >= 0;
}

static bool touches_any(const accesses_t *accesses, const int_list_t *fields)
{
    FOR_EACH (field, *fields)
        if (accesses_touch(accesses, *field))
            return true;
    return false;
}

bool accesses_share_field(const accesses_t *a, const accesses_t *b)
{
    return touches_any(a, &b->reads) || touches_any(a, &b->writes);
}

bool accesses_use_assigned(const accesses_t *user, const accesses_t *writer)
{
    FOR_EACH (scalar, writer->assigned)
        if (list_find(&user->assigned, *scalar) >= 0 || list_find(&user->scalars, *scalar) >= 0)
            return true;
    return false;
}

static bool disturbs(const accesses_t *writer, const accesses_t *other)
{
    return touches_any(other, &writer->writes) || accesses_use_assigned(other, writer);
}

bool accesses_conflict(const accesses_t *a, const accesses_t *b)
{
    return disturbs(a, b) || disturbs(b, a);
}

box_t stage_access_box(box_t box, const sundog_access *access, axes_t axes)
{
    FOR_EACH_AXIS (axis, axes & AXES_ALL)
        box.along[axis] = range_make(box.along[axis].begin - access->before[axis],
                                     box.along[axis].end + access->after[axis], 1);
    return box;
}

sundog_array stage_array_over(void *data, box_t box, axes_t axes)
{
    sundog_array array = {.data = data};
    ptrdiff_t stride = 1;
    FOR_EACH_AXIS (axis, axes & AXES_ALL) {
        array.stride[axis] = stride;
        array.offset -= box.along[axis].begin * stride;
        stride *= range_count(box.along[axis]);
    }
    return array;
}

bool statement_assigns_all(const program_t *program, const statement_t *statement)
{
    if (statement->kind != STATEMENT_ASSIGN || statement->mask)
        return false;
    axes_t axes = program->fields.items[statement->target].axes;
    return region_covers(statement->region, domain_points(&program->domain, axes));
}
