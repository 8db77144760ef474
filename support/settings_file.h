/* A file of settings: lines of `name = value`, or a Fortran namelist as it is.
 *
 * A file is a namelist if one of its lines starts a group, such as `&physics`. Then, as in Fortran,
 * only what is inside groups counts, and names may be in any case. Values are numbers, also with
 * Fortran's exponents and kinds, and logicals, which stand for 1 and 0. */
#ifndef SUNDOG_SUPPORT_SETTINGS_FILE_H
#define SUNDOG_SUPPORT_SETTINGS_FILE_H

#include "support/error.h"

typedef struct file_setting {
    const char *name;
    double value;
    const char *path, *dimension; /* if the value is that one's length, as in "nx = sea.nc:lon" */
    int line, group;              /* both count from 1; outside a namelist, the group is 0 */
} file_setting_t;

typedef LIST(file_setting_t) file_settings_t;

/* `path` is for messages. */
bool settings_parse(arena_t *arena, const char *path, const char *text, size_t size,
                    file_settings_t *settings);

bool settings_read(arena_t *arena, const char *path, file_settings_t *settings);

#endif
