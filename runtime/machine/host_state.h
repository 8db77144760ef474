/* Keeps Sundog and a host model from disturbing each other: the model keeps its GPU and the memory
 * on it, and each side keeps its own floating-point environment. */
#ifndef SUNDOG_RUNTIME_MACHINE_HOST_STATE_H
#define SUNDOG_RUNTIME_MACHINE_HOST_STATE_H

#include <fenv.h>
#include <stdbool.h>

/* The device of the calling thread's CUDA context, or -1 if it has none. */
int host_state_current_gpu(void);

/* Whether this process has a CUDA context on any GPU. */
bool host_state_uses_a_gpu(void);

/* A host model may trap on NaNs, or flush subnormals. From this statement to the end of its block,
 * and in the threads that start there, arithmetic is IEEE's default. */
#define PLAIN_ARITHMETIC                                                                           \
    __attribute__((cleanup(host_state_restore_arithmetic), unused)) fenv_t saved_arithmetic =      \
        host_state_plain_arithmetic()

fenv_t host_state_plain_arithmetic(void);
void host_state_restore_arithmetic(const fenv_t *saved);

#endif
