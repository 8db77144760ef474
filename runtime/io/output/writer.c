#include "runtime/io/output/writer.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { BUSY_POLLS = 50, PAUSE_MICROSECONDS = 100 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    int users;
    job_t *first; /* a job stays in the queue until it is done */
} writer = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void *do_jobs(void *unused)
{
    pthread_mutex_lock(&writer.lock);
    while (writer.users) {
        job_t *job = writer.first;
        if (!job || job->state == JOB_HELD) {
            pthread_cond_wait(&writer.changed, &writer.lock);
            continue;
        }
        pthread_mutex_unlock(&writer.lock);
        job->work(job);
        pthread_mutex_lock(&writer.lock);
        writer.first = job->next;
        job->state = JOB_DONE;
        pthread_cond_broadcast(&writer.changed);
    }
    pthread_mutex_unlock(&writer.lock);
    return unused;
}

bool writer_acquire(void)
{
    pthread_mutex_lock(&writer.lock);
    int error = writer.users ? 0 : pthread_create(&writer.thread, NULL, do_jobs, NULL);
    writer.users += !error;
    pthread_mutex_unlock(&writer.lock);
    return !error || fail("cannot start the writer thread: %s", strerror(error));
}

void writer_release(void)
{
    pthread_mutex_lock(&writer.lock);
    int users = --writer.users;
    pthread_cond_broadcast(&writer.changed);
    pthread_mutex_unlock(&writer.lock);
    if (!users)
        pthread_join(writer.thread, NULL);
}

void writer_queue(job_t *job)
{
    pthread_mutex_lock(&writer.lock);
    job_t **end = &writer.first;
    while (*end)
        end = &(*end)->next;
    *end = job;
    job->next = NULL;
    job->state = JOB_HELD;
    pthread_mutex_unlock(&writer.lock);
}

void writer_let_go(job_t *job)
{
    pthread_mutex_lock(&writer.lock);
    job->state = JOB_RELEASED;
    pthread_cond_broadcast(&writer.changed);
    pthread_mutex_unlock(&writer.lock);
}

void writer_wait_for(const job_t *job)
{
    pthread_mutex_lock(&writer.lock);
    while (job ? job->state != JOB_DONE : writer.first != NULL)
        pthread_cond_wait(&writer.changed, &writer.lock);
    pthread_mutex_unlock(&writer.lock);
}

void writer_wait_for_all(void)
{
    writer_wait_for(NULL);
}

MPI_Status writer_await(MPI_Request *request)
{
    int done = false;
    for (int polls = 0; !done; polls += polls < BUSY_POLLS) {
        if (polls == BUSY_POLLS)
            usleep(PAUSE_MICROSECONDS);
        MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Status status;
    MPI_Wait(request, &status);
    return status;
}
