## The tests of Sundog inside a host model.

api_tests += tests/api/test_checking tests/api/test_host_arrays
tests_api_test_checking_SOURCES = tests/api/test_checking.c $(api_harness)
tests_api_test_checking_LDADD = $(api_test_libraries)
tests_api_test_host_arrays_SOURCES = tests/api/test_host_arrays.c \
	tests/api/lending.c tests/api/lending.h $(api_harness) $(random_programs)
tests_api_test_host_arrays_LDADD = $(api_test_libraries)

api_tests += tests/api/test_calls tests/api/test_land
tests_api_test_land_SOURCES = tests/api/test_land.c tests/api/harness.c
tests_api_test_land_LDADD = $(api_test_libraries)
tests_api_test_calls_SOURCES = tests/api/test_calls.c tests/api/harness.c \
	tests/api/lending.c tests/api/lending.h $(random_programs)
tests_api_test_calls_LDADD = $(api_test_libraries)

planner_tests += tests/unit/test_aot
tests_unit_test_aot_SOURCES = tests/unit/test_aot.c $(random_programs)
tests_unit_test_aot_LDADD = $(planner_test_libraries)

planner_tests += tests/unit/test_json
tests_unit_test_json_SOURCES = tests/unit/test_json.c $(random_programs)
tests_unit_test_json_LDADD = $(planner_test_libraries)

noinst_PROGRAMS += examples/host_model
examples_host_model_LDADD = libsundog.la $(MPI_LIBS) -lm
if HAVE_CUDA
check_PROGRAMS += examples/host_gpu
examples_host_gpu_SOURCES = examples/host_gpu.cu
examples_host_gpu_LDADD = libsundog.la $(CUDA_LIBS)
endif

command_tests += \
	tests/command/aot.sh \
	tests/command/host_gpu.sh \
	tests/command/host_model.sh \
	tests/command/json.sh \
	tests/command/porting.sh
