/* Plans whose kernels are compiled ahead of time (AOT). Their code depends on the program and its
 * number of levels, but not on the ranks, host arrays, the machine, the values of parameters or, as
 * far as graph/resizable.h says, the sizes along i and j. A CPU's kernels come in four forms, for
 * what only the run knows: whether its fields outgrow the caches, and conflict in the L1 cache. */
#ifndef SUNDOG_RUNTIME_JIT_AOT_H
#define SUNDOG_RUNTIME_JIT_AOT_H

#include "runtime/jit/sources.h"

/* Just before plan_make. If the program is resizable, sets the target for such kernels. */
bool aot_prepare(plan_t *plan, const program_t *program);

/* Once the arrays have their shapes. Turns each kernel's parameters into uniforms, and adds its
 * bounds and strides as the last ones; see argument_t. */
void aot_add_arguments(plan_t *plan);

/* Then, the different modules of all the forms. */
module_list_t aot_modules(arena_t *arena, const plan_t *plan);

#endif
