/* Tables of formatted figures, which the terminal and the HTML page both show. */
#ifndef SUNDOG_PROFILE_TABLE_H
#define SUNDOG_PROFILE_TABLE_H

#include "profile/journal.h"
#include "support/text.h"

enum { MOST_COLUMNS = 10, NO_ACTIVITY = -1 };

typedef struct table_row {
    const char *name;
    int activity;
    double share;                    /* from 0 to 1; rows are sorted by it */
    const char *cells[MOST_COLUMNS]; /* the figures */
} table_row_t;

typedef struct table {
    const char *title;
    const char *subject;                    /* the heading of the names */
    const char *headings[MOST_COLUMNS + 1]; /* ended by NULL */
    LIST(table_row_t) rows;
    const char *note; /* or NULL */
} table_t;

/* The largest share first; rows of equal share keep their order. */
void table_sort(table_t *table);

/* Names come last on a line, as those of fused stages are long. */
void table_print(const table_t *table, text_t *text);

/* These give "-" for NaN and infinity. */
const char *words_for_time(arena_t *arena, double nanoseconds);
const char *words_for_bytes(arena_t *arena, double bytes, const char *suffix);

/* Such as "within a node: 5.00 GB/s after 0.80 us". */
const char *words_for_link(arena_t *arena, const link_t links[LINK_COUNT], int way);

#endif
