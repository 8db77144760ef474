#include "runtime/gpu/cuda_aware_mpi.h"

#include <dlfcn.h>
#include <starpu.h>

bool gpu_direct_is_on(void)
{
    int (*query)(void) = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && query() && starpu_getenv_number("STARPU_MPI_GPUDIRECT") != 0;
}
