/* Gathering a record from the ranks' snapshots into the file's chunks (two-phase I/O).
 *
 * Chunks do not depend on the ranks. They go in rounds, in which each rank collects one. It writes
 * that itself if the stream is parallel, or compresses it and sends it to rank 0. If the
 * stream is neither parallel nor compressed, rank 0 collects them all. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_GATHER_H
#define SUNDOG_RUNTIME_IO_OUTPUT_GATHER_H

#include "runtime/io/output/stream.h"

/* Lists the stream's chunks, and allocates its buffers. */
bool gather_prepare(stream_t *stream);

/* Collective. Returns whether this rank's part succeeded. The snapshot starts with a part for each
 * field of each variable, in their order and in the variable's type. */
bool gather_write(stream_t *stream, const snapshot_t *snapshot);

#endif
