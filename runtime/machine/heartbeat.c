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

enum { USUAL_SILENCE = 100, LONGEST_SILENCE = 1000000, BEATS_PER_SILENCE = 10 };

/* In seconds. MPI moves a message only while it is asked about it, so a late one is asked after
 * often. A nap that overruns by more was the whole job's being suspended, and does not count. */
static const double SHORT_NAP = 1e-3, LONGEST_OVERRUN = 0.25;

static const char BEAT = 1, FAREWELL = 0;

static struct heartbeat {
    bool beating;
    MPI_Comm ring;
    int rank, previous, next;
    char previous_host[MPI_MAX_PROCESSOR_NAME];
    int silence; /* that ends the job */
    int keyval;
    pthread_t thread;
    sem_t wake_up;
    atomic_bool stopping;
} heartbeat;

/* One direction of the ring. */
typedef struct line {
    MPI_Request request;
    char word;
    bool closed;
    double idle; /* seconds since its last word */
} line_t;

/* ---- The thread ---- */

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Returns the seconds that count. */
static double nap(double seconds)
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

static void hear(line_t *in)
{
    while (!in->closed && is_done(&in->request)) {
        in->idle = 0;
        in->closed = in->word == FAREWELL;
        if (!in->closed)
            MPI_Irecv(&in->word, 1, MPI_CHAR, heartbeat.previous, 0, heartbeat.ring, &in->request);
    }
}

/* Returns whether all that was said has left. */
static bool speak(line_t *out, double period)
{
    if (is_done(&out->request) && !out->closed && (heartbeat.stopping || out->idle >= period)) {
        out->idle = 0;
        out->closed = heartbeat.stopping;
        out->word = out->closed ? FAREWELL : BEAT;
        MPI_Isend(&out->word, 1, MPI_CHAR, heartbeat.next, 0, heartbeat.ring, &out->request);
    }
    return is_done(&out->request);
}

static void end_job(void)
{
    fprintf(stderr,
            "sundog: error: rank %d has heard nothing from rank %d on %s for %d s, and ends the "
            "job; that rank has died or stopped, or the network has failed. SUNDOG_SILENCE sets "
            "the time.\n",
            heartbeat.rank, heartbeat.previous, heartbeat.previous_host, heartbeat.silence);
    MPI_Abort(heartbeat.ring, SUNDOG_ERROR);
}

static void *keep_in_touch(void *unused)
{
    double period = (double)heartbeat.silence / BEATS_PER_SILENCE;
    line_t in = {.request = MPI_REQUEST_NULL, .word = BEAT}, out = in;
    for (;;) {
        hear(&in);
        bool sent = speak(&out, period);
        if (in.closed && out.closed && sent)
            return unused;
        if (!in.closed && in.idle >= heartbeat.silence)
            end_job();
        bool hurried = !sent || heartbeat.stopping || (!in.closed && in.idle > 3 * period);
        double slept = nap(hurried ? SHORT_NAP : fmax(period - out.idle, SHORT_NAP));
        in.idle += slept;
        out.idle += slept;
    }
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* ---- Starting and stopping ---- */

/* It hangs on MPI_COMM_SELF, so MPI_Finalize calls it too, while MPI still works. */
static int stop_thread(MPI_Comm self, int keyval, void *value, void *extra)
{
    (void)self, (void)keyval, (void)value, (void)extra;
    heartbeat.stopping = true;
    sem_post(&heartbeat.wake_up);
    pthread_join(heartbeat.thread, NULL);
    sem_destroy(&heartbeat.wake_up);
    MPI_Comm_free(&heartbeat.ring);
    heartbeat.beating = false;
    return MPI_SUCCESS;
}

static void join_ring(const sundog_context *context, int silence)
{
    heartbeat =
        (struct heartbeat){.rank = context->rank,
                           .previous = (context->rank ? context->rank : context->rank_count) - 1,
                           .next = (context->rank + 1) % context->rank_count,
                           .silence = silence};
    MPI_Comm_dup(context->ranks, &heartbeat.ring);
    int length;
    MPI_Get_processor_name(heartbeat.previous_host, &length);
    MPI_Sendrecv_replace(heartbeat.previous_host, sizeof(heartbeat.previous_host), MPI_CHAR,
                         heartbeat.next, 0, heartbeat.previous, 0, heartbeat.ring,
                         MPI_STATUS_IGNORE);
}

bool heartbeat_start(sundog_context *context)
{
    int silence = environment_seconds("SUNDOG_SILENCE", USUAL_SILENCE, LONGEST_SILENCE);
    if (!context_agree(context, silence >= 0))
        return false;
    MPI_Allreduce(MPI_IN_PLACE, &silence, 1, MPI_INT, MPI_MIN, context->ranks);
    if (!silence || context->rank_count == 1 || context->serialized)
        return true;
    join_ring(context, silence);
    sem_init(&heartbeat.wake_up, 0, 0);
    int error = pthread_create(&heartbeat.thread, NULL, keep_in_touch, NULL);
    if (error) {
        MPI_Send(&FAREWELL, 1, MPI_CHAR, heartbeat.next, 0, heartbeat.ring);
    } else {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop_thread, &heartbeat.keyval, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, heartbeat.keyval, NULL);
        heartbeat.beating = true;
    }
    return context_agree(context, !error || fail("cannot start a thread: %s", strerror(error)));
}

void heartbeat_stop(void)
{
    if (!heartbeat.beating)
        return;
    MPI_Comm_delete_attr(MPI_COMM_SELF, heartbeat.keyval);
    MPI_Comm_free_keyval(&heartbeat.keyval);
}
