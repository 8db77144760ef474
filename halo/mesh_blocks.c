#include "halo/mesh_blocks.h"

#include <limits.h>
#include <stdlib.h>

#include "stencils/generator/mesh.h"
#include "support/error.h"

mesh_blocks_t *mesh_blocks_create(arena_t *arena, const domain_t *domain,
                                  const partition_t *partition)
{
    mesh_blocks_t mesh_blocks = {arena, domain, partition,
                                 .block_count = partition->ranks * partition->blocks_per_rank};
    return arena_copy(arena, &mesh_blocks, sizeof(mesh_blocks));
}

/* ---- Places ---- */

range_t mesh_blocks_own(const mesh_blocks_t *mesh_blocks, int block, int location)
{
    const int *start = mesh_blocks->partition->of[location].start;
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

int mesh_blocks_owner(const mesh_blocks_t *mesh_blocks, int location, int place)
{
    return count_up_to(mesh_blocks->partition->of[location].start, mesh_blocks->block_count,
                       place) -
           1;
}

int mesh_blocks_index(const mesh_blocks_t *mesh_blocks, int block, int location, int place)
{
    const int *start = &mesh_blocks->partition->of[location].start[block];
    if (place >= start[0] && place < start[1])
        return place - start[0];
    const int_list_t *halo = &mesh_blocks->halos[location][block];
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

static const neighbourhood_t *neighbourhood_of(const mesh_blocks_t *mesh_blocks, int number)
{
    return &mesh_blocks->domain->connectivity->neighbourhoods.items[number];
}

/* The place in a slot of the element at a place, or NO_NEIGHBOUR. */
static int neighbour_place(const mesh_blocks_t *mesh_blocks, const neighbourhood_t *around,
                           int place, int slot)
{
    int neighbour =
        table_row(&around->table, mesh_blocks->partition->of[around->from].order[place])[slot];
    return neighbour == NO_NEIGHBOUR ? neighbour
                                     : mesh_blocks->partition->of[around->to].place[neighbour];
}

static void add_foreign_neighbours(arena_t *arena, const mesh_blocks_t *mesh_blocks,
                                   const neighbourhood_t *around, range_t own, int place,
                                   int_list_t *found)
{
    for (int slot = 0; slot < around->table.width; slot++) {
        int neighbour = neighbour_place(mesh_blocks, around, place, slot);
        if (neighbour != NO_NEIGHBOUR && (neighbour < own.begin || neighbour >= own.end))
            LIST_PUSH(arena, *found, neighbour);
    }
}

static int_list_t ring_places(const mesh_blocks_t *mesh_blocks, const ring_t *ring, int block)
{
    const neighbourhood_t *around = neighbourhood_of(mesh_blocks, ring->neighbourhood);
    range_t from = mesh_blocks_own(mesh_blocks, block, around->from);
    range_t own = mesh_blocks_own(mesh_blocks, block, around->to);
    arena_t scratch = {0};
    int_list_t found = {0};
    for (int place = from.begin; place < from.end && mesh_blocks->block_count > 1; place++)
        add_foreign_neighbours(&scratch, mesh_blocks, around, own, place, &found);
    if (ring->before >= 0)
        FOR_EACH (place, mesh_blocks->rings.items[ring->before].places[block])
            add_foreign_neighbours(&scratch, mesh_blocks, around, own, *place, &found);
    found = sorted_set(mesh_blocks->arena, found);
    arena_free(&scratch);
    return found;
}

int mesh_blocks_ring(mesh_blocks_t *mesh_blocks, int path)
{
    const path_t *last = &mesh_blocks->domain->connectivity->paths.items[path];
    ring_t ring = {.before = last->before ? mesh_blocks_ring(mesh_blocks, last->before) : -1,
                   .neighbourhood = last->neighbourhood,
                   .is_empty = true};
    if (last->before && ring.before < 0)
        return -1;
    FOR_EACH (known, mesh_blocks->rings)
        if (known->before == ring.before && known->neighbourhood == ring.neighbourhood)
            return (int)(known - mesh_blocks->rings.items);
    if (mesh_blocks->rings.count == MOST_RINGS) {
        fail("the program reads through more than %d different sequences of neighbourhoods; store "
             "some of its sums in temps",
             MOST_RINGS);
        return -1;
    }
    ring.places = ARENA_NEW(mesh_blocks->arena, int_list_t, mesh_blocks->block_count);
    for (int block = 0; block < mesh_blocks->block_count; block++) {
        ring.places[block] = ring_places(mesh_blocks, &ring, block);
        ring.is_empty &= !ring.places[block].count;
    }
    LIST_PUSH(mesh_blocks->arena, mesh_blocks->rings, ring);
    return mesh_blocks->rings.count - 1;
}

int_list_t mesh_blocks_halo(arena_t *arena, const mesh_blocks_t *mesh_blocks, int block,
                            ring_set_t rings)
{
    arena_t scratch = {0};
    int_list_t all = {0};
    for (int ring = 0; ring < mesh_blocks->rings.count; ring++)
        if (rings >> ring & 1)
            FOR_EACH (place, mesh_blocks->rings.items[ring].places[block])
                LIST_PUSH(&scratch, all, *place);
    all = sorted_set(arena, all);
    arena_free(&scratch);
    return all;
}

/* ---- Arrays and tables ---- */

static void find_halos(mesh_blocks_t *mesh_blocks, int location)
{
    ring_set_t rings = 0;
    for (int ring = 0; ring < mesh_blocks->rings.count; ring++)
        if (neighbourhood_of(mesh_blocks, mesh_blocks->rings.items[ring].neighbourhood)->to ==
            location)
            rings |= (ring_set_t)1 << ring;
    mesh_blocks->halos[location] =
        ARENA_NEW(mesh_blocks->arena, int_list_t, mesh_blocks->block_count);
    for (int block = 0; block < mesh_blocks->block_count; block++) {
        int_list_t halo = mesh_blocks_halo(mesh_blocks->arena, mesh_blocks, block, rings);
        mesh_blocks->halos[location][block] = halo;
        mesh_blocks->most_held[location] =
            max_int(mesh_blocks->most_held[location],
                    range_count(mesh_blocks_own(mesh_blocks, block, location)) + halo.count);
    }
}

static bool is_used(const mesh_blocks_t *mesh_blocks, int neighbourhood)
{
    FOR_EACH (ring, mesh_blocks->rings)
        if (ring->neighbourhood == neighbourhood)
            return true;
    return false;
}

bool mesh_blocks_finish(mesh_blocks_t *mesh_blocks, storage_t *storage)
{
    int count = TABLES_OF_NEIGHBOURS + mesh_blocks->domain->connectivity->neighbourhoods.count;
    for (int location = 0; location < LOCATION_COUNT; location++)
        find_halos(mesh_blocks, location);
    int64_t size = count;
    for (int table = 0; table < count && size <= INT_MAX; table++) {
        int number = table - TABLES_OF_NEIGHBOURS;
        int width = number < 0 ? 1
                    : is_used(mesh_blocks, number)
                        ? neighbourhood_of(mesh_blocks, number)->table.width
                        : 0;
        LIST_PUSH(mesh_blocks->arena, mesh_blocks->starts, (int)size + width);
        size +=
            (1L +
             mesh_blocks
                 ->most_held[number < 0 ? table : neighbourhood_of(mesh_blocks, number)->from]) *
            width;
    }
    *storage = mesh_storage(mesh_blocks->domain, mesh_blocks->most_held, size);
    return size <= INT_MAX ||
           fail("a block's tables of neighbours have more than 2^31 entries; use more blocks");
}

static int place_at(const mesh_blocks_t *mesh_blocks, int block, int location, int index)
{
    range_t own = mesh_blocks_own(mesh_blocks, block, location);
    const int_list_t *halo = &mesh_blocks->halos[location][block];
    int beyond = index - range_count(own);
    if (index < 0 || beyond >= halo->count)
        return NO_NEIGHBOUR;
    return beyond < 0 ? own.begin + index : halo->items[beyond];
}

static void fill_neighbours(const mesh_blocks_t *mesh_blocks, int block,
                            const neighbourhood_t *around, int *rows)
{
    int *entry = rows - around->table.width;
    for (int index = -1; index < mesh_blocks->most_held[around->from]; index++) {
        int place = place_at(mesh_blocks, block, around->from, index);
        for (int slot = 0; slot < around->table.width; slot++) {
            int neighbour = place < 0 ? place : neighbour_place(mesh_blocks, around, place, slot);
            *entry++ = neighbour < 0 ? neighbour
                                     : mesh_blocks_index(mesh_blocks, block, around->to, neighbour);
        }
    }
}

sundog_array mesh_blocks_table(const mesh_blocks_t *mesh_blocks, int path, void *tables)
{
    const connectivity_t *connectivity = mesh_blocks->domain->connectivity;
    sundog_array table = path_table(connectivity, path);
    table.data = tables;
    table.offset = mesh_blocks->starts
                       .items[TABLES_OF_NEIGHBOURS + connectivity->paths.items[path].neighbourhood];
    return table;
}

void mesh_blocks_fill_tables(const mesh_blocks_t *mesh_blocks, int block, int *tables)
{
    for (int table = 0; table < mesh_blocks->starts.count; table++) {
        int *rows = tables + (tables[table] = mesh_blocks->starts.items[table]);
        int number = table - TABLES_OF_NEIGHBOURS;
        for (int index = -1; number < 0 && index < mesh_blocks->most_held[table]; index++) {
            int place = place_at(mesh_blocks, block, table, index);
            rows[index] = place < 0 ? place : mesh_blocks->partition->of[table].order[place];
        }
        if (number >= 0 && is_used(mesh_blocks, number))
            fill_neighbours(mesh_blocks, block, neighbourhood_of(mesh_blocks, number), rows);
    }
}
