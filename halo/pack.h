/* Packing and unpacking: a segment as a copy between a block's array and a message, or another
 * array. */
#ifndef SUNDOG_HALO_PACK_H
#define SUNDOG_HALO_PACK_H

#include "halo/copy.h"
#include "halo/copy_listed.h"
#include "halo/plan.h"

/* One end of a copy: the array of the block that owns `block`, or with NULL there, a message. */
typedef struct copy_end {
    void *data;
    const box_t *block;
} copy_end_t;

/* For a constant, `from` has no data. */
sd_copy segment_copy(const plan_t *plan, const segment_t *segment, copy_end_t from, copy_end_t to);

void copy_on_cpu(const sd_copy *copy);

/* Those from `first` to before `end` of `count` nearly equal parts of a copy on the CPU. */
sd_copy copy_slice(sd_copy copy, int first, int end, int count);

/* Of the copy of a segment with these points, the rows that `part` has. */
sd_copy copy_part(sd_copy copy, box_t points, box_t part);

/* The copy of a listed segment, whose elements have the indices in `list`. */
typedef struct listed_copy {
    sd_listed sizes;
    char *array, *message;
    const int *list;
} listed_copy_t;

listed_copy_t segment_listed_copy(const plan_t *plan, const segment_t *segment, copy_end_t from,
                                  copy_end_t to, const int *list);
void listed_copy_on_cpu(const listed_copy_t *copy);

/* The GPU's kernels for both kinds of copy, to follow the generators' headers. */
const char *copy_source(void);

#endif
