/* What an input fills: a field or a field array, a scalar, or a column of a list of points, which
 * is named as in "rivers.flow". Reading knows only fields. So the other two are described as small
 * fields, and filled through a stand-in for the engine. */
#ifndef SUNDOG_RUNTIME_IO_FORCING_TARGET_H
#define SUNDOG_RUNTIME_IO_FORCING_TARGET_H

#include "runtime/io/clock.h"
#include "runtime/io/collection/collection.h"

typedef enum { TARGET_FIELDS, TARGET_SCALAR, TARGET_COLUMN } target_kind_t;

typedef struct input_target {
    engine_t stand_in;
    target_kind_t kind;
    ncvar_t stored; /* `first` is the number of the scalar or of the column, if it is one */
    point_list_t *list;

    engine_t *engine; /* to fill it through */
    run_clock_t *clock;
    bool is_root;
    double *column, *declared; /* the values at the list's points: now, and in the program */
} input_target_t;

/* Fails with the names that there are. `name` must last. */
bool target_find(input_target_t *target, const program_t *program, const char *name);

/* Readies a target, which must no longer move, to be filled in the run that has this clock. */
void target_attach(input_target_t *target, arena_t *arena, run_clock_t *clock, bool is_root);

/* A column's values are the program's own, so the first gives it back those that it had. The
 * second hands that duty on to a later input of the same target. */
void target_detach(input_target_t *target);
void target_take_over(input_target_t *target, const input_target_t *earlier);

/* Whether the first has all that the second has. */
bool target_covers(const input_target_t *whole, const input_target_t *part);

/* For a column, from the collection's open file. If both the file and the list name their points,
 * this gives the order in which to read them, or fails. The caller holds the netCDF lock. */
bool target_order_points(const input_target_t *target, collection_t *collection, orders_t *orders);

#endif
