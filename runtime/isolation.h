/* Runs a function in a child process, so that nothing it does is felt in this one. It sees this
 * process's memory as it is now. What it stores there, prints or writes to files is lost, and it
 * may crash or hang. Only what it stores in shared memory comes back. */
#ifndef SUNDOG_RUNTIME_ISOLATION_H
#define SUNDOG_RUNTIME_ISOLATION_H

#include <stdbool.h>

/* False where a child would endanger this process: before Linux 5.12, a fork can part a process
 * from the pages that its network card reads and writes. */
bool isolation_is_safe(void);

/* It has failed if the function gave false, or did not return or could not start. */
typedef enum { ISOLATION_SUCCEEDED, ISOLATION_FAILED, ISOLATION_TIMED_OUT } isolation_t;

/* Waits for the child, which is ended after so many seconds. */
isolation_t isolation_run(bool (*function)(void *data), void *data, double seconds);

#endif
