/* A record of an output stream, on its way to the file. The engine takes a snapshot of the fields,
 * or of their tallies, and the submitting thread reads the numbers. The writer thread then divides
 * sums by their weights, and rounds to the file's types, in the snapshot's own memory. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_RECORD_H
#define SUNDOG_RUNTIME_IO_OUTPUT_RECORD_H

#include "runtime/io/output/writer.h"

typedef struct record {
    job_t job; /* first, so that the job finds the rest */
    stream_t *stream;
    snapshot_t snapshot;
    stamp_value_t *stamps;
    double weight; /* of all the steps of its interval */
    double *slab;  /* only where snapshots are taken at once */
    bool sound;    /* the work before its snapshot succeeded */
    bool failed;   /* this one or an earlier one; the same on all ranks once the job is done */
} record_t;

/* The memory that one takes on this rank. */
double record_bytes(const stream_t *stream);

/* Free it even if this fails. */
bool record_make(record_t *record, stream_t *stream, const engine_t *engine);
void record_free(record_t *record);

/* Collective. Queues the record of the state after `step`, which is the last that was submitted.
 * The caller has set its weight and the stamps of its time. It waits for scalars and reports. */
bool record_start(record_t *record, engine_t *engine, int64_t step);

#endif
