/* The output streams of a run. When a record is due, the engine copies the fields into a snapshot,
 * which the writer thread writes while the steps go on. stream.h lists the modules that take part.
 * Every function is collective, and gives all ranks the same result. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_OUTPUT_H
#define SUNDOG_RUNTIME_IO_OUTPUT_OUTPUT_H

#include "runtime/io/inputs.h"
#include "runtime/machine/context.h"

/* The run fills in all but the list. */
typedef struct outputs {
    sundog_context *context;
    engine_t *engine;
    const program_t *program;
    const inputs_t *inputs;
    text_t *warnings;
    int64_t restored_step; /* of its checkpoint, or -1; a restored run continues old files */
    struct output *first;
} outputs_t;

/* As sundog_run_output, for a run that has done `steps` steps. */
bool outputs_add(outputs_t *outputs, const char *path, const sundog_output_options *options,
                 int64_t steps);

/* How many steps after `steps` the next record is; at least 1. */
int64_t outputs_steps_until_due(const outputs_t *outputs, int64_t steps);

/* Starts the records that are due once `steps` steps have been submitted. It waits while an output
 * has two under way, and fails if an earlier one did. */
bool outputs_record(outputs_t *outputs, int64_t steps);

/* Waits until the records are on the disk, and the writer thread is idle. */
bool outputs_flush(outputs_t *outputs);

/* Drops the records of later steps. */
bool outputs_rewind(outputs_t *outputs, int64_t steps);

void outputs_close(outputs_t *outputs);

#endif
