AC_PREREQ([2.69])
AC_INIT([Sundog], [0.1.0], [], [sundog])
AC_CONFIG_SRCDIR([quickstart])
AC_CONFIG_AUX_DIR([build-aux/autotools])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_OPENMP
AC_PROG_FC([mpifort mpif90])
SUNDOG_FORTRAN
LT_INIT([disable-static])
AC_SEARCH_LIBS([dlopen], [dl])

AC_ARG_VAR([KERNEL_CC], [the C compiler that Sundog calls at run time: one word, with no options])
AC_CHECK_PROGS([KERNEL_CC], [gcc clang cc])
AS_IF([test -z "$KERNEL_CC"],
    [AC_MSG_ERROR([found no C compiler for kernels; name one in KERNEL_CC])])
AC_DEFINE_UNQUOTED([SUNDOG_KERNEL_CC], ["$KERNEL_CC"], [The C compiler for generated kernels.])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing; install pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is needed to find libraries])])

SUNDOG_MPI
SUNDOG_STARPU
SUNDOG_CUDA
SUNDOG_OPENCL
SUNDOG_PACKAGE([HWLOC], [hwloc >= 2.0], [libhwloc-dev])
SUNDOG_NETCDF
SUNDOG_PACKAGE([PNG], [libpng >= 1.6], [libpng-dev])
SUNDOG_PACKAGE([JANSSON], [jansson], [libjansson-dev])
SUNDOG_PACKAGE([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
SUNDOG_METIS
PKG_CHECK_MODULES([CMOCKA], [cmocka], [SUNDOG_THIRD_PARTY([CMOCKA])],
    [AC_MSG_WARN([cmocka (libcmocka-dev) was not found; 'make check' needs it])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes],
    [WERROR_CFLAGS=-Werror WERROR_NVCCFLAGS="-Werror all-warnings -Xcompiler -Werror"])
AC_SUBST([WERROR_CFLAGS])
AC_SUBST([WERROR_NVCCFLAGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "x$enable_sanitizers" = xyes],
    [SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_CFLAGS])

AC_CONFIG_FILES([Makefile packaging/sundog.pc packaging/sundog-fortran.pc])
AC_OUTPUT

AS_ECHO(["
Sundog $PACKAGE_VERSION
  StarPU:          $sundog_starpu_version
  traces:          $sundog_starpu_fxt
  CUDA:            $sundog_cuda
  OpenCL:          $sundog_opencl
  Fortran:         $sundog_fortran
  kernel compiler: $KERNEL_CC
"])
