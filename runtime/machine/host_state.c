#include "runtime/machine/host_state.h"

#include <dlfcn.h>
#include <stddef.h>

/* Types of CUDA driver functions, declared here because StarPU may have CUDA where Sundog lacks its
 * headers. They return 0 for success, and fail until the driver has been initialised. */
typedef int int_query_t(int *answer);
typedef int state_query_t(int device, unsigned *flags, int *active);

/* NULL unless this process has already loaded the driver. */
static void *driver_function(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *function = dlsym(library, name);
    dlclose(library);
    return function;
}

int host_state_current_gpu(void)
{
    int_query_t *current_device = driver_function("cuCtxGetDevice");
    int device;
    return current_device && current_device(&device) == 0 ? device : -1;
}

bool host_state_uses_a_gpu(void)
{
    int_query_t *device_count = driver_function("cuDeviceGetCount");
    state_query_t *context_state = driver_function("cuDevicePrimaryCtxGetState");
    int count = 0;
    if (!device_count || !context_state || device_count(&count) != 0)
        return false;
    for (int device = 0; device < count; device++) {
        unsigned flags;
        int active;
        if (context_state(device, &flags, &active) != 0 || active)
            return true;
    }
    return false;
}

fenv_t host_state_plain_arithmetic(void)
{
    fenv_t saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

void host_state_restore_arithmetic(const fenv_t *saved)
{
    fesetenv(saved);
}
