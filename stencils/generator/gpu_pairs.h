/* GPU kernels in which a thread has two neighbouring columns, and moves 16 bytes at a time. Where
 * arithmetic is light, that keeps more bytes on their way than any number of rows does. */
#ifndef SUNDOG_STENCILS_GENERATOR_GPU_PAIRS_H
#define SUNDOG_STENCILS_GENERATOR_GPU_PAIRS_H

#include "stencils/generator/generator.h"

/* Whether a parallel kernel can be written so. Its rows must be known to be aligned. */
bool pairs_suit(const generator_t *generator);

launch_t pairs_write(generator_t *generator);

#endif
