/* Planes on the chip. A thread block that goes through the levels of a parallel kernel keeps its
 * tile of the fields that are read at many points, with their halos, in a ring of levels. The next
 * level is copied in while one is computed. */
#ifndef SUNDOG_STENCILS_GENERATOR_GPU_SHARED_PLANES_H
#define SUNDOG_STENCILS_GENERATOR_GPU_SHARED_PLANES_H

#include "stencils/generator/body.h"

typedef struct planes {
    int_list_t fields;
    box_t shifts; /* the hull of their reads, and along i of whole copies */
    int reads, element_bytes, bytes;
} planes_t;

/* Those of the kernel's bulk, for a variant. There are none unless all fit. */
planes_t planes_find(arena_t *arena, const generator_t *generator, const variant_t *variant);

/* Before the first level, and at the start of each. All threads must come to them, with a variable
 * k, and a `level` that counts from 0. */
void planes_fill(generator_t *generator, const planes_t *planes);
void planes_advance(generator_t *generator, const planes_t *planes);

/* The value of a read, or NULL if its field has no planes. */
const char *planes_value(const generator_t *generator, const planes_t *planes, const expr_t *read);

#endif
