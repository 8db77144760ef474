/* Saving a run in a checkpoint, and restoring it. A checkpoint is a netCDF file of all the fields,
 * with the scalars as attributes. It also has the identity of the program, and the provenance and
 * the coordinates of its inputs. docs/restart.md gives the format.
 *
 * Saving and restoring are collective, need the engine and the writer thread to be idle, and give
 * all ranks the same result. */
#ifndef SUNDOG_RUNTIME_IO_RESTART_RESTART_H
#define SUNDOG_RUNTIME_IO_RESTART_RESTART_H

#include "runtime/io/output/intervals.h"
#include "runtime/io/output/state_file.h"
#include "runtime/io/restart/provenance.h"
#include "runtime/io/series/series.h"

/* The parts of a run that a checkpoint concerns. */
typedef struct checkpoint {
    sundog_context *context;
    engine_t *engine;
    const program_t *program;
    inputs_t *inputs;
    provenance_t *provenance;
    series_t *series;
    intervals_t *intervals;
    int64_t *mask_sizes; /* by field, for the state check; or NULL */
    int allow;           /* a sum of sundog_allowance */
    bool started;
    int64_t step;
} checkpoint_t;

/* `pending` is as for state_file_save. */
bool checkpoint_save(const checkpoint_t *checkpoint, const char *path, state_file_t **pending);

/* Sets `step` once the file has been accepted, and to -1 if it is refused, which changes nothing. A
 * later failure leaves the fields half restored. */
bool checkpoint_restore(checkpoint_t *checkpoint, const char *path);

#endif
