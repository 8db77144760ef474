#include "stencils/program.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const REDUCTION_NAMES[] = {
    [REDUCE_SUM] = "sum", [REDUCE_MINVAL] = "minval", [REDUCE_MAXVAL] = "maxval"};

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

void program_note_file(program_t *program, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        LIST_PUSH(&program->arena, program->files, arena_format(&program->arena, "%s", real));
}

int program_add_field(program_t *program, field_t field)
{
    LIST_PUSH(&program->arena, program->fields, field);
    return program->fields.count - 1;
}

int program_add_scalar(program_t *program, const char *name, double first_value)
{
    LIST_PUSH(&program->arena, program->scalars, {.name = name, .first_value = first_value});
    return program->scalars.count - 1;
}

statement_t statement_whole(const program_t *program, statement_kind_t kind, int target,
                            const expr_t *value, axes_t axes)
{
    return (statement_t){.kind = kind,
                         .stage = "step",
                         .target = target,
                         .value = value,
                         .region = domain_points(&program->domain, axes)};
}

/* ---- Names ---- */

/* The name of a field, or else of a scalar, if the user declared it; otherwise NULL. */
static const char *declared_name(const program_t *program, bool field, int number)
{
    if (field)
        return field_is_declared(&program->fields.items[number])
                   ? program->fields.items[number].name
                   : NULL;
    return program->scalars.items[number].declared ? program->scalars.items[number].name : NULL;
}

static int find_declared(const program_t *program, bool field, const char *wanted)
{
    int count = field ? program->fields.count : program->scalars.count;
    for (int n = 0; wanted && n < count; n++)
        if (declared_name(program, field, n) && !strcmp(declared_name(program, field, n), wanted))
            return n;
    arena_t arena = {0};
    text_t names = {.arena = &arena};
    for (int n = 0; n < count; n++) {
        if (!declared_name(program, field, n))
            continue;
        text_add(&names, "%s%s", names.length ? ", " : "", declared_name(program, field, n));
        const field_array_t *field_array = field ? program->fields.items[n].field_array : NULL;
        if (field_array && field_array->count > 1) {
            n += field_array->count - 1;
            text_add(&names, " to %s", declared_name(program, field, n));
        }
    }
    fail_call("the program has no %s '%s'. It has %s", field ? "field" : "scalar",
              wanted ? wanted : "", names.length ? text_string(&names) : "none");
    arena_free(&arena);
    return -1;
}

int program_find_field(const program_t *program, const char *name)
{
    return find_declared(program, true, name);
}

int program_find_scalar(const program_t *program, const char *name)
{
    return find_declared(program, false, name);
}
