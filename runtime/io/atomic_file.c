#include "runtime/io/atomic_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/error.h"

enum { MOST_NAME_TRIES = 1000 };

bool fail_to_write(const char *path, const char *reason)
{
    return fail("cannot write '%s': %s", path, reason);
}

static bool check_system(const replacement_t *file, bool succeeded)
{
    return succeeded || fail_to_write(file->path, strerror(errno));
}

/* Should one of them still have a writer, that writer's rename fails and harms nothing. */
static void remove_leftovers(const replacement_t *file, const char *prefix)
{
    DIR *folder = opendir(file->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

bool replacement_begin(replacement_t *file, arena_t *arena, const char *path, bool tidy)
{
    *file = (replacement_t){.path = path, .descriptor = -1};
    struct stat old;
    char resolved[PATH_MAX];
    bool replaces = realpath(path, resolved) && stat(resolved, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return fail_to_write(path, "it is not a regular file");
    if (replaces && !check_system(file, access(resolved, W_OK) == 0))
        return false;
    const char *final = arena_format(arena, "%s", replaces ? resolved : path);
    const char *slash = strrchr(final, '/'), *name = slash ? slash + 1 : final;
    file->final_path = final;
    file->folder = slash ? arena_format(arena, "%.*s", (int)(name - final), final) : "./";

    /* The final name itself may leave no room for more letters. */
    const char *prefix =
        arena_format(arena, "sundog-%016llx-", (unsigned long long)XXH3_64bits(name, strlen(name)));
    if (tidy)
        remove_leftovers(file, prefix);

    /* mkstemp would ignore the user's umask. */
    for (int n = 0; n < MOST_NAME_TRIES; n++) {
        file->temporary_path =
            arena_format(arena, "%s%s%ld-%d.partial", file->folder, prefix, (long)getpid(), n);
        file->descriptor = open(file->temporary_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (!check_system(file, file->descriptor >= 0))
        return false;
    if (replaces)
        fchmod(file->descriptor, old.st_mode & ACCESSPERMS);
    file->alias = arena_format(arena, "/proc/self/fd/%d", file->descriptor);
    return true;
}

/* Makes the new name outlast a power cut. Some folders cannot be read, and some file systems have
 * no such thing. */
static bool sync_folder(const replacement_t *file)
{
    int folder = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return true;
    bool synced = check_system(file, fsync(folder) == 0 || errno == EINVAL);
    close(folder);
    return synced;
}

bool replacement_end(replacement_t *file, bool whole)
{
    if (file->descriptor < 0)
        return false;
    whole = whole && check_system(file, fsync(file->descriptor) == 0);
    bool closed = close(file->descriptor) == 0;
    if (whole && check_system(file, closed && rename(file->temporary_path, file->final_path) == 0))
        return sync_folder(file);
    unlink(file->temporary_path);
    return false;
}

bool files_reserve(int descriptor, off_t begin, off_t end)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)end > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return end <= begin || fallocate(descriptor, FALLOC_FL_KEEP_SIZE, begin, end - begin) == 0 ||
           errno == EOPNOTSUPP;
}
