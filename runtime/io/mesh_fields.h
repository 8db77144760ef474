/* The first values of a `mesh field`, from a variable of the mesh's file or from its geometry. */
#ifndef SUNDOG_RUNTIME_IO_MESH_FIELDS_H
#define SUNDOG_RUNTIME_IO_MESH_FIELDS_H

#include "runtime/io/files.h"

/* Gives each `mesh field` its values. With no engine, it only checks that they exist.
 * Returns whether this rank succeeded. */
bool mesh_fields_fill(engine_t *engine, const program_t *program);

#endif
