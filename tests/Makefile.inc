## The files of tests/. docs/testing.md describes the suite.

random_programs = \
	tests/driver/common.h \
	tests/driver/random_driven.c \
	tests/driver/random_expression.c \
	tests/driver/random_family.c \
	tests/driver/random_grids.c \
	tests/driver/random_extra_dims.c \
	tests/driver/random_program.c tests/driver/random_program.h \
	tests/driver/random_solvers.c \
	tests/driver/random_spellings.c \
	tests/driver/random_statement.c \
	tests/driver/random_writer.h

## ---- Unit tests ----

planner_tests = \
	tests/unit/test_accumulator \
	tests/unit/test_calendar \
	tests/unit/test_exchange \
	tests/unit/test_fusion \
	tests/unit/test_graph \
	tests/unit/test_language \
	tests/unit/test_decomposition \
	tests/unit/test_balance_policy \
	tests/unit/test_maths \
	tests/unit/test_profile \
	tests/unit/test_time_model \
	tests/unit/test_reach \
	tests/unit/test_weights
planner_test_libraries = libplanner.la $(CMOCKA_LIBS)
tests_unit_test_accumulator_LDADD = $(planner_test_libraries)
tests_unit_test_calendar_LDADD = $(planner_test_libraries)
tests_unit_test_exchange_LDADD = $(planner_test_libraries)
tests_unit_test_fusion_LDADD = $(planner_test_libraries)
tests_unit_test_graph_LDADD = $(planner_test_libraries)
tests_unit_test_language_LDADD = $(planner_test_libraries)
tests_unit_test_decomposition_LDADD = $(planner_test_libraries)
tests_unit_test_balance_policy_LDADD = $(planner_test_libraries)
tests_unit_test_maths_LDADD = $(planner_test_libraries)
tests_unit_test_profile_LDADD = $(planner_test_libraries)
tests_unit_test_time_model_LDADD = $(planner_test_libraries)
tests_unit_test_weights_LDADD = $(planner_test_libraries)
tests_unit_test_reach_SOURCES = tests/unit/test_reach.c tests/api/long_rows.h $(random_programs)
tests_unit_test_reach_LDADD = $(planner_test_libraries)

runtime_tests = \
	tests/unit/test_alignment \
	tests/unit/test_doctor_advice \
	tests/unit/test_compile \
	tests/unit/test_generator \
	tests/unit/test_launch_queue \
	tests/unit/test_placement \
	tests/unit/test_stealing \
	tests/unit/test_tuning \
	tests/unit/test_subnormals
runtime_test_libraries = libruntime.la $(planner_test_libraries)
tests_unit_test_alignment_LDADD = $(runtime_test_libraries)
tests_unit_test_doctor_advice_LDADD = $(runtime_test_libraries)
tests_unit_test_compile_LDADD = $(runtime_test_libraries)
tests_unit_test_generator_SOURCES = tests/unit/test_generator.c $(random_programs)
tests_unit_test_generator_LDADD = $(runtime_test_libraries)
tests_unit_test_launch_queue_LDADD = $(runtime_test_libraries)
tests_unit_test_placement_LDADD = $(runtime_test_libraries)
tests_unit_test_stealing_LDADD = $(runtime_test_libraries)
tests_unit_test_subnormals_LDADD = $(runtime_test_libraries)
tests_unit_test_tuning_LDADD = $(runtime_test_libraries)

unit_tests = $(planner_tests) $(runtime_tests) $(mesh_unit_tests) $(device_unit_tests)

## ---- Stencil programs, through the driver ----

tests_check_programs_SOURCES = \
	tests/driver/case.c tests/driver/case.h \
	tests/driver/check_programs.c \
	tests/driver/checker.c tests/driver/checker.h \
	$(random_programs)
tests_check_programs_LDADD = libsundog.la -lm

program_tests = \
	tests/programs/cases.sh \
	tests/programs/docs.sh \
	tests/programs/errors.sh \
	tests/programs/halos.sh \
	tests/programs/language.sh \
	tests/programs/large.sh \
	tests/programs/library.sh \
	tests/programs/optimised.sh \
	tests/programs/overlap.sh \
	tests/programs/stealing.sh \
	tests/programs/random.sh

## ---- The C API ----

api_tests = \
	tests/api/test_access \
	tests/api/test_balance \
	tests/api/test_failures \
	tests/api/test_host_state \
	tests/api/test_meshes \
	tests/api/test_misuse \
	tests/api/test_optimised \
	tests/api/test_overlap \
	tests/api/test_scheduling \
	tests/api/test_stages
api_harness = \
	tests/api/formulas.h tests/api/formulas_opencl.c \
	tests/api/harness.c tests/api/harness.h \
	tests/api/stages.c tests/api/stages.h
if HAVE_CUDA
api_harness += tests/api/formulas.cu
endif
BUILT_SOURCES += tests/api/formulas.text.h
CLEANFILES += tests/api/formulas.text.h
api_test_libraries = libsundog.la $(MPI_LIBS) $(CUDA_LIBS) $(OPENCL_LIBS) -lm
tests_api_test_access_SOURCES = tests/api/test_access.c $(api_harness)
tests_api_test_access_LDADD = $(api_test_libraries)
tests_api_test_balance_SOURCES = tests/api/test_balance.c tests/api/harness.c
tests_api_test_balance_LDADD = libruntime.la libplanner.la
tests_api_test_failures_SOURCES = tests/api/test_failures.c $(api_harness)
tests_api_test_failures_LDADD = $(api_test_libraries)
tests_api_test_host_state_SOURCES = tests/api/test_host_state.c $(api_harness)
tests_api_test_host_state_LDADD = $(api_test_libraries)
tests_api_test_meshes_SOURCES = tests/api/test_meshes.c $(api_harness)
tests_api_test_meshes_LDADD = $(api_test_libraries)
tests_api_test_misuse_SOURCES = tests/api/test_misuse.c $(api_harness)
tests_api_test_misuse_LDADD = $(api_test_libraries)
tests_api_test_optimised_SOURCES = tests/api/test_optimised.c $(api_harness)
tests_api_test_optimised_LDADD = $(api_test_libraries)
tests_api_test_overlap_SOURCES = tests/api/test_overlap.c $(api_harness)
tests_api_test_overlap_LDADD = $(api_test_libraries)
tests_api_test_scheduling_SOURCES = tests/api/test_scheduling.c $(api_harness)
tests_api_test_scheduling_LDADD = $(api_test_libraries)
tests_api_test_stages_SOURCES = tests/api/test_stages.c $(api_harness)
tests_api_test_stages_LDADD = $(api_test_libraries)

## ---- The command ----

command_tests = \
	tests/command/api_guide.sh \
	tests/command/architecture.sh \
	tests/command/cache.sh \
	tests/command/doctor.sh \
	tests/command/earthquake.sh \
	tests/command/fast_math.sh \
	tests/command/globe.sh \
	tests/command/library.sh \
	tests/command/lost_rank.sh \
	tests/command/memory.sh \
	tests/command/mini_apps.sh \
	tests/command/network.sh \
	tests/command/longwave.sh \
	tests/command/options.sh \
	tests/command/other_nodes.sh \
	tests/command/plan.sh \
	tests/command/profile.sh \
	tests/command/progress.sh \
	tests/command/readme.sh \
	tests/command/reports.sh \
	tests/command/require.sh \
	tests/command/same_bits.sh \
	tests/command/state_check.sh \
	tests/command/stop.sh \
	tests/command/stop_at_nan.sh \
	tests/command/trace.sh \
	tests/command/tracer.sh \
	tests/command/tune.sh \
	tests/command/tune_plans.sh \
	tests/command/tutorial.sh \
	tests/command/until.sh \
	tests/command/weights.sh

## ---- Files in and out ----

file_tests = \
	tests/files/data.sh \
	tests/files/forcing.sh \
	tests/files/large_field.sh \
	tests/files/mixed_layer.sh \
	tests/files/outputs.sh \
	tests/files/plot.sh \
	tests/files/point_files.sh \
	tests/files/point_places.sh \
	tests/files/read.sh \
	tests/files/read_alignment.sh \
	tests/files/read_choices.sh \
	tests/files/read_coordinates.sh \
	tests/files/read_dates.sh \
	tests/files/read_errors.sh \
	tests/files/read_parts.sh \
	tests/files/restart.sh \
	tests/files/restart_changes.sh \
	tests/files/restart_errors.sh \
	tests/files/restart_inputs.sh \
	tests/files/restart_signals.sh \
	tests/files/series.sh \
	tests/files/smooth_sst.sh \
	tests/files/write.sh \
	tests/files/write_faults.sh \
	tests/files/write_means.sh \
	tests/files/write_nothing_lost.sh \
	tests/files/write_records.sh \
	tests/files/write_released.sh \
	tests/files/write_zfp.sh

## ---- What `make install` leaves ----

install_tests = \
	tests/install/cmake.sh \
	tests/install/files.sh \
	tests/install/pkg_config.sh

## ---- Running them ----

check_PROGRAMS += $(unit_tests) $(api_tests) tests/check_programs
TESTS += $(unit_tests) $(program_tests) $(api_tests) $(command_tests) $(file_tests) $(install_tests)
EXTRA_DIST += $(program_tests) $(command_tests) $(file_tests) $(install_tests) \
	tests/cases tests/data tests/language tests/library \
	tests/api/launch.sh \
	tests/check-gpu.sh \
	tests/device.h \
	tests/command/common.sh tests/command/jobs.sh \
	tests/command/earthquake.awk \
	tests/command/lamb.awk \
	tests/install/common.sh \
	tests/programs/check.sh tests/programs/common.sh \
	tests/programs/narrow.stencil tests/programs/optimised.txt tests/programs/quick-cc \
	tests/run-test.sh \
	$(wildcard $(srcdir)/tests/unit/*.h)

AM_TESTS_ENVIRONMENT = export MPIRUN='$(MPIRUN)' KERNEL_CC='$(KERNEL_CC)' CC='$(CC) $(SANITIZER_CFLAGS)';
LOG_COMPILER = $(srcdir)/tests/run-test.sh .

## Builds them, for those who run them later.
unit-tests: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(unit_tests)

check-unit: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS check_PROGRAMS='$(unit_tests)' TESTS='$(unit_tests)'

check-gpu: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/check-gpu.sh . || test $$? = 77

include tests/files/Makefile.inc
include tests/fuzz/Makefile.inc

clean-local: clean-fuzz
	rm -rf tests/cache tests/gpu-logs

.PHONY: unit-tests check-unit check-gpu
