/* The header of an output stream's file: all but its records. Only rank 0 calls these. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_HEADER_H
#define SUNDOG_RUNTIME_IO_OUTPUT_HEADER_H

#include "runtime/io/output/stream.h"

/* Starts the stream's `replacement`, as a file with no records. */
bool header_create(stream_t *stream);

/* Fails unless the file holds this stream, of this model and with its meaning of time. Puts its
 * history before this run's. */
bool header_check(stream_t *stream);

#endif
