#include "halo/mesh/blocks.h"

#include <limits.h>
#include <stdlib.h>

#include "stencils/generator/mesh.h"

/* ---- Places ---- */

range_t mesh_blocks_own(const mesh_blocks_t *blocks, int block, int location)
{
    const int *start = blocks->partition->of[location].start;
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

int mesh_blocks_owner(const mesh_blocks_t *blocks, int location, int place)
{
    return count_up_to(blocks->partition->of[location].start, blocks->count, place) - 1;
}

int mesh_blocks_index(const mesh_blocks_t *blocks, int block, int location, int place)
{
    const int *start = &blocks->partition->of[location].start[block];
    if (place >= start[0] && place < start[1])
        return place - start[0];
    const int_list_t *halo = &blocks->halos[location][block];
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

static const neighbourhood_t *neighbourhood_of(const mesh_blocks_t *blocks, int number)
{
    return &blocks->base.domain->connectivity->neighbourhoods.items[number];
}

/* The place in a slot of the element at a place, or NO_NEIGHBOUR. */
static int neighbour_place(const mesh_blocks_t *blocks, const neighbourhood_t *around, int place,
                           int slot)
{
    int neighbour =
        table_row(&around->table, blocks->partition->of[around->from].order[place])[slot];
    return neighbour == NO_NEIGHBOUR ? neighbour
                                     : blocks->partition->of[around->to].place[neighbour];
}

static void add_foreign_neighbours(arena_t *arena, const mesh_blocks_t *blocks,
                                   const neighbourhood_t *around, range_t own, int place,
                                   int_list_t *found)
{
    for (int slot = 0; slot < around->table.width; slot++) {
        int neighbour = neighbour_place(blocks, around, place, slot);
        if (neighbour != NO_NEIGHBOUR && (neighbour < own.begin || neighbour >= own.end))
            LIST_PUSH(arena, *found, neighbour);
    }
}

static int_list_t ring_places(const mesh_blocks_t *blocks, const ring_t *ring, int block)
{
    const neighbourhood_t *around = neighbourhood_of(blocks, ring->neighbourhood);
    range_t from = mesh_blocks_own(blocks, block, around->from);
    range_t own = mesh_blocks_own(blocks, block, around->to);
    arena_t scratch = {0};
    int_list_t found = {0};
    for (int place = from.begin; place < from.end && blocks->count > 1; place++)
        add_foreign_neighbours(&scratch, blocks, around, own, place, &found);
    if (ring->before >= 0)
        FOR_EACH (place, blocks->rings.items[ring->before].places[block])
            add_foreign_neighbours(&scratch, blocks, around, own, *place, &found);
    found = sorted_set(blocks->arena, found);
    arena_free(&scratch);
    return found;
}

int mesh_blocks_ring(mesh_blocks_t *blocks, int path)
{
    const path_t *last = &blocks->base.domain->connectivity->paths.items[path];
    ring_t ring = {.before = last->before ? mesh_blocks_ring(blocks, last->before) : -1,
                   .neighbourhood = last->neighbourhood,
                   .is_empty = true};
    if (last->before && ring.before < 0)
        return -1;
    FOR_EACH (known, blocks->rings)
        if (known->before == ring.before && known->neighbourhood == ring.neighbourhood)
            return (int)(known - blocks->rings.items);
    if (blocks->rings.count == MOST_RINGS) {
        fail("the program reads through more than %d different sequences of neighbourhoods; store "
             "some of its sums in temps",
             MOST_RINGS);
        return -1;
    }
    ring.places = ARENA_NEW(blocks->arena, int_list_t, blocks->count);
    for (int block = 0; block < blocks->count; block++) {
        ring.places[block] = ring_places(blocks, &ring, block);
        ring.is_empty &= !ring.places[block].count;
    }
    LIST_PUSH(blocks->arena, blocks->rings, ring);
    return blocks->rings.count - 1;
}

int_list_t mesh_blocks_halo(arena_t *arena, const mesh_blocks_t *blocks, int block, uint64_t rings)
{
    arena_t scratch = {0};
    int_list_t all = {0};
    for (int ring = 0; ring < blocks->rings.count; ring++)
        if (rings >> ring & 1)
            FOR_EACH (place, blocks->rings.items[ring].places[block])
                LIST_PUSH(&scratch, all, *place);
    all = sorted_set(arena, all);
    arena_free(&scratch);
    return all;
}

/* ---- Arrays and tables ---- */

static void find_halos(mesh_blocks_t *blocks, int location)
{
    uint64_t rings = 0;
    for (int ring = 0; ring < blocks->rings.count; ring++)
        if (neighbourhood_of(blocks, blocks->rings.items[ring].neighbourhood)->to == location)
            rings |= (uint64_t)1 << ring;
    blocks->halos[location] = ARENA_NEW(blocks->arena, int_list_t, blocks->count);
    for (int block = 0; block < blocks->count; block++) {
        int_list_t halo = mesh_blocks_halo(blocks->arena, blocks, block, rings);
        blocks->halos[location][block] = halo;
        blocks->most_held[location] =
            max_int(blocks->most_held[location],
                    range_count(mesh_blocks_own(blocks, block, location)) + halo.count);
    }
}

static bool is_used(const mesh_blocks_t *blocks, int neighbourhood)
{
    FOR_EACH (ring, blocks->rings)
        if (ring->neighbourhood == neighbourhood)
            return true;
    return false;
}

bool mesh_blocks_finish(mesh_blocks_t *blocks, storage_t *storage)
{
    int count = TABLES_OF_NEIGHBOURS + blocks->base.domain->connectivity->neighbourhoods.count;
    for (int location = 0; location < LOCATION_COUNT; location++)
        find_halos(blocks, location);
    int64_t size = count;
    for (int table = 0; table < count && size <= INT_MAX; table++) {
        int number = table - TABLES_OF_NEIGHBOURS;
        int width = number < 0                ? 1
                    : is_used(blocks, number) ? neighbourhood_of(blocks, number)->table.width
                                              : 0;
        LIST_PUSH(blocks->arena, blocks->starts, (int)size + width);
        size +=
            (1L + blocks->most_held[number < 0 ? table : neighbourhood_of(blocks, number)->from]) *
            width;
    }
    *storage = mesh_storage(blocks->base.domain, blocks->most_held, size);
    return size <= INT_MAX ||
           fail("a block's tables of neighbours have more than 2^31 entries; use more blocks");
}

static int place_at(const mesh_blocks_t *blocks, int block, int location, int index)
{
    range_t own = mesh_blocks_own(blocks, block, location);
    const int_list_t *halo = &blocks->halos[location][block];
    int beyond = index - range_count(own);
    if (index < 0 || beyond >= halo->count)
        return NO_NEIGHBOUR;
    return beyond < 0 ? own.begin + index : halo->items[beyond];
}

static void fill_neighbours(const mesh_blocks_t *blocks, int block, const neighbourhood_t *around,
                            int *rows)
{
    int *entry = rows - around->table.width;
    for (int index = -1; index < blocks->most_held[around->from]; index++) {
        int place = place_at(blocks, block, around->from, index);
        for (int slot = 0; slot < around->table.width; slot++) {
            int neighbour = place < 0 ? place : neighbour_place(blocks, around, place, slot);
            *entry++ =
                neighbour < 0 ? neighbour : mesh_blocks_index(blocks, block, around->to, neighbour);
        }
    }
}

sundog_array mesh_blocks_find_table(const decomposition_t *decomp, int path, void *tables)
{
    const mesh_blocks_t *blocks = (const mesh_blocks_t *)decomp;
    const connectivity_t *connectivity = blocks->base.domain->connectivity;
    sundog_array table = path_table(connectivity, path);
    table.data = tables;
    table.offset =
        blocks->starts.items[TABLES_OF_NEIGHBOURS + connectivity->paths.items[path].neighbourhood];
    return table;
}

void mesh_blocks_fill_tables(const decomposition_t *decomp, int block, int *tables)
{
    const mesh_blocks_t *blocks = (const mesh_blocks_t *)decomp;
    for (int table = 0; table < blocks->starts.count; table++) {
        int *rows = tables + (tables[table] = blocks->starts.items[table]);
        int number = table - TABLES_OF_NEIGHBOURS;
        for (int index = -1; number < 0 && index < blocks->most_held[table]; index++) {
            int place = place_at(blocks, block, table, index);
            rows[index] = place < 0 ? place : blocks->partition->of[table].order[place];
        }
        if (number >= 0 && is_used(blocks, number))
            fill_neighbours(blocks, block, neighbourhood_of(blocks, number), rows);
    }
}
