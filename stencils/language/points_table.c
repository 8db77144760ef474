/* Reading a list of points from a table in a text file, as editors and spreadsheets save them.
 * Where a table could be read in two ways, it is refused with the line and what to write instead.
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "stencils/language/declare.h"
#include "stencils/language/points_rows.h"
#include "support/numerals.h"

/* In the order in which they are tried. */
static const char SEPARATORS[] = ",;\t| ";

typedef struct points_table {
    checker_t *checker;
    point_list_t *list;
    char separator;
    int width;                   /* the cells of a row */
    int name_cell;               /* or -1 */
    int *cells;                  /* of each of a point's numbers */
    location_t body;             /* after the header, if there is one */
    bool has_points, has_commas; /* as the decimal mark of a number that leaves no doubt */
    bool names_could_be_indices;
} points_table_t;

/* ---- Cells ---- */

static bool is_number(const char *text)
{
    return numeral_read(text, numeral_decimal_mark(text), &(double){0});
}

/* A note in quotes may have several lines. But a quote that is never closed swallows rows, up to
 * the next quote in the file. */
static void check_quotes(const points_table_t *table, row_t row)
{
    const char stops[] = {table->separator, ' ', '\t', '\0'};
    FOR_EACH (cell, row) {
        if (!cell->lines)
            continue;
        char *rest = arena_format(&table->checker->scratch, "%s", cell->text);
        int numbers = 0, separators = 0;
        for (const char *c = rest; *c; c++)
            separators += *c == table->separator;
        while (rest)
            numbers += is_number(strsep(&rest, stops));
        int count = point_number_count(table->checker, table->list);
        if (numbers >= count && separators >= table->width - 1)
            refuse(table->checker, cell->at,
                   "this quote is not closed until line %d, and takes in what looks like another "
                   "point. Close it, or put the cell on one line",
                   cell->at.line + cell->lines);
    }
}

/* ---- The columns ---- */

static bool is_called(const cell_t *cell, const char *name)
{
    const char *in_full = !strcmp(name, "lon")   ? "longitude"
                          : !strcmp(name, "lat") ? "latitude"
                                                 : name;
    return !strcasecmp(cell->text, name) || !strcasecmp(cell->text, in_full);
}

static int find_cell(checker_t *checker, row_t row, const char *name, bool only_once)
{
    int found = -1;
    for (int n = 0; n < row.count; n++) {
        if (!is_called(&row.items[n], name))
            continue;
        if (found >= 0 && only_once)
            refuse(checker, row.items[n].at, "two columns are called '%s'", name);
        found = n;
    }
    return found;
}

static void take_header(points_table_t *table, location_t at)
{
    checker_t *checker = table->checker;
    table->body = at;
    row_t header = read_row(checker, &table->body, table->separator);
    table->width = header.count;
    check_quotes(table, header);
    table->name_cell = find_cell(checker, header, "name", true);
    if (table->name_cell < 0)
        table->name_cell = find_cell(checker, header, "station", true);
    for (int n = 0; n < point_number_count(checker, table->list); n++) {
        const char *name = point_number_name(checker, table->list, n);
        table->cells[n] = find_cell(checker, header, name, true);
        if (table->cells[n] < 0)
            refuse(checker, at, "this header has no column '%s'; '%s' needs %s", name,
                   table->list->name, point_number_names(checker, table->list));
    }
}

/* The first row from here on that is neither empty nor a comment. */
static row_t next_row(const points_table_t *table, location_t at)
{
    row_t row = {0};
    while (*text_at(at) && !row.count) {
        if (at_comment(at))
            pass_line(&at);
        else
            row = read_row(table->checker, &at, table->separator);
    }
    return row;
}

/* The numbers in that row, and its cells. */
static int count_numbers(const points_table_t *table, location_t at, int *width)
{
    row_t row = next_row(table, at);
    int count = 0;
    FOR_EACH (cell, row)
        count += is_number(cell->text);
    *width = row.count;
    return count;
}

/* Gives the list the first form whose horizontal numbers the row names, if there is one. */
static bool take_form(const points_table_t *table, row_t row)
{
    point_form_t forms[MOST_POINT_FORMS];
    point_list_t *list = table->list;
    for (int n = 0, count = point_forms(table->checker, forms); n < count; n++) {
        list->form = forms[n];
        bool named = true;
        for (int number = 0; number < point_horizontal_count(list); number++)
            named &= find_cell(table->checker, row, point_number_name(table->checker, list, number),
                               false) >= 0;
        if (named)
            return true;
    }
    return false;
}

/* A header names a position, such as i and j, and numbers follow it. It may be a comment, if the
 * rows are as wide as it is. */
static bool try_header(points_table_t *table, location_t at)
{
    checker_t *checker = table->checker;
    bool comment = at_comment(at);
    at.offset += comment ? (int)strspn(text_at(at), BLANKS "#") : 0;
    location_t after = at;
    row_t row = read_row(checker, &after, table->separator);
    if (!take_form(table, row))
        return false;
    int width, numbers = count_numbers(table, after, &width);
    if (comment ? width != row.count || numbers < point_horizontal_count(table->list)
                : width && !numbers && table->separator == ' ')
        return false;
    take_header(table, at);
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

/* Decimal commas can look like separators, as in "3,5;2,25". But then a later cell is no number. */
static bool ends_with_numbers(row_t row, int count)
{
    for (int n = row.count > count; n < row.count; n++)
        if (!is_number(row.items[n].text))
            return false;
    return row.count >= count;
}

/* Without a header, a row has just a point's numbers, perhaps after its name. If the first has too
 * few, the separator that gives it the most cells makes the best message. */
static void find_plain_columns(points_table_t *table)
{
    int count = point_number_count(table->checker, table->list), widest = 0;
    char likeliest = SEPARATORS[0];
    for (const char *separator = SEPARATORS; *separator; separator++) {
        table->separator = *separator;
        row_t row = next_row(table, table->body);
        bool enough = ends_with_numbers(row, count);
        if (enough || row.count > widest) {
            widest = row.count;
            likeliest = *separator;
        }
        if (enough)
            break;
    }
    table->separator = likeliest;
    table->width = widest;
    table->name_cell = table->width > count ? 0 : -1;
    table->width = count + table->name_cell + 1;
    for (int n = 0; n < count; n++)
        table->cells[n] = n + table->name_cell + 1;
}

/* ---- Comments ---- */

/* Where a word stands in a line, or -1. */
static int place_of_word(const char *line, const char *word)
{
    size_t length = strlen(word);
    for (const char *c = line; !ends_line(*c); c++)
        if (strncasecmp(c, word, length) == 0 && (c == line || !isalnum((unsigned char)c[-1])) &&
            !isalnum((unsigned char)c[length]))
            return (int)(c - line);
    return -1;
}

/* A comment that lists the columns is no header if it has more words, or other separators than the
 * rows. It must then agree with the order in which they are read. */
static void check_listed_order(const points_table_t *table, location_t at)
{
    checker_t *checker = table->checker;
    int count = point_number_count(checker, table->list), places[count];
    for (int n = 0; n < count; n++)
        if ((places[n] = place_of_word(text_at(at), point_number_name(checker, table->list, n))) <
            0)
            return;
    for (int n = 1; n < count; n++)
        for (int other = 0; other < n; other++)
            if ((places[other] < places[n]) != (table->cells[other] < table->cells[n]))
                refuse(
                    checker, at,
                    "this comment names the columns in another order than they would be read in. "
                    "Make it a header, with one cell for each column and the rows' separator");
}

/* A name may begin with '#', as in "#2 well". Between blanks, only one with a digit after it does.
 */
static void check_not_a_point(const points_table_t *table, location_t at)
{
    checker_t *checker = table->checker;
    pass_blanks(&at, ' ');
    char next = text_at(at)[1];
    if (table->separator == ' ' ? !isdigit((unsigned char)next) : strchr(BLANKS "#", next) != NULL)
        return;
    location_t rest = at;
    rest.offset += table->separator == ' ';
    row_t row = read_row(checker, &rest, table->separator);
    for (int n = 0; n < point_number_count(checker, table->list); n++)
        if (!row.items || table->cells[n] == 0 || table->cells[n] >= row.count ||
            !is_number(row.items[table->cells[n]].text))
            return;
    refuse(checker, at,
           "this could be a comment, or a point whose name begins with '#'. Put the name in double "
           "quotes, or a blank after the '#' of a comment");
}

/* ---- The points ---- */

static void note_decimal_marks(points_table_t *table)
{
    for (location_t at = table->body; *text_at(at);) {
        if (at_comment(at)) {
            pass_line(&at);
            continue;
        }
        row_t row = read_row(table->checker, &at, table->separator);
        for (int n = 0; n < point_number_count(table->checker, table->list); n++) {
            const char *text = table->cells[n] < row.count ? row.items[table->cells[n]].text : "";
            table->has_points |= numeral_decimal_mark(text) == '.';
            table->has_commas |= numeral_decimal_mark(text) == ',';
        }
    }
}

/* For a number like 1,250, the table's other numbers tell what its mark is. If none does, there is
 * only custom: decimal commas go with semicolons, and decimal points with the rest. */
static char decimal_mark_of(const points_table_t *table, const cell_t *cell)
{
    char mark = numeral_decimal_mark(cell->text);
    if (mark != NUMERAL_AMBIGUOUS)
        return mark;
    if (table->has_points != table->has_commas)
        return table->has_points ? '.' : ',';
    mark = strchr(cell->text, ',') ? ',' : '.';
    if (table->has_points || (mark == ',') != (table->separator == ';'))
        refuse(table->checker, cell->at,
               "in %s, the '%c' could be a decimal mark or could group thousands. Add a 0 after a "
               "decimal fraction, and write thousands without a mark",
               cell->text, mark);
    return mark;
}

/* Whether a row's first two cells could be a position. On a mesh they could be any coordinates. */
static bool starts_with_position(const points_table_t *table, row_t row)
{
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        const char *text = row.items[axis].text;
        char mark = numeral_decimal_mark(text);
        double index;
        if (!numeral_read(text, mark == NUMERAL_AMBIGUOUS && strchr(text, ',') ? ',' : mark,
                          &index) ||
            (table->list->form == BY_INDICES &&
             !(index > -1 && index < table->checker->domain->size[axis])))
            return false;
    }
    return true;
}

static void read_point(points_table_t *table, row_t row, const char *advice)
{
    checker_t *checker = table->checker;
    int count = point_number_count(checker, table->list);
    check_quotes(table, row);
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
        if (!numeral_read(cell->text, decimal_mark_of(table, cell), &numbers[n]))
            refuse(checker, cell->at, "'%s' must be a number, such as 12 or -0.5e3. %s", name,
                   advice);
        places[n] = cell->at;
    }
    table->names_could_be_indices =
        table->names_could_be_indices && starts_with_position(table, row);
    bool named = table->name_cell >= 0 && table->name_cell < row.count;
    add_point(checker, table->list, named ? row.items[table->name_cell].text : "", numbers, places);
}

static void read_rows(points_table_t *table, const char *advice)
{
    for (location_t at = table->body; *text_at(at);) {
        if (at_comment(at)) {
            check_not_a_point(table, at);
            check_listed_order(table, at);
            pass_line(&at);
            continue;
        }
        row_t row = read_row(table->checker, &at, table->separator);
        if (row.count)
            read_point(table, row, advice);
    }
}

/* A spreadsheet's row of totals may happen to lie in the grid. */
static void check_not_a_total(checker_t *checker, const point_list_t *list)
{
    if (list->points.count < 3)
        return;
    const point_t *last = &list->points.items[list->points.count - 1];
    double sum = 0;
    for (const point_t *point = list->points.items; point < last; point++)
        sum += point->position[AXIS_I];
    if ((strcasestr(last->name, "total") || strncasecmp(last->name, "sum", 3) == 0) &&
        fabs(sum - last->position[AXIS_I]) <= 1e-6 * fabs(sum))
        refuse(checker, last->at,
               "this row, '%s', looks like the sum of those above it. Remove it, or if it is a "
               "point, give it another name",
               last->name);
}

/* Such as "i and j", or "cell, or lon and lat". */
static const char *header_words(checker_t *checker, const point_list_t *list)
{
    point_form_t forms[MOST_POINT_FORMS];
    text_t words = {.arena = &checker->arena};
    point_list_t other = *list;
    for (int n = 0, count = point_forms(checker, forms); n < count; n++) {
        other.form = forms[n];
        for (int number = 0; number < point_horizontal_count(&other); number++)
            text_add(&words, "%s%s",
                     number ? " and "
                     : n    ? ", or "
                            : "",
                     point_number_name(checker, &other, number));
    }
    return text_string(&words);
}

void read_points(checker_t *checker, point_list_t *list, const source_t *source)
{
    points_table_t table = {
        .checker = checker,
        .list = list,
        .cells = ARENA_NEW(&checker->arena, int, AXIS_COUNT + list->declared_columns),
        .body = {source, 1, 0}};
    const char *advice = "A cell that holds the separator stands in double quotes";
    point_form_t plain = list->form;
    if (!find_header(&table)) {
        list->form = plain;
        find_plain_columns(&table);
        table.names_could_be_indices = table.name_cell == 0;
        advice = checker_format(checker,
                                "No header names the columns %s, so each row must have %s, "
                                "perhaps after a name",
                                header_words(checker, list), point_number_names(checker, list));
    }
    note_decimal_marks(&table);
    read_rows(&table, advice);
    check_not_a_total(checker, list);
    if (table.names_could_be_indices && list->points.count)
        refuse(checker, table.body,
               "each row has one number more than %s. The first could be a name, or the last could "
               "be another column; add a header that names them",
               point_number_names(checker, list));
}
