/* Which cores and which GPUs each rank of a node takes. The choice is a pure function of the node's
 * description, so any machine can be tested through a synthetic topology. */
#ifndef SUNDOG_RUNTIME_MACHINE_PLACEMENT_H
#define SUNDOG_RUNTIME_MACHINE_PLACEMENT_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "support/arena.h"

typedef struct node_description {
    hwloc_topology_t topology;
    int rank_count;
    const hwloc_const_cpuset_t *bindings; /* where the launcher lets each rank run */
    int gpu_count;                        /* that any rank sees; 0 to use none */
    const hwloc_const_cpuset_t *gpu_near; /* the processors nearest to each */
    double core_quota;                    /* a container's limit in cores, or 0 */
    const int_list_t *gpus_seen; /* by each rank, in its own order; NULL if all ranks see all */
    const uint64_t *gpu_models;  /* equal for cards of one model; NULL if all are */
} node_description_t;

typedef struct placement {
    int_list_t units; /* for each core that the rank takes, one logical processor; at least one */
    bool floating;    /* the workers must not be bound: only the number of units counts */
    int_list_t gpus;  /* of one model, by their places among those that the rank sees */
    int gpu;          /* the first of them, or -1 */
    int gpu_sharers;  /* the ranks on that GPU, this one included */
    const char *warning; /* ready to print, or "" */
} placement_t;

placement_t placement_choose(arena_t *arena, const node_description_t *node, int rank);

#endif
