#include "support/lock_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/disk.h"

static bool refuse(const char *name)
{
    return fail_to_write(name, "another run is writing it; wait for that, or name another file");
}

/* Without the kernel's lock, two runs may both find a file free. Each therefore looks again once
 * the other must have written its name (Fischer's algorithm). */
static bool take_lease(lease_t *lease, int descriptor, const char *path, bool locked,
                       const char *name)
{
    enum { SETTLING_MICROSECONDS = 50000 };
    if (lease_is_held(path, locked))
        return refuse(name);
    fchmod(descriptor, 0666); /* so that another user can take it over after a kill */
    if (!check_written(name, lease_start(lease, descriptor))) {
        unlink(path);
        return false;
    }
    if (!locked)
        usleep(SETTLING_MICROSECONDS);
    if (lease_is_own(path))
        return true;
    lease_end(lease);
    return refuse(name);
}

/* The lock belongs to the descriptor and not to the process, so two runs in one process exclude
 * each other too. */
bool lock_file_take(lock_file_t *lock, arena_t *arena, const char *path, const char *name)
{
    const char *lock_path = path_of_helper(arena, path, ".sundog-", ".lock");
    for (;;) {
        int descriptor = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (!check_written(name, descriptor >= 0))
            return false;
        struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        bool locked = fcntl(descriptor, F_OFD_SETLK, &whole) == 0;
        bool available = locked || (errno != EAGAIN && errno != EACCES) || refuse(name);
        /* The last holder may have removed the file after it was opened here. */
        bool removed = available && !path_names(lock_path, descriptor);
        if (available && !removed &&
            take_lease(&lock->lease, descriptor, lock_path, locked, name)) {
            lock->path = lock_path;
            return true;
        }
        close(descriptor);
        if (!removed)
            return false;
    }
}

/* A file that cannot be removed, as another user has made it, is left without a holder's name. */
void lock_file_release(lock_file_t *lock)
{
    if (!lock->path)
        return;
    lease_end(&lock->lease);
    if (lease_is_own(lock->path) && unlink(lock->path) != 0)
        disk_resize(lock->lease.descriptor, 0);
    close(lock->lease.descriptor);
    lock->path = NULL;
}

/* The mark is a shared lock on a byte that no file reaches. On NFS, an exclusive one would keep out
 * readers, whose flock is a shared lock on all bytes there. */
bool lock_file_mark(int descriptor, const char *name)
{
    struct flock mark = {
        .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = INT64_MAX / 2, .l_len = 1};
    struct flock other = mark;
    other.l_type = F_WRLCK;
    return fcntl(descriptor, F_OFD_SETLK, &mark) != 0 ||
           fcntl(descriptor, F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK ||
           other.l_start != mark.l_start || refuse(name);
}
