## The tests of OpenCL devices and hybrid runs.

device_tests = \
	tests/devices/choice.sh \
	tests/devices/examples.sh \
	tests/devices/hybrid.sh \
	tests/devices/programs.sh \
	tests/devices/stages.sh \
	tests/devices/tiles.sh
tests_devices_test_stages_SOURCES = tests/devices/test_stages.c $(api_harness)
tests_devices_test_stages_LDADD = $(api_test_libraries)

device_unit_tests = tests/unit/test_devices tests/unit/test_hybrid_split
tests_unit_test_devices_LDADD = $(runtime_test_libraries)
tests_unit_test_hybrid_split_LDADD = $(runtime_test_libraries)

check_PROGRAMS += tests/devices/test_stages
TESTS += $(device_tests)
EXTRA_DIST += $(device_tests) tests/devices/common.sh

check-opencl:
	SUNDOG_TEST_DEVICE=opencl $(MAKE) $(AM_MAKEFLAGS) check-gpu

.PHONY: check-opencl
