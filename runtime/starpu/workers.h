/* Starts and stops StarPU and StarPU-MPI, with a worker on each core and GPU of the rank's
 * placement. A GPU's worker takes one of the cores. */
#ifndef SUNDOG_RUNTIME_STARPU_WORKERS_H
#define SUNDOG_RUNTIME_STARPU_WORKERS_H

#include <starpu.h>

#include "runtime/machine/context.h"

typedef struct workers {
    int *cpu, cpu_count; /* StarPU's numbers; there is at least one */
    int *gpu, gpu_count;
    int_list_t devices;           /* the GPUs' device numbers */
    int fewest_cpus, fewest_gpus; /* of any rank */
    int64_t next_tag;             /* the same on every rank */

    /* For the runs that go in order (runtime/tasks/messages.h): their messages, and a guard that
     * keeps the tasks of them all in one line. */
    MPI_Comm in_order;
    starpu_data_handle_t order;
} workers_t;

/* StarPU can drive only the devices whose numbers are below this. */
int workers_most_gpus(gpu_kind_t kind);

/* Says which of the rank's cores or GPUs StarPU was built without room for, and what to do; or "".
 */
const char *workers_describe_limit(arena_t *arena, const sundog_context *context);

/* Collective, and false on all ranks or on none. Does nothing the second time. */
bool workers_start(sundog_context *context);
void workers_stop(sundog_context *context);

/* The first of `count` new message tags. Every rank asks in the same order. */
int64_t workers_reserve_tags(workers_t *workers, int64_t count);

#endif
