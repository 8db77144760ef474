#include "halo/mesh_blocks.h"

#include <limits.h>
#include <stdlib.h>

#include "stencils/generator/mesh.h"
#include "support/error.h"

patches_t *patches_create(arena_t *arena, const grid_t *grid, const partition_t *partition)
{
    patches_t patches = {arena, grid, partition,
                         .block_count = partition->ranks * partition->blocks_per_rank};
    return arena_copy(arena, &patches, sizeof(patches));
}

/* ---- Places ---- */

range_t patches_own(const patches_t *patches, int block, int location)
{
    const int *start = patches->partition->of[location].start;
    return range_make(start[block], start[block + 1], 1);
}

/* How many of the ascending numbers are at most `value`. */
static int count_up_to(const int *numbers, int count, int value)
{
    int low = 0;
    while (low < count) {
        int middle = low + (count - low) / 2;
        if (numbers[middle] <= value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

int patches_owner(const patches_t *patches, int location, int place)
{
    return count_up_to(patches->partition->of[location].start, patches->block_count, place) - 1;
}

int patches_index(const patches_t *patches, int block, int location, int place)
{
    const int *start = &patches->partition->of[location].start[block];
    if (place >= start[0] && place < start[1])
        return place - start[0];
    const int_list_t *halo = &patches->halos[location][block];
    int last = count_up_to(halo->items, halo->count, place) - 1;
    return last >= 0 && halo->items[last] == place ? start[1] - start[0] + last : NO_NEIGHBOUR;
}

static int compare_places(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int_list_t sorted_set(arena_t *arena, int_list_t places)
{
    if (!places.count)
        return (int_list_t){0};
    qsort(places.items, (size_t)places.count, sizeof(int), compare_places);
    int count = 1;
    FOR_EACH (place, places)
        if (*place != places.items[count - 1])
            places.items[count++] = *place;
    return (int_list_t){arena_copy(arena, places.items, sizeof(int) * (size_t)count), count, count};
}

/* ---- Rings ---- */

static const neighbourhood_t *neighbourhood_of(const patches_t *patches, int number)
{
    return &patches->grid->topology->neighbourhoods.items[number];
}

/* The place in a slot of the element at a place, or NO_NEIGHBOUR. */
static int neighbour_place(const patches_t *patches, const neighbourhood_t *around, int place,
                           int slot)
{
    int neighbour =
        table_row(&around->table, patches->partition->of[around->from].order[place])[slot];
    return neighbour == NO_NEIGHBOUR ? neighbour
                                     : patches->partition->of[around->to].place[neighbour];
}

static void add_foreign_neighbours(arena_t *arena, const patches_t *patches,
                                   const neighbourhood_t *around, range_t own, int place,
                                   int_list_t *found)
{
    for (int slot = 0; slot < around->table.width; slot++) {
        int neighbour = neighbour_place(patches, around, place, slot);
        if (neighbour != NO_NEIGHBOUR && (neighbour < own.begin || neighbour >= own.end))
            LIST_PUSH(arena, *found, neighbour);
    }
}

static int_list_t ring_places(const patches_t *patches, const ring_t *ring, int block)
{
    const neighbourhood_t *around = neighbourhood_of(patches, ring->neighbourhood);
    range_t from = patches_own(patches, block, around->from);
    range_t own = patches_own(patches, block, around->to);
    arena_t scratch = {0};
    int_list_t found = {0};
    for (int place = from.begin; place < from.end && patches->block_count > 1; place++)
        add_foreign_neighbours(&scratch, patches, around, own, place, &found);
    if (ring->before >= 0)
        FOR_EACH (place, patches->rings.items[ring->before].places[block])
            add_foreign_neighbours(&scratch, patches, around, own, *place, &found);
    found = sorted_set(patches->arena, found);
    arena_free(&scratch);
    return found;
}

int patches_ring(patches_t *patches, int path)
{
    const path_t *last = &patches->grid->topology->paths.items[path];
    ring_t ring = {.before = last->before ? patches_ring(patches, last->before) : -1,
                   .neighbourhood = last->neighbourhood,
                   .is_empty = true};
    if (last->before && ring.before < 0)
        return -1;
    FOR_EACH (known, patches->rings)
        if (known->before == ring.before && known->neighbourhood == ring.neighbourhood)
            return (int)(known - patches->rings.items);
    if (patches->rings.count == MOST_RINGS) {
        fail("the program reads through more than %d different sequences of neighbourhoods; store "
             "some of its sums in temps",
             MOST_RINGS);
        return -1;
    }
    ring.places = ARENA_NEW(patches->arena, int_list_t, patches->block_count);
    for (int block = 0; block < patches->block_count; block++) {
        ring.places[block] = ring_places(patches, &ring, block);
        ring.is_empty &= !ring.places[block].count;
    }
    LIST_PUSH(patches->arena, patches->rings, ring);
    return patches->rings.count - 1;
}

int_list_t patches_halo(arena_t *arena, const patches_t *patches, int block, ring_set_t rings)
{
    arena_t scratch = {0};
    int_list_t all = {0};
    for (int ring = 0; ring < patches->rings.count; ring++)
        if (rings >> ring & 1)
            FOR_EACH (place, patches->rings.items[ring].places[block])
                LIST_PUSH(&scratch, all, *place);
    all = sorted_set(arena, all);
    arena_free(&scratch);
    return all;
}

/* ---- Arrays and tables ---- */

static void find_halos(patches_t *patches, int location)
{
    ring_set_t rings = 0;
    for (int ring = 0; ring < patches->rings.count; ring++)
        if (neighbourhood_of(patches, patches->rings.items[ring].neighbourhood)->to == location)
            rings |= (ring_set_t)1 << ring;
    patches->halos[location] = ARENA_NEW(patches->arena, int_list_t, patches->block_count);
    for (int block = 0; block < patches->block_count; block++) {
        int_list_t halo = patches_halo(patches->arena, patches, block, rings);
        patches->halos[location][block] = halo;
        patches->most_held[location] =
            max_int(patches->most_held[location],
                    range_count(patches_own(patches, block, location)) + halo.count);
    }
}

static bool is_used(const patches_t *patches, int neighbourhood)
{
    FOR_EACH (ring, patches->rings)
        if (ring->neighbourhood == neighbourhood)
            return true;
    return false;
}

bool patches_finish(patches_t *patches, storage_t *storage)
{
    int count = TABLES_OF_NEIGHBOURS + patches->grid->topology->neighbourhoods.count;
    for (int location = 0; location < LOCATION_COUNT; location++)
        find_halos(patches, location);
    int64_t size = count;
    for (int table = 0; table < count && size <= INT_MAX; table++) {
        int number = table - TABLES_OF_NEIGHBOURS;
        int width = number < 0                 ? 1
                    : is_used(patches, number) ? neighbourhood_of(patches, number)->table.width
                                               : 0;
        LIST_PUSH(patches->arena, patches->starts, (int)size + width);
        size += (1L +
                 patches->most_held[number < 0 ? table : neighbourhood_of(patches, number)->from]) *
                width;
    }
    *storage = mesh_storage(patches->grid, patches->most_held, size);
    return size <= INT_MAX ||
           fail("a block's tables of neighbours have more than 2^31 entries; use more blocks");
}

static int place_at(const patches_t *patches, int block, int location, int index)
{
    range_t own = patches_own(patches, block, location);
    const int_list_t *halo = &patches->halos[location][block];
    int beyond = index - range_count(own);
    if (index < 0 || beyond >= halo->count)
        return NO_NEIGHBOUR;
    return beyond < 0 ? own.begin + index : halo->items[beyond];
}

static void fill_neighbours(const patches_t *patches, int block, const neighbourhood_t *around,
                            int *rows)
{
    int *entry = rows - around->table.width;
    for (int index = -1; index < patches->most_held[around->from]; index++) {
        int place = place_at(patches, block, around->from, index);
        for (int slot = 0; slot < around->table.width; slot++) {
            int neighbour = place < 0 ? place : neighbour_place(patches, around, place, slot);
            *entry++ =
                neighbour < 0 ? neighbour : patches_index(patches, block, around->to, neighbour);
        }
    }
}

sundog_array patches_table(const patches_t *patches, int path, void *tables)
{
    const topology_t *topology = patches->grid->topology;
    sundog_array table = path_table(topology, path);
    table.data = tables;
    table.offset =
        patches->starts.items[TABLES_OF_NEIGHBOURS + topology->paths.items[path].neighbourhood];
    return table;
}

void patches_fill_tables(const patches_t *patches, int block, int *tables)
{
    for (int table = 0; table < patches->starts.count; table++) {
        int *rows = tables + (tables[table] = patches->starts.items[table]);
        int number = table - TABLES_OF_NEIGHBOURS;
        for (int index = -1; number < 0 && index < patches->most_held[table]; index++) {
            int place = place_at(patches, block, table, index);
            rows[index] = place < 0 ? place : patches->partition->of[table].order[place];
        }
        if (number >= 0 && is_used(patches, number))
            fill_neighbours(patches, block, neighbourhood_of(patches, number), rows);
    }
}
