/* The task engine turns a plan into StarPU tasks. This is the state that its parts share.
 *
 *   tasks/          buffers, batches of calls, halo exchanges, scalars and reductions, traces
 *   tasks/stages/   the codelets of kernels, hand-written stages and point statements
 *   tasks/tuning/   timing other plans and variants in a run's own steps
 *   tasks/engine/   making an engine for the devices at hand, and submitting the graph's nodes
 *
 * One thread submits. Workers only read the state, but for what is marked otherwise. */
#ifndef SUNDOG_RUNTIME_TASKS_STATE_H
#define SUNDOG_RUNTIME_TASKS_STATE_H

#include <starpu.h>

#include "halo/stale.h"
#include "runtime/engine.h"
#include "runtime/gpu/gpu.h"
#include "runtime/starpu/stealing.h"
#include "runtime/starpu/workers.h"

/* One of this rank's blocks that has points. */
typedef struct block {
    int number; /* in the decomposition */
    box_t box;
    int cpu_worker, gpu_worker;
    bool on_cpu;                  /* only what has no CPU function takes it to a GPU */
    starpu_data_handle_t *arrays; /* for each buffer of the graph */
    starpu_data_handle_t halos;   /* NULL, or a guard that all its tasks read; see exchanges.c */
    struct batch *open;           /* the calls that are not yet submitted */
    range_t range; /* empty, unless this stands for a part of a block; see row_ranges.h */
} block_t;

/* Memory that StarPU manages, to be given back when the run ends at the latest. */
typedef struct allocation {
    starpu_data_handle_t handle;
    void *mapping; /* a field's pages, or NULL */
    void *pinned;  /* from starpu_malloc, or NULL */
    size_t bytes;  /* of either */
    bool of_plan;  /* it goes when the engine takes another plan */
} allocation_t;

/* How ranks learn that the work of one has failed; see submit.c. */
typedef struct failure_check {
    int64_t nodes; /* submitted so far */
    bool started;
    MPI_Request request;
    int failures;
} failure_check_t;

typedef struct tasks {
    engine_t base;
    arena_t arena;
    sundog_context *context;
    workers_t *workers;
    bool on_gpu, tune;

    stealing_t stealing;
    bool in_order;   /* its tasks run as submitted, and send their own messages; see messages.h */
    bool calibrates; /* the fields mean nothing, so a `while` may never end */
    int cpu_blocks;  /* the rank's first so many are on the CPU */
    const char *advice; /* on those, for the warnings */
    gpu_facts_t gpu;
    plan_t plan;

    LIST(block_t) blocks;
    block_t whole_rank; /* for the tasks that belong to no block */
    LIST(allocation_t) allocations;
    struct codelet *clear, *transfer;
    freshness_t freshness;
    struct {
        arena_t arena;
        const double **columns;
    } gathered;              /* on a mesh, this rank's range of the field that is being given out */
    bool prepared;           /* the derived fields are up to date */
    int64_t step;            /* being submitted */
    int64_t longest_stretch; /* of steps that have been asked for at once */
    int64_t turns;           /* of all `while` loops so far */

    /* What depends on the plan's nodes or arrays must be made anew in tuning/replan.c. */
    struct modules *modules;
    LIST(struct modules *) all_modules; /* also those of other plans and variants */
    struct tuner *tuner;
    struct autotune *autotune;
    struct stages *stages;
    struct stage_calls *stage_calls;
    struct exchanges *exchanges;
    struct scalars *scalars;
    struct reductions *reductions;
    struct loops *loops;
    struct points *points;
    struct balance *balance; /* or NULL */
    struct host_model *host; /* or NULL */
    struct ranges *ranges;   /* or NULL */
    struct snapshots *snapshots;
    struct deliveries *deliveries;
    struct nonfinite *nonfinite;
    failure_check_t failure_check;

    /* The first worker to fail fills in `failure`. Later tasks do nothing. */
    _Atomic bool failed;
    atomic_flag failing;
    failure_t failure;
} tasks_t;

#endif
