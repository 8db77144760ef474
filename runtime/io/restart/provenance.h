/* The provenance of a run: which files its fields were read or are forced from. A checkpoint keeps
 * it, so that a restart can tell whether it has the same inputs as the run that it continues.
 *
 * Inputs are compared by a digest of their values, so a file may move, or gain records. Forcing
 * goes on if it keeps its rhythm and has the same record for the checkpoint's step, or if it goes
 * by date and starts after that record. It may be changed by one that starts with `after`, from
 * that step on. For any other there is an objection, which fails the first step that it would
 * affect. Until then a host model can still read the right one.
 */
#ifndef SUNDOG_RUNTIME_IO_RESTART_PROVENANCE_H
#define SUNDOG_RUNTIME_IO_RESTART_PROVENANCE_H

#include "runtime/io/input/inputs.h"
#include "runtime/io/lineage.h"

typedef struct origin {
    const char *field, *path, *request;
    pacing_t pacing;
    double times[2]; /* of forcing by date: that of the latest record, and when the next is due */
    uint64_t digest; /* for forcing, of the latest record; 0 if it is unknown */
} origin_t;

typedef LIST(origin_t) origin_list_t;

typedef struct objection {
    origin_t saved; /* its pacing is {0} if the field was not forced */
    int64_t first_step;
    const char *message;
} objection_t;

/* It starts as {0}, and is freed through its arena and that of its lineage. */
typedef struct provenance {
    arena_t arena;
    origin_list_t reads; /* those before `init`, other than forcing */
    LIST(objection_t) objections;
    lineage_t lineage;
} provenance_t;

/* Collective. Reads a target and adds it to the inputs, for a run that has done `steps` steps, or
 * with -1, has yet to start. Forcing that goes on from a checkpoint leaves the field as restored.
 */
bool provenance_read(provenance_t *provenance, inputs_t *inputs, const char *name, const char *path,
                     const char *request, int64_t steps);

/* Fails if there is an objection to one of the steps up to this one. */
bool provenance_permits(const provenance_t *provenance, int64_t last_step);

/* The lineage, with a leg for what this job has read so far, unless an earlier call settled it. */
const lineage_t *provenance_lineage(provenance_t *provenance, const inputs_t *inputs, bool settle);

/* ---- In a checkpoint ---- */

/* Collective. All that one of this step is to keep. */
origin_list_t provenance_list(arena_t *arena, const provenance_t *provenance, inputs_t *inputs,
                              int64_t step);

void origins_write(const origin_list_t *origins, ncfile_t *file);

/* False if the checkpoint is of a release that kept none. They last as long as the file is open. */
bool origins_read(input_file_t *file, origin_list_t *origins);

/* Fails if the run has read other values than the checkpoint's run did, which it would now lose. */
bool provenance_check_reads(const provenance_t *provenance, const origin_list_t *saved,
                            const char *checkpoint);

/* Collective. Takes over the provenance of a checkpoint that has been restored. */
void provenance_resume(provenance_t *provenance, inputs_t *inputs, const origin_list_t *saved,
                       int64_t step);

#endif
