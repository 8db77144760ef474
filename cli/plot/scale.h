/* Scales: from values to colours, and round numbers to label them with.
 * They compute in long double, where the difference of two doubles cannot overflow. */
#ifndef SUNDOG_CLI_PLOT_SCALE_H
#define SUNDOG_CLI_PLOT_SCALE_H

#include "cli/plot/canvas.h"

enum { SCALE_COLOURS = 256, MOST_TICKS = 16 };

typedef struct scale {
    long double low, high; /* equal for a constant field, which gets the middle colour */
    colour_t colours[SCALE_COLOURS];
} scale_t;

/* Diverging and centred on 0 if the values go well to both sides of it, else sequential. */
scale_t scale_make(double least, double most);

/* From 0 at the low end to 1 at the high end. */
double scale_fraction(const scale_t *scale, long double value);
colour_t scale_colour(const scale_t *scale, double fraction);

typedef struct ticks {
    int count;
    long double values[MOST_TICKS];
    char labels[MOST_TICKS][40];
} ticks_t;

/* The multiples, from `low` to `high`, of a step of 1, 2 or 5 times a power of ten. There are at
 * most `intervals` steps. With `whole`, they are integers and written out in full. */
ticks_t ticks_choose(long double low, long double high, int intervals, bool whole);

#endif
