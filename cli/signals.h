/* The signals that ask a run to stop. They stay blocked, in this thread and so in all that
 * libraries start, and a thread of their own waits for them. So none interrupts MPI or a driver,
 * none is lost if a library replaces the handlers, and a second one ends the process whatever the
 * run is doing.
 */
#ifndef SUNDOG_CLI_SIGNALS_H
#define SUNDOG_CLI_SIGNALS_H

#include <stdbool.h>

/* From now on SIGUSR1 and the first SIGTERM are only noted. It must come before any thread is
 * started. If it cannot start its own, the signals end the process as usual. */
void signals_defer(void);

bool signals_have_come(void);

#endif
