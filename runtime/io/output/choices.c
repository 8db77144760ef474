#include "runtime/io/output/choices.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool add_field(stream_t *stream, ncvar_t stored, ncvar_list_t *fields)
{
    FOR_EACH (field, *fields)
        if (strcmp(field->name, stored.name) == 0)
            return fail_call("the output '%s' has the field '%s' twice", stream->path, stored.name);
    bool timed = strcmp(stored.name, TIME_NAME) == 0;
    for (int n = 0; n < stored.dimension_count; n++)
        timed = timed || strcmp(stored.dimensions[n].name, TIME_NAME) == 0;
    if (timed)
        return fail_call("the output '%s' cannot hold the field '%s', as 'time' is the name of the "
                         "file's own time axis; choose other fields, or another name",
                         stream->path, stored.name);
    LIST_PUSH(&stream->arena, *fields, stored);
    return true;
}

static bool choose_fields(stream_t *stream, const sundog_output_options *options,
                          ncvar_list_t *fields)
{
    ncvar_list_t all = ncvar_all(&stream->arena, stream->program);
    for (int n = 0; n < (options->field_count ? options->field_count : all.count); n++) {
        ncvar_t stored;
        if (!options->field_count)
            stored = all.items[n];
        else if (!options->fields || !options->fields[n])
            return fail_call("the name of a field for the output '%s' is NULL", stream->path);
        else if (!ncvar_find(stream->program, options->fields[n], &stored))
            return false;
        if (!add_field(stream, stored, fields))
            return false;
    }
    return fields->count || fail_call("the output '%s' has no fields", stream->path);
}

bool choices_read(stream_t *stream, const sundog_output_options *options, ncvar_list_t *fields)
{
    if (options->every < 0 || options->deflate < 0 || options->deflate > 9 ||
        !(options->zfp >= 0) || isinf(options->zfp))
        return fail_call("the output '%s' needs an `every` of 0 or more, a `deflate` from 0 to 9 "
                         "and a finite `zfp` of 0 or more",
                         stream->path);
    if (!choose_fields(stream, options, fields))
        return false;
    text_t settings = {.arena = &stream->arena};
    FOR_EACH (field, *fields)
        text_add(&settings, "%s%s", settings.length ? "," : "", field->name);
    if (options->every)
        text_add(&settings, ",every=%" PRId64, options->every);
    if (options->deflate)
        text_add(&settings, ",deflate=%d", options->deflate);
    if (options->zfp > 0)
        text_add(&settings, ",zfp=%.15g", options->zfp);
    stream->settings = text_string(&settings);
    stream->compressed = options->deflate || options->zfp > 0;
    return true;
}

const char *choices_history(arena_t *arena, const engine_t *engine, int64_t steps)
{
    char date[32];
    struct tm now;
    strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    text_t line = {.arena = arena};
    text_add(&line, "%s:", date);
    FILE *words = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    for (size_t room = 0; words && getdelim(&word, &room, '\0', words) > 0;)
        text_add(&line, " %s", word);
    free(word);
    if (words)
        fclose(words);
    text_add(&line, " (Sundog %s, from step %" PRId64 ", %s)", sundog_version(), steps,
             engine->description);
    return text_string(&line);
}
