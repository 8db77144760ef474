#include "bench/wide/cases.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/trial.h"

#define FOLDER "bench/programs/"
#define SUFFIX ".stencil"
#define ICOSAHEDRON "icosahedron:"

enum { LEAST_SIZE = 8, LONGEST_LINE = 256 };

/* The rest of the line that starts with "# key ", or NULL. */
static char *comment_after(arena_t *arena, const char *path, const char *key)
{
    FILE *file = fopen(path, "r");
    if (!file)
        give_up("cannot read %s", path);
    const char *start = arena_format(arena, "# %s ", key);
    char line[LONGEST_LINE], *rest = NULL;
    while (!rest && fgets(line, sizeof(line), file))
        if (strncmp(line, start, strlen(start)) == 0)
            rest = arena_format(arena, "%s", line + strlen(start));
    fclose(file);
    return rest;
}

static int number_in(const wide_case_t *which, const char *word)
{
    char *end;
    long number = strtol(word, &end, 10);
    if (end == word || *end || number < 0 || number > INT32_MAX)
        give_up("%s: '%s' in the line '# %s' is not a size", which->path, word, which->scale);
    return (int)number;
}

static void add_setting(bench_t *bench, wide_case_t *which, const char *name, const char *word)
{
    int value = number_in(which, word);
    if (strcmp(name, "nz") != 0 && value > LEAST_SIZE)
        value = (int)fmax(LEAST_SIZE, floor((double)value / bench->shrink));
    LIST_PUSH(&bench->arena, which->settings, (setting_t){name, value});
}

static void read_word(bench_t *bench, wide_case_t *which, char *word)
{
    static const char *const sizes[] = {"nx", "ny", "nz"};
    char *equals = strchr(word, '=');
    if (equals) {
        *equals = '\0';
        add_setting(bench, which, word, equals + 1);
    } else if (strncmp(word, ICOSAHEDRON, strlen(ICOSAHEDRON)) == 0) {
        int level = number_in(which, word + strlen(ICOSAHEDRON)) - ilogb(bench->shrink);
        which->mesh = arena_format(&bench->arena, ICOSAHEDRON "%d", level > 1 ? level : 1);
    } else if (which->settings.count < COUNT_OF(sizes)) {
        add_setting(bench, which, sizes[which->settings.count], word);
    } else {
        give_up("%s: the line '# %s' has more than three sizes", which->path, which->scale);
    }
}

static wide_case_t read_case(bench_t *bench, const char *path, const char *scale)
{
    arena_t *arena = &bench->arena;
    int length = (int)(strlen(path) - strlen(FOLDER SUFFIX));
    const char *bytes = comment_after(arena, path, "bytes");
    wide_case_t which = {.name = arena_format(arena, "%.*s", length, path + strlen(FOLDER)),
                         .path = arena_format(arena, "%s", path),
                         .scale = scale,
                         .bytes = bytes ? strtod(bytes, NULL) : 0};
    char *words = comment_after(arena, path, scale);
    if (!words)
        give_up("%s needs a line such as '# %s 64 64 40'", path, scale);
    for (char *word; (word = strsep(&words, " \t\r\n"));)
        if (*word)
            read_word(bench, &which, word);
    return which;
}

case_list_t cases_read(bench_t *bench)
{
    case_list_t cases = {0};
    glob_t files;
    if (glob(FOLDER "*" SUFFIX, 0, NULL, &files) != 0)
        return cases;
    for (size_t n = 0; n < files.gl_pathc; n++) {
        LIST_PUSH(&bench->arena, cases, read_case(bench, files.gl_pathv[n], "small"));
        LIST_PUSH(&bench->arena, cases, read_case(bench, files.gl_pathv[n], "large"));
    }
    globfree(&files);
    return cases;
}

bool case_start(const wide_case_t *which, sundog_context *context, trial_t *trial)
{
    *trial = (trial_t){0};
    MUST(sundog_program_create(&trial->program));
    FOR_EACH (setting, which->settings)
        MUST(sundog_program_set(trial->program, setting->name, setting->value));
    return (!which->mesh || sundog_program_read_mesh(trial->program, which->mesh) == SUNDOG_OK) &&
           sundog_program_load(trial->program, which->path) == SUNDOG_OK &&
           sundog_run_create(context, trial->program, NULL, &trial->run) == SUNDOG_OK;
}
