#include "runtime/starpu/workers.h"

#include <starpu_mpi.h>
#include <string.h>

#include "runtime/machine/host_state.h"
#include "runtime/machine/room.h"
#include "runtime/starpu/bus_model.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/starpu/settings.h"
#include "stencils/region.h"
#include "support/error.h"

int workers_most_gpus(gpu_kind_t kind)
{
    static const int most[] = {
        [GPU_CUDA] = STARPU_MAXCUDADEVS, [GPU_OPENCL] = STARPU_MAXOPENCLDEVS};
    return most[kind];
}

static int cores_for_cpu_workers(const placement_t *placement)
{
    return max_int(placement->units.count - placement->gpus.count, 1);
}

const char *workers_describe_limit(arena_t *arena, const sundog_context *context)
{
    static const char remedy[] = "or build Sundog with a StarPU from build-aux/build-starpu, whose "
                                 "limits STARPU_OPTIONS can raise";
    int gpus = context->inventory.gpus.count, cores = cores_for_cpu_workers(&context->placement);
    int most_gpus = workers_most_gpus(context->inventory.kind);
    if (gpus > most_gpus && !context->gpu_is_given)
        return arena_format(arena,
                            "StarPU was built for %d GPUs, so the last %d that a rank sees are not "
                            "used; show each rank its own in CUDA_VISIBLE_DEVICES, %s",
                            most_gpus, gpus - most_gpus, remedy);
    if (cores > STARPU_MAXCPUS && (!gpus || context->hybrid))
        return arena_format(arena,
                            "StarPU was built for %d cores, so %d of a rank's are not used; start "
                            "more ranks, %s",
                            STARPU_MAXCPUS, cores - STARPU_MAXCPUS, remedy);
    return "";
}

static enum starpu_worker_archtype gpu_type(const sundog_context *context)
{
    return context->inventory.kind == GPU_OPENCL ? STARPU_OPENCL_WORKER : STARPU_CUDA_WORKER;
}

static void configure(struct starpu_conf *conf, const sundog_context *context)
{
    const placement_t *placement = &context->placement;
    const int_list_t *gpus = &placement->gpus;
    bool opencl = gpu_type(context) == STARPU_OPENCL_WORKER;
    starpu_conf_init(conf);
    conf->sched_policy = &scheduler_policy;
    conf->catch_signals = 0;
    conf->will_use_mpi = 1;
    starpu_conf_noworker(conf);
    conf->ncuda = opencl ? 0 : gpus->count;
    conf->nopencl = opencl ? gpus->count : 0;
    conf->ncpus = min_int(cores_for_cpu_workers(placement), STARPU_MAXCPUS);
    conf->use_explicit_workers_bindid = 1;

    /* If StarPU has room for fewer workers than there are cores, they spread over all sockets. */
    int units = placement->units.count, used = min_int(conf->ncpus + gpus->count, units);
    for (int worker = 0; worker < STARPU_NMAXWORKERS; worker++)
        conf->workers_bindid[worker] =
            (unsigned)placement->units.items[worker % used * units / used];
    conf->use_explicit_workers_cuda_gpuid = conf->ncuda > 0;
    conf->use_explicit_workers_opencl_gpuid = conf->nopencl > 0;
    unsigned *numbers = opencl ? conf->workers_opencl_gpuid : conf->workers_cuda_gpuid;
    for (int worker = 0; worker < STARPU_NMAXWORKERS && gpus->count; worker++)
        numbers[worker] = (unsigned)gpus->items[worker % gpus->count];
}

static bool has_room_to_start(const sundog_context *context, const struct starpu_conf *conf)
{
    enum { OTHER_THREADS = 2, TABLE_BYTES = 16 << 20 }; /* the threads for messages and output */
    double trace_bytes = context->trace_folder ? 2 * (double)conf->trace_buffer_size : 0;
    return room_check(conf->ncpus + conf->ncuda + conf->nopencl + OTHER_THREADS,
                      TABLE_BYTES + trace_bytes, "starting the workers");
}

static bool started_as_asked(const sundog_context *context)
{
    const char *missing = NULL;
    if (starpu_cpu_worker_get_count() == 0)
        missing = "CPU";
    else if (context->placement.gpu >= 0 && starpu_worker_get_count_by_type(gpu_type(context)) == 0)
        missing = starpu_worker_get_type_as_string(gpu_type(context));
    return !missing ||
           fail("StarPU started no %s worker; check its build and the STARPU_ variables", missing);
}

static bool start_starpu(sundog_context *context, const char *bus_folder)
{
    struct starpu_conf conf;
    configure(&conf, context);
    bool host_has_gpu_data = host_state_uses_a_gpu();
    if (!devices_open(context->inventory.kind, &context->placement.gpus) ||
        !has_room_to_start(context, &conf))
        return false;
    int status = starpu_init(&conf);
    if (status)
        return fail("StarPU did not start: %s; check the STARPU_ variables", strerror(-status));
    if (started_as_asked(context) &&
        (!host_has_gpu_data || bus_model_was_taken(&context->arena, bus_folder) ||
         fail("this StarPU has reset the GPUs to measure them, and the caller's data there is "
              "lost; create the context before the first use of CUDA")))
        return true;
    starpu_shutdown();
    return false;
}

/* Collective. */
static bool start_with_mpi(sundog_context *context)
{
    settings_t settings = {0};
    bool started = settings_apply(&settings, context) && start_starpu(context, settings.bus_folder);
    bool all_started = context_agree(context, started);
    if (all_started)
        starpu_mpi_init_comm(NULL, NULL, 0, context->messages);
    else if (started)
        starpu_shutdown();
    settings_restore(&settings);
    return all_started;
}

bool workers_start(sundog_context *context)
{
    if (context->workers)
        return true;
    if (!start_with_mpi(context))
        return false;
    workers_t *workers = ARENA_NEW(&context->arena, workers_t, 1);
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
    MPI_Comm_dup(context->ranks, &workers->in_order);
    starpu_void_data_register(&workers->order);
    MPI_Allreduce(&workers->gpu_count, &workers->fewest_gpus, 1, MPI_INT, MPI_MIN, context->ranks);
    MPI_Allreduce(&workers->cpu_count, &workers->fewest_cpus, 1, MPI_INT, MPI_MIN, context->ranks);
    return true;
}

void workers_stop(sundog_context *context)
{
    if (!context->workers)
        return;
    starpu_data_unregister(context->workers->order);
    MPI_Comm_free(&context->workers->in_order);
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
