#include "tests/files/faulty_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library has others. */
#pragma GCC visibility push(default)

enum { PAGE_BYTES = 4096, ENOTSUPP = 524 };

static const char *folder;
static fault_t fault;
static atomic_int left; /* before the fault; 0 or less once it has come */
static bool no_locks;
static pid_t victim; /* the process that armed it, for which a child may be writing */

void faulty_disk_arm(const char *path, fault_t kind, int at)
{
    folder = path;
    left = at;
    fault = kind;
    victim = getpid();
}

bool faulty_disk_disarm(void)
{
    fault = FAULT_NONE;
    return left <= 0;
}

__attribute__((constructor)) static void arm_from_environment(void)
{
    static const char *const names[] = {"", "kill", "freeze", "tear", "full", "once", "split"};
    const char *name = getenv("FAULT"), *at = getenv("FAULT_AT");
    no_locks = getenv("FAULT_NO_LOCKS");
    for (fault_t kind = FAULT_KILL; name && at && kind <= FAULT_SPLIT; kind++)
        if (strcmp(name, names[kind]) == 0)
            faulty_disk_arm(getenv("FAULT_FOLDER"), kind, (int)strtol(at, NULL, 10));
}

static bool path_is_watched(const char *path)
{
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static bool is_watched(int descriptor)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof(path) - 1) > 0 && path_is_watched(path);
}

static bool is_frozen(void)
{
    return (fault == FAULT_FREEZE || fault == FAULT_TEAR) && left <= 0;
}

/* Counts one change of the disk. `in_two_pages` says whether it could be torn. */
static bool fails(bool in_two_pages)
{
    if (!fault)
        return false;
    bool counts = in_two_pages || (fault != FAULT_TEAR && fault != FAULT_SPLIT);
    int before = counts ? left-- : left + (left > 0);
    if (before == 1 && fault == FAULT_KILL)
        kill(victim, SIGKILL);
    errno = ENOSPC;
    return fault == FAULT_ONCE || fault == FAULT_SPLIT ? before == 1 : before <= 1;
}

/* Whether it is the third or a later one of the same size in a row, each at the file's end. */
static bool is_like_the_last(int descriptor, size_t size, off_t offset)
{
    static _Thread_local size_t last_size;
    static _Thread_local int count;
    count = size == last_size && offset == lseek(descriptor, 0, SEEK_END) ? count + 1 : 1;
    last_size = size;
    return count > 2 && left > 0;
}

static ssize_t write_and_kill(int descriptor, const void *bytes, size_t size, off_t offset)
{
    ssize_t written = syscall(SYS_pwrite64, descriptor, bytes, size, offset);
    kill(victim, SIGKILL);
    return written;
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    size_t in_page = (size_t)(PAGE_BYTES - offset % PAGE_BYTES);
    bool is_first = left > 0;
    if (!fault || !is_watched(descriptor) || is_like_the_last(descriptor, size, offset) ||
        !fails(size > in_page))
        return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
    if (fault == FAULT_SPLIT)
        return write_and_kill(descriptor, bytes, in_page, offset);
    size_t part = fault == FAULT_TEAR                                               ? in_page
                  : fault == FAULT_FULL && offset >= lseek(descriptor, 0, SEEK_END) ? size / 2
                                                                                    : 0;
    return is_first && part ? syscall(SYS_pwrite64, descriptor, bytes, part, offset) : -1;
}

/* A full disk still lets a file shrink. */
int ftruncate(int descriptor, off_t length)
{
    if (is_watched(descriptor) && fails(false) &&
        (fault != FAULT_FULL || length > lseek(descriptor, 0, SEEK_END)))
        return -1;
    return (int)syscall(SYS_ftruncate, descriptor, length);
}

/* No test outlasts a power cut, so this need not wait for the disk. */
int fsync(int descriptor)
{
    return is_watched(descriptor) && fails(false) ? -1 : 0;
}

int fdatasync(int descriptor)
{
    return fsync(descriptor);
}

int rename(const char *from, const char *to)
{
    return path_is_watched(to) && fails(false) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    return path_is_watched(path) && is_frozen() ? 0 : unlinkat(AT_FDCWD, path, 0);
}

/* ---- A file system without locks ---- */

static int unsupported(void)
{
    errno = ENOTSUPP;
    return -1;
}

int flock(int descriptor, int operation)
{
    return no_locks ? unsupported() : (int)syscall(SYS_flock, descriptor, operation);
}

int fallocate(int descriptor, int mode, off_t offset, off_t length)
{
    return no_locks ? unsupported() : (int)syscall(SYS_fallocate, descriptor, mode, offset, length);
}

int fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    bool locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK;
    return no_locks && locks ? unsupported()
                             : (int)syscall(SYS_fcntl, descriptor, command, argument);
}

#pragma GCC visibility pop
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
