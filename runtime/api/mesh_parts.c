#include "runtime/api/mesh_parts.h"

typedef struct joining {
    arena_t *arena;
    sundog_context *context;
    const mesh_t *part;
    sundog_mesh *whole;
} joining_t;

static int greatest(const joining_t *joining, int own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_MAX, joining->context->ranks);
    return own;
}

static void combine(const joining_t *joining, void *values, element_kind_t kind, MPI_Datatype type,
                    MPI_Op operation)
{
    MPI_Allreduce(MPI_IN_PLACE, values, joining->whole->count[kind], type, operation,
                  joining->context->ranks);
}

/* Counts the elements, and checks that each has one owner. */
static bool join_owners(const joining_t *joining, element_kind_t kind)
{
    const host_elements_t *own = &joining->part->host[kind];
    int count = 0;
    for (int n = 0; n < own->count; n++)
        count = own->numbers[n] < count ? count : own->numbers[n] + 1;
    count = joining->whole->count[kind] = greatest(joining, count);

    int *owners = ARENA_NEW(joining->arena, int, count);
    for (int n = 0; n < own->count; n++)
        owners[own->numbers[n]] += own->owned[n];
    combine(joining, owners, kind, MPI_INT, MPI_SUM);
    for (int element = 0; element < count; element++)
        if (owners[element] != 1)
            return fail_call("%s %d of the mesh (counting from 0) has %d owners among the parts; "
                             "`owned` must give it one",
                             kind_singular(kind), element, owners[element]);
    return true;
}

static void join_cell_ranks(const joining_t *joining)
{
    const host_elements_t *own = &joining->part->host[CELLS];
    int *ranks = ARENA_NEW(joining->arena, int, joining->whole->count[CELLS]);
    for (int n = 0; n < own->count; n++)
        if (own->owned[n])
            ranks[own->numbers[n]] = joining->context->rank;
    combine(joining, ranks, CELLS, MPI_INT, MPI_BOR);
    joining->whole->cell_ranks = ranks;
}

static bool join_coordinate(const joining_t *joining, element_kind_t kind, const double *given,
                            const double **whole)
{
    const host_elements_t *own = &joining->part->host[kind];
    if (!greatest(joining, own->count && given))
        return true;
    if (!context_agree(joining->context,
                       given || !own->count ||
                           fail_call("rank %d lacks coordinates of its %s that others give",
                                     joining->context->rank, kind_plural(kind))))
        return false;
    double *values = ARENA_NEW(joining->arena, double, joining->whole->count[kind]);
    for (int n = 0; given && n < own->count; n++)
        if (own->owned[n])
            values[own->numbers[n]] = given[n];
    combine(joining, values, kind, MPI_UINT64_T, MPI_BOR);
    *whole = values;
    return true;
}

/* As [slot][element], counted from 1, so that 0 is an empty slot. */
static bool enter_own_rows(const joining_t *joining, element_kind_t from, element_kind_t to,
                           int *entries)
{
    const host_elements_t *own = &joining->part->host[from], *others = &joining->part->host[to];
    const table_t *table = &joining->part->tables[from][to];
    if (own->count && !table->entries)
        return fail_call("rank %d lacks the mesh's table %s -> %s, which others give",
                         joining->context->rank, kind_singular(from), kind_singular(to));
    for (int n = 0; n < own->count; n++)
        for (int slot = 0; slot < table->width && own->owned[n]; slot++) {
            int index = table_row(table, n)[slot];
            if (index >= others->count)
                return fail_call("on rank %d, the table %s -> %s gives %s %d the index %d "
                                 "(counting from 0), but the part has %d %s",
                                 joining->context->rank, kind_singular(from), kind_singular(to),
                                 kind_singular(from), n, index, others->count, kind_plural(to));
            entries[(size_t)slot * (size_t)joining->whole->count[from] + (size_t)own->numbers[n]] =
                index == NO_NEIGHBOUR ? 0 : others->numbers[index] + 1;
        }
    return true;
}

static bool join_table(const joining_t *joining, element_kind_t from, element_kind_t to)
{
    int width = greatest(joining, joining->part->tables[from][to].width);
    if (!width)
        return true;
    size_t count = (size_t)joining->whole->count[from];
    int *entries = ARENA_NEW(joining->arena, int, (size_t)width *count);
    if (!context_agree(joining->context, enter_own_rows(joining, from, to, entries)))
        return false;
    for (int slot = 0; slot < width; slot++)
        combine(joining, entries + (size_t)slot * count, from, MPI_INT, MPI_BOR);
    joining->whole->tables[from][to] = (sundog_table){entries, width};
    return true;
}

bool mesh_parts_join(arena_t *arena, sundog_context *context, const mesh_t *part,
                     sundog_mesh *whole)
{
    *whole = (sundog_mesh){.first_index = 1,
                           .slots_first = true,
                           .planar = part->planar,
                           .radius = part->radius,
                           .period = {part->period[0], part->period[1]}};
    const joining_t joining = {arena, context, part, whole};
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++) {
        if (!join_owners(&joining, from) ||
            !join_coordinate(&joining, from, part->longitude[from], &whole->longitude[from]) ||
            !join_coordinate(&joining, from, part->latitude[from], &whole->latitude[from]))
            return false;
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            if (!join_table(&joining, from, to))
                return false;
    }
    join_cell_ranks(&joining);
    return true;
}
