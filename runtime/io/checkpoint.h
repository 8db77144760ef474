/* Checkpoint and restart. A checkpoint is a netCDF file of all the fields, with the scalars and the
 * model signature as attributes, and a checksum of all its bytes at the end. docs/restart.md gives
 * the format. Both functions are collective, need the engine and the writer thread to be idle, and
 * give all ranks the same result. */
#ifndef SUNDOG_RUNTIME_IO_CHECKPOINT_H
#define SUNDOG_RUNTIME_IO_CHECKPOINT_H

#include "runtime/engine.h"
#include "runtime/machine/context.h"

bool checkpoint_save(sundog_context *context, engine_t *engine, const program_t *program,
                     int64_t step, const char *path);

/* Sets `*step` once the file has been accepted. A failure after that leaves the fields half
 * restored, and one before it changes nothing. */
bool checkpoint_restore(sundog_context *context, engine_t *engine, const program_t *program,
                        const char *path, int64_t *step);

/* Not collective. The step of the checkpoint at a path, or -1 if there is no whole one. */
int64_t checkpoint_step_at(const char *path);

#endif
