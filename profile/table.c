#include "profile/table.h"

#include <math.h>
#include <string.h>

void table_sort(table_t *table)
{
    table_row_t *rows = table->rows.items;
    for (int n = 1; n < table->rows.count; n++) {
        table_row_t row = rows[n];
        int place = n;
        for (; place > 0 && rows[place - 1].share < row.share; place--)
            rows[place] = rows[place - 1];
        rows[place] = row;
    }
}

static void print_line(text_t *text, const int *widths, const char *const *cells, const char *name)
{
    for (int column = 0; widths[column]; column++)
        text_add(text, "  %*s", widths[column], cells[column]);
    text_add(text, "  %s\n", name);
}

void table_print(const table_t *table, text_t *text)
{
    int widths[MOST_COLUMNS + 1] = {0};
    for (int column = 0; table->headings[column]; column++) {
        widths[column] = (int)strlen(table->headings[column]);
        FOR_EACH (row, table->rows)
            widths[column] = (int)fmax(widths[column], (double)strlen(row->cells[column]));
    }
    text_add(text, "\n%s\n", table->title);
    print_line(text, widths, table->headings, table->subject);
    FOR_EACH (row, table->rows)
        print_line(text, widths, row->cells, row->name);
    if (table->note)
        text_add(text, "  %s\n", table->note);
}

/* Three digits, in the unit that suits them. Each unit is a thousand of the one before. */
static const char *in_units(arena_t *arena, double value, const char *const *units,
                            const char *suffix)
{
    if (!isfinite(value))
        return "-";
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return arena_format(arena, "%.*f %s%s", decimals, value, *units, suffix);
}

const char *words_for_time(arena_t *arena, double nanoseconds)
{
    return in_units(arena, nanoseconds / 1000, (const char *[]){"us", "ms", "s", NULL}, "");
}

const char *words_for_bytes(arena_t *arena, double bytes, const char *suffix)
{
    return in_units(arena, bytes, (const char *[]){"B", "kB", "MB", "GB", "TB", NULL}, suffix);
}

const char *words_for_link(arena_t *arena, const link_t links[LINK_COUNT], int way)
{
    return arena_format(arena, "%s: %s after %s",
                        way == WITHIN_NODE ? "within a node" : "between nodes",
                        words_for_bytes(arena, (double)links[way].bandwidth, "/s"),
                        words_for_time(arena, (double)links[way].latency));
}
