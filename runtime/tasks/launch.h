/* Calls a compiled kernel on a box. */
#ifndef SUNDOG_RUNTIME_TASKS_LAUNCH_H
#define SUNDOG_RUNTIME_TASKS_LAUNCH_H

#include "halo/pack.h"
#include "runtime/tasks/modules.h"

typedef struct kernel_call {
    const kernel_t *kernel;
    const loaded_kernel_t *code;
    box_t box;
    int first_column, first_row; /* of the block; its rows are aligned at that column */
    void **arrays; /* each at the global index (0, 0, 0); then as in kernel_array_count */
    double *uniforms, *givens;
    const plan_t *plan; /* needed only if host arrays may be in pieces; see halo/nproma.h */
} kernel_call_t;

/* Moves each field's array from its start to the global index (0, 0, 0), as kernels expect it. */
void launch_locate_arrays(const plan_t *plan, const kernel_t *kernel, box_t block, void **arrays);

void launch_on_cpu(const kernel_call_t *call);
bool launch_on_gpu(const kernel_call_t *call, const gpu_facts_t *gpu, void *stream);

/* Does the first `count` copies of the batch on a GPU, side by side. */
bool launch_copies(const tasks_t *tasks, const sd_batch *batch, int count, void *stream);

bool launch_listed_copy(const tasks_t *tasks, const listed_copy_t *copy, void *stream);

#endif
