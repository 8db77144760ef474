/* Runs a child process, such as the C compiler, without a shell, and captures its output. */
#ifndef SUNDOG_RUNTIME_MACHINE_PROCESS_H
#define SUNDOG_RUNTIME_MACHINE_PROCESS_H

#include "support/arena.h"

typedef struct outcome {
    int error;  /* an errno value if the program did not start */
    int status; /* from waitpid */
    const char *output;
} outcome_t;

/* Both lists end with NULL. */
outcome_t process_run(arena_t *arena, const char *const *arguments, char *const *environment);

/* Says why a child failed, such as "exit status 1". */
const char *process_ending(arena_t *arena, outcome_t outcome);

#endif
