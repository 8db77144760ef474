/* Copying a box between two arrays in main memory that may have any strides, as a host model's do.
 * pack.h has the copies of halos, whose rows are contiguous. */
#ifndef SUNDOG_HALO_STRIDED_COPY_H
#define SUNDOG_HALO_STRIDED_COPY_H

#include "halo/copy.h"

/* The copy has a source, and no negations. */
void copy_strided(const sd_copy *copy);

#endif
