/* Keeps Sundog and a host model from disturbing each other: the model keeps its GPU and the memory
 * on it, and each side keeps its own floating-point environment. */
#ifndef SUNDOG_RUNTIME_MACHINE_HOST_STATE_H
#define SUNDOG_RUNTIME_MACHINE_HOST_STATE_H

#include <fenv.h>
#include <stdbool.h>

#include "support/arena.h"

/* The device of the calling thread's CUDA context, or -1 if it has none. */
int host_state_current_gpu(void);

/* Call this just before StarPU starts, with its variables set. StarPU resets every GPU when it
 * calibrates the buses, so if this process uses a GPU, a child process calibrates first. */
bool host_state_protect_gpus(arena_t *arena);

/* A host model may trap on NaNs, or flush subnormals. From this statement to the end of its block,
 * and in the threads that start there, arithmetic is IEEE's default. */
#define PLAIN_ARITHMETIC                                                                           \
    __attribute__((cleanup(host_state_restore_arithmetic), unused)) fenv_t saved_arithmetic =      \
        host_state_plain_arithmetic()

fenv_t host_state_plain_arithmetic(void);
void host_state_restore_arithmetic(const fenv_t *saved);

#endif
