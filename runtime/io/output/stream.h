/* An output stream is one file of --output: a record of some fields and numbers every so often,
 * written asynchronously. This is the state that the modules of this folder share:
 *
 *   output       starts streams, and their records when they are due
 *   choices      what the options ask for
 *   intervals    when records are due, and what has been gathered for them
 *   record       makes the file's values of a snapshot, and reads the numbers
 *   capture      takes a snapshot, and queues its job
 *   writer       the thread that writes them
 *   header       creates the file, on rank 0
 *   gather       brings a record's chunks together from the ranks' snapshots
 *   append       adds the chunks to the file, on all ranks
 *   record_file  commits them, on rank 0, with their entries in chunk_index
 *   survey       reads a file that is to be continued
 *   state_file   writes a checkpoint or a final state, as a stream without records
 *
 * Once a stream has started, the submitting thread touches the file only while the writer is idle.
 */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_STREAM_H
#define SUNDOG_RUNTIME_IO_OUTPUT_STREAM_H

#include "runtime/io/codec.h"
#include "runtime/io/lineage.h"
#include "runtime/io/output/choices.h"
#include "runtime/io/output/coordinates.h"

/* A stamp is a variable with one or two numbers for each record, which rank 0 writes: the time, the
 * step, for statistics the bounds of the time, and then the scalars and reports. */
enum { STAMP_TIME, STAMP_STEP, STAMP_BOUNDS };

typedef struct stamp {
    const char *name;
    nc_type type;
    int width;
    const number_t *number; /* or NULL */
    const tally_t *tally;   /* or NULL */
} stamp_t;

typedef double stamp_value_t[2];

typedef struct variable {
    ncvar_t stored;
    codec_t codec;
    box_t *subdomains;    /* by rank */
    const tally_t *tally; /* or NULL, for the field itself */
} variable_t;

typedef struct chunk {
    int variable, field;
    int part; /* of the snapshot */
    box_t box;
} chunk_t;

/* The last of a file's first `count` records. Its step is -1 if there are none. */
typedef struct last_record {
    uint64_t count;
    int64_t step;
    double time; /* after that step */
} last_record_t;

typedef struct stream {
    arena_t arena;
    const program_t *program;
    const char *path;
    choices_t choices;
    const char *history; /* a line on this run */
    const lineage_t *lineage;
    int64_t last_own; /* on rank 0: the last step of which a continued file has this run's record */
    LIST(stamp_t) stamps;
    LIST(variable_t) variables;
    const file_coordinates_t *coordinates; /* on rank 0, for a new file */
    LIST(chunk_t) chunks;                  /* of one record */
    bool compressed;
    bool trial; /* the stream is only checked, and writes nothing */

    MPI_Comm ranks; /* a communicator of its own, for the writer thread */
    int rank, rank_count;
    bool parallel; /* every rank writes chunks, not only rank 0 */
    /* Writes a chunk's values, padded to its full shape; or, if the stream is compressed, an
     * encoded_t of so many bytes. */
    bool (*put_chunk)(struct stream *stream, const chunk_t *chunk, const void *data, size_t bytes);
    struct appender *appender;
    replacement_t replacement; /* of a new file, on rank 0, until it has taken its name */

    LIST(MPI_Request) requests; /* of the round of chunks that is being gathered */
    char *buffers;              /* three, each with room for any chunk, raw or encoded */
    size_t buffer_bytes;

    /* These belong to the writer thread, unless it is idle. */
    bool failed;
    failure_t failure;
} stream_t;

/* ---- These are collective, but for noting a failure ---- */

/* The stream takes over the arena, in which it may lie itself. */
void stream_create(stream_t *stream, arena_t arena, sundog_context *context,
                   const program_t *program, const char *path);
void stream_destroy(stream_t *stream);

/* Keeps the calling thread's last failure as the stream's. */
void stream_note_failure(stream_t *stream);

/* A failure check like context_agree, and a broadcast from rank 0. Both wait as writer_await does.
 */
bool stream_agree(const stream_t *stream, bool succeeded);
void stream_share(const stream_t *stream, void *bytes, int size);

/* The path to open: rank 0's temporary one if it has one, and else the stream's. */
const char *stream_share_path(stream_t *stream, const char *temporary_path);

/* Finds whether the stream can be `parallel`. The descriptor is -1 where the file did not open. */
void stream_share_file(stream_t *stream, int descriptor);

#endif
