/* Which of a host's rows pass along the tape. Each array is aligned differently, so a loop streams
 * just one store from its registers. Sundog's own fields need no tape. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_HOST_ROW_H
#define SUNDOG_STENCILS_GENERATOR_CPU_HOST_ROW_H

#include "stencils/generator/cpu_row.h"

/* Declares the tapes that the loop should have, for its `staging`. */
const staging_t *host_row_stage(const row_loop_t *loop);

#endif
