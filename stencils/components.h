/* The fields that a host model's array stands for: all the components of a field array, or one
 * field.
 */
#ifndef SUNDOG_STENCILS_COMPONENTS_H
#define SUNDOG_STENCILS_COMPONENTS_H

#include "stencils/program.h"

typedef struct components {
    const char *name;
    int first, count;
    int dimension_count, size[MOST_EXTRA_DIMS];
} components_t;

/* Fails as program_find_field does. */
bool components_find(const program_t *program, const char *name, components_t *found);

#endif
