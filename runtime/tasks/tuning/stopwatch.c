#include "runtime/tasks/tuning/stopwatch.h"

#include "runtime/tasks/drain.h"

/* A sample is long enough with either. */
static const double SAMPLE_SECONDS = 0.02;
enum { SAMPLE_STEPS = 500 };

/* The clock is subtracted at a start and added at a stop, and so are the counts. */
static void read_clock(const tasks_t *tasks, stopwatch_t *watch, int64_t step, int sign)
{
    watch->seconds += sign * 1e-6 * starpu_timing_now();
    watch->steps += sign * step;
    watch->turns += sign * tasks->turns;
    watch->runs = sign < 0;
}

void stopwatch_stop(tasks_t *tasks, stopwatch_t *watch, int64_t step)
{
    if (!watch->runs)
        return;
    tasks_drain(tasks);
    read_clock(tasks, watch, step, 1);
}

static void take_sample(tasks_t *tasks, stopwatch_t *watch)
{
    double seconds = tasks_greatest(tasks, watch->seconds);
    if (watch->taken)
        watch->samples.seconds[watch->taken - 1] = seconds / (double)(watch->steps + watch->turns);
    if (watch->taken || seconds >= SAMPLE_SECONDS || watch->length >= SAMPLE_STEPS)
        watch->taken++;
    else
        watch->length *= 4;
    watch->seconds = 0;
    watch->steps = watch->turns = 0;
}

bool stopwatch_lap(tasks_t *tasks, stopwatch_t *watch, int64_t step)
{
    if (watch->steps + (watch->runs ? step : 0) >= watch->length) {
        stopwatch_stop(tasks, watch, step);
        take_sample(tasks, watch);
    }
    if (watch->taken > SAMPLES)
        return true;
    if (!watch->runs) {
        tasks_drain(tasks);
        MPI_Barrier(tasks->context->ranks);
        read_clock(tasks, watch, step, -1);
    }
    return false;
}
