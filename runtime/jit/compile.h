/* Just-in-time (JIT) compilation of generated source, through a cache on disk that any thread of
 * any process may use at once. Ahead of time, a folder that the user names takes the cache's
 * place. */
#ifndef SUNDOG_RUNTIME_JIT_COMPILE_H
#define SUNDOG_RUNTIME_JIT_COMPILE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "support/arena.h"

enum { COMPILER_BYTES = 400 << 20 }; /* that a compiler may take for a large kernel */

typedef struct compile_job {
    const char *source;
    const char
        *path; /* of the result: a shared object, a cubin, or a size_t and an OpenCL binary */
} compile_job_t;

typedef struct compile_target {
    int cuda_architecture; /* such as 90; 0 for this CPU */
    bool fast_math;
    void *opencl_context; /* with the one device to compile for, or NULL */

    /* Ahead of time: the results' folder in place of the cache, and the CPU; NULL for any. */
    const char *folder, *processor;

    const atomic_bool *cancelled; /* or NULL. Once it is set, no further job is begun. */
} compile_target_t;

/* Gives each job its path, compiling up to `threads` of them at a time. The ranks of a job that
 * want the same results share the work. */
bool compile_all(arena_t *arena, compile_job_t *jobs, int count, compile_target_t target,
                 int threads);

/* Gives each job its path in the target's folder, where it must be already. Needs no compiler. */
bool compile_find(arena_t *arena, compile_job_t *jobs, int count, compile_target_t target);

/* Starts a thread whose stack is large enough to compile in. */
bool compile_start_thread(pthread_t *thread, void *(*function)(void *), void *argument);

/* What tells this node's kind of processor from others. */
const char *compile_processor(arena_t *arena);

#endif
