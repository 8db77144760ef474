## One Makefile builds everything. This file declares the products, the flags and the rules; each
## folder's Makefile.inc adds its own files.

ACLOCAL_AMFLAGS = -I m4

## Make resolves links in CURDIR, and Automake's rules break if the result has an apostrophe.
CURDIR = $(abs_builddir)

project_cppflags = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) -I$(top_srcdir)/include
AM_CPPFLAGS = $(project_cppflags) -DSUNDOG_LIBRARY_DIR='"$(librarydir)"' \
	$(STARPU_CFLAGS) $(MPI_CFLAGS) $(CUDA_CFLAGS) $(HWLOC_CFLAGS) $(NETCDF_CFLAGS) \
	$(PNG_CFLAGS) $(JANSSON_CFLAGS) $(XXHASH_CFLAGS) $(METIS_CFLAGS) $(CMOCKA_CFLAGS)

## No fused multiply-add, in C or in CUDA: every back end must give the same bits.
AM_CFLAGS = -std=gnu11 -ffp-contract=off -pthread -Wall -Wextra -Wshadow \
	$(WERROR_CFLAGS) $(SANITIZER_CFLAGS)
AM_NVCCFLAGS = --fmad=false -Wno-deprecated-gpu-targets \
	-Xcompiler -ffp-contract=off,-fPIE,-Wall,-Wextra $(WERROR_NVCCFLAGS)

## Programs in the build tree are real executables, not Libtool's wrapper scripts, so that mpirun
## and debuggers can start them.
AM_LDFLAGS = -no-install

## The planner needs no StarPU, MPI or CUDA, so unit tests link it alone.
noinst_LTLIBRARIES = libplanner.la libruntime.la
libplanner_la_SOURCES =
libplanner_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libplanner_la_LDFLAGS =
libplanner_la_LIBADD = $(JANSSON_LIBS) $(XXHASH_LIBS) $(METIS_LIBS) -lm
libruntime_la_SOURCES =
libruntime_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) -fvisibility=hidden
## Libtool hands this flag on to whatever links the library.
libruntime_la_LDFLAGS = $(OPENMP_CFLAGS)
libruntime_la_LIBADD = $(STARPU_LIBS) $(MPI_LIBS) $(CUDA_LIBS) $(HWLOC_LIBS) $(NETCDF_LIBS) \
	$(OPENCL_LIBS)

lib_LTLIBRARIES = libsundog.la
include_HEADERS = include/sundog.h
libsundog_la_SOURCES =
## A release that adds to the API raises the first and the last number, which keeps the soname.
libsundog_la_LDFLAGS = -version-info 1:0:0 $(OPENMP_CFLAGS)
libsundog_la_LIBADD = libruntime.la libplanner.la

## The command is linked twice: once to run from the build tree and once to be installed.
noinst_PROGRAMS = sundog
sundog_SOURCES =
sundog_LDADD = libsundog.la $(PNG_LIBS) -lm
bin_PROGRAMS = to-install/sundog
to_install_sundog_SOURCES = $(sundog_SOURCES)
to_install_sundog_LDFLAGS =
to_install_sundog_LDADD = $(sundog_LDADD)

## Where `use "file"` looks for what is not beside the program.
librarydir = $(pkgdatadir)/library
dist_library_DATA = $(wildcard $(srcdir)/stencils/library/*.stencil)

check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = quickstart docs \
	build-aux/build-starpu build-aux/check-includes build-aux/check-portability \
	build-aux/find-cuda build-aux/functions.sh \
	pyproject.toml python/constraints.txt python/sundog python/tests examples/translated \
	$(wildcard $(srcdir)/build-aux/*.patch)

include support/Makefile.inc
include mesh/Makefile.inc
include stencils/Makefile.inc
include graph/Makefile.inc
include halo/Makefile.inc
include explain/Makefile.inc
include profile/Makefile.inc
include runtime/Makefile.inc
include cli/Makefile.inc
include packaging/Makefile.inc
include examples/Makefile.inc
include tests/Makefile.inc
include tests/api/host.inc
include tests/devices/Makefile.inc
include fortran/Makefile.inc
include bench/Makefile.inc
include tests/translate/Makefile.inc

## Automake tracks no headers for CUDA sources, so nvcc lists them itself.
SUFFIXES = .cu
.cu.$(OBJEXT):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) $(project_cppflags) $(CPPFLAGS) $(AM_NVCCFLAGS) \
		$(NVCCFLAGS) -MMD -MP -MF $*.cu.d -c -o $@ $<
cuda_dependencies = $(wildcard $(addsuffix .d,$(sort $(filter %.cu,$(SOURCES)))))
-include $(cuda_dependencies)
DISTCLEANFILES = $(cuda_dependencies)

## Kernels compiled at run time need some headers as text. dir/name.text.h holds the bytes of
## dir/name.h, each followed by a comma, to be included in the initialiser of an array.
as_text = $(MKDIR_P) $(@D) && od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@.tmp && mv $@.tmp $@
%.text.h: %.h
	$(AM_V_GEN)$(as_text)

## For tools that parse the sources, such as clang-tidy: one flag to a line.
compile-flags:
	@printf '%s\n' $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS)
.PHONY: compile-flags
