#include "runtime/tasks/modules.h"

#include <dlfcn.h>

#include "halo/pack.h"
#include "halo/reduction.h"
#include "runtime/jit/compile.h"

static void *load(const modules_t *modules, const char *path)
{
    if (modules->for_gpu)
        return gpu_load(path);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail("cannot load compiled kernels: %s; SUNDOG_CACHE can name another folder for them",
             dlerror());
    return library;
}

static void *find(const modules_t *modules, const function_source_t *source)
{
    void *library = modules->libraries.items[source->module];
    if (modules->for_gpu)
        return gpu_find(library, source->name, source->launch.shared_bytes);
    void *function = dlsym(library, source->name);
    if (!function)
        fail("cannot find a compiled kernel: %s", dlerror());
    return function;
}

static bool find_kernels(tasks_t *tasks, modules_t *modules)
{
    int count = tasks->plan.graph->nodes.count;
    modules->kernels = ARENA_NEW(&tasks->arena, loaded_kernel_t *, count);
    for (int node = 0; node < count; node++) {
        const kernel_source_t *kernel = &modules->sources.kernels[node];
        loaded_kernel_t *loaded = modules->kernels[node] =
            ARENA_NEW(&tasks->arena, loaded_kernel_t, kernel->functions.count);
        FOR_EACH (source, kernel->functions) {
            *loaded = (loaded_kernel_t){source, find(modules, source)};
            if (!loaded++->function)
                return false;
        }
    }
    const function_source_t lines = {.module = modules->sources.lines, .name = LINES_KERNEL};
    if (lines.module >= 0 && !(modules->lines = find(modules, &lines)))
        return false;
    if (!modules->for_gpu)
        return true;
    int last = modules->libraries.count - 1;
    modules->copy_listed = modules->copy =
        find(modules, &(function_source_t){.module = last, .name = copy_name(&tasks->plan)});
    modules->mark_nonfinite =
        find(modules, &(function_source_t){.module = last, .name = "sd_mark_nonfinite"});
    return modules->copy && modules->mark_nonfinite;
}

static bool build(tasks_t *tasks, modules_t *modules, bool for_gpu, variant_chooser_t *choose)
{
    arena_t *arena = &tasks->arena;
    plan_t plan = tasks->plan; /* a CPU can run the kernels that were planned for a GPU */
    modules->for_gpu = plan.target.gpu = for_gpu;
    const char *folder = plan.graph->program->kernel_folder;
    sources_t sources = modules->sources =
        sources_generate(arena, &plan, folder ? NULL : choose, tasks);

    compile_job_t *jobs = ARENA_NEW(arena, compile_job_t, sources.modules.count);
    for (int n = 0; n < sources.modules.count; n++)
        jobs[n].source = sources.modules.items[n];
    compile_target_t target = for_gpu ? tasks->gpu.compiler : (compile_target_t){0};
    target.fast_math = plan.target.fast_math;
    target.folder = folder;
    if (folder ? !compile_find(arena, jobs, sources.modules.count, target)
               : !compile_all(arena, jobs, sources.modules.count, target,
                              tasks->context->placement.units.count))
        return false;
    for (int n = 0; n < sources.modules.count; n++) {
        void *library = load(modules, jobs[n].path);
        if (!library)
            return false;
        LIST_PUSH(arena, modules->libraries, library);
    }
    return find_kernels(tasks, modules);
}

bool modules_create(tasks_t *tasks, variant_chooser_t *choose)
{
    modules_t *modules = tasks->modules = ARENA_NEW(&tasks->arena, modules_t, 1);
    if (tasks->on_gpu && tasks->cpu_blocks)
        modules->for_cores = ARENA_NEW(&tasks->arena, modules_t, 1);
    return build(tasks, modules, tasks->on_gpu, choose) &&
           (!modules->for_cores || build(tasks, modules->for_cores, false, NULL));
}

const modules_t *modules_create_later(tasks_t *tasks, variant_chooser_t *choose)
{
    modules_t *later = tasks->modules->later = ARENA_NEW(&tasks->arena, modules_t, 1);
    return build(tasks, later, tasks->on_gpu, choose) ? later : NULL;
}

const loaded_kernel_t *modules_first(const tasks_t *tasks, const node_t *node, bool on_gpu)
{
    const modules_t *modules = tasks->modules;
    return (on_gpu || !modules->for_cores ? modules : modules->for_cores)->kernels[node->number];
}

static void unload(const modules_t *modules)
{
    if (!modules)
        return;
    FOR_EACH (library, modules->libraries) {
        if (modules->for_gpu)
            gpu_unload(*library);
        else
            dlclose(*library);
    }
    unload(modules->for_cores);
    unload(modules->later);
}

void modules_destroy(tasks_t *tasks)
{
    unload(tasks->modules);
}
