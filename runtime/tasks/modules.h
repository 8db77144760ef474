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
    arena_t arena;
    bool for_gpu;
    sources_t sources;
    struct compilation *compilation;

    /* Once they are loaded. */
    LIST(void *) libraries;
    loaded_kernel_t **kernels;   /* for each node, its variants */
    void *copy, *mark_nonfinite; /* on a GPU, the kernels for packing and for the state check */
    void *copy_listed;           /* and for packing on a mesh */
    void *lines;                 /* that of reductions along horizontal axes, if there are any */
    struct modules *for_cores;   /* if those have blocks beside a GPU; with one variant each */
} modules_t;

/* Makes and loads the engine's own. `choose` is called with the engine. */
bool modules_create(tasks_t *tasks, variant_chooser_t *choose);

/* The sources for any plan of the engine's program. They last as long as it does. */
modules_t *modules_generate(tasks_t *tasks, const plan_t *plan, variant_chooser_t *choose,
                            void *data);

void modules_compile_in_background(modules_t *modules);
bool modules_are_compiling(const modules_t *modules);

/* Compiles them first, unless that has been done in the background. */
bool modules_load(modules_t *modules);

/* Of a compilation in the background, it waits only for the modules that have been begun. */
void modules_destroy(tasks_t *tasks);

/* The node's first variant for that kind of worker. */
const loaded_kernel_t *modules_first(const tasks_t *tasks, const node_t *node, bool on_gpu);

#endif
