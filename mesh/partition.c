#include "mesh/partition.h"

#include <malloc.h>
#include <metis.h>
#include <signal.h>
#include <stdlib.h>

#include "mesh/locality.h"
#include "support/error.h"

/* With fewer cells for each rank, METIS leaves ranks empty and prints complaints. */
enum { FEWEST_CELLS_FOR_METIS = 32 };

/* ---- Cells among ranks ---- */

/* METIS seeds rand() and replaces two signal handlers, so the host model's are restored. */
static int call_metis(idx_t count, idx_t *starts, idx_t *neighbours, idx_t parts, idx_t *chosen)
{
    struct sigaction on_abort, on_terminate;
    sigaction(SIGABRT, NULL, &on_abort);
    sigaction(SIGTERM, NULL, &on_terminate);
    int32_t own_state[32];
    char *host_state = initstate(1, (char *)own_state, sizeof(own_state));

    idx_t options[METIS_NOPTIONS], constraints = 1, cut;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_UFACTOR] = 10; /* a rank may have 1% more cells than the mean */
    int status = METIS_PartGraphKway(&count, &constraints, starts, neighbours, NULL, NULL, NULL,
                                     &parts, NULL, NULL, options, &cut, chosen);

    setstate(host_state);
    sigaction(SIGABRT, &on_abort, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
    return status;
}

static bool split_by_metis(arena_t *scratch, const mesh_t *mesh, int ranks, int *cell_ranks)
{
    const table_t *beside = &mesh->tables[CELLS][CELLS];
    int count = mesh->count[CELLS];
    idx_t *starts = ARENA_NEW(scratch, idx_t, count + 1), used = 0;
    idx_t *neighbours = ARENA_NEW(scratch, idx_t, 2 * (size_t)mesh->count[EDGES]);
    for (int cell = 0; cell < count; cell++) {
        const int *row = table_row(beside, cell);
        for (int slot = 0; slot < beside->width; slot++)
            if (row[slot] != NO_NEIGHBOUR && table_find(beside, cell, row[slot]) == slot)
                neighbours[used++] = row[slot];
        starts[cell + 1] = used;
    }
    idx_t *chosen = ARENA_NEW(scratch, idx_t, count);
    int status = call_metis(count, starts, neighbours, ranks, chosen);
    for (int cell = 0; cell < count; cell++)
        cell_ranks[cell] = (int)chosen[cell];
    return status == METIS_OK ||
           fail("METIS could not divide mesh '%s' among %d ranks: %s", mesh->name, ranks,
                status == METIS_ERROR_MEMORY ? "out of memory" : "it failed or was interrupted");
}

static void split_by_bisection(arena_t *scratch, const mesh_t *mesh, int ranks, int *cell_ranks)
{
    int64_t count = mesh->count[CELLS];
    site_t *sites = locality_sites(scratch, mesh);
    locality_order(sites, (int)count, ranks);
    for (int rank = 0; rank < ranks; rank++)
        for (int64_t n = rank * count / ranks; n < (rank + 1) * count / ranks; n++)
            cell_ranks[sites[n].cell] = rank;
}

int *mesh_cell_ranks(arena_t *arena, const mesh_t *mesh, int ranks)
{
    for (int cell = 0; mesh->cell_ranks && cell < mesh->count[CELLS]; cell++)
        if (mesh->cell_ranks[cell] < 0 || mesh->cell_ranks[cell] >= ranks) {
            fail("the partition of mesh '%s' gives cell %d (counting from 0) to rank %d, but the "
                 "ranks are 0 to %d",
                 mesh->name, cell, mesh->cell_ranks[cell], ranks - 1);
            return NULL;
        }
    if (mesh->cell_ranks)
        return mesh->cell_ranks;

    int *cell_ranks = ARENA_NEW(arena, int, mesh->count[CELLS]);
    arena_t scratch = {0};
    bool done = true;
    if (mesh->count[CELLS] / ranks < FEWEST_CELLS_FOR_METIS)
        split_by_bisection(&scratch, mesh, ranks, cell_ranks);
    else if (ranks > 1)
        done = split_by_metis(&scratch, mesh, ranks, cell_ranks);
    arena_free(&scratch);

    /* METIS has freed about 100 bytes a cell, which malloc would keep for the rest of the run. */
    malloc_trim(0);
    return done ? cell_ranks : NULL;
}

/* ---- Numbering ---- */

/* A counting sort of the elements by their keys, which are below `key_count`. Gives where each key
 * begins, and one more. */
static int *sort_by_key(arena_t *scratch, const int *keys, int count, int key_count, int *order)
{
    int *begins = ARENA_NEW(scratch, int, key_count + 2);
    for (int n = 0; n < count; n++)
        begins[keys[n] + 2]++;
    for (int key = 0; key < key_count; key++)
        begins[key + 2] += begins[key + 1];
    for (int n = 0; n < count; n++)
        order[begins[keys[n] + 1]++] = n;
    return begins;
}

static void number_cells(arena_t *scratch, const mesh_t *mesh, const int *cell_ranks,
                         partition_t *partition)
{
    numbering_t *cells = &partition->of[CELLS];
    int count = mesh->count[CELLS], blocks = partition->blocks_per_rank;
    const int *begins = sort_by_key(scratch, cell_ranks, count, partition->ranks, cells->order);
    const site_t *by_number = locality_sites(scratch, mesh);
    site_t *sites = ARENA_NEW(scratch, site_t, count);
    for (int n = 0; n < count; n++)
        sites[n] = by_number[cells->order[n]];
    for (int rank = 0; rank < partition->ranks; rank++) {
        int owned = begins[rank + 1] - begins[rank];
        locality_order(sites + begins[rank], owned, blocks);
        for (int block = 0; block <= blocks; block++)
            cells->start[rank * blocks + block] =
                begins[rank] + (int)((int64_t)block * owned / blocks);
    }
    for (int n = 0; n < count; n++)
        cells->order[n] = sites[n].cell;
}

/* The place of the cell that an edge or a vertex is sorted with. A hash picks one of its cells, so
 * that neither side of a cut is favoured. The answer is its first cell in that cell's block. */
static int anchor(const mesh_t *mesh, const partition_t *partition, element_kind_t kind,
                  int element)
{
    const table_t *table = &mesh->tables[kind][CELLS];
    const numbering_t *numbering = &partition->of[CELLS];
    int cells[MOST_NEIGHBOURS], count = 0;
    for (int slot = 0; slot < table->width; slot++)
        if (table_row(table, element)[slot] != NO_NEIGHBOUR)
            cells[count++] = table_row(table, element)[slot];
    if (count == 0)
        return (int)((int64_t)element * mesh->count[CELLS] / mesh->count[kind]);

    uint32_t scrambled = (uint32_t)element * 2654435761u;
    int chosen = cells[(uint64_t)scrambled * (uint64_t)count >> 32];
    int begin = numbering->start[partition_block(partition, CELLS, chosen)];
    int first = numbering->place[chosen];
    for (int n = 0; n < count; n++)
        if (numbering->place[cells[n]] >= begin && numbering->place[cells[n]] < first)
            first = numbering->place[cells[n]];
    return first;
}

static void number_beside_cells(arena_t *scratch, const mesh_t *mesh, element_kind_t kind,
                                partition_t *partition)
{
    numbering_t *numbering = &partition->of[kind];
    int count = mesh->count[kind], *anchors = ARENA_NEW(scratch, int, count);
    for (int element = 0; element < count; element++)
        anchors[element] = anchor(mesh, partition, kind, element);
    const int *begins = sort_by_key(scratch, anchors, count, mesh->count[CELLS], numbering->order);
    for (int block = 0; block <= partition->ranks * partition->blocks_per_rank; block++)
        numbering->start[block] = begins[partition->of[CELLS].start[block]];
}

partition_t *mesh_partition(arena_t *arena, const mesh_t *mesh, int ranks, int blocks_per_rank)
{
    arena_t scratch = {0};
    const int *cell_ranks = mesh_cell_ranks(&scratch, mesh, ranks);
    partition_t *partition = cell_ranks ? ARENA_NEW(arena, partition_t, 1) : NULL;
    if (partition)
        *partition = (partition_t){.ranks = ranks, .blocks_per_rank = blocks_per_rank};
    for (element_kind_t kind = CELLS; partition && kind < LOCATION_COUNT; kind++) {
        numbering_t *numbering = &partition->of[kind];
        *numbering = (numbering_t){.order = ARENA_NEW(arena, int, mesh->count[kind]),
                                   .start = ARENA_NEW(arena, int, ranks *blocks_per_rank + 1),
                                   .place = ARENA_NEW(arena, int, mesh->count[kind])};
        if (kind == CELLS)
            number_cells(&scratch, mesh, cell_ranks, partition);
        else
            number_beside_cells(&scratch, mesh, kind, partition);
        for (int n = 0; n < mesh->count[kind]; n++)
            numbering->place[numbering->order[n]] = n;
        arena_free(&scratch);
    }
    arena_free(&scratch);
    return partition;
}

int partition_block(const partition_t *partition, element_kind_t kind, int element)
{
    const numbering_t *numbering = &partition->of[kind];
    int place = numbering->place[element];
    int low = 0, high = partition->ranks * partition->blocks_per_rank;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (numbering->start[middle] <= place)
            low = middle;
        else
            high = middle;
    }
    return low;
}
