## The Fortran module, as a library of its own.

fortran_parts = \
	fortran/sundog_base.f90 \
	fortran/sundog_calls.F90 \
	fortran/sundog_contexts.f90 \
	fortran/sundog_hosts.F90 \
	fortran/sundog_layouts.F90 \
	fortran/sundog_meshes.f90 \
	fortran/sundog_programs.f90 \
	fortran/sundog_runs.f90 \
	fortran/sundog_stages.F90
fortran_includes = $(fortran_parts) \
	fortran/call_arguments.inc fortran/describe.inc fortran/views.inc fortran/wrap.inc
fortran_modules = sundog.mod $(addsuffix .mod,$(basename $(notdir $(fortran_parts))))
EXTRA_DIST += $(fortran_includes) examples/host_model.f90 tests/install/fortran.f90
command_tests += tests/command/fortran_calls.sh tests/command/fortran_gpu.sh
install_tests += tests/install/fortran.sh

if HAVE_FORTRAN
lib_LTLIBRARIES += libsundog_fortran.la
libsundog_fortran_la_SOURCES = fortran/call_elements.c fortran/call_record.c fortran/call_record.h \
	fortran/options.c fortran/sundog.F90
libsundog_fortran_la_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/include
libsundog_fortran_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libsundog_fortran_la_LDFLAGS = $(libsundog_la_LDFLAGS)
libsundog_fortran_la_LIBADD = libsundog.la -lm
AM_FCFLAGS = $(FORTRAN_WARNINGS)

## Automake would take a rule that names the object for its whole recipe.
fortran_object = fortran/libsundog_fortran_la-sundog.lo
$(fortran_object): $(fortran_includes)

## Module files belong to one compiler, so they lie with the library, not with the headers.
fortrandir = $(libdir)/sundog/fortran
nodist_fortran_DATA = $(fortran_modules)
$(fortran_modules): $(fortran_object) ;
CLEANFILES += $(fortran_modules)
nodist_pkgconfig_DATA += packaging/sundog-fortran.pc

check_PROGRAMS += examples/icon_host
examples_icon_host_SOURCES = examples/icon_host.f90
examples_icon_host_FCFLAGS = $(AM_FCFLAGS)
examples_icon_host_LDADD = libsundog_fortran.la libsundog.la
icon_host_object = examples/icon_host-icon_host.$(OBJEXT)
$(icon_host_object): $(fortran_object)

check_PROGRAMS += tests/api/fortran_calls
tests_api_fortran_calls_SOURCES = tests/api/fortran_calls.f90
tests_api_fortran_calls_FCFLAGS = $(AM_FCFLAGS) $(OPENMP_CFLAGS) -ffp-contract=off
tests_api_fortran_calls_LDADD = libsundog_fortran.la libsundog.la
fortran_calls_object = tests/api/fortran_calls-fortran_calls.$(OBJEXT)
$(fortran_calls_object): $(fortran_object)
CLEANFILES += translated.mod

if HAVE_CUDA
check_PROGRAMS += tests/api/fortran_gpu
tests_api_fortran_gpu_SOURCES = tests/api/fortran_gpu.f90
tests_api_fortran_gpu_LDADD = libsundog_fortran.la libsundog.la $(CUDA_LIBS)
fortran_gpu_object = tests/api/fortran_gpu.$(OBJEXT)
$(fortran_gpu_object): $(fortran_object)
CLEANFILES += gpu_checks.mod
endif
endif
