#include "support/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/error.h"

enum { MOST_LINKS = 40 }; /* in a row, as in Linux */

bool fail_to_write(const char *path, const char *reason)
{
    return fail("cannot write '%s': %s", path, reason);
}

bool check_written(const char *path, bool succeeded)
{
    return succeeded || fail_to_write(path, strerror(errno));
}

bool fits_size_limit(off_t length)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)length <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

/* Counts what one call has moved. A file that ends too soon is an error of its own. */
static bool advance(size_t *done, ssize_t count)
{
    if (count == 0)
        errno = EIO;
    *done += count > 0 ? (size_t)count : 0;
    return count > 0 || errno == EINTR;
}

bool disk_read(int descriptor, void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;)
        if (!advance(&done,
                     pread(descriptor, (char *)bytes + done, size - done, offset + (off_t)done)))
            return false;
    return true;
}

bool disk_write(int descriptor, const void *bytes, size_t size, off_t offset)
{
    if (!fits_size_limit(offset + (off_t)size))
        return false;
    for (size_t done = 0; done < size;)
        if (!advance(&done, pwrite(descriptor, (const char *)bytes + done, size - done,
                                   offset + (off_t)done)))
            return false;
    return true;
}

bool disk_copy(int from, off_t begin, off_t end, int to, off_t offset)
{
    enum { PIECE_BYTES = 1 << 20 };
    char *piece = malloc(PIECE_BYTES);
    bool well = piece;
    for (off_t done = 0; well && done < end - begin; done += PIECE_BYTES) {
        size_t size = (size_t)MIN(end - begin - done, PIECE_BYTES);
        well = disk_read(from, piece, size, begin + done) &&
               disk_write(to, piece, size, offset + done);
    }
    free(piece);
    return well;
}

bool disk_resize(int descriptor, off_t length)
{
    return fits_size_limit(length) && ftruncate(descriptor, length) == 0;
}

/* The child shares this process's memory, so it costs no copy, and must run no signal handler. Its
 * status may go to a host model that reaps all children, so the file's length tells how it went. */
bool disk_append_whole(int descriptor, const void *bytes, size_t size, off_t end)
{
    enum { PAGE_BYTES = 4096 };
    if ((size_t)end % PAGE_BYTES + size <= PAGE_BYTES)
        return disk_write(descriptor, bytes, size, end);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = EIO;
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        setpgid(0, 0); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(!disk_write(descriptor, bytes, size, end));
    }
    int cause = errno;
    if (child > 0)
        waitpid(child, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return child < 0 ? disk_write(descriptor, bytes, size, end)
                     : lseek(descriptor, 0, SEEK_END) == end + (off_t)size;
}

/* ---- Paths ---- */

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *beside(arena_t *arena, const char *path, const char *name)
{
    return arena_format(arena, "%.*s%s", (int)(name_of(path) - path), path, name);
}

const char *path_resolve(arena_t *arena, const char *path)
{
    char found[PATH_MAX];
    for (int links = 0; !realpath(path, found); links++) {
        if (errno != ENOENT || links > MOST_LINKS)
            return NULL;
        ssize_t length = readlink(path, found, sizeof(found) - 1);
        if (length < 0)
            return *path && realpath(beside(arena, path, "."), found)
                       ? arena_format(arena, "%s/%s", found[1] ? found : "", name_of(path))
                       : NULL;
        found[length] = '\0';
        path = beside(arena, found[0] == '/' ? "" : path, found);
    }
    return arena_format(arena, "%s", found);
}

const char *path_to_write(arena_t *arena, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    const char *resolved = NULL;
    if (exists && !S_ISREG(status.st_mode))
        fail_to_write(path,
                      S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
    else if ((exists && access(path, W_OK) != 0) || !(resolved = path_resolve(arena, path)))
        fail_to_write(path, errno == ENOENT ? "its folder does not exist" : strerror(errno));
    return resolved;
}

const char *path_of_helper(arena_t *arena, const char *path, const char *prefix, const char *suffix)
{
    unsigned long long hash = XXH3_64bits(name_of(path), strlen(name_of(path)));
    return beside(arena, path, arena_format(arena, "%s%016llx%s", prefix, hash, suffix));
}

bool path_names(const char *path, int descriptor)
{
    struct stat named, open;
    return stat(path, &named) == 0 && fstat(descriptor, &open) == 0 &&
           named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

/* ---- Atomic replacement ---- */

bool replacement_start(replacement_t *replacement, const char *path)
{
    *replacement = (replacement_t){.path = path, .descriptor = -1};
    arena_t *arena = &replacement->arena;
    const char *final = replacement->final_path = path_to_write(arena, path);
    if (!final)
        return false;
    /* In a shared folder, what another user has left may be impossible to remove. */
    const char *temporary = replacement->temporary_path = path_of_helper(
        arena, final, "sundog-", arena_format(arena, "-%ld.partial", (long)getuid()));
    unlink(temporary);
    replacement->descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (!check_written(path, replacement->descriptor >= 0))
        return false;
    struct stat old;
    if (stat(final, &old) == 0)
        fchmod(replacement->descriptor, old.st_mode & ACCESSPERMS);
    return true;
}

/* Makes the new name outlast a power cut. Some folders cannot be read, and some file systems cannot
 * sync one. */
static bool sync_folder(replacement_t *replacement)
{
    int folder = open(beside(&replacement->arena, replacement->final_path, "."),
                      O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return true;
    bool synced = check_written(replacement->path, fsync(folder) == 0 || errno == EINVAL);
    close(folder);
    return synced;
}

static bool put_in_place(replacement_t *replacement)
{
    const char *path = replacement->path, *temporary = replacement->temporary_path;
    return check_written(path, fsync(replacement->descriptor) == 0) &&
           (path_names(temporary, replacement->descriptor) ||
            fail_to_write(path, "another run is writing it")) &&
           check_written(path, rename(temporary, replacement->final_path) == 0) &&
           sync_folder(replacement);
}

bool replacement_finish(replacement_t *replacement, bool complete)
{
    bool started = replacement->temporary_path && replacement->descriptor >= 0;
    bool replaced = started && complete && put_in_place(replacement);
    if (started && !replaced && path_names(replacement->temporary_path, replacement->descriptor))
        unlink(replacement->temporary_path);
    if (started)
        close(replacement->descriptor);
    arena_free(&replacement->arena);
    return replaced;
}

bool replace_file(const char *path, const void *bytes, size_t size)
{
    replacement_t replacement;
    bool written = replacement_start(&replacement, path) &&
                   check_written(path, disk_write(replacement.descriptor, bytes, size, 0));
    return replacement_finish(&replacement, written);
}
