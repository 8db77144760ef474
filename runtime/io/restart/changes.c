#include "runtime/io/restart/changes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/restart/identity.h"
#include "stencils/language/load.h"
#include "stencils/state.h"
#include "stencils/value_digests.h"

#define PACES_ATTRIBUTE "time_paces"

static void note(changes_t *changes, const char *name, double old, double new)
{
    arena_t *arena = changes->words.arena;
    text_add(&changes->words, "%s%s from %s to %s", changes->words.length ? ", " : "", name,
             number_in_words(arena, old, false), number_in_words(arena, new, false));
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* ---- The program as it was ---- */

static program_t *copy_configuration(arena_t *arena, const program_t *program)
{
    program_t *copy = ARENA_NEW(arena, program_t, 1);
    copy->mesh = program->mesh;
    FOR_EACH (setting, program->settings)
        LIST_PUSH(&copy->arena, copy->settings, *setting);
    FOR_EACH (stage, program->stages)
        LIST_PUSH(&copy->arena, copy->stages, *stage);
    return copy;
}

/* The value of a parameter that the model does not use is in no checkpoint. Only reports or
 * `per_step` can depend on it. */
static bool find_old_values(changes_t *changes, input_file_t *checkpoint, const program_t *program)
{
    FOR_EACH (number, program->changes) {
        const setting_t *change = &program->settings.items[*number];
        bool is_scalar = program_find_scalar(program, change->name) >= 0;
        double old = 0;
        if (is_scalar && strcmp(change->name, "time") == 0)
            return fail_call("the time goes on from the checkpoint's, and cannot be changed");
        changes->of_scalars |= is_scalar;
        if (!identity_find_value(checkpoint, change->name, &old)) {
            changes->may_pace = true;
            continue;
        }
        if (old == change->value)
            continue;
        if (!changes->before)
            changes->before = copy_configuration(&checkpoint->arena, program);
        LIST_PUSH(&changes->before->arena, changes->before->settings, {change->name, old});
        if (!is_scalar)
            note(changes, change->name, old, change->value);
    }
    return true;
}

/* ---- What the changes do ---- */

static bool records_at(const program_t *program, const char *entry)
{
    FOR_EACH (list, program->point_lists)
        if (starts_with(entry, "points ") && strcmp(entry + strlen("points "), (*list)->name) == 0)
            return (*list)->series.count;
    return false;
}

static const char *signature_value(const program_t *program, const char *name)
{
    FOR_EACH (entry, program->signature)
        if (strcmp(entry->name, name) == 0)
            return entry->value;
    return "";
}

/* Sets `*of_rules` if they change a boundary rule. */
static bool keeps_shapes(const changes_t *changes, bool *of_rules)
{
    FOR_EACH (entry, changes->after->signature) {
        if (strcmp(entry->value, signature_value(changes->before, entry->name)) == 0 ||
            starts_with(entry->name, "parameter ") || starts_with(entry->name, "first value of "))
            continue;
        bool is_rule = starts_with(entry->name, "boundary of ");
        *of_rules |= is_rule;
        if (!is_rule &&
            (!starts_with(entry->name, "points ") || records_at(changes->after, entry->name)))
            return fail(
                "a restart cannot change %s, as that changes the %s. Start a new run, which "
                "may --read its fields from the checkpoint",
                text_string(&changes->words), entry->name);
    }
    return true;
}

static bool is_changed(const program_t *program, const char *name)
{
    FOR_EACH (number, program->changes)
        if (strcmp(program->settings.items[*number].name, name) == 0)
            return true;
    return false;
}

/* A coefficient that `init` has computed from the old value would contradict the new one. Declared
 * fields and scalars have the same numbers in both programs. */
static const char *find_stale(arena_t *arena, const changes_t *changes, const program_t *program)
{
    program_t *before = changes->before, *after = changes->after;
    const uint64_t *old = digests_after_init(arena, before),
                   *new = digests_after_init(arena, after);
    state_t state = state_find(arena, after);
    for (int n = 0; n < state.count; n++) {
        int scalar = n - after->fields.count;
        if (!state.items[n].live || state.items[n].written)
            continue;
        if (scalar < 0 && field_is_declared(&after->fields.items[n]) && old[n] != new[n])
            return after->fields.items[n].name;
        if (scalar >= 0 && after->scalars.items[scalar].declared &&
            old[before->fields.count + scalar] != new[n] &&
            !is_changed(program, after->scalars.items[scalar].name))
            return after->scalars.items[scalar].name;
    }
    return NULL;
}

static bool can_take_effect(changes_t *changes, const program_t *program, int allow)
{
    bool of_rules = false;
    if (!keeps_shapes(changes, &of_rules))
        return false;
    if (allow & SUNDOG_ALLOW_OLD_INIT)
        return true;
    const char *stale = find_stale(changes->words.arena, changes, program);
    if (stale)
        return fail("'%s' got its value before the first step, from what is to change, and no step "
                    "renews it, so it would keep the old one. Change it too if it is a scalar, "
                    "start a new run, or keep it as it is with --allow old-init",
                    stale);
    return of_rules || changes->of_scalars ||
           changes->before->time_per_step != changes->after->time_per_step ||
           digest_of_step(changes->before) != digest_of_step(changes->after) ||
           fail("to change %s would have no effect, as no step uses that. Change a scalar that "
                "started from it instead, or use --allow old-init",
                text_string(&changes->words));
}

static bool load_again(program_t *copy, const program_t *program)
{
    return program_check(copy, program->source->path, program->source->text);
}

bool changes_accept(changes_t *changes, input_file_t *checkpoint, const program_t *program,
                    int allow)
{
    changes->words.arena = &checkpoint->arena;
    if (!find_old_values(changes, checkpoint, program))
        return false;
    if (!changes->before)
        return identity_check(checkpoint, program, allow, changes->may_pace);
    changes->after = copy_configuration(&checkpoint->arena, program);
    if (!load_again(changes->before, program) || !load_again(changes->after, program) ||
        !identity_check(checkpoint, changes->before, allow, changes->may_pace))
        return false;
    changes->may_pace |= changes->before->time_per_step != program->time_per_step;
    return can_take_effect(changes, program, allow);
}

void changes_free(changes_t *changes)
{
    if (changes->before)
        arena_free(&changes->before->arena);
    if (changes->after)
        arena_free(&changes->after->arena);
}

/* ---- Making them ---- */

void changes_save_paces(ncfile_t *file, const run_clock_t *clock)
{
    text_t text = {.arena = &file->arena};
    FOR_EACH (pace, clock->paces)
        text_add(&text, "%s%" PRId64 " %.17g %.17g", text.length ? "\n" : "", pace->step,
                 pace->time, pace->per_step);
    if (clock->paces.count > 1)
        ncfile_text(file, NC_GLOBAL, PACES_ATTRIBUTE, text_string(&text));
}

static void restore_paces(input_file_t *checkpoint, run_clock_t *clock)
{
    arena_t *arena = &checkpoint->arena;
    char *rest = files_text(arena, checkpoint->netcdf, NC_GLOBAL, PACES_ATTRIBUTE);
    clock->paces.count = 0;
    for (char *line; rest && rest[0] && (line = strsep(&rest, "\n"));) {
        pace_t pace = {.step = strtoll(line, &line, 10)};
        pace.time = strtod(line, &line);
        pace.per_step = strtod(line, NULL);
        LIST_PUSH(&clock->arena, clock->paces, pace);
    }
    double per_step = identity_per_step(checkpoint);
    if (!clock->paces.count)
        LIST_PUSH(&clock->arena, clock->paces, {0, 0, per_step});
}

/* A `per_step` that is new for any other reason has been allowed to make the time jump. */
static void change_pace(changes_t *changes, run_clock_t *clock, int64_t step)
{
    double old = clock->paces.items[clock->paces.count - 1].per_step;
    pace_t pace = {step, clock_time_of_step(clock, step), clock_per_step(clock->program)};
    if (old == pace.per_step)
        return;
    if (changes->may_pace && !isnan(old)) {
        note(changes, "per_step", old, pace.per_step);
    } else {
        clock->paces.count = 0;
        pace = (pace_t){0, 0, pace.per_step};
    }
    LIST_PUSH(&clock->arena, clock->paces, pace);
}

void changes_apply(changes_t *changes, input_file_t *checkpoint, run_clock_t *clock, int64_t step)
{
    const program_t *program = clock->program;
    engine_t *engine = clock->engine;
    FOR_EACH (number, program->changes) {
        const setting_t *change = &program->settings.items[*number];
        int scalar = program_find_scalar(program, change->name);
        if (scalar < 0 || engine->functions->get_scalar(engine, scalar) == change->value)
            continue;
        note(changes, change->name, engine->functions->get_scalar(engine, scalar), change->value);
        engine->functions->set_scalar(engine, scalar, change->value);
    }
    restore_paces(checkpoint, clock);
    change_pace(changes, clock, step);
    clock_forget(clock);
}
