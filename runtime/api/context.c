/* The public functions on contexts: starting and stopping MPI, the placement and the workers. */
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

#include "runtime/api/api.h"
#include "runtime/machine/cache.h"
#include "runtime/machine/discover.h"
#include "runtime/machine/heartbeat.h"
#include "runtime/machine/host_state.h"
#include "runtime/machine/room.h"
#include "runtime/starpu/workers.h"
#include "runtime/tasks/trace.h"
#include "support/memory.h"

/* StarPU has global state, so a process has one context at a time. */
static bool context_exists;

/* A GPU that an earlier context left current, which must not pass for the host model's choice. */
static int gpu_left_current = -1;

/* A value that the user set wins. */
static void set_mpi_defaults(void)
{
    /* A thread that waits for a message must let a worker on its core run. */
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    setenv("MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1", 0);
    setenv("MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", "256", 0);

    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0); /* without mpirun, no daemon is needed */
    setenv("HWLOC_COMPONENTS", "-opencl", 0);          /* or MPI would load every OpenCL driver */
}

/* What an MPI takes as it loads its parts and maps its shared memory. */
enum { MPI_THREADS = 3, MPI_START_BYTES = 80 << 20 };

static bool start_mpi(sundog_context *context, const sundog_context_options *options)
{
    int started, ended, threading;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (ended)
        return fail_call(
            "MPI has ended; to have several contexts in turn, start and end it yourself");
    if (started)
        return true;
    if (options->communicator || options->fortran_communicator)
        return fail_call("a communicator was given, but MPI has not been started");
    if (!room_check(MPI_THREADS, MPI_START_BYTES, "starting MPI"))
        return false;

    set_mpi_defaults();

    /* Open MPI 4 gives all processes without mpirun one session folder, and one that ends removes
     * it while another starts. They need none, but a job that this process launches may. */
    static const char folders[] = "OMPI_MCA_orte_create_session_dirs";
    bool skips_folders = !getenv("PMIX_RANK") && !getenv("PMI_RANK") && !getenv(folders);
    if (skips_folders)
        setenv(folders, "0", 1);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threading);
    if (skips_folders)
        unsetenv(folders);
    context->owns_mpi = true;
    return true;
}

static bool join_ranks(sundog_context *context, const sundog_context_options *options)
{
    MPI_Comm given = options->communicator           ? *(const MPI_Comm *)options->communicator
                     : options->fortran_communicator ? MPI_Comm_f2c(*options->fortran_communicator)
                                                     : MPI_COMM_WORLD;
    int between_groups;
    if (given == MPI_COMM_NULL || !given)
        return fail_call("the communicator is null; only its own ranks make a context");
    MPI_Comm_test_inter(given, &between_groups);
    if (between_groups)
        return fail_call("a context cannot span an intercommunicator");
    MPI_Comm_dup(given, &context->ranks);
    MPI_Comm_set_errhandler(context->ranks, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_dup(context->ranks, &context->messages);
    MPI_Comm_split_type(context->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &context->node);
    MPI_Comm_rank(context->ranks, &context->rank);
    MPI_Comm_size(context->ranks, &context->rank_count);

    int threading;
    MPI_Query_thread(&threading);
    MPI_Allreduce(MPI_IN_PLACE, &threading, 1, MPI_INT, MPI_MIN, context->ranks);
    context->serialized = threading < MPI_THREAD_MULTIPLE;
    return threading >= MPI_THREAD_SERIALIZED ||
           fail_call("MPI must be started by MPI_Init_thread with MPI_THREAD_SERIALIZED or "
                     "MPI_THREAD_MULTIPLE, as a thread of Sundog's sends its messages");
}

/* StarPU's tracing waits for every rank of the job. */
static bool may_trace(const sundog_context *context)
{
    int all;
    MPI_Comm_size(MPI_COMM_WORLD, &all);
    return all == context->rank_count ||
           fail_call("a trace needs all %d ranks of the job, and the communicator has %d", all,
                     context->rank_count);
}

static bool place(sundog_context *context, sundog_device device)
{
    arena_t *arena = &context->arena;
    inventory_t *inventory = &context->inventory;
    if (!context_agree(context, devices_find(arena, context->ranks, device, inventory)))
        return false;
    int chosen = inventory->kind == GPU_CUDA ? host_state_current_gpu() : -1;
    context->gpu_is_given =
        chosen >= 0 && chosen < inventory->gpus.count && chosen != gpu_left_current;
    inventory_t usable = *inventory;
    int most = workers_most_gpus(inventory->kind);
    usable.gpus.count = context->gpu_is_given ? 1 : min_int(usable.gpus.count, most);
    if (context->gpu_is_given)
        usable.gpus.items += chosen;
    placement_t *placement = &context->placement;
    bool placed = discover_placement(arena, context->node, &usable, placement) &&
                  (placement->gpu < most ||
                   fail("the caller uses GPU %d, and StarPU was built for only the first %d; show "
                        "each rank its own in CUDA_VISIBLE_DEVICES",
                        placement->gpu, most));
    if (!context_agree(context, placed))
        return false;
    const char *limit = workers_describe_limit(arena, context);
    if (*limit)
        placement->warning =
            arena_format(arena, "%ssundog: warning: %s\n", placement->warning, limit);
    return true;
}

static bool open_cache(sundog_context *context)
{
    uint64_t job = 0;
    if (context->rank_count > 1 && getentropy(&job, sizeof(job)) != 0)
        job = 0;
    MPI_Bcast(&job, 1, MPI_UINT64_T, 0, context->ranks);
    return context_agree(context, cache_open(job));
}

static bool configure(sundog_context *context, const sundog_context_options *options)
{
    if (!context_agree(context,
                       (unsigned)options->device <= SUNDOG_DEVICE_HYBRID ||
                           fail_call("there is no device number %d", (int)options->device)))
        return false;
    if (!context_all_same(context, 2 * options->device + (options->trace_folder != NULL)))
        return fail_call("the ranks ask for different devices, or only some for a trace");
    context->hybrid = options->device == SUNDOG_DEVICE_HYBRID;
    if (!open_cache(context) || !heartbeat_start(context) || !place(context, options->device))
        return false;

    /* With a GPU, StarPU starts now, before the caller has data there that it could disturb. */
    if (!options->trace_folder)
        return context->placement.gpu < 0 || workers_start(context);
    if (!may_trace(context) || !trace_begin(context, options))
        return false;
    if (workers_start(context))
        return true;
    failure_t cause = *failure_last();
    trace_end(context);
    *failure_last() = cause;
    return false;
}

static void release(sundog_context *context)
{
    heartbeat_stop();
    if (context->rank_count) {
        MPI_Comm_free(&context->node);
        MPI_Comm_free(&context->messages);
        MPI_Comm_free(&context->ranks);
    }
    if (context->inventory.kind == GPU_CUDA && !context->gpu_is_given)
        gpu_left_current = host_state_current_gpu();
    if (context->owns_mpi)
        MPI_Finalize();
    cache_close();
    arena_free(&context->arena);
    free(context);
    context_exists = false;
}

sundog_status sundog_context_create(const sundog_context_options *options, sundog_context **context)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(context))
        return SUNDOG_WRONG_CALL;
    *context = NULL;
    if (context_exists)
        return status_of(fail_call("a process can have only one context at a time"));
    sundog_context *created = calloc(1, sizeof(*created));
    if (!created)
        return status_of(fail("there is no memory for a context"));
    context_exists = true;

    /* glibc sets 64 MB of addresses aside for each thread, which would use up a limit on them. */
    if (isfinite(memory_free_addresses()))
        mallopt(M_ARENA_MAX, 1);
    const sundog_context_options chosen = options ? *options : (sundog_context_options){0};
    if (start_mpi(created, &chosen) && join_ranks(created, &chosen) && configure(created, &chosen))
        *context = created;
    else
        release(created);
    return status_of(*context);
}

sundog_status sundog_context_destroy(sundog_context *context)
{
    if (!context)
        return SUNDOG_OK;
    if (context->run_count)
        return status_of(fail_call("a context's runs must be destroyed before it"));
    bool well = trace_end(context);
    workers_stop(context);
    if (context->unreported.message[0]) {
        *failure_last() = context->unreported;
        well = false;
    }
    release(context);
    return status_of(well);
}

sundog_status sundog_context_agree(sundog_context *context, sundog_status status)
{
    if (!GIVEN(context))
        return SUNDOG_WRONG_CALL;
    if (status)
        failure_last()->wrong_call = status == SUNDOG_WRONG_CALL;
    return status_of(context_agree(context, status == SUNDOG_OK));
}

int sundog_context_rank(const sundog_context *context)
{
    return context ? context->rank : -1;
}

int sundog_context_rank_count(const sundog_context *context)
{
    return context ? context->rank_count : 0;
}
