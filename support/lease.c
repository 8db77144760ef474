#include "support/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/disk.h"

enum { TERM_SECONDS = 5, LOOKS_A_SECOND = 4, MOST_CLOCK_ERROR_SECONDS = 600 };

/* The start of a small file, and when it was last renewed. */
typedef struct excerpt {
    char text[512];
    time_t stamp;
} excerpt_t;

/* A network file system shows another node's changes only to one who opens the file anew. */
static excerpt_t read_excerpt(const char *path)
{
    excerpt_t excerpt = {0};
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return excerpt;
    if (read(descriptor, excerpt.text, sizeof(excerpt.text) - 1) > 0 && !fstat(descriptor, &status))
        excerpt.stamp = status.st_mtime;
    close(descriptor);
    return excerpt;
}

/* ---- The names of processes ---- */

/* Numbers of processes are used again, so a name also has the time at which its process started.
 * That is the 22nd word of its status, whose second may have blanks. A zombie has none. */
static long long start_time(pid_t process)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/stat", process);
    excerpt_t status = read_excerpt(path);
    const char *word = strrchr(status.text, ')');
    if (!word || word[2] == 'Z')
        return -1;
    for (int n = 2; n < 22 && word; n++)
        word = strchr(word + 1, ' ');
    return word ? strtoll(word, NULL, 10) : -1;
}

/* The first line is the system, within which numbers of processes mean the same. */
static excerpt_t name_of(pid_t process)
{
    excerpt_t name = {0};
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    snprintf(name.text, sizeof(name.text), "%.36s %llu\n%d %lld\n",
             read_excerpt("/proc/sys/kernel/random/boot_id").text, (unsigned long long)space.st_ino,
             process, start_time(process));
    return name;
}

/* ---- Another's lease ---- */

/* A run that has died has often left several files, and only the first need be watched. */
static bool is_renewed(const char *path, const excerpt_t *first)
{
    static excerpt_t dead;
    if (time(NULL) - first->stamp > MOST_CLOCK_ERROR_SECONDS || !strcmp(first->text, dead.text))
        return false;
    for (int look = 0; look < TERM_SECONDS * LOOKS_A_SECOND; look++) {
        usleep(1000000 / LOOKS_A_SECOND);
        excerpt_t now = read_excerpt(path);
        if (now.stamp != first->stamp)
            return now.text[0];
    }
    dead = *first;
    return false;
}

bool lease_is_held(const char *path, bool locked)
{
    excerpt_t holder = read_excerpt(path), own = name_of(getpid());
    size_t system = strcspn(own.text, "\n") + 1;
    if (!holder.text[0])
        return false;
    if (strncmp(holder.text, own.text, system) != 0)
        return is_renewed(path, &holder);
    pid_t process = (pid_t)strtol(holder.text + system, NULL, 10);
    bool is_hidden = start_time(process) < 0 && kill(process, 0) != 0 && errno == EPERM;
    return !locked &&
           (is_hidden ? is_renewed(path, &holder) : !strcmp(holder.text, name_of(process).text));
}

/* ---- One's own ---- */

static void *renew(void *argument)
{
    lease_t *lease = argument;
    for (struct timespec next;; futimens(lease->descriptor, NULL)) {
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec++;
        if (sem_timedwait(&lease->ended, &next) == 0)
            return NULL;
    }
}

bool lease_start(lease_t *lease, int descriptor)
{
    lease->descriptor = descriptor;
    excerpt_t name = name_of(getpid());
    off_t length = (off_t)strlen(name.text);
    if (!fits_size_limit(length) || dprintf(descriptor, "%s", name.text) < 0 ||
        (lseek(descriptor, 0, SEEK_END) > length && !disk_resize(descriptor, length)))
        return false;
    close(dup(descriptor)); /* which sends the text to a file server */
    sem_init(&lease->ended, 0, 0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&lease->renewer, NULL, renew, lease);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return !error;
}

bool lease_is_own(const char *path)
{
    return strcmp(read_excerpt(path).text, name_of(getpid()).text) == 0;
}

void lease_end(lease_t *lease)
{
    sem_post(&lease->ended);
    pthread_join(lease->renewer, NULL);
    sem_destroy(&lease->ended);
}
