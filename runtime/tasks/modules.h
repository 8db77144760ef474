/* JIT compilation for a run: generates the plan's kernels for its devices, has them compiled or
 * finds them in the cache, and loads them. */
#ifndef SUNDOG_RUNTIME_TASKS_MODULES_H
#define SUNDOG_RUNTIME_TASKS_MODULES_H

#include "runtime/jit/sources.h"
#include "runtime/tasks/state.h"

typedef struct loaded_kernel {
    const function_source_t *source;
    void *function; /* a cpu_function_t, or what gpu_find gave */
} loaded_kernel_t;

typedef struct modules {
    bool for_gpu;
    sources_t sources;
    LIST(void *) libraries;
    loaded_kernel_t **kernels;   /* for each node, its variants */
    void *copy, *mark_nonfinite; /* on a GPU, the kernels for packing and for the state check */
    void *copy_listed;           /* and for packing on a mesh */
    void *lines;                 /* that of reductions along horizontal axes, if there are any */
    struct modules *for_cores;   /* if those have blocks beside a GPU; with one variant each */
    struct modules *later;       /* made during the run, for autotuning; or NULL */
} modules_t;

/* `choose` is called with the engine. */
bool modules_create(tasks_t *tasks, variant_chooser_t *choose);
/* Makes the `later` ones. NULL after a failure. */
const modules_t *modules_create_later(tasks_t *tasks, variant_chooser_t *choose);

void modules_destroy(tasks_t *tasks);

/* The node's first variant for that kind of worker. */
const loaded_kernel_t *modules_first(const tasks_t *tasks, const node_t *node, bool on_gpu);

#endif
