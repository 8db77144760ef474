#include "runtime/io/output/gather.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/io/output/append.h"
#include "runtime/io/output/writer.h"

enum { TAG_POINTS, TAG_ENCODED };

typedef struct gather {
    LIST(chunk_t) chunks;
    LIST(MPI_Request) requests;
    void *values, *scratch; /* each for one chunk */
    encoded_t *encoded;
    size_t room; /* of that */
} gather_t;

/* The whole chunk that starts at a point, also where it passes the field's end. */
static box_t chunk_at(const codec_t *codec, int i, int j, int k)
{
    const int *shape = codec->shape;
    return (box_t){{range_make(i, i + shape[AXIS_I], 1), range_make(j, j + shape[AXIS_J], 1),
                    range_make(k, k + shape[AXIS_K], 1)}};
}

static void list_chunks(archive_t *archive, chunk_t chunk)
{
    const variable_t *variable = &archive->variables.items[chunk.variable];
    const int *shape = variable->codec.shape;
    box_t whole = variable->stored.whole;
    for (int k = 0; k < whole.along[AXIS_K].end; k += shape[AXIS_K]) {
        for (int j = 0; j < whole.along[AXIS_J].end; j += shape[AXIS_J]) {
            for (int i = 0; i < whole.along[AXIS_I].end; i += shape[AXIS_I]) {
                chunk.box = region_intersect(whole, chunk_at(&variable->codec, i, j, k));
                LIST_PUSH(&archive->arena, archive->gather->chunks, chunk);
            }
        }
    }
}

bool gather_create(archive_t *archive)
{
    gather_t *gather = archive->gather = ARENA_NEW(&archive->arena, gather_t, 1);
    for (int number = 0, part = 0; number < archive->variables.count; number++) {
        const variable_t *variable = &archive->variables.items[number];
        for (int n = 0; n < variable->stored.count; n++)
            list_chunks(archive,
                        (chunk_t){number, variable->stored.first + n, part++, region_nothing()});
        if (codec_room(&variable->codec) > gather->room)
            gather->room = codec_room(&variable->codec);
    }
    gather->values = malloc(gather->room);
    gather->scratch = malloc(gather->room);
    gather->encoded = malloc(gather->room);
    return (gather->values && gather->scratch && gather->encoded) ||
           fail("there is no memory for the output '%s'", archive->path);
}

void gather_destroy(archive_t *archive)
{
    if (!archive->gather)
        return;
    free(archive->gather->values);
    free(archive->gather->scratch);
    free(archive->gather->encoded);
}

/* Starts to send or receive the points of an array that holds `frame`. */
static void transfer(archive_t *archive, bool send, int rank, sundog_type type, void *array,
                     box_t frame, box_t points)
{
    if (region_is_empty(points))
        return;
    int sizes[AXIS_COUNT], counts[AXIS_COUNT], starts[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        sizes[axis] = range_count(frame.along[axis]);
        counts[axis] = range_count(points.along[axis]);
        starts[axis] = points.along[axis].begin - frame.along[axis].begin;
    }
    MPI_Datatype subarray;
    MPI_Type_create_subarray(AXIS_COUNT, sizes, counts, starts, MPI_ORDER_FORTRAN,
                             type == SUNDOG_F64 ? MPI_UINT64_T : MPI_UINT32_T, &subarray);
    MPI_Type_commit(&subarray);
    LIST_PUSH(&archive->arena, archive->gather->requests, MPI_REQUEST_NULL);
    MPI_Request *request = &archive->gather->requests.items[archive->gather->requests.count - 1];
    if (send)
        MPI_Isend(array, 1, subarray, rank, TAG_POINTS, archive->ranks, request);
    else
        MPI_Irecv(array, 1, subarray, rank, TAG_POINTS, archive->ranks, request);
    MPI_Type_free(&subarray);
}

/* Whether a rank can write the chunk straight from its snapshot. */
static bool is_at_hand(const archive_t *archive, const chunk_t *chunk, int rank)
{
    box_t share = archive->variables.items[chunk->variable].shares[rank];
    const range_t *along = chunk->box.along;
    return !archive->compressed && region_covers(share, chunk->box) &&
           box_position(share, along[AXIS_I].end - 1, along[AXIS_J].end - 1,
                        along[AXIS_K].end - 1) -
                   box_position(share, along[AXIS_I].begin, along[AXIS_J].begin,
                                along[AXIS_K].begin) <
               region_count(chunk->box);
}

/* Returns where the values will be. */
static void *start_collecting(archive_t *archive, const snapshot_t *snapshot, const chunk_t *chunk)
{
    const variable_t *variable = &archive->variables.items[chunk->variable];
    const snapshot_part_t *part = &snapshot->parts[chunk->part];
    int i = chunk->box.along[AXIS_I].begin, j = chunk->box.along[AXIS_J].begin,
        k = chunk->box.along[AXIS_K].begin;
    sundog_type type = variable->stored.type;
    if (is_at_hand(archive, chunk, archive->rank))
        return (char *)part->values + type_size(type) * box_position(part->box, i, j, k);

    void *values = archive->gather->values;
    box_t frame = archive->compressed ? chunk_at(&variable->codec, i, j, k) : chunk->box;
    if (region_count(frame) > region_count(chunk->box))
        memset(values, 0, codec_chunk_bytes(&variable->codec));
    for (int rank = 0; rank < archive->rank_count; rank++)
        transfer(archive, false, rank, type, values, frame,
                 region_intersect(chunk->box, variable->shares[rank]));
    return values;
}

/* Rank n collects chunk n of the round, if there is one. */
static void *collect(archive_t *archive, const snapshot_t *snapshot, const chunk_t *round,
                     int count)
{
    void *values =
        archive->rank < count ? start_collecting(archive, snapshot, &round[archive->rank]) : NULL;
    for (int rank = 0; rank < count; rank++) {
        const snapshot_part_t *part = &snapshot->parts[round[rank].part];
        if (!is_at_hand(archive, &round[rank], rank))
            transfer(archive, true, rank,
                     archive->variables.items[round[rank].variable].stored.type, part->values,
                     part->box, region_intersect(round[rank].box, part->box));
    }
    FOR_EACH (request, archive->gather->requests)
        writer_await(request);
    archive->gather->requests.count = 0;
    return values;
}

/* After a failure the messages still go, but nothing more is written. */
static bool pass_encoded(archive_t *archive, const chunk_t *round, int count, void *values,
                         bool well)
{
    gather_t *gather = archive->gather;
    int bytes = (int)codec_encode(&archive->variables.items[round[archive->rank].variable].codec,
                                  values, gather->scratch, gather->encoded);
    MPI_Request request;
    if (archive->rank > 0) {
        MPI_Isend(gather->encoded, bytes, MPI_BYTE, 0, TAG_ENCODED, archive->ranks, &request);
        writer_await(&request);
        return well;
    }
    for (int rank = 0; rank < count; rank++) {
        if (rank > 0) {
            MPI_Irecv(gather->encoded, (int)gather->room, MPI_BYTE, rank, TAG_ENCODED,
                      archive->ranks, &request);
            MPI_Status status = writer_await(&request);
            MPI_Get_count(&status, MPI_BYTE, &bytes);
        }
        well = well && store_encoded(archive, &round[rank], gather->encoded, (size_t)bytes);
    }
    return well;
}

bool gather_write(archive_t *archive, const snapshot_t *snapshot)
{
    const gather_t *gather = archive->gather;
    int collectors = archive->parallel || archive->compressed ? archive->rank_count : 1;
    bool well = true;
    for (int first = 0; first < gather->chunks.count; first += collectors) {
        const chunk_t *round = &gather->chunks.items[first];
        int count = min_int(collectors, gather->chunks.count - first);
        void *values = collect(archive, snapshot, round, count);
        if (values && archive->compressed)
            well = pass_encoded(archive, round, count, values, well);
        else if (values)
            well = well && store_values(archive, &round[archive->rank], values);
    }
    return well;
}
