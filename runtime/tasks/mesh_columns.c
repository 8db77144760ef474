#include "runtime/tasks/mesh_columns.h"

#include "halo/mesh/blocks.h"
#include "runtime/tasks/arrays.h"

enum { PARCEL_TAG = 0x6d65, MOST_VALUES_AT_ONCE = 1 << 20 };

/* ---- The array outside ---- */

int64_t columns_position(const columns_t *columns, int i, int k)
{
    const sundog_host_array *array = &columns->array;
    int index = i - columns->box.along[AXIS_I].begin + array->before[AXIS_I];
    int piece = array->nproma ? index / array->nproma : 0;
    return (index - piece * array->nproma) * array->stride[AXIS_I] + piece * array->stride[AXIS_J] +
           (k - columns->box.along[AXIS_K].begin + array->before[AXIS_K]) * array->stride[AXIS_K];
}

static int count_levels(const columns_t *columns)
{
    return range_count(columns->box.along[AXIS_K]);
}

/* The columns that are dealt with in one round. There are none in a round past the last. */
static range_t round_of(const columns_t *columns, int round)
{
    int most = MOST_VALUES_AT_ONCE / (1 + count_levels(columns));
    int first = columns->box.along[AXIS_I].begin + round * most;
    return range_intersect(range_make(first, first + most, 1), columns->box.along[AXIS_I]);
}

/* ---- The blocks ---- */

static int location_of(const tasks_t *tasks, int field)
{
    return axes_location(tasks->plan.graph->fields.items[field].axes);
}

/* Copies whole or partial columns, which lie one after the other, into or out of this rank's. */
static void copy_with_blocks(tasks_t *tasks, int field, const int *places, int count,
                             range_t levels, double *values, bool inward)
{
    if (!count)
        return;
    const mesh_blocks_t *blocks = plan_mesh_blocks(&tasks->plan);
    const array_shape_t *shape = plan_shape(&tasks->plan, field);
    sundog_type type = tasks->plan.graph->fields.items[field].type;
    int location = location_of(tasks, field);
    arena_t scratch = {0};
    void **arrays = ARENA_NEW(&scratch, void *, tasks->blocks.count);
    for (int n = 0; n < tasks->blocks.count; n++)
        arrays[n] = buffer_acquire(*array_of(tasks, &tasks->blocks.items[n], field),
                                   inward ? STARPU_RW : STARPU_R);
    for (int n = 0; n < count; n++) {
        int block = mesh_blocks_owner(blocks, location, places[n]);
        void *array = arrays[block - tasks->blocks.items[0].number];
        int64_t column = shape->origin + shape->stride[AXIS_I] *
                                             mesh_blocks_index(blocks, block, location, places[n]);
        for (int k = levels.begin; k < levels.end; k++, values++)
            if (inward)
                element_store(type, array, column + k, *values);
            else
                *values = element_load(type, array, column + k);
    }
    FOR_EACH (block, tasks->blocks)
        starpu_data_release(*array_of(tasks, block, field));
    arena_free(&scratch);
}

/* ---- Routes ---- */

/* Columns in the order of the ranks that they go to or come from. */
typedef struct route {
    int *counts, *starts; /* for each rank; the last start is the total */
    int *places;
    int *indices; /* in the array outside, on the rank that has that */
} route_t;

static void route_allocate(arena_t *arena, route_t *route, int ranks)
{
    route->starts = ARENA_NEW(arena, int, ranks + 1);
    for (int rank = 0; rank < ranks; rank++)
        route->starts[rank + 1] = route->starts[rank] + route->counts[rank];
    route->places = ARENA_NEW(arena, int, route->starts[ranks]);
}

/* To the holders of some of the columns, or of just those among them that are `chosen`. */
static route_t route_find(arena_t *arena, const tasks_t *tasks, const columns_t *columns,
                          range_t some, const bool *chosen)
{
    const mesh_blocks_t *blocks = plan_mesh_blocks(&tasks->plan);
    int location = location_of(tasks, columns->field), ranks = tasks->context->rank_count;
    typedef struct {
        int index, place, rank;
    } stop_t;
    stop_t *stops = ARENA_NEW(arena, stop_t, range_count(some)), *end = stops;
    route_t route = {.counts = ARENA_NEW(arena, int, ranks)};
    for (int i = some.begin; i < some.end; i++) {
        if (chosen && !chosen[i])
            continue;
        int place =
            blocks->partition->of[location].place[columns->numbers ? columns->numbers[i] : i];
        int rank = decomp_rank_of(&blocks->base, mesh_blocks_owner(blocks, location, place));
        route.counts[rank]++;
        *end++ = (stop_t){i, place, rank};
    }
    route_allocate(arena, &route, ranks);
    route.indices = ARENA_NEW(arena, int, end - stops);
    int *next = arena_copy(arena, route.starts, sizeof(int) * (size_t)ranks);
    for (const stop_t *stop = stops; stop < end; stop++) {
        route.places[next[stop->rank]] = stop->place;
        route.indices[next[stop->rank]++] = stop->index;
    }
    return route;
}

/* ---- Sending ---- */

/* The columns for one rank. Their places follow their values. */
typedef struct parcel {
    int field, count;
    range_t levels;
    double values[];
} parcel_t;

static int *parcel_places(parcel_t *parcel)
{
    return (int *)(parcel->values + (ptrdiff_t)parcel->count * range_count(parcel->levels));
}

static int parcel_bytes(int count, int levels)
{
    return (int)(sizeof(parcel_t) +
                 (size_t)count * (sizeof(int) + sizeof(double) * (size_t)levels));
}

static parcel_t *parcel_pack(arena_t *arena, const columns_t *columns, const route_t *route,
                             int rank)
{
    int count = route->counts[rank], levels = count_levels(columns);
    parcel_t *parcel = arena_allocate(arena, (size_t)parcel_bytes(count, levels));
    *parcel = (parcel_t){columns->field, count, columns->box.along[AXIS_K]};
    double *value = parcel->values;
    for (int n = 0; n < count; n++) {
        parcel_places(parcel)[n] = route->places[route->starts[rank] + n];
        int64_t first = columns_position(columns, route->indices[route->starts[rank] + n],
                                         parcel->levels.begin);
        for (int k = 0; k < levels; k++)
            *value++ = element_load(columns->array.type, columns->array.data,
                                    first + k * columns->array.stride[AXIS_K]);
    }
    return parcel;
}

static void parcel_store(tasks_t *tasks, parcel_t *parcel)
{
    copy_with_blocks(tasks, parcel->field, parcel_places(parcel), parcel->count, parcel->levels,
                     parcel->values, true);
}

/* Stores the parcels that arrive, until the requests are complete. */
static void receive_during(tasks_t *tasks, MPI_Request *requests, int count)
{
    for (int complete = 0, arrived = 0, bytes = 0; !complete;) {
        MPI_Message message;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, PARCEL_TAG, tasks->context->ranks, &arrived, &message, &status);
        if (arrived) {
            arena_t scratch = {0};
            MPI_Get_count(&status, MPI_BYTE, &bytes);
            parcel_t *parcel = arena_allocate(&scratch, (size_t)bytes);
            MPI_Mrecv(parcel, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
            parcel_store(tasks, parcel);
            arena_free(&scratch);
        }
        MPI_Testall(count, requests, &complete, MPI_STATUSES_IGNORE);
    }
}

/* The sends are synchronous, so all parcels have arrived once every rank has finished sending. */
static void send_round(tasks_t *tasks, const columns_t *columns, range_t some)
{
    const sundog_context *context = tasks->context;
    arena_t scratch = {0};
    route_t route = route_find(&scratch, tasks, columns, some, columns->sent);
    MPI_Request *requests = ARENA_NEW(&scratch, MPI_Request, context->rank_count);
    int count = 0;
    for (int rank = 0; rank < context->rank_count; rank++)
        if (route.counts[rank] && rank != context->rank)
            MPI_Issend(parcel_pack(&scratch, columns, &route, rank),
                       parcel_bytes(route.counts[rank], count_levels(columns)), MPI_BYTE, rank,
                       PARCEL_TAG, context->ranks, &requests[count++]);
    parcel_store(tasks, parcel_pack(&scratch, columns, &route, context->rank));
    receive_during(tasks, requests, count);
    arena_free(&scratch);
}

void columns_send(tasks_t *tasks, const columns_t *columns)
{
    for (int round = 0; range_count(round_of(columns, round)); round++)
        send_round(tasks, columns, round_of(columns, round));
}

void columns_finish_sending(tasks_t *tasks)
{
    MPI_Request all_sent;
    MPI_Ibarrier(tasks->context->ranks, &all_sent);
    receive_during(tasks, &all_sent, 1);

    /* Otherwise a slow rank could still be receiving here when the field's next values are sent. */
    MPI_Barrier(tasks->context->ranks);
}

/* ---- Fetching ---- */

static void fetch_round(tasks_t *tasks, const columns_t *columns, range_t some, MPI_Datatype column)
{
    MPI_Comm all = tasks->context->ranks;
    int ranks = tasks->context->rank_count, levels = count_levels(columns);
    arena_t scratch = {0};
    route_t wanted = route_find(&scratch, tasks, columns, some, NULL);
    route_t asked = {.counts = ARENA_NEW(&scratch, int, ranks)};
    MPI_Alltoall(wanted.counts, 1, MPI_INT, asked.counts, 1, MPI_INT, all);
    route_allocate(&scratch, &asked, ranks);
    MPI_Alltoallv(wanted.places, wanted.counts, wanted.starts, MPI_INT, asked.places, asked.counts,
                  asked.starts, MPI_INT, all);

    double *out = ARENA_NEW(&scratch, double, (size_t)asked.starts[ranks] * (size_t)levels);
    double *in = ARENA_NEW(&scratch, double, (size_t)wanted.starts[ranks] * (size_t)levels);
    copy_with_blocks(tasks, columns->field, asked.places, asked.starts[ranks],
                     columns->box.along[AXIS_K], out, false);
    MPI_Alltoallv(out, asked.counts, asked.starts, column, in, wanted.counts, wanted.starts, column,
                  all);
    for (int n = 0; n < wanted.starts[ranks]; n++) {
        int64_t first =
            columns_position(columns, wanted.indices[n], columns->box.along[AXIS_K].begin);
        for (int k = 0; k < levels; k++)
            element_store(columns->array.type, columns->array.data,
                          first + k * columns->array.stride[AXIS_K], *in++);
    }
    arena_free(&scratch);
}

void columns_fetch(tasks_t *tasks, const columns_t *columns)
{
    int rounds = 0;
    while (range_count(round_of(columns, rounds)))
        rounds++;
    MPI_Allreduce(MPI_IN_PLACE, &rounds, 1, MPI_INT, MPI_MAX, tasks->context->ranks);
    MPI_Datatype column;
    MPI_Type_contiguous(count_levels(columns), MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    for (int round = 0; round < rounds; round++)
        fetch_round(tasks, columns, round_of(columns, round), column);
    MPI_Type_free(&column);
}
