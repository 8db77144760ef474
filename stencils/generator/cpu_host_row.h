/* A row of a CPU kernel in a host's arrays, where each array is aligned differently. A loop streams
 * just one store from its registers, so any others get loops of their own, or a tape. In Sundog's
 * own fields a row is always one plain loop. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_HOST_ROW_H
#define SUNDOG_STENCILS_GENERATOR_CPU_HOST_ROW_H

#include "stencils/generator/cpu_row.h"

/* Declares the tapes that the loop should have, for its `staging`. */
const staging_t *host_row_stage(const row_loop_t *loop);

/* As row_loop_write, in one loop or several. */
void host_row_write(const row_loop_t *loop);

#endif
