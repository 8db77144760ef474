#include "runtime/io/output/stream.h"

#include "runtime/io/output/writer.h"

bool stream_agree(const stream_t *stream, bool succeeded)
{
    int first = succeeded ? stream->rank_count : stream->rank;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, stream->ranks, &request);
    writer_await(&request);
    if (first < stream->rank_count)
        MPI_Bcast(failure_last(), sizeof(failure_t), MPI_BYTE, first, stream->ranks);
    return first == stream->rank_count;
}

void variable_chunk_shape(const variable_t *variable, size_t shape[1 + MOST_DIMENSIONS])
{
    shape[0] = 1;
    for (int n = 0; n < variable->stored.dimension_count; n++) {
        int axis = variable->stored.dimensions[n].axis;
        shape[1 + n] = axis < AXIS_COUNT ? (size_t)variable->codec.shape[axis] : 1;
    }
}
