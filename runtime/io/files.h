/* Reading fields from netCDF files (open.c, read.c). */
#ifndef SUNDOG_RUNTIME_IO_FILES_H
#define SUNDOG_RUNTIME_IO_FILES_H

#include <stdio.h>

#include "runtime/engine.h"
#include "runtime/io/ncvar.h"
#include "runtime/machine/context.h"

/* Each rank reads for itself and gets its own result. The caller makes the ranks agree. */

typedef struct input_file {
    const char *path;
    arena_t arena; /* lasts until files_close */
    FILE *stream;
    off_t length;
    int netcdf; /* -1 until it has been parsed; from then on it holds the netCDF lock */
    bool exact; /* values are taken as they are stored: none is packed or marks a missing one */
} input_file_t;

/* The first opens the file, and the second gives it to netCDF. Close it even if they fail. */
bool files_open(input_file_t *file, const char *path);
bool files_parse(input_file_t *file);
void files_close(input_file_t *file);

/* The value of an attribute that is a text or one string; otherwise "". */
char *files_text(arena_t *arena, int netcdf, int variable, const char *attribute);

bool files_dimension_length(const char *path, const char *dimension, size_t *length);

/* Fills this rank's subdomain of the fields with a selection from a variable. */
struct selection;
bool files_fill(const input_file_t *file, const struct selection *selection, engine_t *engine,
                const ncvar_t *stored);

/* The same from the variable with the fields' own name. With no engine it only checks the shape. */
bool files_read(input_file_t *file, engine_t *engine, const ncvar_t *stored);

/* Tells the engine that the fields have been filled. Every rank must call it, even after a failure.
 */
void files_note_change(engine_t *engine, const ncvar_t *stored);

#endif
