#include "runtime/machine/heartbeat.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "runtime/machine/environment.h"
#include "support/error.h"

enum { DEFAULT_TIMEOUT = 100, LONGEST_TIMEOUT = 1000000, BEATS_PER_TIMEOUT = 10 };

/* In seconds. MPI makes progress only when it is called, so a late message is polled often. A sleep
 * that overruns by more means that the whole job was suspended, which is not a timeout. */
static const double POLL_INTERVAL = 1e-3, LONGEST_OVERRUN = 0.25;

static const char BEAT = 1, LAST_BEAT = 0;

/* A process has one context at a time, and so one heartbeat. */
static struct heartbeat {
    bool running;
    MPI_Comm ring;
    int rank, previous, next;
    char previous_host[MPI_MAX_PROCESSOR_NAME];
    int timeout; /* in seconds */
    int keyval;
    pthread_t thread;
    sem_t wake_up;
    atomic_bool stopping;
} heartbeat;

/* One direction of the ring. */
typedef struct channel {
    MPI_Request request;
    char byte;
    bool closed;
    double idle; /* seconds since its last byte */
} channel_t;

/* ---- The thread ---- */

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Returns the seconds that count towards the timeout. */
static double sleep_for(double seconds)
{
    double start = seconds_now(), whole, part = modf(start + seconds, &whole);
    sem_clockwait(&heartbeat.wake_up, CLOCK_MONOTONIC,
                  &(struct timespec){(time_t)whole, (long)(1e9 * part)});
    return fmin(seconds_now() - start, seconds + LONGEST_OVERRUN);
}

static bool is_done(MPI_Request *request)
{
    int done;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only of MPI_Wait. */

static void receive_beats(channel_t *in)
{
    while (!in->closed && is_done(&in->request)) {
        in->idle = 0;
        in->closed = in->byte == LAST_BEAT;
        if (!in->closed)
            MPI_Irecv(&in->byte, 1, MPI_CHAR, heartbeat.previous, 0, heartbeat.ring, &in->request);
    }
}

/* Sends a beat if one is due. Returns whether every send has completed. */
static bool send_beat(channel_t *out, double period)
{
    if (is_done(&out->request) && !out->closed && (heartbeat.stopping || out->idle >= period)) {
        out->idle = 0;
        out->closed = heartbeat.stopping;
        out->byte = out->closed ? LAST_BEAT : BEAT;
        MPI_Isend(&out->byte, 1, MPI_CHAR, heartbeat.next, 0, heartbeat.ring, &out->request);
    }
    return is_done(&out->request);
}

static void end_job(void)
{
    fprintf(stderr,
            "sundog: error: rank %d has heard nothing from rank %d on %s for %d s, and ends the "
            "job; that rank has died or stopped, or the network has failed. SUNDOG_SILENCE sets "
            "the timeout.\n",
            heartbeat.rank, heartbeat.previous, heartbeat.previous_host, heartbeat.timeout);
    MPI_Abort(heartbeat.ring, SUNDOG_ERROR);
}

static void *run_thread(void *unused)
{
    double period = (double)heartbeat.timeout / BEATS_PER_TIMEOUT;
    channel_t in = {.request = MPI_REQUEST_NULL, .byte = BEAT}, out = in;
    for (;;) {
        receive_beats(&in);
        bool sent = send_beat(&out, period);
        if (in.closed && out.closed && sent)
            return unused;
        if (!in.closed && in.idle >= heartbeat.timeout)
            end_job();
        bool polls = !sent || heartbeat.stopping || (!in.closed && in.idle > 3 * period);
        double slept = sleep_for(polls ? POLL_INTERVAL : fmax(period - out.idle, POLL_INTERVAL));
        in.idle += slept;
        out.idle += slept;
    }
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* ---- Starting and stopping ---- */

/* The destructor of an attribute of MPI_COMM_SELF, so MPI_Finalize calls it while MPI works. */
static int stop_thread(MPI_Comm self, int keyval, void *value, void *extra)
{
    (void)self, (void)keyval, (void)value, (void)extra;
    heartbeat.stopping = true;
    sem_post(&heartbeat.wake_up);
    pthread_join(heartbeat.thread, NULL);
    sem_destroy(&heartbeat.wake_up);
    MPI_Comm_free(&heartbeat.ring);
    heartbeat.running = false;
    return MPI_SUCCESS;
}

static void join_ring(const sundog_context *context, int timeout)
{
    heartbeat =
        (struct heartbeat){.rank = context->rank,
                           .previous = (context->rank ? context->rank : context->rank_count) - 1,
                           .next = (context->rank + 1) % context->rank_count,
                           .timeout = timeout};
    MPI_Comm_dup(context->ranks, &heartbeat.ring);
    int length;
    MPI_Get_processor_name(heartbeat.previous_host, &length);
    MPI_Sendrecv_replace(heartbeat.previous_host, sizeof(heartbeat.previous_host), MPI_CHAR,
                         heartbeat.next, 0, heartbeat.previous, 0, heartbeat.ring,
                         MPI_STATUS_IGNORE);
}

bool heartbeat_start(sundog_context *context)
{
    int timeout = environment_count("SUNDOG_SILENCE", "seconds", DEFAULT_TIMEOUT, LONGEST_TIMEOUT);
    if (!context_agree(context, timeout >= 0))
        return false;
    MPI_Allreduce(MPI_IN_PLACE, &timeout, 1, MPI_INT, MPI_MIN, context->ranks);
    if (!timeout || context->rank_count == 1 || context->serialized)
        return true;
    join_ring(context, timeout);
    sem_init(&heartbeat.wake_up, 0, 0);
    int error = pthread_create(&heartbeat.thread, NULL, run_thread, NULL);
    if (error) {
        MPI_Send(&LAST_BEAT, 1, MPI_CHAR, heartbeat.next, 0, heartbeat.ring);
    } else {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop_thread, &heartbeat.keyval, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, heartbeat.keyval, NULL);
        heartbeat.running = true;
    }
    return context_agree(context, !error || fail("cannot start a thread: %s", strerror(error)));
}

void heartbeat_stop(void)
{
    if (!heartbeat.running)
        return;
    MPI_Comm_delete_attr(MPI_COMM_SELF, heartbeat.keyval);
    MPI_Comm_free_keyval(&heartbeat.keyval);
}
