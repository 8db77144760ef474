/* A hash table from expressions to numbers. A pool holds each expression once, so the pointer is
 * the key. */
#ifndef SUNDOG_GRAPH_EXPR_MAP_H
#define SUNDOG_GRAPH_EXPR_MAP_H

#include "stencils/dag.h"

/* A map starts as {0}. */
typedef struct expr_map {
    struct expr_entry *entries;
    int count, capacity;
} expr_map_t;

/* The key's number, which is 0 if the key is new. The address holds until the next call. */
int *expr_map_at(arena_t *arena, expr_map_t *map, const expr_t *key);

#endif
