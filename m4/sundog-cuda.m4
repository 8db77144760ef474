# SUNDOG_CUDA
# Sets NVCC, CUDA_CFLAGS, CUDA_LIBS, the conditional HAVE_CUDA and the macro SUNDOG_HAVE_CUDA.
# The driver's library, libcuda, is never linked: one build must also start on nodes with no GPU.
AC_DEFUN([SUNDOG_CUDA], [
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
        [use the CUDA Toolkit 12 or 13 (default: if nvcc is on the PATH and StarPU has CUDA)])],
    [], [with_cuda=auto])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
: ${NVCCFLAGS=-O2}

AS_CASE([$with_cuda],
    [no], [sundog_cuda_obstacle="--without-cuda was given"],
    [yes | auto], [AC_PATH_PROG([NVCC], [nvcc]) SUNDOG_CUDA_TOOLKIT],
    [NVCC=$with_cuda/bin/nvcc; SUNDOG_CUDA_TOOLKIT])

AS_IF([test -z "$sundog_cuda_obstacle"], [sundog_have_cuda=1 sundog_cuda=$NVCC], [
    AS_CASE([$with_cuda], [no | auto], [],
        [AC_MSG_ERROR([CUDA was asked for, but $sundog_cuda_obstacle])])
    sundog_have_cuda=0 sundog_cuda="no: $sundog_cuda_obstacle" CUDA_CFLAGS= CUDA_LIBS=
])
AC_SUBST([CUDA_CFLAGS])
AC_SUBST([CUDA_LIBS])
AC_DEFINE_UNQUOTED([SUNDOG_HAVE_CUDA], [$sundog_have_cuda], [1 if built with CUDA, else 0.])
AM_CONDITIONAL([HAVE_CUDA], [test $sundog_have_cuda = 1])
])

# SUNDOG_CUDA_TOOLKIT
# Tries the toolkit that NVCC belongs to, and says in sundog_cuda_obstacle why it cannot be used.
AC_DEFUN([SUNDOG_CUDA_TOOLKIT], [
AC_MSG_CHECKING([for CUDA])
sundog_cuda_dir=`"$srcdir/build-aux/find-cuda" "$NVCC" 2>&AS_MESSAGE_LOG_FD` ||
    sundog_cuda_dir=${NVCC%/bin/nvcc}
CUDA_CFLAGS=-I$sundog_cuda_dir/include
# What nvcc compiles needs the C++ library, but the C compiler links it.
CUDA_LIBS="-L$sundog_cuda_dir/lib64 -lcudart -lnvrtc -lstdc++"
SUNDOG_THIRD_PARTY([CUDA])
AS_IF([test ! -x "$NVCC"], [sundog_cuda_obstacle="${NVCC:-nvcc} was not found"],
    [test $sundog_starpu_cuda = no], [sundog_cuda_obstacle="StarPU was built without CUDA"],
    [SUNDOG_TRY_LINK([CUDA], [
#include <cuda_runtime_api.h>
#include <nvrtc.h>
_Static_assert(CUDART_VERSION >= 12000, "CUDA is too old");],
        [return cudaGetLastError() + nvrtcVersion(0, 0);], [],
        [sundog_cuda_obstacle="$sundog_cuda_dir has no runtime and NVRTC of CUDA 12 or later"])])
AC_MSG_RESULT([${sundog_cuda_obstacle:-$sundog_cuda_dir}])
])
