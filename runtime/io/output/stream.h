/* An archive is one output file: a record of some fields every so many steps. This is the state
 * that the parts of this folder share:
 *
 *   output       starts archives, and takes their snapshots
 *   writer       the thread that writes them
 *   header       makes the file with netCDF, on rank 0
 *   coordinates  carries those of the inputs over
 *   gather       brings a record's chunks together from the ranks' snapshots
 *   codec        cuts and compresses chunks
 *   store        appends them with HDF5, which unlike netCDF can take records back, store chunks
 *                that are already compressed, and leave a file unlocked
 *
 * Once an archive has started, the submitting thread touches the file only while the writer is
 * idle. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_STREAM_H
#define SUNDOG_RUNTIME_IO_OUTPUT_STREAM_H

#include "runtime/io/codec.h"
#include "runtime/io/forcing.h"

#define TIME_NAME "time"
#define STEP_NAME "step_number"

typedef struct variable {
    stored_t stored;
    codec_t codec;
    box_t *subdomains; /* by rank */
} variable_t;

typedef struct chunk {
    int variable, field;
    int part; /* of the snapshot */
    box_t box;
} chunk_t;

typedef struct stream {
    arena_t arena;
    const program_t *program;
    const char *path;
    const char *settings; /* in words; a restart must have the same */
    const char *history;  /* a line on this run */
    LIST(variable_t) variables;
    bool compressed;

    MPI_Comm ranks; /* its own */
    int rank, rank_count;
    bool parallel; /* every rank has the file open, not only rank 0 */
    struct appender *appender;
    struct gather *gather;
} stream_t;

/* Collective. As context_agree does, but without spinning. */
bool stream_agree(const stream_t *stream, bool succeeded);

/* The length of a variable's chunks along each of its dimensions, time included. */
void variable_chunk_shape(const variable_t *variable, size_t shape[1 + MOST_DIMENSIONS]);

#endif
