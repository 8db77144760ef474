/* The verifier's checks of expressions and statements. */
#include "graph/verify.h"

#include <string.h>

#include "stencils/connectivity.h"

/* ---- Expressions ---- */

static bool verify_read(const verifier_t *verifier, const expr_t *read)
{
    REQUIRE(in_range(read->symbol, verifier->graph->fields.count),
            "a read is of a field that exists");
    const field_t *field = &verifier->graph->fields.items[read->symbol];
    axes_t axes = field->axes & (read->fixed_level ? AXES_HORIZONTAL : AXES_ALL);
    REQUIRE(read->single == (field->type == SUNDOG_F32), "a read has the precision of its field");
    REQUIRE((read->axes & AXES_ALL) == axes, "a read has the axes of its field");
    REQUIRE(read->looked_up != IN_FIELD_ARRAY || strcmp(verifier->pass, FRONT_END) == 0,
            "only the front end's lookups are in field arrays");
    return true;
}

static bool verify_leaf(const verifier_t *verifier, const expr_t *leaf, int scalar_count)
{
    const connectivity_t *connectivity = verifier->pool->domain->connectivity;
    REQUIRE(in_range(leaf->path, connectivity ? connectivity->paths.count : 1), "a path exists");
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        REQUIRE(!leaf->offset[axis] || axes_have(leaf->axes, axis) ||
                    (axis == AXIS_K && leaf->fixed_level),
                "a leaf is shifted only along its axes");
    if (leaf->op == OP_SCALAR)
        REQUIRE(in_range(leaf->symbol, scalar_count), "a scalar or uniform exists");
    if (leaf->op == OP_INDEX || leaf->op == OP_INSIDE)
        REQUIRE(in_range(leaf->symbol, AXIS_COUNT), "an index is along i, j or k");
    return leaf->op != OP_READ || verify_read(verifier, leaf);
}

/* Truth values, which folding may leave as constants, are exact in either precision. */
static bool fits_f32(const expr_t *value)
{
    return value->single || operations[value->op].logical ||
           (value->op == OP_CONSTANT && (value->value == 0 || value->value == 1));
}

static bool verify_operation(const verifier_t *verifier, const expr_t *expr)
{
    axes_t axes = 0;
    for (int n = 0; n < operations[expr->op].arity; n++) {
        const expr_t *operand = expr->operands[n];
        bool any_precision =
            expr->op == OP_ROUND || (n == 0 && (expr->op == OP_SELECT || expr->op == OP_LOOKUP));
        REQUIRE(!expr->single || any_precision || fits_f32(operand),
                "an f32 operation has f32 operands");
        REQUIRE((operand->looked_up != NOT_LOOKED_UP) ==
                    ((expr->op == OP_LOOKUP && n == 0) || (expr->op == OP_GATHER && n < 2)),
                "a lookup, and nothing else, takes a read that is looked up");
        axes |= operand->axes;
    }
    return verify_that(verifier, expr->axes == axes, "an operation has the axes of its operands");
}

bool verify_dag(const verifier_t *verifier, const dag_t *dag, axes_t axes, int scalar_count)
{
    FOR_EACH (term, dag->terms) {
        const expr_t *expr = term->expr;
        REQUIRE(expr->axes < AXES_SETS, "no extra dimension is left in an expression");
        REQUIRE(expr->axes == axes_plain(expr->axes), "an expression has no placement");
        REQUIRE(!expr->annotation, "no annotation of the front end is left in an expression");
        if (operations[expr->op].arity ? !verify_operation(verifier, expr)
                                       : !verify_leaf(verifier, expr, scalar_count))
            return false;
        REQUIRE(!(expr->axes & ~axes), "a value has only the axes of its target");
    }
    return true;
}

/* ---- Statements ---- */

bool verify_region(const verifier_t *verifier, region_t region, axes_t axes)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t range = region.along[axis];
        REQUIRE(range.stride > 0 && range.begin < range.end, "a region is not empty");
        REQUIRE(range.begin >= 0 && range.end <= domain_size(verifier->pool->domain, axes, axis),
                "a region lies within the domain");
    }
    return true;
}

/* NULL if there is none with this number. */
static const field_t *field_at(const verifier_t *verifier, int number)
{
    return in_range(number, verifier->graph->fields.count) ? &verifier->graph->fields.items[number]
                                                           : NULL;
}

bool verify_store(const verifier_t *verifier, int field, const expr_t *value)
{
    const field_t *target = field_at(verifier, field);
    REQUIRE(target, "a target exists");
    return verify_that(verifier, value && (target->type != SUNDOG_F32 || fits_f32(value)),
                       "a value has the type of its target");
}

bool verify_swap(const verifier_t *verifier, int first, int second)
{
    const field_t *a = field_at(verifier, first), *b = field_at(verifier, second);
    return verify_that(verifier, a && b && a != b && a->type == b->type && a->axes == b->axes,
                       "a swap is of two fields with the same axes and type");
}

static bool verify_values(verifier_t *verifier, const statement_t *statement, axes_t axes)
{
    dag_t dag = statement_dag(&verifier->scratch, verifier->pool, statement);
    return verify_dag(verifier, &dag, axes, verifier->graph->scalars.count);
}

static bool verify_assignment(verifier_t *verifier, const statement_t *statement, axes_t more_axes)
{
    if (!verify_store(verifier, statement->target, statement->value))
        return false;
    axes_t axes = field_at(verifier, statement->target)->axes;
    axes = more_axes & ~axes ? axes_plain(axes) | more_axes : axes;
    return verify_region(verifier, statement->region, axes) &&
           verify_values(verifier, statement, axes);
}

static bool verify_sweep(verifier_t *verifier, const statement_t *sweep)
{
    int_list_t targets = {0};
    FOR_EACH (inner, sweep->body) {
        verifier->at = inner->at;
        REQUIRE(inner->kind == STATEMENT_ASSIGN, "a sweep has only assignments");
        if (!verify_assignment(verifier, inner, AXES_K))
            return false;
        REQUIRE(axes_plain(field_at(verifier, inner->target)->axes | AXES_K) ==
                    axes_plain(field_at(verifier, sweep->body.items->target)->axes | AXES_K),
                "the targets of a sweep have the same horizontal axes");
        list_include(&verifier->scratch, &targets, inner->target);
    }
    FOR_EACH (inner, sweep->body) {
        verifier->at = inner->at;
        dag_t dag = statement_dag(&verifier->scratch, verifier->pool, inner);
        FOR_EACH (term, dag.terms)
            REQUIRE(term->expr->op != OP_READ || !expr_is_sideways(term->expr) ||
                        list_find(&targets, term->expr->symbol) < 0,
                    "a sweep reads its targets only in their own column");
    }
    return true;
}

static bool verify_call(verifier_t *verifier, const statement_t *statement)
{
    const call_t *call = &statement->call;
    for (int n = 0; n < call->stage->access_count; n++) {
        const field_t *field = field_at(verifier, call->fields[n]);
        REQUIRE(field, "a call passes fields that exist");
        REQUIRE(!(call->stage->accesses[n].mode & SUNDOG_WRITE) ||
                    (field->axes & AXES_HORIZONTAL) == AXES_HORIZONTAL,
                "a call writes only fields with both i and j");
    }
    return verify_region(verifier, statement->region, statement->axes) &&
           verify_values(verifier, statement, 0);
}

bool verify_statement(verifier_t *verifier, const statement_t *statement)
{
    const field_t *target = field_at(verifier, statement->target),
                  *source = field_at(verifier, statement->source);
    verifier->at = statement->at;
    switch (statement->kind) {
    case STATEMENT_ASSIGN: return verify_assignment(verifier, statement, 0);
    case STATEMENT_SWEEP: return verify_sweep(verifier, statement);
    case STATEMENT_CALL: return verify_call(verifier, statement);
    case STATEMENT_SPREAD:
        REQUIRE(target && source && target->type == (statement->axes ? SUNDOG_F64 : source->type),
                "a spread is between fields of one type, or reduces into f64");
        return verify_region(verifier, statement->region, axes_plain(source->axes | target->axes));
    case STATEMENT_SWAP: return verify_swap(verifier, statement->target, statement->source);
    case STATEMENT_SCALAR:
    case STATEMENT_REDUCE:
        REQUIRE(statement->target != SCALAR_STEP_NUMBER &&
                    in_range(statement->target, verifier->graph->scalars.count),
                "an assigned scalar exists, and is not the step number");
        if (statement->kind == STATEMENT_SCALAR)
            return verify_values(verifier, statement, 0);
        return verify_region(verifier, statement->region, statement->axes) &&
               verify_values(verifier, statement, statement->axes);
    case STATEMENT_POINTS:
        REQUIRE(statement->points &&
                    (target || in_range(statement->series, statement->points->series.count)),
                "a point statement has a target or a series");
        return verify_region(verifier, statement->region, AXES_ALL) &&
               verify_values(verifier, statement, statement->points->axes);
    case STATEMENT_REPEAT:
        return verify_that(verifier, statement->count > 0, "a repeat runs at least once");
    case STATEMENT_WHILE:
    case STATEMENT_IF: return verify_values(verifier, statement, 0);
    }
    return verify_that(verifier, false, "a statement is of a known kind");
}

/* The front end checks this point by point. Here it is enough that something wrote the field. A
 * sweep may read what it wrote on an earlier level, and a swap only moves arrays. */
static bool verify_temporaries(verifier_t *verifier, const statement_t *statement)
{
    accesses_t accesses = statement_accesses(&verifier->scratch, verifier->pool, statement);
    bool reads_own = statement->kind == STATEMENT_SWEEP || statement->kind == STATEMENT_SWAP;
    FOR_EACH (field, accesses.reads)
        REQUIRE(verifier->written[*field] ||
                    (reads_own && list_find(&accesses.writes, *field) >= 0),
                "a temporary is written before it is read");
    FOR_EACH (field, accesses.writes)
        verifier->written[*field] = true;
    return true;
}

bool verify_statements(verifier_t *verifier, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        arena_free(&verifier->scratch);
        if (!verify_statements(verifier, &statement->prelude) ||
            !verify_statement(verifier, statement) || !verify_temporaries(verifier, statement) ||
            !verify_statements(verifier, &statement->otherwise) ||
            (statement->kind != STATEMENT_SWEEP && !verify_statements(verifier, &statement->body)))
            return false;
    }
    return true;
}
