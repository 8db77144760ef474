/* MPI and StarPU abort or crash if they cannot get a thread or some memory as they start. So Sundog
 * first tries whether there is room for them, under the limits of ulimit and of control groups. */
#ifndef SUNDOG_RUNTIME_MACHINE_ROOM_H
#define SUNDOG_RUNTIME_MACHINE_ROOM_H

#include <stdbool.h>

/* Fails unless the process can have this many more threads and bytes at once, for a `purpose` such
 * as "starting MPI". */
bool room_check(int threads, double bytes, const char *purpose);

#endif
