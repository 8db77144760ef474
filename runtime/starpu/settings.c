#include "runtime/machine/opencl.h"

#include "runtime/starpu/settings.h"

#include <dlfcn.h>
#include <starpu.h>
#include <stdlib.h>

#include "runtime/machine/folders.h"
#include "runtime/starpu/bus_model.h"

static void put(const char *name, const char *value)
{
    if (value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

/* A value of NULL unsets the variable. */
static void set(settings_t *settings, const char *name, const char *value)
{
    const char *before = getenv(name);
    LIST_PUSH(&settings->arena, settings->changed,
              {name, before ? arena_format(&settings->arena, "%s", before) : NULL});
    put(name, value);
}

/* A value that the user set wins. */
static void set_default(settings_t *settings, const char *name, const char *value)
{
    if (!getenv(name))
        set(settings, name, value);
}

/* StarPU may have CUDA where Sundog was built without, so the function is looked up. */
static int count_cuda_devices(void)
{
    int count = 0;
#ifdef STARPU_USE_CUDA
    int (*ask)(int *count) = dlsym(RTLD_DEFAULT, "cudaGetDeviceCount");
    if (!ask || ask(&count) != 0)
        count = 0;
#endif
    return count;
}

/* StarPU lists them only once in the life of a process. */
static int count_opencl_devices(arena_t *arena)
{
#if SUNDOG_HAVE_OPENCL
    static int count = -1;
    if (count < 0)
        count = opencl_inventory(arena, false).opencl.device_count;
    return count;
#else
    (void)arena;
    return 0;
#endif
}

/* A StarPU built with OpenCL loads every driver, even with no worker for them. Pointing the loader
 * at a folder without drivers prevents that. */
static void set_for_opencl(settings_t *settings, opencl_view_t view)
{
    if (view.with_cpus)
        set(settings, "STARPU_OPENCL_ON_CPUS", "1");
#ifdef STARPU_USE_OPENCL
    if (!view.loaded) {
        (SUNDOG_HAVE_OPENCL ? set_default : set)(settings, "OCL_ICD_VENDORS", "/");
        devices_forgo_opencl();
    }
#endif
}

static bool set_bus_model(settings_t *settings, const placement_t *placement)
{
    const bus_counts_t counts = {placement->node_cores, placement->node_domains,
                                 count_cuda_devices(), count_opencl_devices(&settings->arena)};
    settings->bus_folder = bus_model_create(&settings->arena, counts);
    set(settings, "STARPU_PERF_MODEL_DIR", settings->bus_folder);
    set(settings, "STARPU_HOSTNAME", BUS_MODEL_HOST);
    set(settings, "STARPU_MPI_HOSTNAMES", NULL);
    set(settings, "STARPU_BUS_CALIBRATE", NULL);
    return settings->bus_folder;
}

bool settings_apply(settings_t *settings, const sundog_context *context)
{
    /* Settings that were meant for another program of StarPU's would spoil the run. */
    set(settings, "STARPU_SCHED", NULL);
    set(settings, "STARPU_DISABLE_KERNELS", NULL);

    set_for_opencl(settings, context->inventory.opencl);
    set_default(settings, "STARPU_SILENT", "1");
    set_default(settings, "STARPU_WORKERS_GETBIND", "0"); /* the placement has read it */
    if (context->placement.floating)
        set_default(settings, "STARPU_WORKERS_NOBIND", "1");
    set_default(settings, "STARPU_MPI_NOBIND", "1");
    set_default(settings, "STARPU_MPI_NDETACHED_SEND", "0"); /* any number in flight */
    set_default(settings, "STARPU_MPI_CACHE", "0");
    set_default(settings, "STARPU_MPI_POLL_PAUSE", "100"); /* from a patch in build-aux/ */

    /* StarPU takes small buffers from chunks of 32 MiB, and waits for ever if none fits a limit. */
    if (getenv("STARPU_LIMIT_CUDA_MEM"))
        set_default(settings, "STARPU_SUBALLOCATOR", "0");
    return set_bus_model(settings, &context->placement);
}

void settings_restore(settings_t *settings)
{
    FOR_EACH (variable, settings->changed)
        put(variable->name, variable->before);
    if (settings->bus_folder)
        folder_remove(settings->bus_folder);
    arena_free(&settings->arena);
}
