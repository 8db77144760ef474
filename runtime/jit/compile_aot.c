/* A folder of kernels that were compiled ahead of time. Its files are like the cache's, but a run
 * finds them by their source alone, without knowing the compiler or its options. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/jit/compiler.h"
#include "runtime/jit/instruction_set.h"
#include "support/error.h"

static const char *stem_in_folder(arena_t *arena, compile_target_t target, const char *source)
{
    XXH128_hash_t key = XXH3_128bits_withSeed(source, strlen(source), target.fast_math);
    return arena_format(
        arena, "%s%s/%016" PRIx64 "%016" PRIx64 "%s", *target.folder == '-' ? "./" : "",
        target.folder, key.high64, key.low64,
        target.cuda_architecture ? arena_format(arena, ".sm_%d", target.cuda_architecture) : "");
}

bool compiler_fill_folder(arena_t *arena, const compiler_t *compiler, compile_job_t *jobs,
                          int count, compile_target_t target)
{
    int error = folder_make(arena, target.folder);
    if (error)
        return fail("cannot write kernels to '%s': %s", target.folder, strerror(error));
    const char *note = target.cuda_architecture ? "" : instruction_set_note(arena);
    for (compile_job_t *job = jobs; job < jobs + count; job++) {
        const char *stem = stem_in_folder(arena, target, job->source);
        job->path = arena_format(arena, "%s%s", stem, compiler->result_suffix);
        if (!compiler_make(arena, compiler, arena_format(arena, "%s%s", job->source, note), stem))
            return false;
    }
    return true;
}

static bool runs_here(const char *folder, const char *path)
{
    arena_t arena = {0};
    bytes_t file = cache_read(&arena, path);
    const char *missing = instruction_set_missing(&arena, file.data, file.size);
    bool runs =
        !*missing ||
        fail("the kernels in '%s' were compiled for a processor with instructions that this "
             "one lacks:%s\nCompile them again, with this processor's --arch or with none.",
             folder, missing);
    arena_free(&arena);
    return runs;
}

bool compile_find(arena_t *arena, compile_job_t *jobs, int count, compile_target_t target)
{
    if (target.opencl_context)
        return fail_call(
            "OpenCL kernels cannot be compiled ahead of time; the driver compiles them");
    int gpu = target.cuda_architecture;
    for (compile_job_t *job = jobs; job < jobs + count; job++) {
        job->path = arena_format(arena, "%s%s", stem_in_folder(arena, target, job->source),
                                 gpu ? ".cubin" : ".so");
        if (access(job->path, R_OK) != 0)
            return fail(
                "'%s' has no kernels of this program for %s: %s\nCompile them with this "
                "version of Sundog and the same text, stages and options. Another number of "
                "levels needs kernels of its own, and so may a grid on which regions meet or are "
                "empty: compile into the same folder again, with this run's parameters (--set).",
                target.folder, gpu ? arena_format(arena, "sm_%d", gpu) : "a CPU", strerror(errno));
        if (!compiler_can_use(&(compiler_t){0}, job->path))
            return fail("'%s' is damaged; compile the kernels again", job->path);
        if (!gpu && !runs_here(target.folder, job->path))
            return false;
    }
    return true;
}
