/* Kernels for the CPU: the system's C compiler makes a shared object. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "config.h"
#include "runtime/jit/compiler.h"
#include "runtime/machine/process.h"
#include "support/error.h"

/* Never -ffast-math: exact sums depend on the order of their additions. */
static const char *const common_options[] = {
    "-O3",
#if defined(__x86_64__)
    "-mprefer-vector-width=512",
#endif
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fopenmp-simd",
    "-fPIC",
    "-shared",
};

#if defined(__x86_64__)
static const char *const processor_option = "-march=%s";
#elif defined(__aarch64__) || defined(__powerpc64__)
static const char *const processor_option = "-mcpu=%s";
#else
static const char *const processor_option = NULL;
#endif

static bool build(arena_t *arena, const compiler_t *compiler, const char *source, const char *path,
                  bytes_t *result)
{
    (void)source;
    char *output = arena_format(arena, "%s.XXXXXX", path);
    int reserved = mkostemp(output, O_CLOEXEC);
    if (reserved < 0)
        return fail("cannot write beside '%s': %s", path, strerror(errno));
    close(reserved);

    LIST(const char *) arguments = {0};
    LIST_PUSH(arena, arguments, compiler->name);
    FOR_EACH (option, compiler->options)
        LIST_PUSH(arena, arguments, *option);
    const char *const last[] = {"-o", output, path, "-lm", NULL};
    for (int a = 0; a < COUNT_OF(last); a++)
        LIST_PUSH(arena, arguments, last[a]);

    outcome_t outcome = process_run(arena, arguments.items, environ);
    *result = cache_read(arena, output);
    unlink(output);
    if (outcome.error)
        return fail("cannot start the C compiler '%s': %s\nKernels are compiled at run time. "
                    "Install the compiler, or name another in SUNDOG_CC (one word, no options), or "
                    "fill the cache beforehand on a node of the same kind that has it.",
                    compiler->name, strerror(outcome.error));
    return (outcome.status == 0 && result->size > 0) ||
           compiler_fail(compiler, path, process_ending(arena, outcome), outcome.output);
}

/* Asking, unlike looking at the compiler's file, sees through wrappers. Lines after the first
 * change with the user's language. */
static const char *find_version(arena_t *arena, const char *name)
{
    outcome_t outcome = process_run(arena, (const char *const[]){name, "--version", NULL}, environ);
    if (outcome.error || outcome.status)
        return NULL;
    return arena_format(arena, "%.*s", (int)strcspn(outcome.output, "\n"), outcome.output);
}

/* Whether a line of /proc/cpuinfo bears on what "native" means, on x86, Arm or POWER. */
static bool names_the_processor(const char *line)
{
    static const char *const starts[] = {"vendor_id\t",       "cpu family\t", "model\t",
                                         "flags\t",           "Features\t",   "CPU part\t",
                                         "CPU implementer\t", "cpu\t"};
    for (int s = 0; s < COUNT_OF(starts); s++)
        if (strncmp(line, starts[s], strlen(starts[s])) == 0)
            return true;
    return false;
}

/* Nodes of different kinds may share a cache, and one's instructions may be illegal on another. */
const char *compile_processor(arena_t *arena)
{
    text_t text = {.arena = arena};
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (file) {
        char *line = NULL;
        size_t capacity = 0;
        while (getline(&line, &capacity, file) > 1) /* a blank line ends the first processor */
            if (names_the_processor(line))
                text_add(&text, "%s", line);
        free(line);
        fclose(file);
    }
    struct utsname system = {0};
    uname(&system);
    text_add(&text, "%s %s", system.machine, text.length ? "" : system.nodename);
    return text_string(&text);
}

compiler_t compiler_for_cpu(arena_t *arena, compile_target_t target)
{
    const char *name = getenv("SUNDOG_CC");
    if (!name || !*name)
        name = SUNDOG_KERNEL_CC;
    compiler_t compiler = {.name = name,
                           .version = find_version(arena, name),
                           .machine = compile_processor(arena),
                           .source_suffix = ".c",
                           .result_suffix = ".so",
                           .build = build};
    for (int o = 0; o < COUNT_OF(common_options); o++)
        LIST_PUSH(arena, compiler.options, common_options[o]);
    const char *processor = target.folder ? target.processor : "native";
    if (processor && processor_option)
        LIST_PUSH(arena, compiler.options, arena_format(arena, processor_option, processor));
    LIST_PUSH(arena, compiler.options,
              target.fast_math ? "-ffp-contract=fast" : "-ffp-contract=off");
    return compiler;
}
