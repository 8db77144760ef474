#include "runtime/api/point_map.h"

#include <stdlib.h>
#include <string.h>

static size_t word_count(const point_map_t *map)
{
    return (size_t)map->level_words * (size_t)map->levels;
}

static const point_map_t *holder_of(const point_map_t *map)
{
    return map->same ? map->same : map;
}

static const uint64_t *level_of(const point_map_t *map, int level)
{
    return holder_of(map)->words + (map->levels > 1 ? level : 0) * map->level_words;
}

bool point_map_create(point_map_t *map, engine_t *engine, const program_t *program, int field)
{
    map->field = field;
    map->levels = domain_size(&program->domain, program->fields.items[field].axes, AXIS_K);
    map->level_words = engine->functions->level_words(engine, field);
    map->words = calloc(word_count(map) + 1, sizeof(uint64_t));
    return map->words ||
           fail("there is no memory to check '%s' for NaNs", program->fields.items[field].name);
}

void point_map_clear(point_map_t *map)
{
    if (map->count && !map->same)
        memset(map->words, 0, sizeof(uint64_t) * word_count(map));
    map->count = 0;
    map->hash = 0;
    map->same = NULL;
}

void point_map_add(point_map_t *map, const point_map_t *more)
{
    for (int level = 0; level < map->levels && more->count; level++) {
        const uint64_t *words = level_of(more, level);
        for (int64_t n = 0; n < map->level_words; n++)
            map->words[level * map->level_words + n] |= words[n];
    }
    map->count += more->count;
}

static int64_t sum_over(MPI_Comm ranks, int64_t count)
{
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, ranks);
    return count;
}

int64_t point_map_count(MPI_Comm ranks, const point_map_t *map)
{
    return sum_over(ranks, map->count);
}

int64_t point_map_excess(MPI_Comm ranks, const point_map_t *map, const point_map_t *other)
{
    int64_t count = 0;
    for (int level = 0; level < other->levels && map->count && holder_of(map) != holder_of(other);
         level++) {
        const uint64_t *words = level_of(map, level), *others = level_of(other, level);
        for (int64_t n = 0; n < map->level_words; n++)
            count += words[n] ? __builtin_popcountll(words[n] & ~others[n]) : 0;
    }
    return sum_over(ranks, count);
}
