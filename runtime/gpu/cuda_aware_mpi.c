#include "runtime/gpu/cuda_aware_mpi.h"

#include <dlfcn.h>
#include <mpi.h>
#include <starpu.h>

#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

/* StarPU asks only an MPI whose header has this macro. MPICH has the function, but not the macro.
 */
#if defined(STARPU_USE_CUDA) && defined(MPIX_CUDA_AWARE_SUPPORT)
enum { STARPU_ASKS = true };
#else
enum { STARPU_ASKS = false };
#endif

bool mpi_is_cuda_aware(void)
{
    int (*query)(void) = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && query();
}

bool gpu_direct_is_on(void)
{
    return STARPU_ASKS && mpi_is_cuda_aware() && starpu_getenv_number("STARPU_MPI_GPUDIRECT") != 0;
}
