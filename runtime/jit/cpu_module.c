#include "runtime/jit/cpu_module.h"

#include <dlfcn.h>

#include "support/error.h"

void *cpu_module_load(const char *path)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module)
        fail("cannot load compiled kernels: %s; SUNDOG_CACHE can name another folder for them",
             dlerror());
    return module;
}

void *cpu_module_find(void *module, const char *name)
{
    void *function = dlsym(module, name);
    if (!function)
        fail("cannot find a compiled kernel: %s", dlerror());
    return function;
}
