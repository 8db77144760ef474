#include "runtime/io/restart/identity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/io/clock.h"

enum { MOST_DIFFERENCES_LISTED = 12 };

static char *global_text(input_file_t *file, const char *attribute)
{
    return files_text(&file->arena, file->netcdf, NC_GLOBAL, attribute);
}

/* ---- The model signature ---- */

/* Cuts the next line off a saved signature. The name is NULL at the end. */
static signature_entry_t next_entry(char **rest)
{
    char *line = strsep(rest, "\n"), *colon = line ? strstr(line, ": ") : NULL;
    if (!colon)
        return (signature_entry_t){0};
    *colon = '\0';
    return (signature_entry_t){line, colon + 2};
}

/* Either value is NULL on the side that lacks the entry. */
static void add_difference(text_t *text, const char *name, const char *saved, const char *own)
{
    if (!saved || !own)
        text_add(text, "\n  %s: only in the %s", name, own ? "program" : "checkpoint");
    else if (own[0] == '#')
        text_add(text, "\n  %s: %s has changed", name,
                 strncmp(name, "mesh", strlen("mesh")) == 0 ? "it" : "its text");
    else
        text_add(text, "\n  %s: %s in the checkpoint, but %s in the program", name, saved, own);
}

static bool is_value(signature_entry_t entry)
{
    return entry.value[0] != '#' &&
           (strncmp(entry.name, "parameter ", strlen("parameter ")) == 0 ||
            strncmp(entry.name, "first value ", strlen("first value ")) == 0);
}

/* Merges the saved signature with the program's, as both are sorted by name. */
static bool check_model(input_file_t *file, const program_t *program)
{
    char *lines = global_text(file, "model");
    text_t differences = {.arena = &file->arena};
    int count = 0, next = 0, of_values = 0;
    signature_entry_t saved = next_entry(&lines);
    while (saved.name || next < program->signature.count) {
        signature_entry_t own = next < program->signature.count ? program->signature.items[next]
                                                                : (signature_entry_t){0};
        int order = !saved.name ? 1 : !own.name ? -1 : strcmp(saved.name, own.name);
        bool differs = order || strcmp(saved.value, own.value) != 0;
        of_values += differs && !order && is_value(own);
        if (differs && count++ < MOST_DIFFERENCES_LISTED)
            add_difference(&differences, order < 0 ? saved.name : own.name,
                           order > 0 ? NULL : saved.value, order < 0 ? NULL : own.value);
        if (order <= 0)
            saved = next_entry(&lines);
        next += order >= 0;
    }
    if (count > MOST_DIFFERENCES_LISTED)
        text_add(&differences, "\n  and %d more", count - MOST_DIFFERENCES_LISTED);
    if (of_values)
        text_add(&differences, "\nto go on with a new value, give it by --change NAME=VALUE");
    return !count ||
           fail("'%s' is a checkpoint of another model:%s", file->path, text_string(&differences));
}

/* ---- The parameters of hand-written stages ----
 *
 * The signature follows the program's text, which need not name them. */

static bool is_read_by_a_stage(const program_t *program, const char *name)
{
    FOR_EACH (stage, program->stages)
        for (int n = 0; n < stage->scalar_count; n++)
            if (strcmp(stage->scalars[n], name) == 0)
                return true;
    return false;
}

static const char *parameter_attribute(arena_t *arena, const char *name)
{
    return arena_format(arena, "parameter_%.*s", NC_MAX_NAME - (int)strlen("parameter_"), name);
}

static const char *value_in_words(arena_t *arena, double value)
{
    return isnan(value) ? "nan" : number_in_words(arena, value, false);
}

static bool check_stage_parameters(input_file_t *file, const program_t *program)
{
    FOR_EACH (parameter, program->parameters) {
        const char *saved = global_text(file, parameter_attribute(&file->arena, parameter->name));
        const char *own = value_in_words(&file->arena, parameter->value);
        if (saved[0] && strcmp(saved, own) != 0)
            return fail("'%s' is a checkpoint of another model:\n  parameter %s: %s in the "
                        "checkpoint, but %s in the program",
                        file->path, parameter->name, saved, own);
    }
    return true;
}

uint64_t identity_of_stages(const program_t *program)
{
    uint64_t digest = 0;
    FOR_EACH (parameter, program->parameters)
        if (is_read_by_a_stage(program, parameter->name))
            digest += XXH3_64bits_withSeed(&parameter->value, sizeof(double),
                                           XXH3_64bits(parameter->name, strlen(parameter->name)));
    return digest;
}

bool identity_find_value(input_file_t *file, const char *name, double *value)
{
    const char *text = global_text(file, parameter_attribute(&file->arena, name));
    char *lines = global_text(file, "model");
    for (signature_entry_t entry; (entry = next_entry(&lines)).name;)
        if (is_value(entry) && strcmp(strrchr(entry.name, ' ') + 1, name) == 0)
            text = entry.value;
    *value = strtod(text, NULL);
    return text[0];
}

/* ---- The meaning of time ---- */

typedef struct time_axis {
    const char *units, *calendar, *per_step;
} time_axis_t;

static time_axis_t time_axis_of(arena_t *arena, const program_t *program)
{
    attributes_t described = ncvar_descriptions(arena, program, "time");
    return (time_axis_t){attributes_text(&described, "units"),
                         attributes_text(&described, "calendar"),
                         value_in_words(arena, clock_per_step(program))};
}

double identity_per_step(input_file_t *file)
{
    const char *text = global_text(file, "time_per_step");
    return text[0] ? strtod(text, NULL) : NAN;
}

static bool check_time(input_file_t *file, const program_t *program, bool any_per_step)
{
    time_axis_t own = time_axis_of(&file->arena, program);
    time_axis_t saved = {global_text(file, "time_units"), global_text(file, "time_calendar"),
                         global_text(file, "time_per_step")};
    if (!saved.per_step[0] ||
        ((any_per_step || strcmp(saved.per_step, own.per_step) == 0) &&
         time_units_same(saved.units, saved.calendar, own.units, own.calendar)))
        return true;
    return fail(
        "the run's time would jump, as the program describes it otherwise than '%s':\n"
        "  in the checkpoint: units = \"%s\", calendar = \"%s\", per_step = %s\n"
        "  in the program:    units = \"%s\", calendar = \"%s\", per_step = %s\n"
        "restart with the checkpoint's, give a new time step by --change, or use --allow new-time",
        file->path, saved.units, saved.calendar, saved.per_step, own.units, own.calendar,
        own.per_step);
}

/* ---- All of it ---- */

void identity_write(ncfile_t *file, const program_t *program)
{
    arena_t *arena = &file->arena;
    ncfile_text(file, NC_GLOBAL, "model", ncvar_signature(arena, program));
    FOR_EACH (parameter, program->parameters)
        if (is_read_by_a_stage(program, parameter->name))
            ncfile_text(file, NC_GLOBAL, parameter_attribute(arena, parameter->name),
                        value_in_words(arena, parameter->value));
    if (conventions_of(&program->domain)->save_place)
        conventions_of(&program->domain)->save_place(file, &program->domain);
    time_axis_t time = time_axis_of(arena, program);
    ncfile_text(file, NC_GLOBAL, "time_units", time.units);
    ncfile_text(file, NC_GLOBAL, "time_calendar", time.calendar);
    ncfile_text(file, NC_GLOBAL, "time_per_step", time.per_step);
}

bool identity_check(input_file_t *file, const program_t *program, int allow, bool any_per_step)
{
    const conventions_t *conventions = conventions_of(&program->domain);
    return check_model(file, program) && check_stage_parameters(file, program) &&
           (allow & SUNDOG_ALLOW_OTHER_COORDINATES || !conventions->check_place ||
            conventions->check_place(file->netcdf, file->path, &program->domain)) &&
           (allow & SUNDOG_ALLOW_NEW_TIME || check_time(file, program, any_per_step));
}
