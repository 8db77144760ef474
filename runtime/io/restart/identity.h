/* What a checkpoint says of its program, so that a restart can refuse another: the model signature,
 * the parameters that hand-written stages read, where a mesh lies, and the meaning of time. The
 * first release kept only the signature, and what a checkpoint lacks is not compared. */
#ifndef SUNDOG_RUNTIME_IO_RESTART_IDENTITY_H
#define SUNDOG_RUNTIME_IO_RESTART_IDENTITY_H

#include "runtime/io/files.h"

void identity_write(ncfile_t *file, const program_t *program);

/* Fails with the differences. `allow` is a sum of sundog_allowance. */
bool identity_check(input_file_t *file, const program_t *program, int allow);

#endif
