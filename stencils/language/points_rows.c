#include "stencils/language/points_rows.h"

#include <string.h>

static void pass_character(location_t *at)
{
    const char *c = text_at(*at);
    at->line += c[0] == '\n' || (c[0] == '\r' && c[1] != '\n');
    at->offset += c[0] != '\0';
}

void pass_line(location_t *at)
{
    at->offset += (int)strcspn(text_at(*at), "\r\n");
    for (int line = at->line; at->line == line && *text_at(*at);)
        pass_character(at);
}

void pass_blanks(location_t *at, char separator)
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
    cell_t cell = {arena_allocate(arena, length + 1), *at, 0};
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
    cell.lines = at->line - cell.at.line;
    while (kept && strchr(BLANKS, cell.text[kept - 1]))
        cell.text[--kept] = '\0';
    cell.text += strspn(cell.text, BLANKS);
    return cell;
}

row_t read_row(checker_t *checker, location_t *at, char separator)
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

bool at_comment(location_t at)
{
    pass_blanks(&at, ' ');
    return *text_at(at) == '#';
}
