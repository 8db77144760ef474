/* Digests of how a program's variables come by their values, as in value numbering. They tell what
 * differs between two programs of one text with different settings: a variable whose digests are
 * equal has the same values in both. Variables are numbered as in state.h. */
#ifndef SUNDOG_STENCILS_VALUE_DIGESTS_H
#define SUNDOG_STENCILS_VALUE_DIGESTS_H

#include "stencils/program.h"

/* Those of the variables as `init` leaves them. */
uint64_t *digests_after_init(arena_t *arena, program_t *program);

/* One for all that `step` does, whatever values it starts from. */
uint64_t digest_of_step(program_t *program);

#endif
