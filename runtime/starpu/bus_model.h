/* A constant model of the buses between main memory and the GPUs, in the files that StarPU expects.
 *
 * Without such files StarPU measures the buses as it starts. That takes seconds, opens and resets
 * every GPU of the node, aborts on one that is in exclusive use, and leaves files on which later
 * runs abort if they are damaged. Only StarPU's own scheduling policies need the results. So each
 * process writes a model that fits its node into a private folder, for as long as StarPU starts. */
#ifndef SUNDOG_RUNTIME_STARPU_BUS_MODEL_H
#define SUNDOG_RUNTIME_STARPU_BUS_MODEL_H

#include <stdbool.h>

#include "support/arena.h"

/* The host name under which StarPU must look for the files. */
#define BUS_MODEL_HOST "node"

/* What StarPU will find on the node. It measures again if the files have other numbers. */
typedef struct bus_counts {
    int cores, numa_domains, cuda_devices, opencl_devices;
} bus_counts_t;

/* Returns a new folder with the model, which the caller removes; or NULL after a failure. */
const char *bus_model_create(arena_t *arena, bus_counts_t counts);

/* Once StarPU has started: whether it took the model, and did not measure. */
bool bus_model_was_taken(arena_t *arena, const char *folder);

#endif
