/* Copying coordinates to an output stream from the files that fields were read from. Each axis gets
 * the name and the coordinate variable that it has in the first input along it. Auxiliary
 * coordinates, cell bounds and a grid mapping, as CF calls them, are copied too. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_COORDINATES_H
#define SUNDOG_RUNTIME_IO_OUTPUT_COORDINATES_H

#include "runtime/io/output/stream.h"

typedef struct coordinates coordinates_t;

/* Writes the coordinates to the file. The result lasts until ncfile_finish. */
const coordinates_t *coordinates_define(ncfile_t *file, const stream_t *stream,
                                        const inputs_t *inputs);

/* With the names that its dimensions have in the file. */
stored_t coordinates_rename(const coordinates_t *coordinates, stored_t stored);

/* Gives a variable the units and names of its input, and points it to the coordinates that fit it.
 */
void coordinates_attach(const coordinates_t *coordinates, const stored_t *stored, int variable);

#endif
