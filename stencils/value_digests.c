#include "stencils/value_digests.h"

#include <xxhash.h>

#include "stencils/access.h"

typedef struct walker {
    arena_t scratch;
    program_t *program;
    uint64_t *fields, *scalars;
    uint64_t all; /* of the statements so far */
} walker_t;

#define MIX(digest, value) XXH3_64bits_withSeed(&(value), sizeof(value), digest)

/* `digest` stands for the conditions and loops around it. */
static uint64_t digest_statement(walker_t *walker, const statement_t *statement,
                                 const accesses_t *accesses, uint64_t digest)
{
    digest = MIX(MIX(MIX(digest, statement->kind), statement->region), statement->count);
    dag_t dag = statement_dag(&walker->scratch, &walker->program->pool, statement);
    FOR_EACH (term, dag.terms) {
        const expr_t *expr = term->expr;
        digest = MIX(MIX(MIX(digest, expr->op), expr->value), term->operands);
        digest = MIX(MIX(digest, expr->offset), expr->range);
    }
    FOR_EACH (field, accesses->reads)
        digest = MIX(digest, walker->fields[*field]);
    FOR_EACH (scalar, accesses->scalars)
        digest = MIX(digest, walker->scalars[*scalar]);
    for (int n = 0; statement->points && n < statement->points->points.count; n++) {
        const point_t *point = &statement->points->points.items[n];
        digest = XXH3_64bits_withSeed(point->values,
                                      sizeof(double) * (size_t)statement->points->columns.count,
                                      MIX(digest, point->index));
    }
    return digest;
}

static void walk(walker_t *walker, const statement_list_t *statements, uint64_t around)
{
    FOR_EACH (statement, *statements) {
        walk(walker, &statement->prelude, around);
        accesses_t accesses =
            statement_accesses(&walker->scratch, &walker->program->pool, statement);
        uint64_t digest = digest_statement(walker, statement, &accesses, around);
        walker->all = MIX(walker->all, digest);
        bool is_sweep = statement->kind == STATEMENT_SWEEP;
        for (int n = 0; n < accesses.writes.count && !is_sweep; n++)
            walker->fields[accesses.writes.items[n]] =
                MIX(digest, walker->fields[accesses.writes.items[n]]);
        FOR_EACH (scalar, accesses.assigned)
            walker->scalars[*scalar] = MIX(digest, walker->scalars[*scalar]);
        walk(walker, &statement->body, digest);
        walk(walker, &statement->otherwise, ~digest);
    }
}

static walker_t walker_make(arena_t *arena, program_t *program)
{
    uint64_t *digests = ARENA_NEW(arena, uint64_t, program->fields.count + program->scalars.count);
    return (walker_t){.program = program, digests, digests + program->fields.count};
}

uint64_t *digests_after_init(arena_t *arena, program_t *program)
{
    walker_t walker = walker_make(arena, program);
    for (int n = 0; n < program->scalars.count; n++)
        walker.scalars[n] = MIX(0, program->scalars.items[n].first_value);
    walk(&walker, &program->sections[SECTION_INIT], 0);
    arena_free(&walker.scratch);
    return walker.fields;
}

uint64_t digest_of_step(program_t *program)
{
    arena_t arena = {0};
    walker_t walker = walker_make(&arena, program);
    walk(&walker, &program->sections[SECTION_STEP], 0);
    arena_free(&walker.scratch);
    arena_free(&arena);
    return walker.all;
}
