/* Coordinates that are text, such as the names of tracers along an extra dimension. */
#ifndef SUNDOG_RUNTIME_IO_CF_LABELS_H
#define SUNDOG_RUNTIME_IO_CF_LABELS_H

#include "runtime/io/cf/variable.h"

/* Those of a field along its dimension of this name; or NULL. */
const cf_variable_t *labels_along(const cf_variable_t *field, const char *own_name);

/* The order in which new[order[n]] is old[n], in any case; NULL unless both have the same labels.
 */
const int *labels_match(arena_t *arena, const cf_variable_t *old, const cf_variable_t *new);

#endif
