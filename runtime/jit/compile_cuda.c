/* Kernels for CUDA: NVRTC makes a cubin. None of this needs a GPU. */
#include "config.h"
#include "runtime/jit/compiler.h"
#include "support/error.h"

#if SUNDOG_HAVE_CUDA

#include <nvrtc.h>

static const char *log_of(arena_t *arena, nvrtcProgram program)
{
    size_t size = 0;
    nvrtcGetProgramLogSize(program, &size);
    char *log = arena_allocate(arena, size + 1);
    nvrtcGetProgramLog(program, log);
    return log;
}

static bool build(arena_t *arena, const compiler_t *compiler, const char *source, const char *path,
                  bytes_t *result)
{
    nvrtcProgram program;
    nvrtcResult status = nvrtcCreateProgram(&program, source, path, 0, NULL, NULL);
    if (status != NVRTC_SUCCESS)
        return compiler_fail(compiler, path, nvrtcGetErrorString(status), "");
    status = nvrtcCompileProgram(program, compiler->options.count, compiler->options.items);
    if (status == NVRTC_SUCCESS)
        status = nvrtcGetCUBINSize(program, &result->size);
    if (status == NVRTC_SUCCESS) {
        result->data = arena_allocate(arena, result->size);
        status = nvrtcGetCUBIN(program, result->data);
    }
    if (status != NVRTC_SUCCESS)
        compiler_fail(compiler, path, nvrtcGetErrorString(status), log_of(arena, program));
    nvrtcDestroyProgram(&program);
    return status == NVRTC_SUCCESS;
}

static bool check_architecture(arena_t *arena, const char *name, int architecture)
{
    int_list_t known = {0};
    nvrtcGetNumSupportedArchs(&known.count);
    known.items = ARENA_NEW(arena, int, known.count + 1);
    nvrtcGetSupportedArchs(known.items); /* in ascending order */
    if (list_find(&known, architecture) >= 0)
        return true;
    return fail("%s does not know this GPU's architecture, sm_%d; build Sundog with %s CUDA "
                "Toolkit, or run on the CPU",
                name, architecture, architecture < known.items[0] ? "an older" : "a newer");
}

bool compiler_for_cuda(arena_t *arena, compile_target_t target, compiler_t *compiler)
{
    int major = 0, minor = 0;
    nvrtcVersion(&major, &minor);
    const char *name = arena_format(arena, "NVRTC %d.%d", major, minor);
    *compiler = (compiler_t){.name = name,
                             .version = name,
                             .machine = "",
                             .source_suffix = ".cu",
                             .result_suffix = ".cubin",
                             .build = build};
    LIST_PUSH(arena, compiler->options,
              arena_format(arena, "-arch=sm_%d", target.cuda_architecture));
    LIST_PUSH(arena, compiler->options, target.fast_math ? "--fmad=true" : "--fmad=false");
    LIST_PUSH(arena, compiler->options, target.fast_math ? "--ftz=true" : "--ftz=false");
    return check_architecture(arena, name, target.cuda_architecture);
}

#else

bool compiler_for_cuda(arena_t *arena, compile_target_t target, compiler_t *compiler)
{
    (void)arena, (void)target, (void)compiler;
    return fail("this Sundog was built without CUDA");
}

#endif
