/* The calls that take structures of options. Those gain members, so C fills them in, and the
 * module, which declares these functions, passes plain arguments. NULL stands for an absent one. */
#include <string.h>

#include "sundog.h"

/* The module repeats only these. */
_Static_assert(sizeof(sundog_array) == 40 && offsetof(sundog_block, user_data) == 48 &&
                   offsetof(sundog_block, neighbours) == 56,
               "see sundog_stages.F90");
_Static_assert(sizeof(sundog_host_array) == 88 && offsetof(sundog_host_array, on_gpu) == 84,
               "see sundog_hosts.F90");
_Static_assert(sizeof(sundog_access) == 56, "see sundog_programs.f90");
_Static_assert(sizeof(sundog_mesh) == 248, "see sundog_meshes.f90");

#define OR_ZERO(argument) ((argument) ? *(argument) : 0)

static void take(void *member, const void *argument, size_t size)
{
    if (argument)
        memcpy(member, argument, size);
}

sundog_status sundog_fortran_add_stage(sundog_program *program, const char *name,
                                       const sundog_access *accesses, int access_count,
                                       const char *const *scalars, int scalar_count,
                                       sundog_stage_function function, bool on_cpu, bool on_cuda,
                                       void *record)
{
    const sundog_stage stage = {.name = name,
                                .accesses = accesses,
                                .access_count = access_count,
                                .scalars = scalars,
                                .scalar_count = scalar_count,
                                .cpu = on_cpu ? function : NULL,
                                .cuda = on_cuda ? function : NULL,
                                .user_data = record};
    return sundog_program_add_stage(program, &stage);
}

sundog_status sundog_fortran_plan(sundog_program *program, const int *ranks, const int *blocks,
                                  const int *format, const int *steps_per_pass,
                                  const sundog_host_array *arrays, int array_count, bool gpu,
                                  const double *memory_bandwidth, const double *link_bandwidth,
                                  const double *latency, char **text)
{
    sundog_plan_options options = {.ranks = OR_ZERO(ranks),
                                   .format = (sundog_format)OR_ZERO(format),
                                   .steps_per_pass = OR_ZERO(steps_per_pass),
                                   .arrays = arrays,
                                   .array_count = array_count,
                                   .gpu = gpu,
                                   .memory_bandwidth = OR_ZERO(memory_bandwidth),
                                   .link_bandwidth = OR_ZERO(link_bandwidth),
                                   .latency = OR_ZERO(latency)};
    take(options.blocks, blocks, sizeof(options.blocks));
    return sundog_program_plan(program, &options, text);
}

sundog_status sundog_fortran_compile(sundog_program *program, const char *architecture,
                                     const int *steps_per_pass, bool fast_math)
{
    const sundog_compile_options options = {.architecture = architecture,
                                            .steps_per_pass = OR_ZERO(steps_per_pass),
                                            .fast_math = fast_math};
    return sundog_program_compile(program, &options);
}

sundog_status sundog_fortran_context_create(const int *communicator, const int *device,
                                            const char *trace_folder, const int64_t *trace_steps,
                                            sundog_context **context)
{
    sundog_context_options options = {.device = (sundog_device)OR_ZERO(device),
                                      .trace_folder = trace_folder,
                                      .fortran_communicator = communicator};
    take(options.trace_steps, trace_steps, sizeof(options.trace_steps));
    return sundog_context_create(&options, context);
}

sundog_status sundog_fortran_run_create(sundog_context *context, sundog_program *program,
                                        const int subdomain[4], const sundog_host_array *arrays,
                                        int array_count, void *stream, const int *blocks,
                                        const int *steps_per_pass, const bool switches[4],
                                        const int *allow, sundog_run **run)
{
    sundog_run_options options = {.steps_per_pass = OR_ZERO(steps_per_pass),
                                  .reference = switches[0],
                                  .fast_math = switches[1],
                                  .tune = switches[2],
                                  .check_stages = switches[3],
                                  .share_begin = {subdomain[0], subdomain[1]},
                                  .share_end = {subdomain[2], subdomain[3]},
                                  .arrays = arrays,
                                  .array_count = array_count,
                                  .stream = stream,
                                  .allow = OR_ZERO(allow)};
    take(options.blocks, blocks, sizeof(options.blocks));
    return sundog_run_create(context, program, &options, run);
}

/* Starts an output of the run; or, without a path, prepares the program for it. The ends of the
 * region are both included, and count from 1, or from -1 at the end of an axis. */
sundog_status sundog_fortran_pass_output(void *handle, const char *path, const char *const *fields,
                                         int field_count, const int *every, const int *deflate,
                                         const double *zfp, const char *period,
                                         const int *statistics, bool single, const int *first,
                                         const int *last)
{
    sundog_output_options options = {.fields = field_count ? fields : NULL,
                                     .field_count = field_count,
                                     .every = OR_ZERO(every),
                                     .deflate = OR_ZERO(deflate),
                                     .zfp = OR_ZERO(zfp),
                                     .period = period,
                                     .statistics = OR_ZERO(statistics),
                                     .single = single};
    for (int axis = 0; axis < 3; axis++) {
        options.begin[axis] = first ? first[axis] - (first[axis] > 0) : 0;
        options.end[axis] = last ? last[axis] + (last[axis] < 0) : 0;
    }
    return path ? sundog_run_output(handle, path, &options)
                : sundog_program_prepare_output(handle, &options);
}
