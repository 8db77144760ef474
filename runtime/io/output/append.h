/* Appending records to an output stream's file. This calls HDF5 directly, which unlike netCDF can
 * remove records, store chunks that are already compressed, and leave a file unlocked for readers.
 *
 * New chunks go past the end of what the file's index on the disk knows of. Only a commit, which is
 * a flush of HDF5's metadata in a few small writes, changes that index. So a kill leaves the file
 * as it was at the last commit. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_APPEND_H
#define SUNDOG_RUNTIME_IO_OUTPUT_APPEND_H

#include "runtime/io/output/stream.h"

/* ---- Collective, with the same result on all ranks ---- */

/* Close the file even if this fails. */
bool append_open(stream_t *stream);
void append_close(stream_t *stream);

/* Puts the stream's history in the file, straight after append_open. */
bool append_set_history(stream_t *stream);

/* Drops the records of later steps, and gives the step of the last that is left; or -1. This comes
 * before the first record. */
bool append_rewind(stream_t *stream, int64_t step, int64_t *last);

/* A record that is not `whole` on every rank is rolled back. */
bool append_begin_record(stream_t *stream);
bool append_end_record(stream_t *stream, bool whole, int64_t step, double time);

/* Commits, and waits for the disk. */
bool append_sync(stream_t *stream);

/* ---- For a rank that has the file open, within a record ---- */

/* `data` is the chunk's values or, if the stream is compressed, an encoded_t of so many bytes. */
bool append_chunk(stream_t *stream, const chunk_t *chunk, const void *data, size_t bytes);

#endif
