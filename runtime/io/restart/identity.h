/* What a checkpoint says of its program, so that a restart can refuse another: the model signature,
 * the parameters that hand-written stages read, where a mesh lies, and the meaning of time. The
 * first release kept only the signature, and what a checkpoint lacks is not compared. */
#ifndef SUNDOG_RUNTIME_IO_RESTART_IDENTITY_H
#define SUNDOG_RUNTIME_IO_RESTART_IDENTITY_H

#include "runtime/io/files.h"

void identity_write(ncfile_t *file, const program_t *program);

/* Fails with the differences. `allow` is a sum of sundog_allowance. */
bool identity_check(input_file_t *file, const program_t *program, int allow, bool any_per_step);

/* Finds the value of a parameter, or the first of a scalar, if the checkpoint has it. */
bool identity_find_value(input_file_t *file, const char *name, double *value);

/* NaN if it has none. */
double identity_per_step(input_file_t *file);

/* A digest of the parameters that hand-written stages read. */
uint64_t identity_of_stages(const program_t *program);

#endif
