/* The files that a run reads and writes, and the rule that none of them replaces another.
 *
 * Before a run writes a file, it claims the path. A claim is refused if the file is a source of the
 * program, an input, another output or a checkpoint, under any name or through any link; if it
 * cannot be written; or if another run holds a claim on it. Rank 0 alone looks at the files. */
#ifndef SUNDOG_RUNTIME_IO_CLAIMS_H
#define SUNDOG_RUNTIME_IO_CLAIMS_H

#include "runtime/machine/context.h"
#include "stencils/program.h"

/* The run fills in the first three. */
typedef struct claims {
    sundog_context *context;
    const program_t *program;
    bool overwrite; /* inputs and checkpoints may be replaced */

    arena_t arena;
    LIST(const char *) inputs; /* resolved paths */
    struct claim *first, *latest;
} claims_t;

/* Notes that the run reads a file. */
void claims_note_input(claims_t *claims, const char *path);

/* Collective. Claims a path for the rest of the run, ahead of the call that will write it. */
bool claims_announce(claims_t *claims, const char *path, sundog_file_use use);

/* Collective. Claims a path for a call that writes it now, or takes up the announced claim. */
bool claims_begin(claims_t *claims, const char *path, sundog_file_use use);

/* Follows a claims_begin that succeeded, unless the file stays open for the rest of the run. */
void claims_end(claims_t *claims);

/* Takes the place of claims_end for a file that is still being written, and keeps the claim. */
void claims_keep(claims_t *claims);

/* Takes back the claims_announce that has just succeeded. */
void claims_withdraw(claims_t *claims);

void claims_free(claims_t *claims);

#endif
