/* Environment variables that change how a rank works, and never what it computes. */
#ifndef SUNDOG_RUNTIME_MACHINE_ENVIRONMENT_H
#define SUNDOG_RUNTIME_MACHINE_ENVIRONMENT_H

/* The place of the variable's value among the words, which end with NULL; 0 if it is unset or
 * empty. Fails with -1 for any other value. */
int environment_choice(const char *name, const char *const *words);

/* A whole number from 0 to `most`; `usual` if the variable is unset or empty. Fails with -1. */
int environment_seconds(const char *name, int usual, int most);

#endif
