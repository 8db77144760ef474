/* The time in a run's files, which is that of its clock (clock.h). A file is continued only if its
 * time goes on without a jump. */
#ifndef SUNDOG_RUNTIME_IO_TIME_AXIS_H
#define SUNDOG_RUNTIME_IO_TIME_AXIS_H

#include "runtime/engine.h"

/* Whether two times are the same to the 15 digits that a CSV file has. */
bool times_agree(double first, double second);

/* Fails to continue a file, for a reason that starts with "it" or "its". */
bool fail_to_continue(const char *path, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* These fail unless the file's variable `time` has the program's units and calendar; unless the
 * time that it has for a step is the expected one; and unless it goes as far as it should. */
bool time_check_units(const program_t *program, const char *path, int netcdf);
bool time_check_value(const char *path, int64_t step, double found, double expected);
bool time_check_gap(const char *path, int64_t last_step, int64_t expected_step);

#endif
