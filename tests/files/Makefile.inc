## The test that fails each write in turn. It reads the files with netCDF itself.
check_PROGRAMS += tests/files/test_faults
TESTS += tests/files/test_faults
tests_files_test_faults_SOURCES = tests/files/test_faults.c tests/api/harness.c \
	tests/files/faulty_disk.c tests/files/faulty_disk.h
tests_files_test_faults_LDADD = libsundog.la $(NETCDF_LIBS) -lm
