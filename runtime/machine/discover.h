/* Looks at the machine that a rank finds itself on, and places the rank there. */
#ifndef SUNDOG_RUNTIME_MACHINE_DISCOVER_H
#define SUNDOG_RUNTIME_MACHINE_DISCOVER_H

#include <mpi.h>
#include <stdbool.h>

#include "runtime/machine/devices.h"
#include "runtime/machine/placement.h"

/* Collective over the ranks of one node. */
bool discover_placement(arena_t *arena, MPI_Comm node, const inventory_t *inventory,
                        placement_t *placement);

/* The bytes that this node can still give, within any limit of its control group. */
double discover_free_memory(void);

#endif
