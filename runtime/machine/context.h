/* The context: the ranks, their places on the machine, and how they come to agree. */
#ifndef SUNDOG_RUNTIME_MACHINE_CONTEXT_H
#define SUNDOG_RUNTIME_MACHINE_CONTEXT_H

#include <mpi.h>

#include "runtime/machine/devices.h"
#include "runtime/machine/placement.h"
#include "sundog.h"

struct sundog_context {
    arena_t arena;
    bool owns_mpi;
    bool serialized; /* no two threads may be in MPI at once, so every call finishes its work */
    MPI_Comm ranks, node; /* all of them, and those that share this rank's memory */
    MPI_Comm messages;    /* StarPU-MPI's own */
    int rank, rank_count;

    inventory_t inventory;
    bool hybrid;        /* the cores are to help the GPUs */
    bool has_hosts_gpu; /* the rank takes only the GPU that its host was using */
    placement_t placement;
    const char *trace_folder;
    struct workers *workers; /* NULL until a run needs them */
    int run_count;
};

/* Collective. True if all ranks succeeded; else each gets the failure of the first that did not. */
bool context_agree(sundog_context *context, bool succeeded);

/* Collective. Whether all ranks pass the same number. */
bool context_all_same(sundog_context *context, uint64_t number);

/* Collective. Fails unless all ranks are in this call, with the same digest of its arguments. */
bool context_same_call(sundog_context *context, const char *call, uint64_t arguments);

/* Collective. Fails on the ranks of a node that cannot give them these bytes, each its own. */
bool context_check_memory(sundog_context *context, double bytes, const char *advice);

/* Such as "1.5 GB". */
const char *bytes_in_words(arena_t *arena, double bytes);

#endif
