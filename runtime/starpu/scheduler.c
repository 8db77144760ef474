#include "runtime/starpu/scheduler.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "runtime/starpu/stealing.h"

/* In microseconds. */
enum {
    PATIENCE = 100,       /* that a task waits for its own worker */
    AWAKE_FOR = 3000,     /* after its last work; then a CPU worker sleeps */
    LONGEST_SLEEP = 500,  /* between looks at the other workers' queues */
    LONGEST_REST = 250000 /* the same, while no task exists */
};

typedef struct queue {
    _Alignas(128) pthread_mutex_t lock;
    struct starpu_task_list tasks;
    _Atomic double waiting_since; /* when the first task came to the front; 0 if there is none */
    _Atomic bool sleeping;
    sem_t wake_up;
    double idle_since, helped_at; /* the worker's own */
    enum starpu_worker_archtype kind;
} queue_t;

static queue_t queues[STARPU_NMAXWORKERS];
static int queue_count;
static _Atomic double wanted_at; /* when the workers were last roused; 0 while they rest */
static _Atomic bool places_fixed;

void scheduler_fix_places(bool fixed)
{
    places_fixed = fixed;
}

static void start(unsigned context)
{
    (void)context;
    wanted_at = 1;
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

/* Never between GPUs: the block's whole arrays would have to follow the task, and then go back. */
static struct starpu_task *take_over(int worker, double now)
{
    if (queues[worker].kind != STARPU_CPU_WORKER)
        return NULL;
    for (int distance = 1; distance < queue_count; distance++) {
        queue_t *other = &queues[(worker + distance) % queue_count];
        double since = other->waiting_since;
        if (other->kind == queues[worker].kind && since > 0 && now - since > PATIENCE)
            return take(other);
    }
    return NULL;
}

static bool help_another(int worker)
{
    if (queues[worker].kind != STARPU_CPU_WORKER)
        return false;
    for (int distance = 1; distance < queue_count; distance++)
        if (stealing_help((worker + distance) % queue_count))
            return true;
    return false;
}

void scheduler_wake(void)
{
    wanted_at = starpu_timing_now();
    for (int worker = 0; worker < queue_count; worker++)
        if (queues[worker].sleeping)
            sem_post(&queues[worker].wake_up);
}

void scheduler_rest(void)
{
    wanted_at = 0;
}

/* How long to sleep, if at all. StarPU's transfers are no tasks and wake nobody, so rests grow with
 * the idle time, and delay one by only a part of what it has already taken. */
static double sleep_time(const queue_t *queue, double now)
{
    double idle = now - fmax(fmax(queue->idle_since, queue->helped_at), wanted_at);
    if (idle <= AWAKE_FOR && wanted_at > 0)
        return 0;
    if (starpu_task_nsubmitted() == 0)
        return wanted_at > 0 ? fmin(idle / 4, LONGEST_REST) : LONGEST_REST;

    /* A GPU's worker has transfers and kernels to watch. */
    return queue->kind == STARPU_CPU_WORKER ? LONGEST_SLEEP : 0;
}

static void sleep_a_while(queue_t *queue, double microseconds, double seen_wanted_at)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)(1000 * microseconds);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    queue->sleeping = true;
    if (queue->waiting_since == 0 && wanted_at == seen_wanted_at)
        sem_clockwait(&queue->wake_up, CLOCK_MONOTONIC, &until);
    queue->sleeping = false;
}

static struct starpu_task *pop(unsigned context)
{
    (void)context;
    int worker = (int)starpu_worker_get_id_check();
    queue_t *queue = &queues[worker];
    struct starpu_task *task = queue->waiting_since > 0 ? take(queue) : NULL;
    double now = task ? 0 : starpu_timing_now();
    if (!task && queue->idle_since > 0 && now - queue->idle_since > PATIENCE && !places_fixed)
        task = take_over(worker, now);
    if (task || queue->idle_since == 0)
        queue->idle_since = task ? 0 : now;
    if (task)
        return task;

    starpu_worker_relax_on();
    double seen_wanted_at = wanted_at, microseconds = sleep_time(queue, now);
    if (!places_fixed && help_another(worker))
        queue->helped_at = starpu_timing_now();
    else if (microseconds > 0)
        sleep_a_while(queue, microseconds, seen_wanted_at);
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
