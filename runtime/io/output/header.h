/* All of an archive's file but its records. For rank 0. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_HEADER_H
#define SUNDOG_RUNTIME_IO_OUTPUT_HEADER_H

#include "runtime/io/output/stream.h"

/* Replaces any file at the archive's path by one with no records. */
bool header_create(stream_t *stream, const inputs_t *inputs);

/* Fails unless the file is this archive. Puts its history before that of this run. */
bool header_check(stream_t *stream);

#endif
