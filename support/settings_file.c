#include "support/settings_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/units.h"

enum { MOST_BYTES = 1 << 20, MOST_SETTINGS = 10000, MOST_QUOTED = 60 };

#define BLANKS " \t\f\v"
#define LINE_ENDS "\r\n"

typedef struct parser {
    arena_t *arena;
    const char *path, *next;
    int line, group;
    bool is_namelist;
    file_settings_t *settings;
} parser_t;

/* ---- Words ---- */

static void skip_line(parser_t *parser)
{
    parser->next += strcspn(parser->next, LINE_ENDS);
    parser->next += parser->next[0] == '\r';
    parser->next += parser->next[0] == '\n';
    parser->line++;
}

/* Passes over these characters, and over comments and the ends of lines. */
static void skip(parser_t *parser, const char *characters)
{
    while (*(parser->next += strspn(parser->next, characters)) &&
           strchr("!#" LINE_ENDS, *parser->next))
        skip_line(parser);
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

static bool starts_assignment(const char *text)
{
    size_t length = name_length(text);
    return length && text[length + strspn(text + length, BLANKS)] == '=';
}

static bool starts_group(const char *line)
{
    line += strspn(line, BLANKS);
    return (line[0] == '&' || line[0] == '$') && name_length(line + 1);
}

static bool ends_group(const parser_t *parser)
{
    return parser->is_namelist && parser->next[0] && strchr("/&$", parser->next[0]);
}

static bool refuse(const parser_t *parser, const char *fault)
{
    size_t length = strcspn(parser->next, LINE_ENDS);
    return fail("line %d of '%s' has '%.*s' %s", parser->line, parser->path,
                (int)(length < MOST_QUOTED ? length : MOST_QUOTED), parser->next, fault);
}

/* ---- Values ---- */

/* "2.5", "2.5d-3" or "2.5_dp". */
static bool read_number(char *word, double *value)
{
    char *kind = strchr(word, '_'), *exponent = strpbrk(word, "dDqQ"), *end = NULL;
    if (kind && !name_length(kind + 1) && (strlen(kind) > 3 || !isdigit((unsigned char)kind[1])))
        return false;
    word[strcspn(word, "_")] = '\0';
    if (exponent)
        *exponent = 'e';
    *value = strtod(word, &end);
    return end > word && !*end && !word[strspn(word, "0123456789+-.eE")] && isfinite(*value);
}

static bool read_logical(const char *word, double *value)
{
    *value = word_is_among(word, "t .t .t. true .true .true.");
    return *value != 0 || word_is_among(word, "f .f .f. false .false .false.");
}

/* Compilers write "1*2.5", with a count of repeats, and "1.0-100", with no room for the letter. */
static char *in_plain_spelling(arena_t *arena, char *word)
{
    word += strncmp(word, "1*", 2) == 0 ? 2 : 0;
    int sign = strspn(word, "+-") > 0, end = sign + (int)strspn(word + sign, "0123456789.");
    bool lacks_letter = memchr(word, '.', (size_t)end) && strspn(word + end, "+-") == 1 &&
                        strspn(word + end + 1, "0123456789") == 3;
    return lacks_letter ? arena_format(arena, "%.*se%s", end, word, word + end) : word;
}

static bool take_value(parser_t *parser, file_setting_t *setting)
{
    size_t length = strcspn(parser->next, parser->is_namelist ? BLANKS LINE_ENDS ",;!#/&$"
                                                              : BLANKS LINE_ENDS ",;!#");
    char *word = arena_format(parser->arena, "%.*s", (int)length, parser->next);
    word = parser->is_namelist ? in_plain_spelling(parser->arena, word) : word;
    char *colon = parser->is_namelist ? NULL : strrchr(word, ':');
    if (colon && colon > word && colon[1]) {
        *colon = '\0';
        setting->path = word;
        setting->dimension = colon + 1;
    } else if (!read_logical(word, &setting->value) && !read_number(word, &setting->value)) {
        return refuse(parser, arena_format(parser->arena,
                                           "for '%s', which needs one finite number "
                                           "or a logical",
                                           setting->name));
    }
    parser->next += length;
    return true;
}

/* ---- Assignments ---- */

/* Fortran's groups each have their own variables, but a program has only one of each name. */
static bool add_setting(parser_t *parser, file_setting_t setting)
{
    FOR_EACH (old, *parser->settings)
        if (old->group != setting.group && old->value != setting.value &&
            strcasecmp(old->name, setting.name) == 0)
            return fail("lines %d and %d of '%s' give '%s' different values in two groups",
                        old->line, setting.line, parser->path, setting.name);
    LIST_PUSH(parser->arena, *parser->settings, setting);
    return parser->settings->count <= MOST_SETTINGS ||
           fail("'%s' has more than %d settings", parser->path, MOST_SETTINGS);
}

/* In a namelist, a name without a value keeps its default. */
static bool take_assignment(parser_t *parser)
{
    if (!starts_assignment(parser->next))
        return refuse(parser, "where NAME = VALUE should be; each name takes one number, with a "
                              "decimal point and no unit");
    file_setting_t setting = {
        arena_format(parser->arena, "%.*s", (int)name_length(parser->next), parser->next),
        .line = parser->line, .group = parser->group};
    parser->next = strchr(parser->next, '=') + 1;
    parser->next += strspn(parser->next, BLANKS);
    if (parser->is_namelist) {
        skip(parser, BLANKS);
        if (parser->next[0] == ',' || ends_group(parser) || starts_assignment(parser->next))
            return true;
    }
    return take_value(parser, &setting) && add_setting(parser, setting);
}

static bool take_assignments(parser_t *parser)
{
    for (skip(parser, BLANKS ",;"); parser->next[0] && !ends_group(parser);
         skip(parser, BLANKS ",;"))
        if (!take_assignment(parser))
            return false;
    return true;
}

/* "dt = 1/3" would end its group, and silently drop the rest. */
static bool take_group(parser_t *parser)
{
    int line = parser->line;
    parser->group++;
    parser->next += strspn(parser->next, BLANKS) + 1;
    parser->next += name_length(parser->next);
    if (!take_assignments(parser))
        return false;
    const char *end = parser->next;
    bool is_named_end = end[0] && !strncasecmp(end + 1, "end", 3) && name_length(end + 1) == 3;
    if (!end[0] || (starts_group(end) && !is_named_end))
        return fail("the group that starts in line %d of '%s' has no '/' at its end", line,
                    parser->path);
    parser->next += end[0] != '/' && is_named_end ? 4 : 1;
    parser->next += strspn(parser->next, BLANKS);
    if (!isdigit((unsigned char)parser->next[0]))
        return true;
    parser->next = end;
    return refuse(parser, "at the end of a group; a value is one number");
}

bool settings_parse(arena_t *arena, const char *path, const char *text, size_t size,
                    file_settings_t *settings)
{
    if (memchr(text, '\0', size))
        return fail("'%s' is not UTF-8 text; save it as that", path);
    text = arena_format(arena, "%.*s", (int)size, text);
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    parser_t parser = {arena, path, text, .line = 1, .settings = settings};
    for (parser_t scout = parser; scout.next[0]; skip_line(&scout))
        parser.is_namelist |= starts_group(scout.next);
    if (!parser.is_namelist)
        return take_assignments(&parser);
    while (parser.next[0]) {
        if (!starts_group(parser.next))
            skip_line(&parser);
        else if (!take_group(&parser))
            return false;
    }
    return true;
}

bool settings_read(arena_t *arena, const char *path, file_settings_t *settings)
{
    FILE *file = fopen(path, "rbe");
    char *text = ARENA_NEW(arena, char, MOST_BYTES + 1);
    size_t size = file ? fread(text, 1, MOST_BYTES + 1, file) : 0;
    bool read = (file && !ferror(file)) || fail("cannot read '%s': %s", path, strerror(errno));
    if (file)
        fclose(file);
    if (read && size > MOST_BYTES)
        return fail("'%s' has more than 1 MiB, which is too much for settings", path);
    return read && settings_parse(arena, path, text, size, settings);
}
