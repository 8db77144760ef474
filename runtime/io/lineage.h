/* The lineage of a run tells its outputs from those of another run of the same program, so that a
 * restart cuts and continues only its own.
 *
 * It is a list of legs. The first is the job that started the run, and a restart adds one if it
 * brings anything new: other files of forcing, a changed parameter, or a scalar that the host model
 * sets. Checkpoints and outputs both keep the list, with a line for each leg. An output belongs to
 * a run if the two agree on all the legs before the checkpoint. */
#ifndef SUNDOG_RUNTIME_IO_LINEAGE_H
#define SUNDOG_RUNTIME_IO_LINEAGE_H

#include "runtime/io/files.h"

#define LINEAGE_ATTRIBUTE "sundog_lineage"

typedef struct leg {
    int64_t step;           /* after which it starts */
    uint64_t model, inputs; /* digests; the second is 0 if it is not known */
    const char *changes;    /* such as "dt from 6 to 3", or "" */
} leg_t;

/* It starts as {0}, and is freed through its arena. */
typedef struct lineage {
    arena_t arena;
    LIST(leg_t) legs;
    int inherited; /* how many come from a checkpoint */
    int64_t restored_step;
    const char *changes; /* that the restart made, or NULL */
    uint64_t scalars;    /* a digest of those that the host model has set */
    bool settled;        /* this job's leg is in files, and so stays as it is */
} lineage_t;

/* Gives the job its own leg, in place of any from an earlier call. */
void lineage_describe_job(lineage_t *lineage, const program_t *program, uint64_t inputs);

/* Takes over the legs of a checkpoint of this step. */
void lineage_restore(lineage_t *lineage, input_file_t *checkpoint, int64_t step,
                     const char *changes);

const char *lineage_text(arena_t *arena, const lineage_t *lineage);

/* Fails unless an output may be continued. If it has a record of a later step than `*last_own` that
 * is to be kept, it is another run's after all, and the second function says so. */
bool lineage_check(const lineage_t *lineage, int netcdf, const char *path, int64_t *last_own);
bool lineage_refuse(const char *path);

#endif
