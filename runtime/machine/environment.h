/* Reads and checks environment variables. They change how a rank works, never what it computes. */
#ifndef SUNDOG_RUNTIME_MACHINE_ENVIRONMENT_H
#define SUNDOG_RUNTIME_MACHINE_ENVIRONMENT_H

/* The value; NULL if the variable is unset or empty, which count as the same. */
const char *environment_text(const char *name);

/* The index of the value in `words`, which ends with NULL; 0 if unset. Otherwise fails with -1. */
int environment_choice(const char *name, const char *const *words);

/* A whole number of `unit` from 0 to `most`; `usual` if unset. Otherwise fails with -1. */
int environment_count(const char *name, const char *unit, int usual, int most);

#endif
