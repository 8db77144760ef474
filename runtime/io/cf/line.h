/* Comparing two coordinates of one dimension each, such as the latitudes of two files. They may
 * have the same points in any order and any units, with longitudes taken modulo 360; or be
 * staggered, which is to say that one has its points half way between those of the other. */
#ifndef SUNDOG_RUNTIME_IO_CF_LINE_H
#define SUNDOG_RUNTIME_IO_CF_LINE_H

#include "runtime/io/cf/variable.h"

/* How a dimension of a new input lies to that of an old one. */
typedef enum relation {
    RELATION_UNKNOWN, /* there is nothing to compare */
    RELATION_OTHER,
    RELATION_STAGGERED,
    RELATION_SAME
} relation_t;

/* Points are the same if they differ by less than this part of their spacing, and angles also by
 * less than so many degrees. That allows for coordinates that were rounded to two decimals. */
#define SAME_SPACINGS 0.01
#define SAME_DEGREES 0.011

/* Unless the relation is unknown or other, new[order[n]] belongs at index n. `shifts` are the
 * rotations to prefer where a staggered longitude could be east or west of its cell. */
relation_t line_compare(const cf_variable_t *old, const cf_variable_t *new,
                        const int_list_t *shifts, int *order);

/* Whether it only numbers the points, from 0 or from 1 and in either direction. */
bool line_is_index(const cf_variable_t *variable);

/* Whether both have units, and of the same quantity. */
bool lines_have_one_quantity(const cf_variable_t *a, const cf_variable_t *b);

/* What makes the values of `own` comparable with those of `other`, times its own such factor. */
double line_factor(const cf_variable_t *own, const cf_variable_t *other);

/* Adds whole periods to the values and bounds of `new`, which has been put in order, so that they
 * run beside those of `old`. */
void line_unwrap(const cf_variable_t *old, cf_variable_t *new);

/* Fills in the order that starts at `first` and goes round an axis of `size` points, in either
 * direction. Where the last point `repeats` the first, it does so in the new order too. */
void order_make(int *order, int size, int first, bool reversed, bool repeats);

#endif
