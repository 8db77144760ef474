/* Writing whole fields to a netCDF-4 file without records, for --write and for checkpoints.
 *
 * Rank 0 writes the header to a temporary file, in which each variable has a contiguous place. The
 * values then go the way of an output's record (gather.h), in chunks that do not depend on the
 * ranks, and each rank that sees the file writes its share. The file takes its name once all ranks
 * have their chunks on the disk, so a kill or a failure leaves the old one.
 *
 * The writer thread does that from a snapshot while the steps go on, or else the calling thread
 * does it a few chunks at a time, which takes next to no memory. Every function is collective, and
 * gives all ranks the same result. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_STATE_FILE_H
#define SUNDOG_RUNTIME_IO_OUTPUT_STATE_FILE_H

#include "runtime/io/input/inputs.h"

typedef struct state_file state_file_t;

/* Writes the declared fields of a run as they are after `step` steps, with their coordinates. It
 * needs the writer thread to be idle. A trial writes nothing. */
bool state_file_write(const inputs_t *inputs, int64_t step, const char *path, bool trial);

/* Not collective. Rank 0 creates the header, to which a checkpoint adds attributes of its own. */
void state_file_create(ncfile_t *header, int64_t step);

/* Takes over that header, and writes the variables and then a checkpoint's checksum. Unless
 * `pending` is NULL, it may leave that to the writer thread, and then sets `*pending`. */
bool state_file_save(ncfile_t *header, const inputs_t *inputs, const ncvar_list_t *variables,
                     state_file_t **pending);

/* Waits for such a file, if there is one, and clears `*pending`. */
bool state_file_finish(state_file_t **pending);

#endif
