/* Topology discovery. The ranks of a node read its layout from hwloc and their limits from Linux's
 * control groups, tell each other their bindings and GPUs, and pass all this to placement.h. */
#ifndef SUNDOG_RUNTIME_MACHINE_DISCOVER_H
#define SUNDOG_RUNTIME_MACHINE_DISCOVER_H

#include <mpi.h>
#include <stdbool.h>

#include "runtime/machine/devices.h"
#include "runtime/machine/placement.h"

/* Collective over the ranks of one node. */
bool discover_placement(arena_t *arena, MPI_Comm node, const inventory_t *inventory,
                        placement_t *placement);

#endif
