#include "runtime/machine/room.h"

#include <pthread.h>
#include <string.h>

#include "support/error.h"
#include "support/memory.h"

static double stack_bytes(void)
{
    size_t bytes;
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &bytes);
    pthread_attr_destroy(&defaults);
    return (double)bytes;
}

static void *pass_through(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* Returns 0 or an errno value. */
static int try_threads(int count)
{
    pthread_t threads[count];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int started = 0, error = 0;
    pthread_mutex_lock(&gate);
    while (started < count && !error) {
        error = pthread_create(&threads[started], NULL, pass_through, &gate);
        started += !error;
    }
    pthread_mutex_unlock(&gate);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return error;
}

bool room_check(int threads, double bytes, const char *purpose)
{
    if (!memory_check_addresses(bytes + threads * stack_bytes(), purpose))
        return false;
    int error = try_threads(threads);
    return !error || fail("%s needs %d more threads: %s; raise ulimit -u, or the job's limit on "
                          "processes",
                          purpose, threads, strerror(error));
}
