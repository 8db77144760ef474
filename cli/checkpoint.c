#include "cli/checkpoint.h"

#include <math.h>
#include <sys/param.h>

#include "cli/launcher.h"
#include "cli/progress.h"
#include "cli/signals.h"

enum { MOST_GROWTH = 32 };

/* A chunk may take this long; or, if that is more, about as long as saving would at best. */
static const double CHUNK_SECONDS = 0.25, SAVED_POINTS_PER_SECOND = 250e6;

static double chunk_seconds(const sundog_context *context, const sundog_program *program)
{
    double points = 0;
    int shape[3];
    for (int n = 0; n < sundog_program_field_count(program); n++)
        if (!sundog_program_field_shape(program, sundog_program_field_name(program, n), shape))
            points += (double)shape[0] * shape[1] * shape[2];
    return fmax(CHUNK_SECONDS,
                points / sundog_context_rank_count(context) / SAVED_POINTS_PER_SECOND);
}

/* Chunks grow through 1, 5, 13, 25, 49 steps and so on. Each is a whole number of time blocks,
 * whether the planner chose 2, 3 or 4 steps for them, and one step that may have to follow. */
static int64_t chunk_steps(const options_t *options, int growth)
{
    int time_block = options->run.steps_per_pass;
    if (growth < 2)
        return 1 + growth * (time_block ? time_block : 4);
    return 1 + ((int64_t)(time_block ? 2 * time_block : 12) << (growth - 2));
}

/* Collective. The largest growth, at most one more, whose steps every rank can afford. */
static int next_growth(const options_t *options, sundog_context *context, int growth,
                       double affordable)
{
    growth += growth < MOST_GROWTH;
    while (growth > 0 &&
           launcher_on_any_rank(context, (double)chunk_steps(options, growth) > affordable))
        growth--;
    return growth;
}

sundog_status checkpoint_advance(const options_t *options, sundog_context *context,
                                 const sundog_program *program, sundog_run *run, int64_t until,
                                 int *growth)
{
    double allowed = chunk_seconds(context, program);
    int64_t step = sundog_run_progress(run);
    int64_t every = options->checkpoint_every ? options->checkpoint_every : INT64_MAX;
    sundog_status status = SUNDOG_OK;
    while (step < until && !status && !launcher_on_any_rank(context, signals_have_come())) {
        int64_t steps = MIN(until - step, every - step % every);
        steps = MIN(steps, chunk_steps(options, *growth));
        double start = clock_seconds();
        status = sundog_run_advance_until(run, options->end_time, steps);
        if (!status)
            status = sundog_run_wait(run);
        if (status || options_are_fulfilled(options, run))
            break;
        step += steps;
        *growth = next_growth(options, context, *growth,
                              allowed * (double)steps / (clock_seconds() - start));
        if (step % every == 0) {
            if (launcher_on_any_rank(context, signals_have_come()))
                break;
            status = sundog_run_start_save(run, options->checkpoint_path);
        }
    }
    return status;
}
