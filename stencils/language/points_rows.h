/* Splits the text of a table of points into rows and cells. Cells may stand in double quotes, and
 * lines may end in any of the usual ways. A separator of ' ' stands for any run of blanks. */
#ifndef SUNDOG_STENCILS_LANGUAGE_POINTS_ROWS_H
#define SUNDOG_STENCILS_LANGUAGE_POINTS_ROWS_H

#include "stencils/language/checker.h"

#define BLANKS " \t"

typedef struct cell {
    char *text;
    location_t at;
    int lines; /* that a cell in quotes goes on for, after its first */
} cell_t;

typedef LIST(cell_t) row_t;

static inline const char *text_at(location_t at)
{
    return at.source->text + at.offset;
}

static inline bool ends_line(char c)
{
    return !c || c == '\r' || c == '\n';
}

void pass_line(location_t *at);
void pass_blanks(location_t *at, char separator);
bool at_comment(location_t at);

/* Moves past a row, and gives its cells without the empty ones at its end. They last until the next
 * row is read. Between blanks, a comment may follow the cells. */
row_t read_row(checker_t *checker, location_t *at, char separator);

#endif
