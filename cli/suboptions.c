#include "cli/suboptions.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/messages.h"
#include "cli/numbers.h"

/* As strsep with a comma, but for those in the brackets of a name such as "q[1,2]". */
static char *next_word(char **rest)
{
    char *word = *rest, *end = word;
    if (!word)
        return NULL;
    for (bool bracketed = false; *end && (bracketed || *end != ','); end++)
        bracketed = *end == '[' || (bracketed && *end != ']');
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return word;
}

static bool parse_index(const char *text, int64_t *index)
{
    bool negative = text[0] == '-';
    if (!parse_whole(text + negative, '\0', 0, INT_MAX - 1, index))
        return false;
    *index *= negative ? -1 : 1;
    return true;
}

/* The axis that a key such as "k" names, or -1. */
static int axis_of(const char *key)
{
    return key[0] >= 'i' && key[0] <= 'k' && !key[1] ? key[0] - 'i' : -1;
}

/* An index, or a slice as the language has them. An end of 0 would stand for no end. */
static bool take_range(sundog_output_options *options, int axis, char *end)
{
    const char *begin = strsep(&end, ":");
    int64_t first = 0, after = 0;
    if (options->begin[axis] || options->end[axis] ||
        ((begin[0] || !end) && !parse_index(begin, &first)) ||
        (end && end[0] && !(parse_index(end, &after) && after)))
        return false;
    options->begin[axis] = (int)first;
    options->end[axis] = (int)(end ? after : first + 1);
    return true;
}

/* The library reads a duration, and says what is wrong with it. */
static bool take_every(output_request_t *request, const char *value)
{
    sundog_output_options *options = &request->options;
    request->fields_before_every = options->field_count;
    options->every = 0;
    options->period =
        isdigit((unsigned char)value[0]) && isalpha((unsigned char)strchr(value, 0)[-1]) ? value
                                                                                         : NULL;
    return options->period || parse_whole(value, '\0', 1, INT64_MAX, &options->every);
}

static int statistic_named(const char *word)
{
    return !strcmp(word, "mean")  ? SUNDOG_MEAN
           : !strcmp(word, "min") ? SUNDOG_MIN
           : !strcmp(word, "max") ? SUNDOG_MAX
                                  : 0;
}

static bool take_output_word(output_request_t *request, char *value)
{
    sundog_output_options *options = &request->options;
    const char *key = strsep(&value, "=");
    int64_t level = 0;
    if (!value) {
        request->fields[options->field_count++] = key;
        return key[0];
    }
    if (strcmp(key, "every") == 0)
        return take_every(request, value);
    if (axis_of(key) >= 0 || strcmp(key, "level") == 0)
        return take_range(options, key[1] ? 2 : axis_of(key), value);
    if (strcmp(key, "statistic") == 0) {
        options->statistics |= statistic_named(value);
        return statistic_named(value);
    }
    if (strcmp(key, "precision") == 0)
        return (options->single = strcmp(value, "single") == 0) || strcmp(value, "double") == 0;
    if (strcmp(key, "zfp") == 0)
        return parse_real(value, &options->zfp) && options->zfp > 0;
    bool deflates = strcmp(key, "deflate") == 0 && parse_whole(value, '\0', 0, 9, &level);
    options->deflate = (int)level;
    return deflates;
}

/* Whether a colon is that of a suboption such as "i=2:5". */
static bool is_in_range(const char *text, const char *colon)
{
    while (colon > text && (isdigit((unsigned char)colon[-1]) || colon[-1] == '-'))
        colon--;
    return colon > text && colon[-1] == '=' && memchr(text, ':', (size_t)(colon - text));
}

/* The colon before the suboptions, or NULL. No field's name has a dot or a slash, so the colon of
 * "run_12:30.nc" belongs to the path. */
static char *find_colon(char *text)
{
    char *colon = strrchr(text, ':');
    while (colon && is_in_range(text, colon))
        colon = memrchr(text, ':', (size_t)(colon - text));
    return colon && !strchr(colon, '/') && colon[strcspn(colon, ".=")] != '.' ? colon : NULL;
}

bool output_request_parse(output_request_t *request, const char *text)
{
    size_t size = strlen(text) + 1;
    *request = (output_request_t){.path = memcpy(memory_allocate(size, 1), text, size),
                                  .fields = memory_allocate(size, sizeof(char *)),
                                  .fields_before_every = -1};
    request->options.fields = request->fields;
    char *colon = find_colon(request->path), *rest = colon && colon[1] ? colon + 1 : NULL;
    if (colon)
        *colon = '\0';
    while (rest)
        if (!take_output_word(request, next_word(&rest)))
            return false;
    return request->path[0];
}

/* No word is reserved. One that the program has is a name if it comes before `every`; and that of a
 * field also after a number of steps. */
static bool is_name(const output_request_t *request, const sundog_program *program, int place)
{
    const char *word = request->fields[place];
    bool early = request->fields_before_every < 0 || place < request->fields_before_every;
    return sundog_program_has_field(program, word)
               ? early || !request->options.period
               : early && sundog_program_has_number(program, word);
}

sundog_status output_request_prepare(output_request_t *request, sundog_program *program)
{
    sundog_output_options *options = &request->options;
    int names = 0;
    for (int n = 0; n < options->field_count; n++) {
        const char *word = request->fields[n];
        bool single = strcmp(word, "single") == 0;
        if ((!single && !statistic_named(word)) || is_name(request, program, n)) {
            request->fields[names++] = word;
            continue;
        }
        options->single = options->single || single;
        options->statistics |= statistic_named(word);
    }
    options->field_count = names;
    return sundog_program_prepare_output(program, options);
}

void output_request_free(output_request_t *request)
{
    free(request->path);
    free(request->fields);
}

static bool take_view_word(view_t *view, char *value)
{
    const char *key = strsep(&value, "=");
    if (!value)
        return view->flipped = strcmp(key, "flip") == 0;
    if (strcmp(key, "every") == 0)
        return parse_whole(value, '\0', 1, INT64_MAX, &view->every);
    if (strcmp(key, "min") == 0 || strcmp(key, "max") == 0)
        return parse_real(value, key[1] == 'i' ? &view->least : &view->most);
    if (view->axis >= 0 || axis_of(key) < 0)
        return false;
    view->axis = axis_of(key);
    return parse_index(value, &view->index);
}

bool view_parse(view_t *view, char *path)
{
    *view = (view_t){.axis = -1, .least = NAN, .most = NAN};
    char *colon = find_colon(path);
    char *rest = colon && (strchr(colon, '=') || strcmp(colon, ":flip") == 0) ? colon + 1 : NULL;
    if (rest)
        *colon = '\0';
    while (rest)
        if (!take_view_word(view, next_word(&rest)))
            return false;
    if (view->axis < 0)
        view->axis = 2;
    return path[0] && !(view->least >= view->most);
}
