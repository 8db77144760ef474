#include "runtime/starpu/workers.h"

#include <fcntl.h>
#include <limits.h>
#include <starpu_mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "runtime/machine/cache.h"
#include "runtime/machine/host_state.h"
#include "runtime/starpu/scheduler.h"
#include "stencils/region.h"
#include "support/error.h"

/* StarPU reads these settings only from the environment. A value that the user set wins. */
static void set_default(sundog_context *context, workers_t *workers, const char *name,
                        const char *value)
{
    if (!getenv(name) && setenv(name, value, 0) == 0)
        LIST_PUSH(&context->arena, workers->defaults, name);
}

/* A StarPU built with OpenCL loads every driver and calibrates every device, even with no worker
 * for them. Pointing the loader at a folder without drivers prevents that. */
static void set_opencl_defaults(sundog_context *context, workers_t *workers, const char *folder)
{
    if (context->inventory.opencl.with_cpus)
        set_default(context, workers, "STARPU_OPENCL_ON_CPUS", "1");
#ifdef STARPU_USE_OPENCL
    if (!context->inventory.opencl.loaded) {
        set_default(context, workers, "OCL_ICD_VENDORS", folder);
        devices_forgo_opencl();
    }
#else
    (void)folder;
#endif
}

static bool set_defaults(sundog_context *context, workers_t *workers)
{
    /* StarPU calibrates again whenever it sees another number of devices. */
    int seen = context->inventory.opencl.device_count;
    const char *calibration = cache_folder(
        &context->arena, seen ? arena_format(&context->arena, "starpu-opencl-%d", seen) : "starpu");
    if (!calibration)
        return false;
    set_opencl_defaults(context, workers, calibration);
    set_default(context, workers, "STARPU_PERF_MODEL_DIR", calibration);
    set_default(context, workers, "STARPU_SILENT", "1");
    set_default(context, workers, "STARPU_WORKERS_GETBIND", "0"); /* the placement has read it */
    if (context->placement.floating)
        set_default(context, workers, "STARPU_WORKERS_NOBIND", "1");
    set_default(context, workers, "STARPU_MPI_NOBIND", "1");
    set_default(context, workers, "STARPU_MPI_NDETACHED_SEND", "0"); /* any number in flight */
    set_default(context, workers, "STARPU_MPI_CACHE", "0");
    set_default(context, workers, "STARPU_MPI_POLL_PAUSE", "100"); /* from a patch in build-aux/ */

    /* StarPU takes small buffers from chunks of 32 MiB, and waits for ever if none fits a limit. */
    if (getenv("STARPU_LIMIT_CUDA_MEM"))
        set_default(context, workers, "STARPU_SUBALLOCATOR", "0");
    return true;
}

static void unset_defaults(const workers_t *workers)
{
    FOR_EACH (name, workers->defaults)
        unsetenv(*name);
}

static enum starpu_worker_archtype gpu_type(const sundog_context *context)
{
    return context->inventory.kind == GPU_OPENCL ? STARPU_OPENCL_WORKER : STARPU_CUDA_WORKER;
}

static void configure(struct starpu_conf *settings, const sundog_context *context)
{
    const placement_t *placement = &context->placement;
    const int_list_t *gpus = &placement->gpus;
    bool opencl = gpu_type(context) == STARPU_OPENCL_WORKER;
    starpu_conf_init(settings);
    settings->sched_policy = &scheduler_policy;
    settings->catch_signals = 0;
    starpu_conf_noworker(settings);
    settings->ncuda = opencl ? 0 : gpus->count;
    settings->nopencl = opencl ? gpus->count : 0;
    settings->ncpus = min_int(max_int(placement->units.count - gpus->count, 1), STARPU_MAXCPUS);
    settings->use_explicit_workers_bindid = 1;
    for (int worker = 0; worker < STARPU_NMAXWORKERS; worker++)
        settings->workers_bindid[worker] =
            (unsigned)placement->units.items[worker % placement->units.count];
    settings->use_explicit_workers_cuda_gpuid = settings->ncuda > 0;
    settings->use_explicit_workers_opencl_gpuid = settings->nopencl > 0;
    unsigned *numbers = opencl ? settings->workers_opencl_gpuid : settings->workers_cuda_gpuid;
    for (int worker = 0; worker < STARPU_NMAXWORKERS && gpus->count; worker++)
        numbers[worker] = (unsigned)gpus->items[worker % gpus->count];
}

static bool start_starpu(sundog_context *context)
{
    struct starpu_conf settings;
    configure(&settings, context);
    settings.will_use_mpi = 1;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);

    /* StarPU calibrates on first use, and aborts if another rank has half written the files. */
    int lock =
        open(arena_format(&context->arena, "%s/%s.lock", getenv("STARPU_PERF_MODEL_DIR"), host),
             O_CREAT | O_RDWR | O_CLOEXEC, 0666);
    flock(lock, LOCK_EX);
    bool safe = host_state_protect_gpus(&context->arena);
    int status = safe ? starpu_init(&settings) : 0;
    close(lock);
    if (!safe)
        return false;
    if (status)
        return fail("StarPU did not start: %s", strerror(-status));
    if (starpu_cpu_worker_get_count() > 0 &&
        (context->placement.gpu < 0 || starpu_worker_get_count_by_type(gpu_type(context)) > 0))
        return true;
    const char *kind =
        starpu_cpu_worker_get_count() ? starpu_worker_get_type_as_string(gpu_type(context)) : "CPU";
    starpu_shutdown();
    return fail("StarPU started no %s worker; check its build and the STARPU_ variables", kind);
}

bool workers_start(sundog_context *context)
{
    if (context->workers)
        return true;
    workers_t *workers = ARENA_NEW(&context->arena, workers_t, 1);
    bool started = set_defaults(context, workers) && start_starpu(context);
    if (!context_agree(context, started)) {
        if (started)
            starpu_shutdown();
        unset_defaults(workers);
        return false;
    }
    starpu_mpi_init_comm(NULL, NULL, 0, context->messages);
    unset_defaults(workers);

    context->workers = workers;
    workers->cpu_count = (int)starpu_cpu_worker_get_count();
    workers->cpu = ARENA_NEW(&context->arena, int, workers->cpu_count);
    starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, workers->cpu, (unsigned)workers->cpu_count);
    workers->gpu_count =
        context->placement.gpu < 0 ? 0 : starpu_worker_get_count_by_type(gpu_type(context));
    workers->gpu = ARENA_NEW(&context->arena, int, workers->gpu_count);
    for (int n = 0; n < workers->gpu_count; n++) {
        workers->gpu[n] = starpu_worker_get_by_type(gpu_type(context), n);
        LIST_PUSH(&context->arena, workers->devices, starpu_worker_get_devid(workers->gpu[n]));
    }
    MPI_Allreduce(&workers->gpu_count, &workers->fewest_gpus, 1, MPI_INT, MPI_MIN, context->ranks);
    MPI_Allreduce(&workers->cpu_count, &workers->fewest_cpus, 1, MPI_INT, MPI_MIN, context->ranks);
    return true;
}

void workers_stop(sundog_context *context)
{
    if (!context->workers)
        return;
    starpu_mpi_shutdown_comm(context->messages);
    scheduler_wake();
    starpu_shutdown();
    context->workers = NULL;
}

int64_t workers_reserve_tags(workers_t *workers, int64_t count)
{
    workers->next_tag += count;
    return workers->next_tag - count;
}
