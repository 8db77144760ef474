#include "stencils/program.h"

#include <math.h>
#include <string.h>

operation_t reduction_operation(reduction_t reduction)
{
    return reduction == REDUCE_SUM ? OP_ADD : reduction == REDUCE_MINVAL ? OP_MIN : OP_MAX;
}

double reduction_of_nothing(reduction_t reduction)
{
    return reduction == REDUCE_SUM ? 0 : reduction == REDUCE_MINVAL ? INFINITY : -INFINITY;
}

dag_t statement_dag(arena_t *arena, expr_pool_t *pool, const statement_t *statement)
{
    if (statement->kind == STATEMENT_CALL)
        return dag_make(arena, pool, statement->call.scalars, statement->call.stage->scalar_count);
    const expr_t *roots[] = {statement->value, statement->mask};
    return dag_make(arena, pool, roots, statement->value ? 1 + (statement->mask != NULL) : 0);
}

const char *statement_stage(const statement_t *statement)
{
    return statement->kind == STATEMENT_CALL ? statement->call.stage->name : statement->stage;
}

/* ---- Names ---- */

/* The name of a field or scalar if the user declared it, or else NULL. */
typedef const char *(*declared_name_t)(const program_t *program, int number);

static const char *declared_field(const program_t *program, int number)
{
    const field_t *field = &program->fields.items[number];
    return field->temporary ? NULL : field->name;
}

static const char *declared_scalar(const program_t *program, int number)
{
    const scalar_t *scalar = &program->scalars.items[number];
    return scalar->declared ? scalar->name : NULL;
}

static int find_declared(const program_t *program, const char *wanted, const char *noun,
                         declared_name_t name_of, int count)
{
    for (int n = 0; n < count; n++)
        if (wanted && name_of(program, n) && !strcmp(name_of(program, n), wanted))
            return n;
    arena_t arena = {0};
    text_t names = {.arena = &arena};
    for (int n = 0; n < count; n++) {
        if (!name_of(program, n))
            continue;
        text_add(&names, "%s%s", names.length ? ", " : "", name_of(program, n));
        const field_array_t *field_array =
            name_of == declared_field ? program->fields.items[n].field_array : NULL;
        if (field_array && field_array->count > 1) {
            n += field_array->count - 1;
            text_add(&names, " to %s", name_of(program, n));
        }
    }
    fail_call("the program has no %s '%s'. It has %s", noun, wanted ? wanted : "",
              names.length ? text_string(&names) : "none");
    arena_free(&arena);
    return -1;
}

int program_find_field(const program_t *program, const char *name)
{
    return find_declared(program, name, "field", declared_field, program->fields.count);
}

int program_find_scalar(const program_t *program, const char *name)
{
    return find_declared(program, name, "scalar", declared_scalar, program->scalars.count);
}
