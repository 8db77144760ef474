/* The reference interpreter, which is the definition of the language: one whole array for each
 * field, one statement at a time, no cleverness. Every back end must give its bits. */
#ifndef SUNDOG_STENCILS_INTERPRETER_H
#define SUNDOG_STENCILS_INTERPRETER_H

#include "stencils/program.h"

typedef struct interpreter {
    arena_t arena;
    program_t *program;
    double **fields; /* each over its own axes, i fastest, holding values of the field's type */
    double *scalars;
    sample_buffer_t *sample_buffers; /* see sample_buffer_of */

    /* If set, this calls a hand-written stage for the interpreter, and may refuse to. */
    bool (*call_stage)(void *data, const statement_t *statement, const sundog_block *block,
                       int *status);
    void *call_data;

    struct interpreter_state *state;
} interpreter_t;

/* What interpreter_create will allocate for fields. */
double interpreter_bytes(const program_t *program);

/* Fields start at 0 and scalars at their first values. Destroy it even if this fails. */
bool interpreter_create(interpreter_t *interpreter, program_t *program);
void interpreter_destroy(interpreter_t *interpreter);

/* The caller sets `step_number`. Fails only if a hand-written stage fails or has no CPU code. */
bool interpreter_run(interpreter_t *interpreter, section_t section);

#endif
