#include "runtime/machine/host_state.h"

#include <config.h>
#include <dlfcn.h>
#include <unistd.h>

#include "runtime/machine/process.h"
#include "support/error.h"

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

static bool uses_a_gpu(void)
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

/* The tool starts and stops StarPU, so it calibrates only if this process would have. It has no GPU
 * workers, so it does not touch the GPUs otherwise. */
bool host_state_protect_gpus(arena_t *arena)
{
    static const char tool[] = SUNDOG_STARPU_TOOLS "/starpu_machine_display";
    static char *const settings[] = {"STARPU_NCPU=1", "STARPU_NCUDA=0", "STARPU_NOPENCL=0",
                                     "STARPU_WORKERS_NOBIND=1", "STARPU_FXT_TRACE=0"};
    if (!uses_a_gpu())
        return true;
    LIST(char *) environment = {0};
    for (int n = 0; n < COUNT_OF(settings); n++)
        LIST_PUSH(arena, environment, settings[n]);
    for (char **variable = environ; *variable; variable++)
        LIST_PUSH(arena, environment, *variable);
    LIST_PUSH(arena, environment, NULL);
    outcome_t outcome = process_run(arena, (const char *const[]){tool, NULL}, environment.items);
    return (!outcome.error && !outcome.status) ||
           fail("StarPU must measure this node in another process, or it would reset the GPUs, and "
                "%s failed: %s\nInstall that tool on the node, or create the "
                "context before the first use of CUDA.\n%s",
                tool, process_ending(arena, outcome), outcome.output);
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
