/* An output stream is one file of --output: a record of some fields and numbers every so often,
 * written asynchronously. This is the state that the modules of this folder share:
 *
 *   output       starts streams, and their records when they are due
 *   choices      what the options ask for
 *   intervals    when records are due, and what has been gathered for them
 *   record       takes a record's snapshot, and makes the file's values of it
 *   writer       the thread that writes them
 *   header       creates the file, on rank 0
 *   gather       brings a record's chunks together from the ranks' snapshots
 *   append       adds the chunks to the file, on all ranks
 *   record_file  commits them, on rank 0, with their entries in chunk_index
 *   survey       reads a file that is to be continued
 *
 * Once a stream has started, the submitting thread touches the file only while the writer is idle.
 */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_STREAM_H
#define SUNDOG_RUNTIME_IO_OUTPUT_STREAM_H

#include "runtime/io/codec.h"
#include "runtime/io/lineage.h"
#include "runtime/io/output/choices.h"
#include "runtime/io/output/coordinates.h"

#define BOUNDS_NAME "time_bnds"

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
    struct appender *appender;
    replacement_t replacement; /* of a new file, on rank 0, until it has taken its name */

    LIST(MPI_Request) requests; /* of the round of chunks that is being gathered */
    char *buffers;              /* three, each with room for any chunk, raw or encoded */
    size_t buffer_bytes;

    /* These belong to the writer thread, unless it is idle. */
    bool failed;
    failure_t failure;
} stream_t;

static inline void stream_note_failure(stream_t *stream)
{
    stream->failed = true;
    stream->failure = *failure_last();
}

#endif
