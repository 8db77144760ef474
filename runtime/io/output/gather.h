/* Gathering a record from the ranks' snapshots into the file's chunks (two-phase I/O).
 *
 * Chunks do not depend on the ranks. They go in rounds, in which each rank collects one. It writes
 * that itself if the stream is parallel, or compresses it and sends it to rank 0. If the
 * stream is neither parallel nor compressed, rank 0 collects them all. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_GATHER_H
#define SUNDOG_RUNTIME_IO_OUTPUT_GATHER_H

#include "runtime/io/output/stream.h"

/* Collective. Adds a variable, with the part of it that each rank holds. */
void gather_add_variable(stream_t *stream, engine_t *engine, const ncvar_t *stored,
                         const tally_t *tally);

/* Lists the stream's chunks, and allocates its buffers. It numbers the parts of a snapshot as one
 * for each field of each variable, in their order. */
bool gather_prepare(stream_t *stream);

/* Collective. Writes the chunks from `first` to before `end`, and returns whether this rank's share
 * succeeded. Their parts of the snapshot are in the variables' types. */
bool gather_write(stream_t *stream, const snapshot_t *snapshot, int first, int end);

#endif
