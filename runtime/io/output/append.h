/* Appending records to an output stream's file, on all ranks together.
 *
 * Rank 0 keeps the file's index, and commits the records (record_file.h). Uncompressed chunks have
 * known sizes, and so known places, to which the ranks that collect them write in parallel. A kill
 * or a failed write leaves the file as it was at the last commit. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_APPEND_H
#define SUNDOG_RUNTIME_IO_OUTPUT_APPEND_H

#include "runtime/io/output/stream.h"

/* ---- Collective, with the same result on all ranks ---- */

/* Opening writes nothing. Close the file even if it fails. Closing does not commit. */
bool append_open(stream_t *stream);
void append_close(stream_t *stream);

/* Gives a new file its name, and so replaces any old one. Otherwise closing removes it. */
bool append_put_in_place(stream_t *stream);

/* Finds the last record that is not after a step. */
bool append_find(stream_t *stream, int64_t step, last_record_t *last);

/* Drops the records after that one. This comes before the first record is added. */
bool append_rewind(stream_t *stream, const last_record_t *last);

/* Puts the stream's history and lineage in the file, straight after append_rewind. */
bool append_set_history(stream_t *stream);

/* A record that is not `whole` on every rank is rolled back. */
void append_begin_record(stream_t *stream);
bool append_end_record(stream_t *stream, bool whole, stamp_value_t *stamps);

/* Commits, and waits for the disk. */
bool append_sync(stream_t *stream);

/* ---- For a rank that has the file open, within a record ---- */

/* The stream's put_chunk. */
bool append_chunk(stream_t *stream, const chunk_t *chunk, const void *data, size_t bytes);

#endif
