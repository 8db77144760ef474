/* Sliding windows. A GPU thread that goes through the levels of a parallel kernel keeps the values
 * of some columns in registers, and loads only the newest of each at every level. */
#ifndef SUNDOG_STENCILS_GENERATOR_GPU_REGISTER_WINDOWS_H
#define SUNDOG_STENCILS_GENERATOR_GPU_REGISTER_WINDOWS_H

#include "stencils/generator/body.h"

typedef struct slide {
    expr_t read;    /* at the lowest of its shifts along k */
    int length;     /* from there to the highest */
    int read_count; /* of those shifts that are read */
} slide_t;

typedef LIST(slide_t) slide_list_t;

/* The most useful windows of the kernel's bulk, with up to variant.window values in all. */
slide_list_t slides_find(generator_t *generator);

/* Before the first level, and at the start of each. The code has variables i, first (its row) and
 * k. */
void slides_fill(generator_t *generator, const slide_list_t *slides);
void slides_advance(generator_t *generator, const slide_list_t *slides);

/* The value of a read, or NULL if it is in no window. */
const char *slides_value(const generator_t *generator, const slide_list_t *slides,
                         const expr_t *read);

#endif
