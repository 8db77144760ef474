/* Finding variables and dimensions in the groups of a netCDF-4 file, by the rules of CF. A name
 * with slashes is a path, from the root if it starts with one. A plain name is looked for in the
 * group that refers to it, and then in those above. */
#ifndef SUNDOG_RUNTIME_IO_CF_GROUPS_H
#define SUNDOG_RUNTIME_IO_CF_GROUPS_H

#include <stdbool.h>

#include "support/arena.h"

/* The netCDF ids of a group, and of a variable or a dimension in it. */
typedef struct cf_place {
    int group, id;
} cf_place_t;

bool cf_find_variable(int group, const char *name, cf_place_t *place);
bool cf_find_dimension(int group, const char *name, cf_place_t *place);

/* Such as "/ocean/surface". */
const char *cf_group_path(arena_t *arena, int group);

/* The first variables of a file, with their paths, for a message. */
const char *cf_list_variables(arena_t *arena, int netcdf);

#endif
