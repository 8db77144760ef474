/* A record of an output stream, on its way to the file. The engine takes a snapshot of the fields,
 * or of their tallies, and the submitting thread reads the numbers. The writer thread then divides
 * sums by their weights, and rounds to the file's types, in the snapshot's own memory. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_RECORD_H
#define SUNDOG_RUNTIME_IO_OUTPUT_RECORD_H

#include "runtime/io/output/capture.h"

typedef struct record {
    capture_t capture; /* first, so that its job finds the rest */
    stream_t *stream;
    stamp_value_t *stamps;
    double weight; /* of all the steps of its interval */
    bool failed;   /* this one or an earlier one; the same on all ranks once the job is done */
} record_t;

/* The memory that one takes on this rank. */
double record_bytes(const stream_t *stream);

/* Free it even if this fails. */
bool record_make(record_t *record, stream_t *stream);
void record_free(record_t *record);

/* Collective. Queues the record of the state after `step`, which is the last that was submitted.
 * The caller has set its weight and the stamps of its time. It waits for scalars and reports. */
bool record_start(record_t *record, engine_t *engine, int64_t step);

#endif
