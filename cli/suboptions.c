#include "cli/suboptions.h"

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
        return parse_whole(value, '\0', 1, INT64_MAX, &options->every);
    if (strcmp(key, "zfp") == 0)
        return parse_real(value, &options->zfp) && options->zfp > 0;
    bool deflates = strcmp(key, "deflate") == 0 && parse_whole(value, '\0', 0, 9, &level);
    options->deflate = (int)level;
    return deflates;
}

/* The colon before the suboptions, or NULL. No field's name has a dot or a slash, so the colon of
 * "run_12:30.nc" belongs to the path. */
static char *find_colon(char *text)
{
    char *colon = strrchr(text, ':');
    return colon && !strchr(colon, '/') && colon[strcspn(colon, ".=")] != '.' ? colon : NULL;
}

bool output_request_parse(output_request_t *request, const char *text)
{
    size_t size = strlen(text) + 1;
    *request = (output_request_t){.path = memcpy(memory_allocate(size, 1), text, size),
                                  .fields = memory_allocate(size, sizeof(char *))};
    request->options.fields = request->fields;
    char *colon = find_colon(request->path), *rest = colon && colon[1] ? colon + 1 : NULL;
    if (colon)
        *colon = '\0';
    while (rest)
        if (!take_output_word(request, next_word(&rest)))
            return false;
    return request->path[0];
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
    bool negative = value[0] == '-';
    if (view->axis >= 0 || key[0] < 'i' || key[0] > 'k' || key[1] ||
        !parse_whole(value + negative, '\0', 0, INT_MAX, &view->index))
        return false;
    view->axis = key[0] - 'i';
    view->index *= negative ? -1 : 1;
    return true;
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
