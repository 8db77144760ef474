/* The output streams of a run. When a record is due, the engine copies the fields into a snapshot,
 * which the writer thread writes while the steps go on. stream.h lists the modules that take part.
 * Every function is collective, and gives all ranks the same result. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_OUTPUT_H
#define SUNDOG_RUNTIME_IO_OUTPUT_OUTPUT_H

#include "runtime/io/input/inputs.h"
#include "runtime/io/lineage.h"
#include "runtime/io/output/intervals.h"
#include "runtime/io/output/state_file.h"
#include "runtime/machine/context.h"

/* The run fills in the first five. */
typedef struct outputs {
    sundog_context *context;
    engine_t *engine;
    const program_t *program;
    const inputs_t *inputs;
    int64_t restored_step; /* of its checkpoint, or -1; a restored run continues old files */

    struct output *first;
    intervals_t intervals;
    state_file_t *saving; /* a checkpoint that the writer thread has been given, or NULL */
    double tried_lasting, tried_once; /* bytes for all tried streams, and the largest one record */
} outputs_t;

typedef struct output_request {
    const char *path;
    sundog_output_options options;
    bool allows_gaps; /* a file may be continued even if it lacks the latest records */
    const lineage_t *lineage;
} output_request_t;

/* As sundog_run_output, for a run that has done `steps` steps. The first makes all its checks, and
 * writes nothing. */
bool outputs_try(outputs_t *outputs, const output_request_t *request, int64_t steps);
bool outputs_add(outputs_t *outputs, const output_request_t *request, int64_t steps);

/* Not collective. The run's intervals, for its checkpoints. */
intervals_t *outputs_intervals(outputs_t *outputs);

/* Comes before steps are submitted. How many may follow `steps` until a record is due; at least 1.
 */
int64_t outputs_steps_until_due(outputs_t *outputs, int64_t steps);

/* Starts the records that are due once `steps` steps have been submitted. It waits while an output
 * has two under way, and fails if an earlier one did. */
bool outputs_record(outputs_t *outputs, int64_t steps);

/* Waits until the records and any checkpoint are on the disk, and the writer thread is idle. */
bool outputs_flush(outputs_t *outputs);

/* Not collective. Adds a line for each output whose statistics of the latest steps have no record.
 */
void outputs_note_unfinished(const outputs_t *outputs, int64_t steps, text_t *notes);

/* Drops the records of later steps. */
bool outputs_rewind(outputs_t *outputs, int64_t steps);

/* Flushes too. It fails only for a failure that no earlier call has given. */
bool outputs_close(outputs_t *outputs);

#endif
