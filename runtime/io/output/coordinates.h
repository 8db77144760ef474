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

/* As ncvar_define, but with the axes' new names. The variable gets the units and the names of its
 * input, and points to the coordinates that fit it. */
int coordinates_define_field(const coordinates_t *coordinates, const ncvar_t *stored, int time);

#endif
