/* What makes a netCDF file a checkpoint: a checksum, as a line of text after the end of the netCDF
 * data. HDF5 has checksums for only some of its bytes, and may crash on damage in the others, so it
 * is given a checkpoint only once this one fits. restart/restart.h has the contents. */
#ifndef SUNDOG_RUNTIME_IO_CHECKPOINT_H
#define SUNDOG_RUNTIME_IO_CHECKPOINT_H

#include "runtime/io/files.h"

enum { CHECKPOINT_VERSION = 1 };

/* Appends the checksum. Sets errno if it fails. */
bool checkpoint_seal(int descriptor);

/* Collective. As files_open, but all ranks must find the same checksum, which rank 0 verifies. */
bool checkpoint_open(sundog_context *context, input_file_t *file, const char *path);

/* Reads a global attribute that must be one value of this type. */
bool checkpoint_number(const input_file_t *file, const char *name, nc_type expected, void *value);

/* Not collective. The step of the checkpoint at a path, or -1 if there is no whole one. */
int64_t checkpoint_step_at(const char *path);

#endif
