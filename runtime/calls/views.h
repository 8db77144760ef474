/* The caller's arrays in one call, cut into a view for each field. */
#ifndef SUNDOG_RUNTIME_CALLS_VIEWS_H
#define SUNDOG_RUNTIME_CALLS_VIEWS_H

#include "runtime/calls/routine.h"

typedef struct view {
    const char *name;
    int field;
    sundog_type type;
    char *origin; /* where the index (0, 0, 0) would be, which may be outside the array */
    int64_t stride[AXIS_COUNT];
    box_t held;    /* all the indices that the array has */
    box_t points;  /* those of them that the field has; not empty */
    box_t written; /* those of them that the step assigns */
} view_t;

typedef LIST(view_t) view_list_t;

/* The most that a call can have. */
int views_room(const routine_t *routine, const sundog_call_arguments *arguments);

/* Fills a list that has that room. Fails with a wrong call if an array does not fit its field, or
 * if what is written of one overlaps another. */
bool views_make(const routine_t *routine, const sundog_call_arguments *arguments,
                view_list_t *views);

/* The address of the first point of a box, in an array with this origin. */
static inline char *first_of_box(char *origin, const int64_t stride[AXIS_COUNT], sundog_type type,
                                 box_t box)
{
    int64_t position = 0;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        position += box.along[axis].begin * stride[axis];
    return origin + position * type_size(type);
}

#endif
