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

/* The lock belongs to the descriptor and not to the process, so two runs in one process exclude
 * each other too. */
static bool is_held_by_another(int descriptor)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
}

bool lock_file_take(lock_file_t *lock, arena_t *arena, const char *path, const char *name)
{
    const char *lock_path = path_of_helper(arena, path, ".sundog-", ".lock");
    for (;;) {
        int descriptor = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (!check_written(name, descriptor >= 0))
            return false;
        if (is_held_by_another(descriptor)) {
            close(descriptor);
            return refuse(name);
        }
        /* The last holder may have removed the file after it was opened here. */
        if (path_names(lock_path, descriptor)) {
            fchmod(descriptor, 0666); /* so that another user can take it over after a kill */
            *lock = (lock_file_t){lock_path, descriptor};
            return true;
        }
        close(descriptor);
    }
}

void lock_file_release(lock_file_t *lock)
{
    if (!lock->path)
        return;
    if (path_names(lock->path, lock->descriptor))
        unlink(lock->path);
    close(lock->descriptor);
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
