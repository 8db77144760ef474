/* Process placement: which cores and GPUs each rank of a node takes. Every rank computes the same
 * answer for all ranks, first GPUs and then the cores near them, and keeps its own part. This is a
 * pure function of the node's description, so tests can use synthetic hwloc topologies. */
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
    const int_list_t *gpus_seen;          /* by each rank, in its own order */
    const uint64_t *gpu_models;           /* equal for cards of one model */
} node_description_t;

typedef struct placement {
    int_list_t units;    /* one hwloc processing unit for each core taken; at least one */
    bool floating;       /* the workers must not be bound: only the number of units counts */
    int_list_t gpus;     /* all of one model; indices among those that the rank sees */
    int gpu;             /* the first of them, or -1 */
    int gpu_sharers;     /* the ranks on that GPU, this one included */
    const char *warning; /* ready to print, or "" */
    int node_cores, node_domains; /* all the cores and NUMA domains that hwloc shows */
} placement_t;

placement_t placement_choose(arena_t *arena, const node_description_t *node, int rank);

#endif
