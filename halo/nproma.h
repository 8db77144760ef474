/* Computing in a host array that is laid out like ICON's, as (nproma, nlev, nblks).
 *
 * The rank's plane is one list, cut into pieces of nproma columns. The array's shape is that of the
 * uncut list, so within a piece only its start is wrong, by a jump. Whatever works on such an array
 * therefore goes through its box piece by piece, and adds the jump. That is possible as long as no
 * column looks at another. For all other arrays, the one piece is the whole box. */
#ifndef SUNDOG_HALO_NPROMA_H
#define SUNDOG_HALO_NPROMA_H

#include "halo/host_arrays.h"

/* The field's array, if it is in pieces and not copied; or else NULL, which the others take too. */
const host_array_t *nproma_array(const plan_t *plan, int field);

/* The part of `box` after `piece` that lies in one piece of each array. The first comes after an
 * empty one, and an empty one after the last. */
box_t nproma_next(const host_array_t *const *arrays, int count, box_t box, box_t piece);

#define FOR_EACH_PIECE(piece, arrays, count, box)                                                  \
    for (box_t piece = nproma_next(arrays, count, box, region_nothing()); !region_is_empty(piece); \
         piece = nproma_next(arrays, count, box, piece))

/* In elements. */
int64_t nproma_jump(const host_array_t *array, box_t piece);

#endif
