/* The first values of a `mesh field`, from a variable of the mesh's file or from its geometry. Like
 * those of files.h, the function tells whether this rank's part succeeded. */
#ifndef SUNDOG_RUNTIME_IO_MESH_FIELDS_H
#define SUNDOG_RUNTIME_IO_MESH_FIELDS_H

#include "runtime/io/files.h"

/* Gives each `mesh field` its values. With no engine, it only checks that they are to be had. */
bool mesh_fields_fill(engine_t *engine, const program_t *program);

#endif
