/* The blend is a + w (b - a), which keeps a constant as it is. At the time of a record it is just
 * that record, whatever the next one has missing. */
#include "runtime/io/forcing/blend.h"

#include <string.h>
#include <xxhash.h>

/* ---- In the program ---- */

static const expr_t *apply(program_t *program, operation_t op, const expr_t *a, const expr_t *b)
{
    return expr_apply(&program->pool, op, false, a, b, NULL);
}

static const expr_t *choose(program_t *program, const expr_t *condition, const expr_t *yes,
                            const expr_t *no)
{
    return expr_apply(&program->pool, OP_SELECT, false, condition, yes, no);
}

static int add_scalar(program_t *program, const blend_t *blend, const char *role)
{
    return program_add_scalar(
        program, arena_format(&program->arena, "%s_%s", blend->target.stored.name, role), 0);
}

/* The time at which the step starts, as the clock computes it. */
static const expr_t *start_of_step(program_t *program, blend_t *blend)
{
    expr_pool_t *pool = &program->pool;
    if (ncvar_time_scalar(program) >= 0)
        return expr_scalar(pool, ncvar_time_scalar(program));
    blend->pace_step = add_scalar(program, blend, "first_step");
    blend->pace_time = add_scalar(program, blend, "first_time");
    const expr_t *steps = apply(program, OP_SUBTRACT, expr_scalar(pool, SCALAR_STEP_NUMBER),
                                expr_scalar(pool, blend->pace_step));
    return apply(program, OP_ADD, expr_scalar(pool, blend->pace_time),
                 apply(program, OP_MULTIPLY, steps, expr_constant(pool, clock_per_step(program))));
}

static int add_slot(program_t *program, const blend_t *blend, const char *role)
{
    const ncvar_t *stored = &blend->target.stored;
    if (blend->target.kind == TARGET_SCALAR)
        return add_scalar(program, blend, role);
    for (int n = 0; n < stored->count; n++) {
        const field_t *own = &program->fields.items[stored->first + n];
        program_add_field(program,
                          (field_t){.name = arena_format(&program->arena, "%s_%s", own->name, role),
                                    .type = own->type,
                                    .axes = own->axes,
                                    .hidden = true,
                                    .declared = own->declared});
    }
    return program->fields.count - stored->count;
}

static statement_t assignment(program_t *program, const blend_t *blend, const expr_t *weight, int n)
{
    expr_pool_t *pool = &program->pool;
    const ncvar_t *stored = &blend->target.stored;
    bool is_scalar = blend->target.kind == TARGET_SCALAR;
    const expr_t *held[2], *earlier = expr_scalar(pool, blend->earlier);
    for (int slot = 0; slot < 2; slot++) {
        int number = blend->slots[slot] + n;
        held[slot] = is_scalar ? expr_scalar(pool, number)
                               : expr_read(pool, number, &program->fields.items[number]);
    }
    const expr_t *a = choose(program, earlier, held[1], held[0]);
    const expr_t *b = choose(program, earlier, held[0], held[1]);
    const expr_t *part = apply(program, OP_MULTIPLY, weight, apply(program, OP_SUBTRACT, b, a));
    const expr_t *value =
        choose(program, apply(program, OP_GREATER, weight, expr_constant(pool, 0)),
               apply(program, OP_ADD, a, part), a);
    statement_t statement =
        statement_whole(program, is_scalar ? STATEMENT_SCALAR : STATEMENT_ASSIGN, stored->first + n,
                        expr_stored(pool, value, stored->type), stored->axes);
    statement.stage = "forcing";
    statement.at = is_scalar ? (location_t){program->source, 1, 0}
                             : program->fields.items[stored->first + n].declared;
    return statement;
}

void blend_prepare(program_t *program, const input_target_t *target)
{
    if (target->kind == TARGET_COLUMN || blend_find(program, target))
        return;
    arena_t *arena = &program->arena;
    blend_t blend = {.target = *target};
    blend.slots[0] = add_slot(program, &blend, "even");
    blend.slots[1] = add_slot(program, &blend, "odd");
    blend.earlier = add_scalar(program, &blend, "earlier");
    blend.start = add_scalar(program, &blend, "start");
    blend.span = add_scalar(program, &blend, "span");
    const expr_t *elapsed = apply(program, OP_SUBTRACT, start_of_step(program, &blend),
                                  expr_scalar(&program->pool, blend.start));
    const expr_t *weight =
        apply(program, OP_DIVIDE, elapsed, expr_scalar(&program->pool, blend.span));

    statement_list_t step = {0};
    for (int n = 0; n < target->stored.count; n++)
        LIST_PUSH(arena, step, assignment(program, &blend, weight, n));
    FOR_EACH (statement, program->sections[SECTION_STEP])
        LIST_PUSH(arena, step, *statement);
    program->sections[SECTION_STEP] = step;
    if (!program->blends)
        program->blends = ARENA_NEW(arena, blends_t, 1);
    LIST_PUSH(arena, program->blends->list, blend);
    program->blends->statement_count += target->stored.count;
    program->fingerprint = XXH3_64bits_withSeed(target->stored.name, strlen(target->stored.name),
                                                program->fingerprint);
}

const blend_t *blend_find(const program_t *program, const input_target_t *target)
{
    for (int n = 0; program->blends && n < program->blends->list.count; n++) {
        const blend_t *blend = &program->blends->list.items[n];
        if (target_covers(&blend->target, target) && target_covers(target, &blend->target))
            return blend;
    }
    return NULL;
}

statement_list_t blend_rest_of_step(const program_t *program)
{
    statement_list_t rest = program->sections[SECTION_STEP];
    if (program->blends) {
        rest.items += program->blends->statement_count;
        rest.count -= program->blends->statement_count;
    }
    return rest;
}

/* ---- In a run ---- */

void blend_aim(const blend_t *blend, run_clock_t *clock, int earlier, const double times[2])
{
    engine_t *engine = clock->engine;
    engine->functions->set_scalar(engine, blend->earlier, earlier);
    engine->functions->set_scalar(engine, blend->start, times[0]);
    engine->functions->set_scalar(engine, blend->span, times[1] - times[0]);
    clock_note_change(clock, blend->start);
    if (clock->scalar >= 0)
        return;
    const pace_t *pace = &clock->paces.items[clock->paces.count - 1];
    engine->functions->set_scalar(engine, blend->pace_step, (double)pace->step + 1);
    engine->functions->set_scalar(engine, blend->pace_time, pace->time);
}

void blend_values(sundog_type type, size_t count, const double *earlier, const double *later,
                  const double times[2], double time, double *result)
{
    double weight = (time - times[0]) / (times[1] - times[0]);
    bool single = type == SUNDOG_F32;
    for (size_t n = 0; n < count; n++) {
        double a = single ? (float)earlier[n] : earlier[n], b = single ? (float)later[n] : later[n];
        result[n] = weight > 0 ? a + weight * (b - a) : a;
    }
}
