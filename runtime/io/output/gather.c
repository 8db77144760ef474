#include "runtime/io/output/gather.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/io/output/writer.h"

enum { TAG_POINTS, TAG_ENCODED };
enum { BUFFER_VALUES, BUFFER_SCRATCH, BUFFER_ENCODED, BUFFER_COUNT };

/* The box of a chunk as HDF5 stores it, which may go past the field's end. */
static box_t padded_chunk(const codec_t *codec, box_t box)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        box.along[axis] =
            range_make(box.along[axis].begin, box.along[axis].begin + codec->shape[axis], 1);
    return box;
}

void gather_add_variable(stream_t *stream, engine_t *engine, const ncvar_t *stored,
                         const tally_t *tally)
{
    const sundog_output_options *options = &stream->choices.options;
    box_t subdomain =
        region_intersect(engine->functions->subdomain(engine, stored->first, true), stored->whole);
    box_t *subdomains = ARENA_NEW(&stream->arena, box_t, stream->rank_count);
    MPI_Allgather(&subdomain, sizeof(box_t), MPI_BYTE, subdomains, sizeof(box_t), MPI_BYTE,
                  stream->ranks);
    LIST_PUSH(&stream->arena, stream->variables,
              {*stored, codec_make(stored, options->deflate, options->zfp), subdomains, tally});
}

bool gather_prepare(stream_t *stream)
{
    for (int number = 0, part = 0; number < stream->variables.count; number++) {
        const ncvar_t *stored = &stream->variables.items[number].stored;
        const codec_t *codec = &stream->variables.items[number].codec;
        for (int n = 0; n < stored->count; n++, part++)
            for (box_t box = region_nothing(); tile_next(stored->whole, codec->shape, &box);)
                LIST_PUSH(&stream->arena, stream->chunks, {number, stored->first + n, part, box});
        if (codec_room(codec) > stream->buffer_bytes)
            stream->buffer_bytes = codec_room(codec);
    }
    stream->buffers = malloc(BUFFER_COUNT * stream->buffer_bytes + 1);
    return stream->buffers || fail("there is no memory for the output '%s'", stream->path);
}

static void *buffer(const stream_t *stream, int which)
{
    return stream->buffers + which * stream->buffer_bytes;
}

/* Starts to send or receive the points of an array that holds `frame`. */
static void transfer(stream_t *stream, bool send, int rank, sundog_type type, void *array,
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
    LIST_PUSH(&stream->arena, stream->requests, MPI_REQUEST_NULL);
    MPI_Request *request = &stream->requests.items[stream->requests.count - 1];
    if (send)
        MPI_Isend(array, 1, subarray, rank, TAG_POINTS, stream->ranks, request);
    else
        MPI_Irecv(array, 1, subarray, rank, TAG_POINTS, stream->ranks, request);
    MPI_Type_free(&subarray);
}

/* Whether the chunk needs no padding and is contiguous in a rank's snapshot, so that it can be
 * written straight from there. */
static bool is_at_hand(const stream_t *stream, const chunk_t *chunk, int rank)
{
    const variable_t *variable = &stream->variables.items[chunk->variable];
    box_t subdomain = variable->subdomains[rank];
    const range_t *along = chunk->box.along;
    return !stream->compressed && region_covers(subdomain, chunk->box) &&
           region_covers(chunk->box, padded_chunk(&variable->codec, chunk->box)) &&
           box_position(subdomain, along[AXIS_I].end - 1, along[AXIS_J].end - 1,
                        along[AXIS_K].end - 1) -
                   box_position(subdomain, along[AXIS_I].begin, along[AXIS_J].begin,
                                along[AXIS_K].begin) <
               region_count(chunk->box);
}

/* Returns where the values will be. */
static void *start_collecting(stream_t *stream, const snapshot_t *snapshot, const chunk_t *chunk)
{
    const variable_t *variable = &stream->variables.items[chunk->variable];
    const snapshot_part_t *part = &snapshot->parts[chunk->part];
    int i = chunk->box.along[AXIS_I].begin, j = chunk->box.along[AXIS_J].begin,
        k = chunk->box.along[AXIS_K].begin;
    sundog_type type = variable->stored.type;
    if (is_at_hand(stream, chunk, stream->rank))
        return (char *)part->values + type_size(type) * box_position(part->box, i, j, k);

    void *values = buffer(stream, BUFFER_VALUES);
    box_t frame = padded_chunk(&variable->codec, chunk->box);
    int64_t held = 0; /* the others are padding, or belong to no rank */
    for (int rank = 0; rank < stream->rank_count; rank++)
        held += region_count(region_intersect(chunk->box, variable->subdomains[rank]));
    if (held < region_count(frame))
        memset(values, 0, codec_chunk_bytes(&variable->codec));
    for (int rank = 0; rank < stream->rank_count; rank++)
        transfer(stream, false, rank, type, values, frame,
                 region_intersect(chunk->box, variable->subdomains[rank]));
    return values;
}

/* Rank n collects chunk n of the round, if there is one. */
static void *collect(stream_t *stream, const snapshot_t *snapshot, const chunk_t *round, int count)
{
    void *values =
        stream->rank < count ? start_collecting(stream, snapshot, &round[stream->rank]) : NULL;
    for (int rank = 0; rank < count; rank++) {
        const snapshot_part_t *part = &snapshot->parts[round[rank].part];
        if (!is_at_hand(stream, &round[rank], rank))
            transfer(stream, true, rank, stream->variables.items[round[rank].variable].stored.type,
                     part->values, part->box, region_intersect(round[rank].box, part->box));
    }
    FOR_EACH (request, stream->requests)
        writer_await(request);
    stream->requests.count = 0;
    return values;
}

/* After a failure the messages still go, but nothing more is written. */
static bool pass_encoded(stream_t *stream, const chunk_t *round, int count, void *values, bool well)
{
    encoded_t *encoded = buffer(stream, BUFFER_ENCODED);
    int bytes = (int)codec_encode(&stream->variables.items[round[stream->rank].variable].codec,
                                  values, buffer(stream, BUFFER_SCRATCH), encoded);
    MPI_Request request;
    if (stream->rank > 0) {
        MPI_Isend(encoded, bytes, MPI_BYTE, 0, TAG_ENCODED, stream->ranks, &request);
        writer_await(&request);
        return well;
    }
    for (int rank = 0; rank < count; rank++) {
        if (rank > 0) {
            MPI_Irecv(encoded, (int)stream->buffer_bytes, MPI_BYTE, rank, TAG_ENCODED,
                      stream->ranks, &request);
            MPI_Status status = writer_await(&request);
            MPI_Get_count(&status, MPI_BYTE, &bytes);
        }
        well = well && stream->put_chunk(stream, &round[rank], encoded, (size_t)bytes);
    }
    return well;
}

bool gather_write(stream_t *stream, const snapshot_t *snapshot, int first, int end)
{
    int collectors = stream->parallel || stream->compressed ? stream->rank_count : 1;
    bool well = true;
    for (; first < end; first += collectors) {
        const chunk_t *round = &stream->chunks.items[first];
        int count = min_int(collectors, end - first);
        void *values = collect(stream, snapshot, round, count);
        if (values && stream->compressed)
            well = pass_encoded(stream, round, count, values, well);
        else if (values)
            well = well && stream->put_chunk(stream, &round[stream->rank], values, 0);
    }
    return well;
}
