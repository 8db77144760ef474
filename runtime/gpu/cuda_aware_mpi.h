/* Whether messages can go from GPU to GPU. */
#ifndef SUNDOG_RUNTIME_GPU_CUDA_AWARE_MPI_H
#define SUNDOG_RUNTIME_GPU_CUDA_AWARE_MPI_H

#include <stdbool.h>

/* StarPU's own test of whether to hand MPI a CUDA device's addresses. MPI must have been started.
 */
bool gpu_direct_is_on(void);

#endif
