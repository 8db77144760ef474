/* What the files behind the public functions share. */
#ifndef SUNDOG_RUNTIME_API_API_H
#define SUNDOG_RUNTIME_API_API_H

#include "runtime/machine/host_state.h"
#include "stencils/program.h"

struct sundog_program {
    program_t checked;
    enum { PROGRAM_OPEN, PROGRAM_LOADED, PROGRAM_REFUSED } state;
    int runs; /* each has a share in it, which sundog_program_destroy gives up as it does the
                 caller's */
};

/* The status of work that succeeded or left a failure. */
static inline sundog_status status_of(bool succeeded)
{
    return succeeded ? SUNDOG_OK : failure_last()->wrong_call ? SUNDOG_WRONG_CALL : SUNDOG_ERROR;
}

/* Fails, naming the function and the argument, if a pointer is NULL. */
#define GIVEN(argument) ((argument) || (fail_call("%s: `%s` is NULL", __func__, #argument), false))

/* Fails unless the program has been loaded. */
bool program_is_loaded(const sundog_program *program);

#endif
