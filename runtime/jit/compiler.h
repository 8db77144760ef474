/* What the kernel cache needs of a compiler. Private to the compile*.c files. */
#ifndef SUNDOG_RUNTIME_JIT_COMPILER_H
#define SUNDOG_RUNTIME_JIT_COMPILER_H

#include "runtime/jit/compile.h"
#include "runtime/machine/cache.h"

typedef struct compiler compiler_t;

struct compiler {
    const char *name;
    const char *version; /* NULL if the compiler is not on this node */
    const char *machine; /* what the result runs on, as far as the options leave it open */
    LIST(const char *) options;
    void *opencl_context;
    const char *source_suffix, *result_suffix;
    /* Compiles `source`, which is also in the file `path`. Called from several threads at once. */
    bool (*build)(arena_t *arena, const compiler_t *compiler, const char *source, const char *path,
                  bytes_t *result);
};

compiler_t compiler_for_cpu(arena_t *arena, compile_target_t target);
bool compiler_for_cuda(arena_t *arena, compile_target_t target, compiler_t *compiler);
compiler_t compiler_for_opencl(arena_t *arena, compile_target_t target);

/* Writes the source and its result, under the path `stem` with the compiler's two suffixes. */
bool compiler_make(arena_t *arena, const compiler_t *compiler, const char *source,
                   const char *stem);

/* Whether a result is whole, and no other version of the compiler is here to replace it. */
bool compiler_can_use(const compiler_t *compiler, const char *path);

/* As compile_all, ahead of time. */
bool compiler_fill_folder(arena_t *arena, const compiler_t *compiler, compile_job_t *jobs,
                          int count, compile_target_t target);

/* Fails with how the compiler ended and the first lines that it printed. */
bool compiler_fail(const compiler_t *compiler, const char *path, const char *ending,
                   const char *messages);

#endif
