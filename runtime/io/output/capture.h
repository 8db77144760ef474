/* A capture is a snapshot of some fields with the job that writes it. The job waits in the writer
 * thread's queue until the engine has made the copies, which it may do between later steps. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_CAPTURE_H
#define SUNDOG_RUNTIME_IO_OUTPUT_CAPTURE_H

#include "runtime/engine.h"
#include "runtime/io/output/writer.h"

/* Its owner fills in the job's work and the snapshot's parts. */
typedef struct capture {
    job_t job; /* first, so that the job finds the rest */
    snapshot_t snapshot;
    bool sound; /* the work before the snapshot succeeded */
} capture_t;

/* Collective. Queues the job, and takes the snapshot as the work so far leaves the fields. */
void capture_start(capture_t *capture, engine_t *engine, const program_t *program);

/* Collective. Fills some of the parts on this thread instead. They are taken in their order. */
void capture_copy(capture_t *capture, engine_t *engine, const program_t *program, int first,
                  int end);

#endif
