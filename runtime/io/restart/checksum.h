/* The checksum of a checkpoint is a line of text after the end of the netCDF data. HDF5 has
 * checksums for only some of its bytes, and may crash on damage in the others, so it is given a
 * file only once this one fits. */
#ifndef SUNDOG_RUNTIME_IO_RESTART_CHECKSUM_H
#define SUNDOG_RUNTIME_IO_RESTART_CHECKSUM_H

#include "runtime/io/files.h"

enum { CHECKPOINT_VERSION = 1 };

/* Sets errno if it fails. */
bool checksum_append(int descriptor);

/* Whether an open file has a checksum, and fits it. */
bool checksum_holds(const input_file_t *file);

/* Collective. As files_open, but all ranks must find the same checksum, which rank 0 verifies. */
bool checksum_open(sundog_context *context, input_file_t *file, const char *path);

#endif
