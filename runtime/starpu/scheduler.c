#include "runtime/starpu/scheduler.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "runtime/starpu/team.h"

/* In microseconds. */
enum {
    STEAL_AFTER = 100,          /* that a task waits for its own worker */
    AWAKE_FOR = 3000,           /* after its last work; then a CPU worker sleeps */
    LONGEST_SLEEP = 500,        /* between looks at the other workers' queues */
    LONGEST_IDLE_SLEEP = 250000 /* the same, while no task exists */
};

typedef struct queue {
    _Alignas(128) pthread_mutex_t lock;
    struct starpu_task_list tasks;
    _Atomic double waiting_since; /* when the first task came to the front; 0 if there is none */
    _Atomic bool sleeping;
    sem_t wake_up;
    double idle_since, stole_at; /* only the worker itself uses these */
    enum starpu_worker_archtype kind;
} queue_t;

static queue_t queues[STARPU_NMAXWORKERS];
static int queue_count;
static _Atomic double woken_at; /* the last call of scheduler_wake */
static _Atomic bool places_fixed;

void scheduler_fix_places(bool fixed)
{
    places_fixed = fixed;
}

static void start(unsigned context)
{
    (void)context;
    woken_at = 0;
    team_start();
    queue_count = (int)starpu_worker_get_count();
    for (int worker = 0; worker < queue_count; worker++) {
        queue_t *queue = &queues[worker];
        *queue = (queue_t){.kind = starpu_worker_get_type(worker)};
        pthread_mutex_init(&queue->lock, NULL);
        starpu_task_list_init(&queue->tasks);
        sem_init(&queue->wake_up, 0, 0);
    }
}

static void stop(unsigned context)
{
    (void)context;
    for (int worker = 0; worker < queue_count; worker++) {
        pthread_mutex_destroy(&queues[worker].lock);
        sem_destroy(&queues[worker].wake_up);
    }
}

static int push(struct starpu_task *task)
{
    int worker = (int)task->workerid;
    queue_t *queue = &queues[worker];
    starpu_push_task_end(task); /* once it is queued, it may be run and freed */
    pthread_mutex_lock(&queue->lock);
    if (task->priority > 0)
        starpu_task_list_push_front(&queue->tasks, task);
    else
        starpu_task_list_push_back(&queue->tasks, task);
    if (queue->waiting_since == 0)
        queue->waiting_since = starpu_timing_now();
    pthread_mutex_unlock(&queue->lock);
    if (queue->sleeping)
        sem_post(&queue->wake_up);
#ifndef STARPU_NON_BLOCKING_DRIVERS
    starpu_wake_worker_relax_light(worker);
#endif
    return 0;
}

static struct starpu_task *take(queue_t *queue)
{
    struct starpu_task *task = NULL;
    pthread_mutex_lock(&queue->lock);
    if (!starpu_task_list_empty(&queue->tasks))
        task = starpu_task_list_pop_front(&queue->tasks);
    queue->waiting_since = starpu_task_list_empty(&queue->tasks) ? 0 : starpu_timing_now();
    pthread_mutex_unlock(&queue->lock);
    return task;
}

static struct starpu_task *steal_task(int worker, double now)
{
    for (int distance = 1; distance < queue_count; distance++) {
        queue_t *other = &queues[(worker + distance) % queue_count];
        double since = other->waiting_since;
        if (other->kind == queues[worker].kind && since > 0 && now - since > STEAL_AFTER)
            return take(other);
    }
    return NULL;
}

static bool steal_slice(int worker)
{
    for (int distance = 1; distance < queue_count; distance++)
        if (stealing_help((worker + distance) % queue_count))
            return true;
    return false;
}

void scheduler_wake(void)
{
    woken_at = starpu_timing_now();
    for (int worker = 0; worker < queue_count; worker++)
        if (queues[worker].sleeping)
            sem_post(&queues[worker].wake_up);
}

typedef struct observed_job {
    slice_observer_t *observer;
    void *subject;
    int owner;
    slices_function_t *function;
    void *job;
} observed_job_t;

static _Thread_local observed_job_t observed;

void scheduler_observe(slice_observer_t *observer, void *subject)
{
    observed = (observed_job_t){observer, subject, .owner = starpu_worker_get_id()};
}

static void do_observed_slices(void *data, int first, int end)
{
    const observed_job_t *job = data;
    double start = starpu_timing_now();
    job->function(job->job, first, end);
    if (starpu_worker_get_id() != job->owner)
        job->observer(job->subject, start, starpu_timing_now());
}

void scheduler_share(int count, slices_function_t *function, void *job, stealing_t stealing)
{
    if (count > 1 && observed.observer) {
        observed.function = function;
        observed.job = job;
        function = do_observed_slices;
        job = &observed;
    }
    if (count == 1)
        function(job, 0, 1);
    else if (stealing != STEAL_AS_TEAM)
        stealing_offer(starpu_worker_get_id(), count, function, job);
    else if (!team_run(function, job))
        scheduler_wake();
}

/* How long to sleep, if at all. StarPU's transfers are not tasks and wake no worker. So a sleep
 * lasts only a fraction of the idle time so far, which bounds the delay to a transfer. */
static double sleep_time(const queue_t *queue, double now)
{
    double idle = now - fmax(fmax(queue->idle_since, queue->stole_at), woken_at);
    if (idle <= AWAKE_FOR)
        return 0;
    if (starpu_task_nsubmitted() == 0)
        return fmin(idle / 4, LONGEST_IDLE_SLEEP);

    /* A GPU's worker must poll its transfers and kernels. */
    return queue->kind == STARPU_CPU_WORKER ? LONGEST_SLEEP : 0;
}

static void sleep_a_while(queue_t *queue, double microseconds, double seen_woken_at)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)(1000 * microseconds);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    queue->sleeping = true;
    if (queue->waiting_since == 0 && woken_at == seen_woken_at)
        sem_clockwait(&queue->wake_up, CLOCK_MONOTONIC, &until);
    queue->sleeping = false;
}

/* StarPU calls this in a loop on each worker, so it is also where an idle worker waits. */
static struct starpu_task *pop(unsigned context)
{
    (void)context;
    int worker = (int)starpu_worker_get_id_check();
    queue_t *queue = &queues[worker];
    struct starpu_task *task = queue->waiting_since > 0 ? take(queue) : NULL;
    double now = task ? 0 : starpu_timing_now();
    /* GPUs never steal: the block's whole arrays would have to follow the task, and go back. */
    bool may_steal = queue->kind == STARPU_CPU_WORKER && !places_fixed;
    if (!task && may_steal && queue->idle_since > 0 && now - queue->idle_since > STEAL_AFTER)
        task = steal_task(worker, now);
    if (task || queue->idle_since == 0)
        queue->idle_since = task ? 0 : now;
    if (task)
        return task;

    starpu_worker_relax_on();
    double seen_woken_at = woken_at, microseconds = sleep_time(queue, now);
    if ((queue->kind == STARPU_CPU_WORKER && team_serve(worker)) ||
        (may_steal && steal_slice(worker)))
        queue->stole_at = starpu_timing_now();
    else if (microseconds > 0)
        sleep_a_while(queue, microseconds, seen_woken_at);
    else
        sched_yield();
    starpu_worker_relax_off();
    return NULL;
}

struct starpu_sched_policy scheduler_policy = {
    .init_sched = start,
    .deinit_sched = stop,
    .push_task = push,
    .pop_task = pop,
    .policy_name = "sundog",
    .policy_description = "each block on its own worker, unless it has to wait",
    .worker_type = STARPU_WORKER_LIST};
