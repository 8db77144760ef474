/* Moves columns of a field between an array outside the blocks of a mesh and the blocks that hold
 * those elements, on whichever ranks. Values travel as doubles, a limited number at a time.
 *
 * A rank sends when it likes, and the holders receive whenever they send too, or wait for the end
 * of the sending. So ranks may read files in slabs of their own, and nothing piles up. Fetching is
 * collective: the ranks ask each other for elements, all to all. */
#ifndef SUNDOG_RUNTIME_TASKS_MESH_COLUMNS_H
#define SUNDOG_RUNTIME_TASKS_MESH_COLUMNS_H

#include "runtime/tasks/state.h"

typedef struct columns {
    int field;
    box_t box;          /* the columns along i, and their levels */
    const int *numbers; /* of the element that each i stands for; NULL if i is that number */
    const bool *sent;   /* for each i, whether it is sent; NULL if all are */

    /* The box's first point is at `before` in a list, which may be cut into pieces of `nproma`. */
    sundog_host_array array;
} columns_t;

/* Where the array has a point of the box, in elements. */
int64_t columns_position(const columns_t *columns, int i, int k);

/* The first waits until the other ranks have taken their values, which they do in either of these.
 * The second is collective, and must be the next collective call after the first. */
void columns_send(tasks_t *tasks, const columns_t *columns);
void columns_finish_sending(tasks_t *tasks);

/* Collective, with the same levels on all ranks. */
void columns_fetch(tasks_t *tasks, const columns_t *columns);

#endif
