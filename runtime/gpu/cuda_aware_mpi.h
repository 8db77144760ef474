/* Detects a CUDA-aware MPI, which can send halos from GPU to GPU without a copy in main memory. */
#ifndef SUNDOG_RUNTIME_GPU_CUDA_AWARE_MPI_H
#define SUNDOG_RUNTIME_GPU_CUDA_AWARE_MPI_H

#include <stdbool.h>

/* Whether MPI says that it takes device addresses. It must have been started. */
bool mpi_is_cuda_aware(void);

/* Repeats StarPU's test of whether to give it any. */
bool gpu_direct_is_on(void);

#endif
