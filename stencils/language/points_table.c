/* Reading a list of points from a table in a text file, as editors and spreadsheets save them. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stencils/language/declare.h"

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

/* In the order in which they are tried. A space stands for any run of blanks. */
static const char SEPARATORS[] = ",;\t| ";

typedef struct cell {
    char *text;
    location_t at;
} cell_t;

typedef LIST(cell_t) row_t;

typedef struct points_table {
    checker_t *checker;
    point_list_t *list;
    char separator;
    int width;       /* the cells of a row */
    int name_cell;   /* or -1 */
    int *cells;      /* of each of a point's numbers */
    location_t body; /* after the header, if there is one */
} points_table_t;

/* ---- Rows and cells ---- */

static const char *text_at(location_t at)
{
    return at.source->text + at.offset;
}

static bool ends_line(char c)
{
    return !c || strchr(LINE_ENDS, c);
}

static void pass_character(location_t *at)
{
    const char *c = text_at(*at);
    at->line += c[0] == '\n' || (c[0] == '\r' && c[1] != '\n');
    at->offset += c[0] != '\0';
}

static void pass_line(location_t *at)
{
    at->offset += (int)strcspn(text_at(*at), LINE_ENDS);
    for (int line = at->line; at->line == line && *text_at(*at);)
        pass_character(at);
}

static void pass_blanks(location_t *at, char separator)
{
    at->offset += (int)strspn(text_at(*at), separator == '\t' ? " " : BLANKS);
}

/* The length of the cell in double quotes that starts here, or 0 if none does. */
static size_t quoted_length(const char *text)
{
    for (size_t n = 1; text[0] == '"' && text[n]; n++)
        if (text[n] == '"' && text[++n] != '"')
            return n;
    return 0;
}

static cell_t read_cell(arena_t *arena, location_t *at, char separator)
{
    const char *text = text_at(*at);
    const char stops[] = {'\r', '\n', separator, separator == ' ' ? '\t' : '\0', '\0'};
    size_t quoted = quoted_length(text), length = quoted + strcspn(text + quoted, stops), kept = 0;
    cell_t cell = {arena_allocate(arena, length + 1), *at};
    for (size_t n = 0; n < length; n++) {
        pass_character(at);
        bool is_quote = n < quoted && text[n] == '"';
        if (is_quote && (n == 0 || n == quoted - 1))
            continue;
        cell.text[kept++] = ends_line(text[n]) ? ' ' : text[n];
        if (is_quote) {
            pass_character(at);
            n++;
        }
    }
    while (kept && strchr(BLANKS, cell.text[kept - 1]))
        cell.text[--kept] = '\0';
    cell.text += strspn(cell.text, BLANKS);
    return cell;
}

/* Moves past a row, and gives its cells without the empty ones at its end. They last until the next
 * row is read. Between blanks, a comment may follow the cells. */
static row_t read_row(checker_t *checker, location_t *at, char separator)
{
    arena_free(&checker->scratch);
    row_t row = {0};
    for (pass_blanks(at, separator); !ends_line(*text_at(*at)); pass_blanks(at, separator)) {
        if (*text_at(*at) == '#' && separator == ' ')
            break;
        LIST_PUSH(&checker->scratch, row, read_cell(&checker->scratch, at, separator));
        at->offset += *text_at(*at) == separator;
    }
    pass_line(at);
    while (row.count && !row.items[row.count - 1].text[0])
        row.count--;
    return row;
}

static bool at_comment(location_t at)
{
    pass_blanks(&at, ' ');
    return *text_at(at) == '#';
}

/* Where commas do not separate the cells, one may be the decimal mark; and Fortran writes 1.5D3. */
static bool read_number(const points_table_t *table, const char *text, double *number)
{
    char plain[LIMIT_NAME_LENGTH + 1], *end;
    size_t length = strlen(text);
    const char *allowed = table->separator == ',' ? "0123456789+-.eEdD" : "0123456789+-.,eEdD";
    if (!length || length >= sizeof(plain) || strspn(text, allowed) < length)
        return false;
    for (size_t n = 0; n <= length; n++)
        plain[n] = text[n] == ',' ? '.' : text[n] == 'd' || text[n] == 'D' ? 'e' : text[n];
    locale_t neutral = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *number = strtod_l(plain, &end, neutral);
    freelocale(neutral);
    return !*end && isfinite(*number);
}

/* ---- The columns ---- */

static int find_cell(checker_t *checker, row_t row, const char *name, bool only_once)
{
    int found = -1;
    for (int n = 0; n < row.count; n++) {
        if (strcasecmp(row.items[n].text, name) != 0)
            continue;
        if (found >= 0 && only_once)
            refuse(checker, row.items[n].at, "two columns are called '%s'", name);
        found = n;
    }
    return found;
}

static void take_header(points_table_t *table, row_t header)
{
    checker_t *checker = table->checker;
    table->width = header.count;
    table->name_cell = find_cell(checker, header, "name", true);
    if (table->name_cell < 0)
        table->name_cell = find_cell(checker, header, "station", true);
    for (int n = 0; n < point_number_count(checker, table->list); n++) {
        const char *name = point_number_name(checker, table->list, n);
        table->cells[n] = find_cell(checker, header, name, true);
        if (table->cells[n] < 0)
            refuse(checker, header.items[0].at, "this header has no column '%s'; '%s' needs %s",
                   name, table->list->name, point_number_names(checker, table->list));
    }
}

/* The numbers in the first row from here on that is neither empty nor a comment, and its cells. */
static int count_numbers(const points_table_t *table, location_t at, int *width)
{
    row_t row = {0};
    while (*text_at(at) && !row.count) {
        if (at_comment(at))
            pass_line(&at);
        else
            row = read_row(table->checker, &at, table->separator);
    }
    int count = 0;
    double number;
    FOR_EACH (cell, row)
        count += read_number(table, cell->text, &number);
    *width = row.count;
    return count;
}

/* A header has the cells i and j, and numbers follow it. It may be a comment, if the rows are as
 * wide as it is. */
static bool try_header(points_table_t *table, location_t at)
{
    checker_t *checker = table->checker;
    bool comment = at_comment(at);
    at.offset += comment ? (int)strspn(text_at(at), BLANKS "#") : 0;
    location_t after = at;
    row_t row = read_row(checker, &after, table->separator);
    if (find_cell(checker, row, "i", false) < 0 || find_cell(checker, row, "j", false) < 0)
        return false;
    int width, numbers = count_numbers(table, after, &width);
    if (comment ? width != row.count || numbers < 2 : width && !numbers && table->separator == ' ')
        return false;
    table->body = at;
    take_header(table, read_row(checker, &table->body, table->separator));
    return true;
}

/* Looks no further than the first row that could be a point's. Whatever comes before is a title. */
static bool find_header(points_table_t *table)
{
    enum { MOST_TITLE_LINES = 1000 };
    for (location_t at = table->body; *text_at(at) && at.line <= MOST_TITLE_LINES; pass_line(&at)) {
        bool has_numbers = false;
        for (const char *separator = SEPARATORS; *separator; separator++) {
            int width;
            table->separator = *separator;
            if (try_header(table, at))
                return true;
            has_numbers |= !at_comment(at) && !ends_line(*text_at(at)) &&
                           count_numbers(table, at, &width) >= 2 &&
                           count_numbers(table, at, &width) >= width - 1;
        }
        if (has_numbers)
            break;
    }
    return false;
}

/* Without a header, a row has just a point's numbers, perhaps after its name. */
static void find_plain_columns(points_table_t *table)
{
    int count = point_number_count(table->checker, table->list);
    for (const char *separator = SEPARATORS; *separator; separator++) {
        table->separator = *separator;
        if (count_numbers(table, table->body, &table->width) >= count || !table->width)
            break;
    }
    table->name_cell = table->width > count ? 0 : -1;
    table->width = count + table->name_cell + 1;
    for (int n = 0; n < count; n++)
        table->cells[n] = n + table->name_cell + 1;
}

/* ---- The points ---- */

static void read_point(const points_table_t *table, row_t row, const char *advice)
{
    checker_t *checker = table->checker;
    int count = point_number_count(checker, table->list);
    if (row.count > table->width || (table->separator == ' ' && row.count < table->width))
        refuse(checker, row.items[0].at, "this row has %s, where %d are expected. %s",
               counted(checker, row.count, "cell"), table->width, advice);
    double *numbers = ARENA_NEW(&checker->scratch, double, count);
    location_t *places = ARENA_NEW(&checker->scratch, location_t, count);
    for (int n = 0; n < count; n++) {
        const char *name = point_number_name(checker, table->list, n);
        if (table->cells[n] >= row.count || !row.items[table->cells[n]].text[0])
            refuse(checker, row.items[0].at, "this row has no value for '%s'", name);
        const cell_t *cell = &row.items[table->cells[n]];
        if (!read_number(table, cell->text, &numbers[n]))
            refuse(checker, cell->at, "'%s' must be a number, such as 12 or -0.5e3. %s", name,
                   advice);
        places[n] = cell->at;
    }
    bool named = table->name_cell >= 0 && table->name_cell < row.count;
    add_point(checker, table->list, named ? row.items[table->name_cell].text : "", numbers, places);
}

void read_points(checker_t *checker, point_list_t *list, const source_t *source)
{
    points_table_t table = {.checker = checker,
                            .list = list,
                            .cells =
                                ARENA_NEW(&checker->arena, int, point_number_count(checker, list)),
                            .body = {source, 1, 0}};
    const char *advice = "A cell that holds the separator stands in double quotes";
    if (!find_header(&table)) {
        find_plain_columns(&table);
        advice = checker_format(checker,
                                "No header names the columns i and j, so each row must have %s, "
                                "perhaps after a name",
                                point_number_names(checker, list));
    }
    for (location_t at = table.body; *text_at(at);) {
        if (at_comment(at)) {
            pass_line(&at);
            continue;
        }
        row_t row = read_row(checker, &at, table.separator);
        if (row.count)
            read_point(&table, row, advice);
    }
}
