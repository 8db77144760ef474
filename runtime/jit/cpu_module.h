/* Loading the shared objects that hold a CPU's kernels. Both functions give NULL after a failure.
 */
#ifndef SUNDOG_RUNTIME_JIT_CPU_MODULE_H
#define SUNDOG_RUNTIME_JIT_CPU_MODULE_H

/* To be closed with dlclose. */
void *cpu_module_load(const char *path);
void *cpu_module_find(void *module, const char *name);

#endif
