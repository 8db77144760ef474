/* A context holds what all runs of a process share: MPI communicators, the rank's cores and GPUs,
 * and StarPU's workers. The collectives here turn one rank's failure or wrong call into an error on
 * all ranks, where MPI alone would deadlock. */
#ifndef SUNDOG_RUNTIME_MACHINE_CONTEXT_H
#define SUNDOG_RUNTIME_MACHINE_CONTEXT_H

#include <mpi.h>

#include "runtime/machine/devices.h"
#include "runtime/machine/placement.h"
#include "sundog.h"
#include "support/error.h"

struct sundog_context {
    arena_t arena;
    bool owns_mpi;
    bool serialized;      /* MPI_THREAD_SERIALIZED, so every API call finishes its work */
    MPI_Comm ranks, node; /* all of them, and those that share this rank's memory */
    MPI_Comm messages;    /* StarPU-MPI's own */
    int rank, rank_count;

    inventory_t inventory;
    bool hybrid;       /* the cores compute beside the GPUs */
    bool gpu_is_given; /* the rank takes only the GPU that the host model uses */
    placement_t placement;
    const char *trace_folder;
    struct workers *workers; /* NULL until a run needs them */
    int run_count;
    failure_t unreported; /* the first that a run met only as it was destroyed; else no message */
};

/* Collective. True if all ranks succeeded; else each gets the failure of the first that did not. */
bool context_agree(sundog_context *context, bool succeeded);

/* Collective. Whether all ranks pass the same number. */
bool context_all_same(sundog_context *context, uint64_t number);

/* Collective. Fails unless all ranks are in this call, with the same digest of its arguments. */
bool context_same_call(sundog_context *context, const char *call, uint64_t arguments);

/* Collective. Adds up `bytes` over the ranks of a node, and fails there if less is free. It also
 * fails on a rank whose own limit leaves less than its part. */
bool context_check_memory(sundog_context *context, double bytes, const char *advice);

/* Such as "1.5 GB". */
const char *bytes_in_words(arena_t *arena, double bytes);

#endif
