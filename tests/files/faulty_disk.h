/* A disk that fails at a chosen write to the files of one folder. It takes the place of the C
 * library's functions, in a test that is linked with it, or in any program by LD_PRELOAD. There the
 * environment gives FAULT, which is a name below, FAULT_AT and FAULT_FOLDER. With FAULT_NO_LOCKS,
 * all locks and fallocate fail as they do on Cray's DVS. */
#ifndef SUNDOG_TESTS_FILES_FAULTY_DISK_H
#define SUNDOG_TESTS_FILES_FAULTY_DISK_H

#include <stdbool.h>

typedef enum fault {
    FAULT_NONE,
    FAULT_KILL,   /* "kill": SIGKILL comes before the write */
    FAULT_FREEZE, /* "freeze": the disk stays as a kill would leave it, but the process goes on */
    FAULT_TEAR,   /* "tear": the same between two pages of a write; only such writes count */
    FAULT_FULL,   /* "full": a write that would lengthen its file gets half way, and all others fail
                   */
    FAULT_ONCE,   /* "once": only that write fails */
    FAULT_SPLIT   /* "split": SIGKILL comes to the run between two pages of a write */
} fault_t;

/* Writes count from 1, and so do changes of length, syncs and renames; but of a row of chunks that
 * are appended alike, only the first two do. The path has no links. */
void faulty_disk_arm(const char *path, fault_t kind, int at);

/* Makes the disk sound again, and tells whether the fault has come. */
bool faulty_disk_disarm(void);

#endif
