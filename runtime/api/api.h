/* What the implementations of include/sundog.h share: the program object and argument checks. */
#ifndef SUNDOG_RUNTIME_API_API_H
#define SUNDOG_RUNTIME_API_API_H

#include "runtime/machine/host_state.h"
#include "stencils/program.h"

struct sundog_program {
    program_t checked;
    enum { PROGRAM_OPEN, PROGRAM_LOADED, PROGRAM_REFUSED } state;
    bool has_forced_columns; /* its one run keeps their values in the lists of points */
    int runs; /* a reference count: sundog_program_destroy is called once for each run, too */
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
