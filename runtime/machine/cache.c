#include "runtime/machine/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/machine/environment.h"
#include "support/error.h"

enum { DEFAULT_MEGABYTES = 500, MOST_MEGABYTES = 1000000000 };

/* In seconds. A file's time of use is no finer, or every rank of a job would write it. */
enum { USE_RESOLUTION = 5 };

static uint64_t own_job;
static int limit_megabytes = DEFAULT_MEGABYTES;

static pthread_mutex_t temporary_mutex = PTHREAD_MUTEX_INITIALIZER;
static char temporary_root[PATH_MAX]; /* "" until it is needed */

bool cache_open(uint64_t job)
{
    own_job = job;
    limit_megabytes =
        environment_count("SUNDOG_CACHE_SIZE", "megabytes", DEFAULT_MEGABYTES, MOST_MEGABYTES);
    return limit_megabytes >= 0;
}

void cache_close(void)
{
    pthread_mutex_lock(&temporary_mutex);
    if (temporary_root[0])
        folder_remove(temporary_root);
    temporary_root[0] = '\0';
    pthread_mutex_unlock(&temporary_mutex);
}

/* ---- Folders ---- */

const char *cache_lasting_folder(arena_t *arena, const char *name)
{
    static const struct {
        const char *variable, *below;
    } places[] = {{"SUNDOG_CACHE", ""}, {"XDG_CACHE_HOME", "/sundog"}, {"HOME", "/.cache/sundog"}};
    for (int p = 0; p < COUNT_OF(places); p++) {
        const char *root = environment_text(places[p].variable);
        if (root)
            return arena_format(arena, "%s%s/%s", path_absolute(arena, root), places[p].below,
                                name);
    }
    return NULL;
}

const char *cache_temporary_folder(arena_t *arena, const char *name)
{
    pthread_mutex_lock(&temporary_mutex);
    const char *root = temporary_root[0] ? temporary_root : folder_make_private(arena, NULL);
    if (root && !temporary_root[0])
        snprintf(temporary_root, sizeof(temporary_root), "%s", root);
    const char *folder = root ? arena_format(arena, "%s/%s", root, name) : NULL;
    pthread_mutex_unlock(&temporary_mutex);

    if (folder && folder_make(arena, folder) == 0)
        return folder;
    fail("the cache cannot be written, and neither can a temporary folder; name a writable folder "
         "in SUNDOG_CACHE or TMPDIR");
    return NULL;
}

const char *cache_folder(arena_t *arena, const char *name)
{
    const char *folder = cache_lasting_folder(arena, name);
    return folder && folder_make(arena, folder) == 0 ? folder : cache_temporary_folder(arena, name);
}

/* ---- Files ---- */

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

        /* Most file systems are mounted so that reading seldom sets the time of access. */
        if (status.st_atime + USE_RESOLUTION < time(NULL))
            futimens(fileno(file),
                     (const struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    }
    fclose(file);
    return content;
}

bool cache_write(arena_t *arena, const char *path, const void *data, size_t size)
{
    int error = file_write(arena, path, data, size);
    return !error ||
           fail("cannot write '%s': %s; SUNDOG_CACHE can name another folder for the cache", path,
                strerror(error));
}

/* The name holds the job's number, so the claims of a stopped or killed job hinder nobody. */
static const char *claim_path(arena_t *arena, const char *path)
{
    return arena_format(arena, "%s.%016" PRIx64 ".claim", path, own_job);
}

bool cache_claim(arena_t *arena, const char *path)
{
    if (!own_job)
        return true;
    int file = open(claim_path(arena, path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno != EEXIST;
    close(file);
    return true;
}

void cache_release(arena_t *arena, const char *path)
{
    if (own_job)
        unlink(claim_path(arena, path));
}

/* ---- The limit ---- */

typedef struct cached_file {
    const char *path;
    time_t used;
    int64_t bytes;
} cached_file_t;

typedef LIST(cached_file_t) cached_files_t;

/* The cache may be a folder that also holds a user's files. Sundog's names start with a hash. */
static bool is_entry(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return (digits == 16 || digits == 32) && name[digits] == '.';
}

static void list_entries(arena_t *arena, const char *folder, cached_files_t *files)
{
    enum { LEAST_BYTES = 4096 }; /* that a file takes on disk */
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        if (is_entry(entry->d_name) &&
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            LIST_PUSH(arena, *files,
                      {arena_format(arena, "%s/%s", folder, entry->d_name),
                       status.st_atime > status.st_mtime ? status.st_atime : status.st_mtime,
                       (status.st_size / LEAST_BYTES + 1) * LEAST_BYTES});
    }
    closedir(listing);
}

static int compare_uses(const void *first, const void *second)
{
    const cached_file_t *a = first, *b = second;
    return (a->used > b->used) - (a->used < b->used);
}

void cache_trim(time_t start)
{
    arena_t arena = {0};
    cached_files_t files = {0};
    list_entries(&arena, cache_lasting_folder(&arena, "kernels"), &files);
    list_entries(&arena, cache_lasting_folder(&arena, "tuning"), &files);
    int64_t excess = -1000000 * (int64_t)limit_megabytes;
    FOR_EACH (file, files)
        excess += file->bytes;
    if (files.count)
        qsort(files.items, (size_t)files.count, sizeof(cached_file_t), compare_uses);
    FOR_EACH (file, files)
        if (excess > 0 && file->used + USE_RESOLUTION + 1 < start &&
            (unlink(file->path) == 0 || errno == ENOENT))
            excess -= file->bytes;
    arena_free(&arena);
}
