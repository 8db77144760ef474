#include "runtime/api/state_check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "runtime/api/state_gains.h"

enum {
    STEPS_BETWEEN_CHECKS = 500, /* a check costs about as much as a step */
    EARLY_GROWTH = 8,           /* of the shorter gaps at the start of a run */
    FREE_POINTS = 1 << 21,      /* that a rank can check in less time than it takes to start */
    OVERHEAD_POINTS = 1 << 14,  /* that take as long to check as its tasks take to submit */
    MOST_NAMED = 6
};

struct state_check {
    arena_t arena;
    sundog_context *context;
    state_history_t history;
    double *start_scalars, *first_scalars;
    int64_t checked;       /* the step of the last check that passed */
    bool constants_mapped; /* until then, they still are as they were when the steps started */
    bool changed;          /* the last check failed, or the host model has changed the state */
};

/* ---- Following the run ---- */

static void mark(state_history_t *history, int field, map_kind_t kind)
{
    point_map_t *map = &history->fields[field].maps[kind];
    if (map->words)
        history->engine->functions->mark_nonfinite(history->engine, map);
}

static bool make_maps(state_history_t *history, int number)
{
    const field_t *field = &history->program->fields.items[number];
    const state_variable_t *variable = &history->state.items[number];
    if (!field_is_declared(field) || field->type == SUNDOG_I32 ||
        (!variable->live && !variable->written))
        return true;
    point_map_t *maps = history->fields[number].maps;
    maps[MAP_NOW].older = &maps[MAP_FIRST];
    maps[MAP_FIRST].older = &maps[MAP_START];
    for (int kind = 0; kind < MAP_COUNT; kind++)
        if (!point_map_create(&maps[kind], history->engine, history->program, number))
            return false;
    return true;
}

state_check_t *state_check_create(sundog_context *context, engine_t *engine, program_t *program)
{
    arena_t arena = {0};
    state_check_t *check = ARENA_NEW(&arena, state_check_t, 1);
    *check = (state_check_t){.arena = arena, .context = context};
    state_history_t *history = &check->history;
    *history = (state_history_t){context->ranks, engine, program, .start = -1};
    history->state = state_find(&check->arena, program);
    history->fields = ARENA_NEW(&check->arena, field_history_t, program->fields.count);
    history->mask_sizes = ARENA_NEW(&check->arena, int64_t, program->fields.count);
    check->start_scalars = ARENA_NEW(&check->arena, double, program->scalars.count);
    check->first_scalars = ARENA_NEW(&check->arena, double, program->scalars.count);
    bool made = true;
    for (int field = 0; field < program->fields.count && made; field++)
        made = make_maps(history, field);
    if (context_agree(context, made))
        return check;
    state_check_destroy(check);
    return NULL;
}

void state_check_destroy(state_check_t *check)
{
    if (!check)
        return;
    for (int field = 0; field < check->history.program->fields.count; field++)
        for (int kind = 0; kind < MAP_COUNT; kind++)
            free(check->history.fields[field].maps[kind].words);
    arena_t arena = check->arena;
    arena_free(&arena);
}

void state_check_forget(state_check_t *check)
{
    if (!check)
        return;
    check->history.start = -1;
    check->constants_mapped = false;
    for (int field = 0; field < check->history.program->fields.count; field++)
        for (int kind = 0; kind < MAP_COUNT; kind++)
            point_map_clear(&check->history.fields[field].maps[kind]);
}

/* 0 for one that is no part of the state. */
static double state_scalar(const state_history_t *history, int scalar)
{
    const program_t *program = history->program;
    return program->scalars.items[scalar].declared &&
                   history->state.items[program->fields.count + scalar].live
               ? history->engine->functions->get_scalar(history->engine, scalar)
               : 0;
}

static void get_scalars(const state_history_t *history, double *values)
{
    for (int n = 0; n < history->program->scalars.count; n++)
        values[n] = state_scalar(history, n);
}

/* Most of a model's fields are often constants, which only the host model can change. */
static bool is_constant(const state_history_t *history, int field)
{
    return !history->state.items[field].written && !history->fields[field].input;
}

static void map_constants(state_check_t *check)
{
    state_history_t *history = &check->history;
    for (int field = 0; field < history->program->fields.count && !check->constants_mapped; field++)
        if (is_constant(history, field))
            mark(history, field, MAP_START);
    check->constants_mapped = true;
}

/* After a restart there is no step 1, so the masks of the checkpoint stand for those. */
void state_check_before_steps(state_check_t *check, int64_t steps)
{
    if (!check || check->history.start >= 0)
        return;
    state_history_t *history = &check->history;
    history->start = check->checked = steps;
    for (int field = 0; field < history->program->fields.count; field++)
        if (!is_constant(history, field) && (steps > 0 || history->state.items[field].live))
            mark(history, field, MAP_START);
    get_scalars(history, check->start_scalars);
}

void state_check_after_steps(state_check_t *check, int64_t steps)
{
    if (!check || steps != 1)
        return;
    state_history_t *history = &check->history;
    for (int field = 0; field < history->program->fields.count; field++)
        if (history->state.items[field].written)
            mark(history, field, MAP_FIRST);
    get_scalars(history, check->first_scalars);
}

void state_check_note_input(state_check_t *check, int field)
{
    if (!check)
        return;
    state_variable_t *variable = &check->history.state.items[field];
    check->history.fields[field].input = true;
    variable->sources.count = 0; /* each read cuts off what flowed into it */
    if (variable->live && variable->written)
        mark(&check->history, field, MAP_ALLOWED);
}

/* A restored run has the masks of its checkpoint, and not those that it is given afterwards. */
void state_check_before_change(state_check_t *check, bool of_fields)
{
    if (check && check->history.engine->progress > 0)
        state_check_before_steps(check, check->history.engine->progress);
    if (!check || check->history.start < 0)
        return;
    check->changed = true;
    if (of_fields)
        map_constants(check);
}

/* The steps at the start of a run that can all be checked. Only a small domain has any. */
static int64_t free_steps(const state_check_t *check)
{
    int64_t points = region_count(domain_points(&check->history.program->domain, AXES_ALL));
    return FREE_POINTS / (points / check->context->rank_count + OVERHEAD_POINTS);
}

bool state_check_is_due(const state_check_t *check, int64_t steps)
{
    if (!check || check->history.start < 0 || steps < 2) /* step 1 only makes the masks */
        return false;
    int64_t start = check->history.start, gap = steps - check->checked;
    return gap >= STEPS_BETWEEN_CHECKS || gap > EARLY_GROWTH * (check->checked - start) ||
           (gap > 0 && steps - start <= free_steps(check));
}

/* ---- Checking ---- */

/* An input that the step does not assign holds just what its file had. */
static bool is_state_field(const state_check_t *check, int field)
{
    const state_history_t *history = &check->history;
    return history->fields[field].maps[MAP_NOW].words && history->state.items[field].live &&
           (history->state.items[field].written ||
            (is_constant(history, field) && check->constants_mapped));
}

int64_t *state_check_mask_sizes(state_check_t *check)
{
    if (!check)
        return NULL;
    state_history_t *history = &check->history;
    for (int field = 0; field < history->program->fields.count && history->start == 0; field++)
        if (is_state_field(check, field) && history->state.items[field].written)
            history->mask_sizes[field] = state_mask_size(history, field);
    return history->mask_sizes;
}

/* A scalar may start as an infinity, as a running minimum does, or as a NaN that was not computed.
 * Step 1 may also make it infinite, as the limit on a time step is at rest; but not if it is
 * computed from itself, as a clock is. */
static bool scalar_has_gained(const state_check_t *check, int scalar, double value)
{
    const program_t *program = check->history.program;
    int number = program->fields.count + scalar;
    const state_variable_t *variable = &check->history.state.items[number];
    double declared = program->scalars.items[scalar].first_value;
    double start = check->start_scalars[scalar];
    if (isnan(value))
        return !isnan(declared) && (!isnan(start) || variable->start == START_COMPUTED);
    return isinf(value) && isfinite(declared) && isfinite(start) &&
           (!isinf(check->first_scalars[scalar]) ||
            (list_find(&variable->sources, number) >= 0 && !variable->chooses));
}

/* Adds a line for each of the first few fields and scalars that have gained, and counts all. */
static int list_gains(state_check_t *check, text_t *lines)
{
    const program_t *program = check->history.program;
    int count = 0;
    for (int field = 0; field < program->fields.count; field++) {
        const field_t *own = &program->fields.items[field];
        int64_t gains =
            is_state_field(check, field) ? state_count_gains(&check->history, field) : 0;
        if (gains && count++ < MOST_NAMED)
            text_add(lines, "\n  field '%s', at %" PRId64 " of its %" PRId64 " points", own->name,
                     gains, region_count(domain_points(&program->domain, own->axes)));
        point_map_clear(&check->history.fields[field].maps[MAP_NOW]);
    }
    for (int n = 0; n < program->scalars.count; n++) {
        double value = state_scalar(&check->history, n);
        if (scalar_has_gained(check, n, value) && count++ < MOST_NAMED)
            text_add(lines, "\n  scalar '%s', which is %s", program->scalars.items[n].name,
                     isnan(value) ? "NaN" : "infinite");
    }
    return count;
}

/* Maps the state as it is now. If any of it is not finite, that may be the mask of a constant. */
static bool map_state(state_check_t *check)
{
    engine_t *engine = check->history.engine;
    for (int field = 0; field < check->history.program->fields.count; field++)
        if (is_state_field(check, field))
            mark(&check->history, field, MAP_NOW);
    if (!context_agree(check->context, engine->functions->wait(engine)))
        return false;
    int any = 0;
    for (int field = 0; field < check->history.program->fields.count; field++)
        any |= check->history.fields[field].maps[MAP_NOW].count > 0;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, check->context->ranks);
    if (check->constants_mapped || !any)
        return true;
    map_constants(check);
    return context_agree(check->context, engine->functions->wait(engine));
}

bool state_check_run(state_check_t *check, int64_t steps)
{
    if (!check || check->history.start < 0 || (steps == check->checked && !check->changed))
        return true;
    if (!map_state(check))
        return false;
    arena_t scratch = {0};
    text_t lines = {.arena = &scratch};
    int count = list_gains(check, &lines);
    if (count > MOST_NAMED)
        text_add(&lines, "\n  and %d more", count - MOST_NAMED);
    if (count)
        fail("by step %" PRId64 " the state has gained NaNs or infinities:%s\n"
             "--stop-at-nan finds where they arise; if they are meant, use --allow nan",
             steps, text_string(&lines));
    else
        check->checked = steps;
    arena_free(&scratch);
    check->changed = count > 0;
    return !count;
}
