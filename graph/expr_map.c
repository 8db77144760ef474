#include "graph/expr_map.h"

typedef struct expr_entry {
    const expr_t *key;
    int number;
} expr_entry_t;

static expr_entry_t *probe(const expr_map_t *map, const expr_t *key)
{
    for (uint64_t place = key->bookkeeping->hash;; place++) {
        expr_entry_t *entry = &map->entries[place % (uint64_t)map->capacity];
        if (!entry->key || entry->key == key)
            return entry;
    }
}

int *expr_map_at(arena_t *arena, expr_map_t *map, const expr_t *key)
{
    if (2 * map->count >= map->capacity) {
        expr_map_t old = *map;
        map->capacity = old.capacity ? 2 * old.capacity : 16;
        map->entries = ARENA_NEW(arena, expr_entry_t, map->capacity);
        for (int n = 0; n < old.capacity; n++)
            if (old.entries[n].key)
                *probe(map, old.entries[n].key) = old.entries[n];
    }
    expr_entry_t *entry = probe(map, key);
    map->count += !entry->key;
    entry->key = key;
    return &entry->number;
}
