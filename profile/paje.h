/* Sorts and repairs StarPU's merged trace, so that the strict Paje reader, pj_dump, accepts it. */
#ifndef SUNDOG_PROFILE_PAJE_H
#define SUNDOG_PROFILE_PAJE_H

#include <stdbool.h>

bool paje_repair(const char *merged_path, const char *path);

#endif
