#include "runtime/tasks/balance.h"

#include "runtime/machine/environment.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/balance_policy.h"
#include "runtime/tasks/batch.h"

/* In microseconds of each worker's time. The first look is quick; later ones grow longer, so that
 * a passing disturbance moves nothing. */
static const double FIRST_WINDOW = 2e4, LONGEST_WINDOW = 2e6;

enum { MOST_STEPS_TIMED = 1 << 20 };

typedef struct meter {
    _Atomic int64_t nanoseconds;
    _Atomic int unfinished; /* of the tasks that are timed */
} meter_t;

typedef struct balance {
    int count;       /* of the blocks on the CPU, which come first */
    meter_t *meters; /* for each of those */
    double *loads;
    int *homes;            /* places in workers->cpu */
    int steps, steps_left; /* to be timed; with none left, their tasks are awaited */
    double window;
} balance_t;

bool balance_create(tasks_t *tasks)
{
    int fixed = environment_choice("SUNDOG_BALANCE", (const char *const[]){"on", "off", NULL});
    scheduler_fix_places(fixed > 0);
    int count = 0, workers = tasks->workers->cpu_count;
    FOR_EACH (block, tasks->blocks)
        count += block->on_cpu;
    if (fixed || workers == 1 || count <= workers)
        return fixed >= 0;
    balance_t *balance = tasks->balance = ARENA_NEW(&tasks->arena, balance_t, 1);
    *balance = (balance_t){.count = count,
                           .meters = ARENA_NEW(&tasks->arena, meter_t, count),
                           .loads = ARENA_NEW(&tasks->arena, double, count),
                           .homes = ARENA_NEW(&tasks->arena, int, count),
                           .steps = 1,
                           .window = FIRST_WINDOW};
    for (int n = 0; n < count; n++)
        while (tasks->workers->cpu[balance->homes[n]] != tasks->blocks.items[n].cpu_worker)
            balance->homes[n]++;
    return true;
}

/* ---- On a worker ---- */

static _Thread_local double started;

static void start_timing(void *unused)
{
    (void)unused;
    started = starpu_timing_now();
}

static void stop_timing(void *data)
{
    meter_t *meter = data;
    meter->nanoseconds += (int64_t)(1e3 * (starpu_timing_now() - started));
    meter->unfinished--;
}

/* ---- Submitting ---- */

void balance_time_task(tasks_t *tasks, const block_t *block, struct starpu_task *task)
{
    if (!tasks->balance || !tasks->balance->steps_left || !block->on_cpu)
        return;
    meter_t *meter = &tasks->balance->meters[block - tasks->blocks.items];
    meter->unfinished++;
    task->prologue_callback_pop_func = start_timing;
    task->callback_func = stop_timing;
    task->callback_arg = meter;
}

/* False while some of the timed tasks have yet to run. */
static bool read_meters(const tasks_t *tasks, double *total)
{
    balance_t *balance = tasks->balance;
    for (int n = 0; n < balance->count; n++) {
        if (balance->meters[n].unfinished)
            return false;
        *total += balance->loads[n] = 1e-3 * (double)balance->meters[n].nanoseconds;
    }
    return true;
}

static void move_blocks(tasks_t *tasks)
{
    balance_t *balance = tasks->balance;
    balance_policy_assign(balance->loads, balance->homes, balance->count,
                          tasks->workers->cpu_count);
    for (int n = 0; n < balance->count; n++) {
        tasks->blocks.items[n].cpu_worker = tasks->workers->cpu[balance->homes[n]];
        balance->meters[n].nanoseconds = 0;
    }
    if (balance->window < LONGEST_WINDOW)
        balance->window *= 2;
}

/* Blocks may be many steps apart, so only the same steps of each can be compared. */
void balance_step(tasks_t *tasks)
{
    balance_t *balance = tasks->balance;
    if (!balance)
        return;
    if (balance->steps_left) {
        if (balance->steps_left == 1)
            batch_flush(tasks);
        balance->steps_left--;
        return;
    }
    double total = 0;
    if (!read_meters(tasks, &total))
        return;
    batch_flush(tasks);
    if (total >= balance->window * tasks->workers->cpu_count)
        move_blocks(tasks);
    else
        balance->steps = min_int(2 * balance->steps, MOST_STEPS_TIMED);
    balance->steps_left = balance->steps;
}
