/* What an output takes over from the files that fields were read from. Each axis gets the name and
 * the coordinates that it has in the first input along it. For rank 0, with the lock on files. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_COORDINATES_H
#define SUNDOG_RUNTIME_IO_OUTPUT_COORDINATES_H

#include "runtime/io/output/stream.h"

typedef struct coordinates coordinates_t;

/* Writes them to a netCDF file, whose descriptor serves to claim space. NULL after a failure. */
const coordinates_t *coordinates_define(stream_t *stream, const inputs_t *inputs, int file,
                                        int descriptor);

/* With the names that its dimensions have in the file. */
stored_t coordinates_rename(const coordinates_t *coordinates, stored_t stored);

/* Gives a variable the units and names of its input, and points it to the coordinates that fit it.
 * Returns netCDF's status. */
int coordinates_attach(const coordinates_t *coordinates, const stored_t *stored, int variable);

#endif
