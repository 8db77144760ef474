#include "runtime/machine/environment.h"

#include <stdlib.h>
#include <string.h>

#include "support/error.h"

const char *environment_text(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int environment_choice(const char *name, const char *const *words)
{
    const char *value = environment_text(name);
    for (int n = 0; words[n]; n++)
        if (!value || strcmp(value, words[n]) == 0)
            return n;
    arena_t scratch = {0};
    text_t choices = {.arena = &scratch};
    for (int n = 0; words[n]; n++)
        text_add(&choices, "%s%s", n == 0 ? "" : words[n + 1] ? ", " : " or ", words[n]);
    fail_call("%s takes %s, not '%s'", name, text_string(&choices), value);
    arena_free(&scratch);
    return -1;
}

int environment_count(const char *name, const char *unit, int usual, int most)
{
    const char *value = environment_text(name);
    if (!value)
        return usual;
    long count = strtol(value, NULL, 10);
    if (!value[strspn(value, "0123456789")] && count <= most)
        return (int)count;
    fail_call("%s takes a whole number of %s from 0 to %d, not '%s'", name, unit, most, value);
    return -1;
}
