/* The public function behind `sundog doctor`. Every rank examines its cores, GPUs and compiler, and
 * rank 0 gathers the findings and writes the report. */
#include <config.h>
#include <dlfcn.h>
#include <sched.h>
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hwloc/glibc-sched.h>

#include "profile/table.h"
#include "runtime/api/api.h"
#include "runtime/api/doctor_advice.h"
#include "runtime/gpu/cuda_aware_mpi.h"
#include "runtime/jit/compiler.h"
#include "runtime/starpu/microbench.h"
#include "runtime/starpu/workers.h"

/* Formats into an array of findings_t, and cuts off what does not fit. */
#define SET_TEXT(array, ...) snprintf(array, sizeof(array), "%s", arena_format(arena, __VA_ARGS__))

static const char starpu_features[] = "MPI"
#ifdef STARPU_USE_CUDA
                                      ", CUDA"
#endif
#ifdef STARPU_USE_OPENCL
                                      ", OpenCL"
#endif
#ifdef STARPU_USE_FXT
                                      ", FxT"
#endif
    ;

/* ---- On every rank ---- */

/* How many processes the launcher says that it started; 0 without a launcher. */
static int ranks_launched(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int n = 0; n < COUNT_OF(names); n++) {
        const char *count = getenv(names[n]);
        if (count)
            return (int)strtol(count, NULL, 10);
    }
    return 0;
}

/* Collective. */
static void examine_cores(arena_t *arena, const sundog_context *context, findings_t *findings)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof(allowed), &allowed);
    hwloc_bitmap_t binding = hwloc_bitmap_alloc(), used = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(starpu_get_hwloc_topology(), binding, &allowed,
                                           sizeof(allowed));
    findings->workers = (int)starpu_worker_get_count();
    bool bound = starpu_getenv_number("STARPU_WORKERS_NOBIND") <= 0;
    for (int worker = 0; worker < findings->workers && bound; worker++) {
        hwloc_cpuset_t own = starpu_worker_get_hwloc_cpuset(worker);
        hwloc_bitmap_or(used, used, own);
        hwloc_bitmap_free(own);
    }
    hwloc_bitmap_list_snprintf(findings->binding, sizeof(findings->binding), binding);
    hwloc_bitmap_list_snprintf(findings->cores, sizeof(findings->cores), used);
    hwloc_cpuset_to_glibc_sched_affinity(starpu_get_hwloc_topology(), bound ? used : binding,
                                         &allowed, sizeof(allowed));
    hwloc_bitmap_free(binding);
    hwloc_bitmap_free(used);

    int busy = min_int(context->placement.units.count, findings->workers);
    MPI_Allreduce(MPI_IN_PLACE, &busy, 1, MPI_INT, MPI_SUM, context->node);
    MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof(allowed), MPI_BYTE, MPI_BOR, context->node);
    findings->oversubscribed = busy > CPU_COUNT(&allowed);

    SET_TEXT(findings->warnings, "%s", context->placement.warning);
}

static void examine_gpus(arena_t *arena, const sundog_context *context, findings_t *findings)
{
    text_t names = {.arena = arena};
    for (int n = 0; n < context->workers->gpu_count; n++) {
        char name[128];
        starpu_worker_get_name(context->workers->gpu[n], name, sizeof(name));
        text_add(&names, "%s%s", n ? ", " : "", name);
    }
    SET_TEXT(findings->gpus, "%s", text_string(&names));
    findings->on_cuda = starpu_cuda_worker_get_count() > 0;
    findings->gpu_sharers = context->placement.gpu_sharers;
    findings->mpi_reads_gpus = mpi_is_cuda_aware();
    findings->sends_from_gpus = gpu_direct_is_on();
    findings->has_nvidia_card = access("/dev/nvidiactl", F_OK) == 0;

    inventory_t own;
    devices_find(arena, MPI_COMM_SELF, SUNDOG_DEVICE_CUDA, &own);
    findings->cuda_gpus = own.gpus.count;
    SET_TEXT(findings->no_cuda, "%s", own.gpus.count ? "" : own.reason);
}

/* Compiles and loads a kernel. Without a compiler the cache may still hold this one. */
static void examine_compiler(arena_t *arena, findings_t *findings)
{
    compiler_t compiler = compiler_for_cpu(arena, (compile_target_t){0});
    SET_TEXT(findings->compiler, "%s: %s", compiler.name,
             compiler.version ? compiler.version : "it does not start");
    compile_job_t job = {.source = "typedef double lanes __attribute__((vector_size(16)));\n"
                                   "void twice(lanes *values) { *values += *values; }\n"};
    void *library = NULL;
    if (!compile_all(arena, &job, 1, (compile_target_t){0}, 1))
        SET_TEXT(findings->no_kernels, "%s", failure_last()->message);
    else if (!(library = dlopen(job.path, RTLD_NOW | RTLD_LOCAL)))
        SET_TEXT(findings->no_kernels, "%s. Name a folder in SUNDOG_CACHE that is not noexec.",
                 dlerror());
    else if (!compiler.version)
        SET_TEXT(findings->no_kernels, "'%s' does not start. Install it, or set SUNDOG_CC.",
                 compiler.name);
    if (library)
        dlclose(library);

    const char *cache = cache_lasting_folder(arena, "kernels");
    SET_TEXT(findings->cache, "%s", cache ? cache : "none");
    findings->cache_lasts = cache && folder_make(arena, cache) == 0;
}

/* Collective. */
static void examine(arena_t *arena, const sundog_context *context, findings_t *findings)
{
    gethostname(findings->host, sizeof(findings->host) - 1);
    findings->launched = ranks_launched();
#ifdef STARPU_USE_FXT
    findings->has_fxt = true;
#endif
    examine_cores(arena, context, findings);
    examine_gpus(arena, context, findings);
    examine_compiler(arena, findings);

    double bandwidths[STARPU_NMAXWORKERS];
    microbench_memory(context, bandwidths);
    for (int worker = 0; worker < findings->workers; worker++)
        if ((starpu_worker_get_type(worker) == STARPU_CPU_WORKER) == !findings->gpus[0])
            findings->bandwidth += bandwidths[worker];
}

/* ---- On rank 0 ---- */

static void describe_software(const findings_t *own, bool serialized, text_t *text)
{
    int major, minor, release, length;
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    starpu_get_version(&major, &minor, &release);
    MPI_Get_library_version(mpi, &length);
    text_add(text, "Sundog    %s, %s CUDA, %s OpenCL\n", sundog_version(),
             SUNDOG_HAVE_CUDA ? "with" : "without", SUNDOG_HAVE_OPENCL ? "with" : "without");
    text_add(text, "StarPU    %d.%d.%d with %s; for a rank, at most %d cores and %d CUDA devices\n",
             major, minor, release, starpu_features, STARPU_MAXCPUS, STARPU_MAXCUDADEVS);
    text_add(text, "MPI       %.*s; MPI_THREAD_%s; %s\n", (int)strcspn(mpi, ",\n"), mpi,
             serialized ? "SERIALIZED" : "MULTIPLE",
             own->sends_from_gpus  ? "CUDA-aware"
             : own->mpi_reads_gpus ? "CUDA-aware, which StarPU does not use"
                                   : "not CUDA-aware");
    if (own->cuda_gpus)
        text_add(text, "GPUs      rank 0 sees %d with CUDA\n", own->cuda_gpus);
    else
        text_add(text, "GPUs      none with CUDA: %s\n", own->no_cuda);
    text_add(text, "Compiler  %s\nCache     %s\n", own->compiler, own->cache);
}

static void describe_links(const link_t *links, text_t *text)
{
    for (int way = 0; way < LINK_COUNT; way++)
        if (links[way].bandwidth)
            text_add(text, "Messages  %s\n", words_for_link(text->arena, links, way));
}

sundog_status sundog_context_examine(sundog_context *context, char **text)
{
    if (text)
        *text = NULL;
    if (!GIVEN(context))
        return SUNDOG_WRONG_CALL;
    bool ready =
        GIVEN(text) && (!context->run_count || fail_call("a context with runs cannot be examined"));
    if (!context_agree(context, ready) || !ready || !workers_start(context))
        return status_of(false);
    arena_t arena = {0};
    findings_t own = {0};
    findings_t *all = ARENA_NEW(&arena, findings_t, context->rank ? 0 : context->rank_count);
    link_t links[LINK_COUNT] = {0};
    examine(&arena, context, &own);
    microbench_links(context, links);
    MPI_Gather(&own, sizeof(own), MPI_BYTE, all, sizeof(own), MPI_BYTE, 0, context->ranks);

    bool well = true;
    if (context->rank == 0) {
        text_t report = {.arena = &arena};
        describe_software(&own, context->serialized, &report);
        describe_links(links, &report);
        well = doctor_advise(all, context->rank_count, &report) ||
               fail("programs cannot run until kernels can be compiled");
        *text = strdup(text_string(&report));
        well = *text ? well : fail("there is no memory for the report");
    }
    arena_free(&arena);
    return status_of(context_agree(context, well));
}
