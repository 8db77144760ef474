/* The public functions for ahead-of-time (AOT) compilation, which needs no MPI and no device. */
#include "runtime/jit/aot.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/api/api.h"
#include "runtime/jit/compile.h"

sundog_status sundog_program_use_kernels(sundog_program *program, const char *folder)
{
    if (!GIVEN(program) || !GIVEN(folder))
        return SUNDOG_WRONG_CALL;
    if (program->state != PROGRAM_OPEN || !*folder)
        return status_of(
            fail_call("a program needs the name of its folder of kernels before it is loaded"));
    program->checked.kernel_folder = arena_format(&program->checked.arena, "%s", folder);
    return SUNDOG_OK;
}

static bool read_architecture(const char *name, compile_target_t *target)
{
    if (!name || strncmp(name, "sm_", 3) != 0) {
        target->processor = name;
        return true;
    }
    size_t digits = strspn(name + 3, "0123456789");
    target->cuda_architecture =
        digits < 4 && !name[3 + digits] ? (int)strtol(name + 3, NULL, 10) : 0;
    return target->cuda_architecture ||
           fail_call("a GPU's architecture is written like sm_90, not '%s'", name);
}

static bool compile(plan_t *plan, program_t *program, const sundog_compile_options *options)
{
    PLAIN_ARITHMETIC;
    compile_target_t target = {.fast_math = options->fast_math, .folder = program->kernel_folder};
    if (!target.folder)
        return fail_call(
            "the program has no folder for its kernels; see sundog_program_use_kernels");
    if (!read_architecture(options->architecture, &target))
        return false;
    plan->target = (target_t){.gpu = target.cuda_architecture,
                              .steps_per_pass = options->steps_per_pass,
                              .fast_math = options->fast_math};
    if (!aot_prepare(plan, program) || !plan_make(plan, program, 1, (const int[]){1, 1}, 1))
        return false;
    aot_add_arguments(plan);
    module_list_t modules = aot_modules(&plan->arena, plan);
    compile_job_t *jobs = ARENA_NEW(&plan->arena, compile_job_t, modules.count);
    for (int n = 0; n < modules.count; n++)
        jobs[n].source = modules.items[n];
    return compile_all(&plan->arena, jobs, modules.count, target, 1);
}

sundog_status sundog_program_compile(sundog_program *program, const sundog_compile_options *options)
{
    if (!GIVEN(program) || !program_is_loaded(program))
        return SUNDOG_WRONG_CALL;
    plan_t plan = {0};
    bool compiled =
        compile(&plan, &program->checked, options ? options : &(sundog_compile_options){0});
    arena_free(&plan.arena);
    return status_of(compiled);
}
