/* Appending records to an archive's file.
 *
 * Records go past the end of what the file's index on the disk knows of, so a kill leaves the file
 * as it was at the last commit. Only the few small writes of a commit change that index. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_APPEND_H
#define SUNDOG_RUNTIME_IO_OUTPUT_APPEND_H

#include "runtime/io/output/stream.h"

/* ---- Collective, with the same result on all ranks ---- */

/* Close the file even if this fails. */
bool store_open(archive_t *archive);
void store_close(archive_t *archive);

/* Puts the archive's history in the file, straight after store_open. */
bool store_set_history(archive_t *archive);

/* Drops the records of later steps, and gives the step of the last that is left; or -1. This comes
 * before the first record. */
bool store_rewind(archive_t *archive, int64_t step, int64_t *last);

/* A record that is not `whole` on every rank is taken back. */
bool store_begin_record(archive_t *archive);
bool store_end_record(archive_t *archive, bool whole, int64_t step, double time);

/* Commits, and waits for the disk. */
bool store_sync(archive_t *archive);

/* ---- For a rank that has the file open, within a record ---- */

bool store_values(archive_t *archive, const chunk_t *chunk, const void *values);
bool store_encoded(archive_t *archive, const chunk_t *chunk, const encoded_t *encoded,
                   size_t bytes);

#endif
