#include "runtime/tasks/modules.h"

#include <dlfcn.h>
#include <pthread.h>

#include "halo/reduction.h"
#include "runtime/jit/compile.h"
#include "runtime/jit/cpu_module.h"

typedef struct compilation {
    compile_job_t *jobs; /* for each module */
    compile_target_t target;
    int threads;

    bool has_thread;
    pthread_t thread;
    atomic_bool cancelled, ended;
    bool succeeded;
    failure_t failure;
} compilation_t;

/* ---- Generating and compiling ---- */

modules_t *modules_generate(tasks_t *tasks, const plan_t *plan, variant_chooser_t *choose,
                            void *data)
{
    modules_t *modules = ARENA_NEW(&tasks->arena, modules_t, 1);
    LIST_PUSH(&tasks->arena, tasks->all_modules, modules);
    arena_t *arena = &modules->arena;
    const char *folder = plan->graph->program->kernel_folder;
    modules->for_gpu = plan->target.gpu;
    modules->sources = sources_generate(arena, plan, folder ? NULL : choose, data);

    compilation_t *compilation = modules->compilation = ARENA_NEW(arena, compilation_t, 1);
    compilation->jobs = ARENA_NEW(arena, compile_job_t, modules->sources.modules.count);
    for (int n = 0; n < modules->sources.modules.count; n++)
        compilation->jobs[n].source = modules->sources.modules.items[n];
    compilation->target = plan->target.gpu ? tasks->gpu.compiler : (compile_target_t){0};
    compilation->target.fast_math = plan->target.fast_math;
    compilation->target.folder = folder;
    compilation->target.cancelled = &compilation->cancelled;
    compilation->threads = tasks->context->placement.units.count;
    return modules;
}

static void *compile(void *argument)
{
    modules_t *modules = argument;
    compilation_t *own = modules->compilation;
    int count = modules->sources.modules.count;
    own->succeeded =
        own->target.folder
            ? compile_find(&modules->arena, own->jobs, count, own->target)
            : compile_all(&modules->arena, own->jobs, count, own->target, own->threads);
    own->failure = *failure_last();
    own->ended = true;
    return NULL;
}

/* The threads that submit tasks and drive a GPU keep a core each. */
void modules_compile_in_background(modules_t *modules)
{
    compilation_t *own = modules->compilation;
    own->threads = max_int(own->threads - 1 - modules->for_gpu, 1);
    own->has_thread = compile_start_thread(&own->thread, compile, modules);
}

bool modules_are_compiling(const modules_t *modules)
{
    return modules->compilation->has_thread && !modules->compilation->ended;
}

static void join(compilation_t *compilation)
{
    if (compilation->has_thread)
        pthread_join(compilation->thread, NULL);
    compilation->has_thread = false;
}

/* ---- Loading ---- */

static void *find(const modules_t *modules, const function_source_t *source)
{
    void *library = modules->libraries.items[source->module];
    return modules->for_gpu ? gpu_find(library, source->name, source->launch.shared_bytes)
                            : cpu_module_find(library, source->name);
}

static bool find_kernels(modules_t *modules)
{
    int count = modules->sources.node_count;
    modules->kernels = ARENA_NEW(&modules->arena, loaded_kernel_t *, count);
    for (int node = 0; node < count; node++) {
        const kernel_source_t *kernel = &modules->sources.kernels[node];
        loaded_kernel_t *loaded = modules->kernels[node] =
            ARENA_NEW(&modules->arena, loaded_kernel_t, kernel->functions.count);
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
    modules->copy = find(modules, &(function_source_t){.module = last, .name = "sd_copy_batch"});
    modules->copy_listed =
        find(modules, &(function_source_t){.module = last, .name = "sd_copy_listed"});
    modules->mark_nonfinite =
        find(modules, &(function_source_t){.module = last, .name = "sd_mark_nonfinite"});
    return modules->copy && modules->copy_listed && modules->mark_nonfinite;
}

bool modules_load(modules_t *modules)
{
    compilation_t *own = modules->compilation;
    join(own);
    if (!own->ended)
        compile(modules);
    if (!own->succeeded) {
        *failure_last() = own->failure;
        return false;
    }
    for (int n = 0; n < modules->sources.modules.count; n++) {
        void *library = (modules->for_gpu ? gpu_load : cpu_module_load)(own->jobs[n].path);
        if (!library)
            return false;
        LIST_PUSH(&modules->arena, modules->libraries, library);
    }
    return find_kernels(modules);
}

bool modules_create(tasks_t *tasks, variant_chooser_t *choose)
{
    modules_t *modules = tasks->modules = modules_generate(tasks, &tasks->plan, choose, tasks);
    if (tasks->on_gpu && tasks->cpu_blocks) {
        plan_t plan = tasks->plan; /* a CPU can run the kernels that were planned for a GPU */
        plan.target.gpu = false;
        modules->for_cores = modules_generate(tasks, &plan, NULL, NULL);
    }
    return modules_load(modules) && (!modules->for_cores || modules_load(modules->for_cores));
}

const loaded_kernel_t *modules_first(const tasks_t *tasks, const node_t *node, bool on_gpu)
{
    const modules_t *modules = tasks->modules;
    return (on_gpu || !modules->for_cores ? modules : modules->for_cores)->kernels[node->number];
}

void modules_destroy(tasks_t *tasks)
{
    FOR_EACH (each, tasks->all_modules) {
        modules_t *modules = *each;
        modules->compilation->cancelled = true;
        join(modules->compilation);
        FOR_EACH (library, modules->libraries) {
            if (modules->for_gpu)
                gpu_unload(*library);
            else
                dlclose(*library);
        }
        arena_free(&modules->arena);
    }
}
