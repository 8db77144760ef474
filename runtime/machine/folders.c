#include "runtime/machine/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/machine/environment.h"
#include "support/error.h"

const char *path_absolute(arena_t *arena, const char *path)
{
    char here[PATH_MAX];
    if (path[0] == '/')
        return path;
    return arena_format(arena, "%s/%s", getcwd(here, sizeof(here)) ? here : ".", path);
}

int folder_make(arena_t *arena, const char *path)
{
    /* The final "/." also makes a regular file of that name an error. */
    char *inside = arena_format(arena, "%s/.", path);
    if (!*path)
        return ENOENT;
    for (char *slash = strchr(inside + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(inside, F_OK) != 0 && mkdir(inside, 0777) != 0 && errno != EEXIST)
            return errno;
        *slash = '/';
    }
    return access(inside, W_OK | X_OK) == 0 ? 0 : errno;
}

const char *folder_make_private(arena_t *arena, const char *parent)
{
    parent = parent ? parent : environment_text("TMPDIR");
    parent = parent ? path_absolute(arena, parent) : "/tmp";
    const char *folder = mkdtemp(arena_format(arena, "%s/sundog-XXXXXX", parent));
    if (!folder)
        fail("cannot make a temporary folder in '%s': %s; TMPDIR can name another place", parent,
             strerror(errno));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* Returns 0 or an errno value. */
static int write_and_close(int file, const char *data, size_t size)
{
    int error = 0;
    while (size > 0 && !error) {
        ssize_t written = write(file, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    /* A network file system may report a full disk only now. */
    return close(file) != 0 && !error ? errno : error;
}

int file_write(arena_t *arena, const char *path, const void *data, size_t size)
{
    char *temporary = arena_format(arena, "%s.XXXXXX", path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return errno;

    /* The folder's permissions decide who may read a cache that was filled for others. */
    fchmod(file, 0644);
    int error = write_and_close(file, data, size);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}
