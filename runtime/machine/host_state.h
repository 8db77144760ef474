/* What Sundog owes a host program that was using CUDA before it. */
#ifndef SUNDOG_RUNTIME_MACHINE_HOST_STATE_H
#define SUNDOG_RUNTIME_MACHINE_HOST_STATE_H

#include <fenv.h>
#include <stdbool.h>

#include "support/arena.h"

/* The device of the calling thread's CUDA context, or -1 if it has none. */
int host_state_current_gpu(void);

/* Comes just before StarPU starts, in its environment. StarPU resets every GPU when it measures a
 * machine, so if this process has anything on one, another process takes the measurements. */
bool host_state_spare_gpus(arena_t *arena);

/* A host may trap on NaNs, or flush subnormals. From this statement to the end of its block, and in
 * the threads that start there, arithmetic is IEEE's default. */
#define PLAIN_ARITHMETIC                                                                           \
    __attribute__((cleanup(host_state_restore_arithmetic), unused)) fenv_t hosts_arithmetic =      \
        host_state_plain_arithmetic()

fenv_t host_state_plain_arithmetic(void);
void host_state_restore_arithmetic(const fenv_t *hosts);

#endif
