#include "runtime/api/state_check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/ncvar.h"
#include "stencils/access.h"
#include "stencils/state.h"

enum {
    STEPS_BETWEEN_CHECKS = 500, /* a check costs about as much as a step */
    EARLY_GROWTH = 8,           /* of the shorter gaps at the start of a run */
    MOST_NAMED = 6
};

/* The masks when the steps start and after step 1; all that the field may have; and what it has. */
typedef enum { MAP_START, MAP_FIRST, MAP_ALLOWED, MAP_NOW, MAP_COUNT } map_kind_t;

typedef struct checked_field {
    point_map_t maps[MAP_COUNT]; /* without words, unless it is declared, real, and in the step */
    bool input;                  /* it has been read from a file since the steps started */
    bool
        unbounded; /* `init` sets it to an infinity, as for a running minimum, so only NaNs count */
} checked_field_t;

struct state_check {
    arena_t arena;
    sundog_context *context;
    engine_t *engine;
    const program_t *program;
    state_t state;
    checked_field_t *fields;
    int64_t *mask_sizes;
    double *start_scalars, *first_scalars;
    int64_t start, checked; /* steps; the first is -1 until the steps start */
    bool constants_mapped;  /* until then, they still are as they were when the steps started */
    bool changed;           /* the last check failed, or the host model has changed the state */
};

/* ---- Maps ---- */

static size_t map_words(const point_map_t *map)
{
    return (size_t)map->level_words * (size_t)map->levels;
}

static void map_clear(point_map_t *map)
{
    if (map->any)
        memset(map->words, 0, sizeof(uint64_t) * map_words(map));
    map->any = false;
}

/* A word of a map. One that has a single level stands for all levels. */
static uint64_t map_word(const point_map_t *map, int level, int64_t word)
{
    return map->any && map->words
               ? map->words[(map->levels > 1 ? level : 0) * map->level_words + word]
               : 0;
}

static void map_add(point_map_t *map, const point_map_t *more)
{
    for (int level = 0; level < map->levels && more->any; level++)
        for (int64_t n = 0; n < map->level_words; n++)
            map->words[level * map->level_words + n] |= map_word(more, level, n);
    map->any = map->any || more->any;
}

/* How many points of all ranks `map` has and `other` has not. `other` has the most levels. */
static int64_t map_excess(const state_check_t *check, const point_map_t *map,
                          const point_map_t *other)
{
    int64_t count = 0;
    for (int level = 0; level < other->levels && map->any; level++)
        for (int64_t n = 0; n < map->level_words; n++)
            count += __builtin_popcountll(map_word(map, level, n) & ~map_word(other, level, n));
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, check->context->ranks);
    return count;
}

static int64_t point_count(const state_check_t *check, int field)
{
    const program_t *program = check->program;
    return region_count(domain_points(&program->domain, program->fields.items[field].axes));
}

static int64_t map_count(const state_check_t *check, const point_map_t *map)
{
    return map_excess(check, map, &(point_map_t){.levels = map->levels});
}

static bool map_is_full(const state_check_t *check, const point_map_t *map)
{
    return map_count(check, map) == point_count(check, map->field);
}

static void mark(state_check_t *check, int field, map_kind_t kind)
{
    if (check->fields[field].maps[kind].words)
        check->engine->functions->mark_nonfinite(check->engine, &check->fields[field].maps[kind]);
}

/* ---- Following the run ---- */

/* The pages of a map take up no memory until a point is marked. */
static bool make_maps(state_check_t *check, int field)
{
    const program_t *program = check->program;
    for (point_map_t *map = check->fields[field].maps; map < check->fields[field].maps + MAP_COUNT;
         map++) {
        map->field = field;
        map->levels = domain_size(&program->domain, program->fields.items[field].axes, AXIS_K);
        map->level_words = check->engine->functions->level_words(check->engine, field);
        map->words = calloc(map_words(map) + 1, sizeof(uint64_t));
        if (!map->words)
            return fail("there is no memory to check '%s' for NaNs",
                        program->fields.items[field].name);
    }
    return true;
}

static bool sets_all_infinite(const program_t *program, const statement_t *assignment)
{
    return statement_assigns_all(program, assignment) && assignment->value->op == OP_CONSTANT &&
           isinf(assignment->value->value);
}

state_check_t *state_check_create(sundog_context *context, engine_t *engine, program_t *program)
{
    arena_t arena = {0};
    state_check_t *check = ARENA_NEW(&arena, state_check_t, 1);
    *check = (state_check_t){arena, context, engine, program, .start = -1};
    check->state = state_find(&check->arena, program);
    check->fields = ARENA_NEW(&check->arena, checked_field_t, program->fields.count);
    check->mask_sizes = ARENA_NEW(&check->arena, int64_t, program->fields.count);
    check->start_scalars = ARENA_NEW(&check->arena, double, program->scalars.count);
    check->first_scalars = ARENA_NEW(&check->arena, double, program->scalars.count);
    bool made = true;
    for (int n = 0; n < program->fields.count && made; n++) {
        const field_t *field = &program->fields.items[n];
        if (!field->temporary && field->type != SUNDOG_I32 &&
            (check->state.items[n].live || check->state.items[n].written))
            made = make_maps(check, n);
    }
    FOR_EACH (statement, program->sections[SECTION_INIT])
        if (statement->kind == STATEMENT_ASSIGN)
            check->fields[statement->target].unbounded = sets_all_infinite(program, statement);
    if (context_agree(context, made))
        return check;
    state_check_destroy(check);
    return NULL;
}

void state_check_destroy(state_check_t *check)
{
    if (!check)
        return;
    for (int field = 0; field < check->program->fields.count; field++)
        for (int kind = 0; kind < MAP_COUNT; kind++)
            free(check->fields[field].maps[kind].words);
    arena_t arena = check->arena;
    arena_free(&arena);
}

void state_check_forget(state_check_t *check)
{
    if (!check)
        return;
    check->start = -1;
    check->constants_mapped = false;
    for (int field = 0; field < check->program->fields.count; field++)
        for (int kind = 0; kind < MAP_COUNT; kind++)
            map_clear(&check->fields[field].maps[kind]);
}

static bool is_state_scalar(const state_check_t *check, int scalar)
{
    return check->program->scalars.items[scalar].declared &&
           check->state.items[check->program->fields.count + scalar].live;
}

static void get_scalars(const state_check_t *check, double *values)
{
    for (int n = 0; n < check->program->scalars.count; n++)
        if (is_state_scalar(check, n))
            values[n] = check->engine->functions->get_scalar(check->engine, n);
}

/* Most of a model's fields are often constants, which only the host model can change. */
static bool is_constant(const state_check_t *check, int field)
{
    return !check->state.items[field].written && !check->fields[field].input;
}

static void map_constants(state_check_t *check)
{
    for (int field = 0; field < check->program->fields.count && !check->constants_mapped; field++)
        if (is_constant(check, field))
            mark(check, field, MAP_START);
    check->constants_mapped = true;
}

/* After a restart there is no step 1, so the masks of the checkpoint stand for those. */
void state_check_before_steps(state_check_t *check, int64_t steps)
{
    if (!check || check->start >= 0)
        return;
    check->start = check->checked = steps;
    for (int field = 0; field < check->program->fields.count; field++)
        if (!is_constant(check, field) && (steps > 0 || check->state.items[field].live))
            mark(check, field, MAP_START);
    get_scalars(check, check->start_scalars);
}

void state_check_after_steps(state_check_t *check, int64_t steps)
{
    if (!check || steps != 1)
        return;
    for (int field = 0; field < check->program->fields.count; field++)
        if (check->state.items[field].written)
            mark(check, field, MAP_FIRST);
    get_scalars(check, check->first_scalars);
}

void state_check_note_input(state_check_t *check, int field)
{
    if (!check)
        return;
    check->fields[field].input = true;
    check->state.items[field].sources.count = 0; /* each read cuts off what flowed into it */
    if (check->state.items[field].live && check->state.items[field].written)
        mark(check, field, MAP_ALLOWED);
}

void state_check_before_change(state_check_t *check, bool of_fields)
{
    if (!check || check->start < 0)
        return;
    check->changed = true;
    if (of_fields)
        map_constants(check);
}

bool state_check_is_due(const state_check_t *check, int64_t steps)
{
    if (!check || check->start < 0 || steps < 2) /* step 1 only makes the masks */
        return false;
    int64_t gap = steps - check->checked;
    return gap >= STEPS_BETWEEN_CHECKS || gap > EARLY_GROWTH * (check->checked - check->start);
}

/* ---- Checking ---- */

/* An input that the step does not assign holds just what its file had. */
static bool is_state_field(const state_check_t *check, int field)
{
    return check->fields[field].maps[MAP_NOW].words && check->state.items[field].live &&
           (check->state.items[field].written ||
            (is_constant(check, field) && check->constants_mapped));
}

/* Fields for which this is the same have the same points in a level. */
static axes_t plane_of(axes_t axes)
{
    return axes & ~(axes_t)(AXES_K | AXES_K * AXES_FIRST_FACE | AXES_PLACED);
}

int64_t *state_check_mask_sizes(state_check_t *check)
{
    if (!check)
        return NULL;
    for (int field = 0; field < check->program->fields.count && check->start == 0; field++) {
        const point_map_t *maps = check->fields[field].maps;
        if (!is_state_field(check, field) || !check->state.items[field].written)
            continue;
        bool unbounded = check->fields[field].unbounded;
        check->mask_sizes[field] = map_count(check, &maps[unbounded ? MAP_FIRST : MAP_START]);
        if (!unbounded && !map_is_full(check, &maps[MAP_FIRST]))
            check->mask_sizes[field] += map_excess(check, &maps[MAP_FIRST], &maps[MAP_START]);
    }
    return check->mask_sizes;
}

/* A checkpoint may have caught a field without some of its mask, as just after a running mean has
 * been reset. Where that part lay is not known, so as many points may come back anywhere. */
static bool regains_its_mask(const state_check_t *check, int field)
{
    const point_map_t *maps = check->fields[field].maps;
    int64_t size = check->mask_sizes[field];
    return check->start > 0 && map_count(check, &maps[MAP_START]) < size &&
           map_count(check, &maps[MAP_NOW]) <= size;
}

/* Allows a field the masks of a source, which may be itself, if it has taken them on whole. */
static void take_on_masks(state_check_t *check, int field, int source)
{
    const field_t *fields = check->program->fields.items;
    point_map_t *maps = check->fields[field].maps;
    const point_map_t *masks = check->fields[source].maps;
    if (!masks->words || plane_of(fields[source].axes) != plane_of(fields[field].axes) ||
        (masks->levels > 1 && masks->levels != maps->levels))
        return;
    for (map_kind_t kind = MAP_START; kind <= MAP_FIRST; kind++)
        if ((kind == MAP_START || !map_is_full(check, &masks[kind])) &&
            (source == field || !map_excess(check, &masks[kind], &maps[MAP_NOW])))
            map_add(&maps[MAP_ALLOWED], &masks[kind]);
}

static int64_t count_nans(const state_check_t *check, int field)
{
    enum { SLAB_POINTS = 1 << 18 };
    engine_t *engine = check->engine;
    arena_t scratch = {0};
    double *values = ARENA_NEW(&scratch, double, SLAB_POINTS);
    box_t own = engine->functions->subdomain(engine, field, true);
    int64_t count = 0;
    engine_want_field(engine, field);
    for (box_t slab = region_nothing();
         !region_is_empty(own) && slab_next(own, SLAB_POINTS, &slab);) {
        engine->functions->copy_out(engine, field, slab, values);
        for (int64_t n = region_count(slab); n-- > 0;)
            count += isnan(values[n]) != 0;
    }
    arena_free(&scratch);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, check->context->ranks);
    return count;
}

/* Such a field may be reset at any time, so its NaNs are only held to the size of its mask. */
static int64_t count_unbounded_gains(const state_check_t *check, int field)
{
    const point_map_t *maps = check->fields[field].maps;
    int64_t size = map_count(check, &maps[check->start ? MAP_START : MAP_FIRST]);
    if (check->start && check->mask_sizes[field] > size)
        size = check->mask_sizes[field];
    int64_t nans = map_count(check, &maps[MAP_NOW]) > size ? count_nans(check, field) : 0;
    return nans > size ? nans - size : 0;
}

/* The number of points that have gained a NaN or an infinity. A field that only follows inputs,
 * such as a copy of the last record, gains none: its gaps come and go with theirs. */
static int64_t count_gains(state_check_t *check, int field)
{
    const point_map_t *maps = check->fields[field].maps;
    if (check->fields[field].unbounded && check->state.items[field].written)
        return count_unbounded_gains(check, field);
    if (!map_excess(check, &maps[MAP_NOW], &maps[MAP_ALLOWED]) || regains_its_mask(check, field))
        return 0;
    arena_t scratch = {0};
    bool feeds_back = false, follows_input = false;
    const bool *upstream = state_upstream(&scratch, &check->state, field, &feeds_back);
    take_on_masks(check, field, field);
    int64_t gains = map_excess(check, &maps[MAP_NOW], &maps[MAP_ALLOWED]);
    for (int source = 0; source < check->program->fields.count && gains; source++) {
        if (!upstream[source] || source == field)
            continue;
        follows_input |= check->fields[source].input;
        take_on_masks(check, field, source);
        gains = map_excess(check, &maps[MAP_NOW], &maps[MAP_ALLOWED]);
    }
    arena_free(&scratch);
    return follows_input && !feeds_back ? 0 : gains;
}

/* An infinity from the start or from step 1 is a usual first value, as for a running minimum. */
static bool scalar_has_gained(const state_check_t *check, int scalar, double value)
{
    double declared = check->program->scalars.items[scalar].first_value;
    if (isnan(value))
        return !isnan(declared) && !isnan(check->start_scalars[scalar]);
    return isinf(value) && isfinite(declared) && isfinite(check->start_scalars[scalar]) &&
           !isinf(check->first_scalars[scalar]);
}

/* Adds a line for each of the first few fields and scalars that have gained, and counts all. */
static int list_gains(state_check_t *check, text_t *lines)
{
    const program_t *program = check->program;
    int count = 0;
    for (int field = 0; field < program->fields.count; field++) {
        int64_t gains = is_state_field(check, field) ? count_gains(check, field) : 0;
        if (gains && count++ < MOST_NAMED)
            text_add(lines, "\n  field '%s', at %" PRId64 " of its %" PRId64 " points",
                     program->fields.items[field].name, gains, point_count(check, field));
        map_clear(&check->fields[field].maps[MAP_NOW]);
    }
    for (int n = 0; n < program->scalars.count; n++) {
        double value =
            is_state_scalar(check, n) ? check->engine->functions->get_scalar(check->engine, n) : 0;
        if (scalar_has_gained(check, n, value) && count++ < MOST_NAMED)
            text_add(lines, "\n  scalar '%s', which is %s", program->scalars.items[n].name,
                     isnan(value) ? "NaN" : "infinite");
    }
    return count;
}

/* Maps the state as it is now. If any of it is not finite, that may be the mask of a constant. */
static bool map_state(state_check_t *check)
{
    engine_t *engine = check->engine;
    for (int field = 0; field < check->program->fields.count; field++)
        if (is_state_field(check, field))
            mark(check, field, MAP_NOW);
    if (!context_agree(check->context, engine->functions->wait(engine)))
        return false;
    int any = 0;
    for (int field = 0; field < check->program->fields.count; field++)
        any |= check->fields[field].maps[MAP_NOW].any;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, check->context->ranks);
    if (check->constants_mapped || !any)
        return true;
    map_constants(check);
    return context_agree(check->context, engine->functions->wait(engine));
}

bool state_check_run(state_check_t *check, int64_t steps)
{
    if (!check || check->start < 0 || (steps == check->checked && !check->changed))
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
