#include "runtime/machine/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/machine/environment.h"
#include "support/error.h"

static pthread_mutex_t temporary_mutex = PTHREAD_MUTEX_INITIALIZER;
static char temporary_root[PATH_MAX]; /* "" until it is needed */

/* A relative path would move with the working folder, and a compiler may take it for an option. */
static const char *absolute(arena_t *arena, const char *path)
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

const char *cache_lasting_folder(arena_t *arena, const char *name)
{
    static const struct {
        const char *variable, *below;
    } places[] = {{"SUNDOG_CACHE", ""}, {"XDG_CACHE_HOME", "/sundog"}, {"HOME", "/.cache/sundog"}};
    for (int p = 0; p < COUNT_OF(places); p++) {
        const char *root = environment_text(places[p].variable);
        if (root)
            return arena_format(arena, "%s%s/%s", absolute(arena, root), places[p].below, name);
    }
    return NULL;
}

static const char *temporary_folder(arena_t *arena, const char *name)
{
    const char *parent = environment_text("TMPDIR");
    parent = parent ? absolute(arena, parent) : "/tmp";
    int error = 0;
    pthread_mutex_lock(&temporary_mutex);
    if (!temporary_root[0]) {
        char *root = arena_format(arena, "%s/sundog-XXXXXX", parent);
        if (mkdtemp(root))
            snprintf(temporary_root, sizeof(temporary_root), "%s", root);
        else
            error = errno;
    }
    const char *folder = arena_format(arena, "%s/%s", temporary_root, name);
    pthread_mutex_unlock(&temporary_mutex);

    if (!error)
        error = folder_make(arena, folder);
    if (!error)
        return folder;
    fail("the cache cannot be written, and neither can a temporary folder in '%s': %s; name a "
         "writable folder in SUNDOG_CACHE",
         parent, strerror(error));
    return NULL;
}

const char *cache_folder(arena_t *arena, const char *name)
{
    const char *folder = cache_lasting_folder(arena, name);
    return folder && folder_make(arena, folder) == 0 ? folder : temporary_folder(arena, name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    remove(path);
    return 0;
}

void cache_close(void)
{
    enum { OPEN_FOLDERS = 8 };
    pthread_mutex_lock(&temporary_mutex);
    if (temporary_root[0])
        nftw(temporary_root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    temporary_root[0] = '\0';
    pthread_mutex_unlock(&temporary_mutex);
}

bytes_t cache_read(arena_t *arena, const char *path)
{
    bytes_t content = {0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return content;
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
        content.data = arena_allocate(arena, (size_t)status.st_size + 1);
        if (fread(content.data, (size_t)status.st_size, 1, file) == 1)
            content.size = (size_t)status.st_size;
    }
    fclose(file);
    return content;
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

bool cache_write(arena_t *arena, const char *path, const void *data, size_t size)
{
    char *temporary = arena_format(arena, "%s.XXXXXX", path);
    int file = mkostemp(temporary, O_CLOEXEC);
    int error = errno;
    if (file >= 0) {
        /* The folder's permissions decide who may read a cache that was filled for others. */
        fchmod(file, 0644);
        error = write_and_close(file, data, size);
        if (!error && rename(temporary, path) == 0)
            return true;
        error = error ? error : errno;
        unlink(temporary);
    }
    return fail("cannot write '%s': %s; SUNDOG_CACHE can name another folder for the cache", path,
                strerror(error));
}
