# SUNDOG_STARPU
# Sets STARPU_CFLAGS and STARPU_LIBS for StarPU and StarPU-MPI, and sundog_starpu_cuda and
# sundog_starpu_fxt to yes or no.
AC_DEFUN([SUNDOG_STARPU], [
PKG_CHECK_MODULES([STARPU], [starpumpi-1.4 starpu-1.4], [SUNDOG_THIRD_PARTY([STARPU])],
    [AC_MSG_ERROR([StarPU 1.4 with StarPU-MPI was not found.
Add the folder of starpu-1.4.pc and starpumpi-1.4.pc to PKG_CONFIG_PATH. ./quickstart and
build-aux/build-starpu can build StarPU for you; see docs/install.md.])])
sundog_starpu_version=`$PKG_CONFIG --modversion starpu-1.4 2>&AS_MESSAGE_LOG_FD`

AC_MSG_CHECKING([whether StarPU programs link])
SUNDOG_TRY_LINK([STARPU], [#include <starpu.h>], [return starpu_init(0);],
    [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    AC_MSG_ERROR([StarPU was found but cannot be used; config.log has the compiler's message.
Are the CUDA and hwloc that it was built with still there?])
])

dnl The planner counts the memory of StarPU's data handles, and does not see StarPU's headers.
sundog_saved_CPPFLAGS=$CPPFLAGS CPPFLAGS="$CPPFLAGS $STARPU_CFLAGS"
AC_COMPUTE_INT([sundog_starpu_nodes], [STARPU_MAXNODES], [#include <starpu_config.h>])
CPPFLAGS=$sundog_saved_CPPFLAGS
AC_DEFINE_UNQUOTED([SUNDOG_STARPU_NODES], [$sundog_starpu_nodes], [StarPU's limit on memory nodes.])

SUNDOG_STARPU_FEATURE([CUDA], [sundog_starpu_cuda])
SUNDOG_STARPU_FEATURE([FXT], [sundog_starpu_fxt])
AS_IF([test $sundog_starpu_fxt = no],
    [AC_MSG_WARN([this StarPU was built without FxT, so traces will lack StarPU's own files])])
])

# SUNDOG_STARPU_FEATURE(FEATURE, VARIABLE)
AC_DEFUN([SUNDOG_STARPU_FEATURE], [
AC_MSG_CHECKING([whether StarPU has $1])
SUNDOG_TRY_LINK([STARPU], [#include <starpu_config.h>], [return STARPU_USE_$1;], [$2=yes], [$2=no])
AC_MSG_RESULT([$[]$2])
])
