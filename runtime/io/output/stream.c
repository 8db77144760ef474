#include "runtime/io/output/stream.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "runtime/io/output/writer.h"
#include "support/lock_file.h"

void stream_create(stream_t *stream, arena_t arena, sundog_context *context,
                   const program_t *program, const char *path)
{
    *stream = (stream_t){.arena = arena,
                         .program = program,
                         .rank = context->rank,
                         .rank_count = context->rank_count};
    stream->path = arena_format(&stream->arena, "%s", path);
    MPI_Comm_dup(context->ranks, &stream->ranks);
}

void stream_destroy(stream_t *stream)
{
    free(stream->buffers);
    MPI_Comm_free(&stream->ranks);
    arena_t arena = stream->arena;
    arena_free(&arena);
}

void stream_note_failure(stream_t *stream)
{
    stream->failed = true;
    stream->failure = *failure_last();
}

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

void stream_share(const stream_t *stream, void *bytes, int size)
{
    MPI_Request request;
    MPI_Ibcast(bytes, size, MPI_BYTE, 0, stream->ranks, &request);
    writer_await(&request);
}

const char *stream_share_path(stream_t *stream, const char *temporary_path)
{
    char *path = ARENA_NEW(&stream->arena, char, PATH_MAX);
    snprintf(path, PATH_MAX, "%s", temporary_path ? temporary_path : "");
    stream_share(stream, path, PATH_MAX);
    return path[0] ? path : stream->path;
}

/* On a disk that the nodes do not share, the path may lead to another file, or to none. */
static bool all_see_the_file(const stream_t *stream, int descriptor)
{
    struct stat own = {0};
    bool open = fstat(descriptor, &own) == 0;
    struct stat first = own;
    stream_share(stream, &first, sizeof(first));
    return stream_agree(stream, open && own.st_ino == first.st_ino &&
                                    own.st_size == first.st_size && own.st_mtime == first.st_mtime);
}

/* A rank that outlives rank 0 could still write, so each marks the file. It finds the marks of the
 * others, which is no matter. With a lock on it, NFS also writes only the bytes that it is given,
 * and not the rest of their pages. */
void stream_share_file(stream_t *stream, int descriptor)
{
    stream->parallel =
        stream->rank_count > 1 && !stream->compressed && all_see_the_file(stream, descriptor);
    if (stream->parallel)
        lock_file_mark(descriptor, stream->path);
}
