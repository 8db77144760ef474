#include "cli/run.h"

#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/checkpoint.h"
#include "cli/launcher.h"
#include "cli/messages.h"
#include "cli/outputs.h"
#include "cli/plot/plot.h"
#include "cli/progress.h"
#include "cli/signals.h"

typedef struct job {
    options_t *options;
    sundog_context *context;
    sundog_program *program;
    sundog_run *run;
    bool is_root; /* this is rank 0 */
    bool interrupted;
    bool *undrawable; /* for each picture, whether a frame has failed */
    char *warnings;   /* that have been printed */
    double start_time;
    sundog_status first_failure;
} job_t;

/* Collective. Whether a piece of work succeeded on every rank; if not, rank 0 says why. */
static bool succeeded(job_t *job, sundog_status status)
{
    status = sundog_context_agree(job->context, status);
    if (status && job->is_root)
        message_print_failure();
    if (!job->first_failure)
        job->first_failure = status;
    return status == SUNDOG_OK;
}

static void tell(const job_t *job, const char *text)
{
    if (job->is_root)
        message_print(text);
}

static sundog_status record(const job_t *job)
{
    const binding_list_t *records = &job->options->records;
    sundog_status status = SUNDOG_OK;
    for (int n = 0; n < records->count && !status; n++)
        status = sundog_run_record(job->run, records->items[n].name, records->items[n].text);
    return status;
}

/* Prints the run's warnings that have not been printed yet. */
static void warn(job_t *job)
{
    const char *all = sundog_run_warnings(job->run);
    for (size_t length; *all && job->is_root; all += length + (all[length] == '\n')) {
        length = strcspn(all, "\n");
        if (!job->warnings || !memmem(job->warnings, strlen(job->warnings), all, length))
            fprintf(stderr, "%.*s\n", (int)length, all);
    }
    free(job->warnings);
    job->warnings = strdup(sundog_run_warnings(job->run));
}

static bool has_files(const char *pattern)
{
    glob_t found = {0};
    bool any =
        access(pattern, F_OK) == 0 || glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}

/* A checkpoint holds the fields that were read at the start, so a restart does without files that
 * are gone. It reads the others, to refuse any that the first job did not have. */
static bool read_inputs(job_t *job)
{
    const options_t *options = job->options;
    for (int n = 0; n < options->reads.count; n++) {
        const binding_t *read = &options->reads.items[n];
        bool needed = !options->restart_path || strstr(read->variable, ",every=") ||
                      strstr(read->variable, ",by=date") || (job->is_root && has_files(read->text));
        if (launcher_on_any_rank(job->context, needed) &&
            !succeeded(job, sundog_run_read(job->run, read->name, read->text, read->variable)))
            return false;
    }
    return true;
}

static bool create_run(job_t *job, const sundog_run_options *run_options)
{
    return succeeded(job, sundog_run_create(job->context, job->program, run_options, &job->run)) &&
           read_inputs(job);
}

/* Finds the rank's subdomain for --weights, from a first run on even ones that takes no step. */
static bool find_subdomain(job_t *job, sundog_run_options *chosen)
{
    const options_t *options = job->options;
    if (!create_run(job, &options->run) ||
        !succeeded(job, options->restart_path ? sundog_run_restore(job->run, options->restart_path)
                                              : sundog_run_advance(job->run, 0)) ||
        !succeeded(job, sundog_run_weigh(job->run, options->weights, chosen->share_begin,
                                         chosen->share_end)))
        return false;
    sundog_run_destroy(job->run);
    job->run = NULL;
    return true;
}

/* Asks what could refuse the steps or their first checkpoint, before any file is written. With
 * --until, this finds the last step, if that can be foreseen. */
static sundog_status look_ahead(const job_t *job)
{
    options_t *options = job->options;
    sundog_status status = options->until
                               ? sundog_run_parse_time(job->run, options->until, &options->end_time)
                               : SUNDOG_OK;
    if (!status)
        status = sundog_run_check_until(job->run, options->end_time, &options->steps);
    if (status || !options->checkpoint_path)
        return status;
    int64_t step = sundog_run_progress(job->run), left = options->steps - step;
    int64_t every = options->checkpoint_every;
    if (every && every - step % every < left)
        left = every - step % every;
    return sundog_run_check_save(job->run, options->checkpoint_path, step + left);
}

static bool set_up(job_t *job)
{
    const options_t *options = job->options;
    if (!succeeded(job, options_load_program(options, &job->program)) ||
        !succeeded(job, options_settle_steps(job->options, job->program)))
        return false;
    tell(job, sundog_program_warnings(job->program));
    sundog_run_options chosen = options->run;
    if (!succeeded(job, job->is_root ? outputs_check(options, job->program) : SUNDOG_OK) ||
        (options->weights && !find_subdomain(job, &chosen)) || !create_run(job, &chosen))
        return false;
    if (!options->restart_path && !(succeeded(job, outputs_claim(options, job->run)) &&
                                    succeeded(job, look_ahead(job)) && succeeded(job, record(job))))
        return false;
    tell(job, sundog_run_description(job->run));
    warn(job);
    return true;
}

static sundog_status advance(const job_t *job, int64_t steps)
{
    sundog_status status = sundog_run_advance_until(job->run, job->options->end_time, steps);
    return status ? status : sundog_run_wait(job->run);
}

/* If `init` sets the time, only now is it known which steps there will be. */
static sundog_status start(const job_t *job)
{
    options_t *options = job->options;
    sundog_status status = advance(job, 0);
    return status ? status : sundog_run_check_until(job->run, options->end_time, &options->steps);
}

static sundog_status restart(const job_t *job)
{
    const options_t *options = job->options;
    sundog_status status = sundog_run_restore(job->run, options->restart_path);
    if (!status)
        status = outputs_claim(options, job->run);
    if (status)
        return status;
    int64_t step = sundog_run_progress(job->run);
    if (step > options->steps)
        return message_fail(SUNDOG_WRONG_CALL,
                            "'%s' was saved after step %" PRId64 ", but --steps is %" PRId64
                            "; it is the total, counted from the original start",
                            options->restart_path, step, options->steps);
    status = look_ahead(job);
    if (status)
        return status;
    if (job->is_root)
        fprintf(stderr, "going on after step %" PRId64 "\n", step);
    status = record(job);
    return status ? status : advance(job, 0);
}

static sundog_status draw(const job_t *job, const binding_t *plot)
{
    int64_t step = sundog_run_progress(job->run);
    const char *path = plot->text;
    char frame[PATH_MAX];
    outputs_name_frame(frame, path, step);

    raster_t raster;
    sundog_status status =
        raster_fetch(&raster, job->run, job->program, plot->name, plot->view, job->is_root);
    if (!status && job->is_root)
        status = plot_write(&raster, plot->name, step, plot->view.every ? frame : path);
    raster_free(&raster);
    return status;
}

/* Draws the frames that are due, and gives the step of the next, or else the last step. */
static int64_t draw_frames(job_t *job)
{
    const binding_list_t *plots = &job->options->plots;
    int64_t step = sundog_run_progress(job->run), left = job->options->steps - step;
    for (int n = 0; n < plots->count; n++) {
        int64_t every = plots->items[n].view.every;
        if (every && !job->undrawable[n] && step % every == 0)
            job->undrawable[n] = !succeeded(job, draw(job, &plots->items[n]));
        if (every && !job->undrawable[n] && every - step % every < left)
            left = every - step % every;
    }
    return step + left;
}

/* With --report-every, a comment says when they are of. */
static sundog_status print_reports(const job_t *job)
{
    int count = sundog_program_report_count(job->program);
    double *values = memory_allocate(count, sizeof(double)), time = 0;
    const char *when = NULL;
    sundog_status status = sundog_run_reports(job->run, values);
    if (!status && job->options->report_every)
        status = sundog_run_get_time(job->run, &time, &when);
    if (!status && job->is_root) {
        if (when)
            printf("# step %" PRId64 ", time %s\n", sundog_run_progress(job->run), when);
        /* The sign of a NaN differs between devices. */
        for (int n = 0; n < count; n++)
            printf("%s = %.17g\n", sundog_program_report_name(job->program, n),
                   isnan(values[n]) ? NAN : values[n]);
        status = message_flush_output();
    }
    free(values);
    return status;
}

/* Runs the steps up to this one, or to the next report or the end, or those before a signal. */
static sundog_status take_stretch(job_t *job, int64_t until, int *growth)
{
    const options_t *options = job->options;
    int64_t step = sundog_run_progress(job->run), every = options->report_every;
    if (every && every - step % every < until - step)
        until = step + every - step % every;
    sundog_status status =
        options->checkpoint_path
            ? checkpoint_advance(options, job->context, job->program, job->run, until, growth)
            : advance(job, until == SUNDOG_UNTIL_STOP ? until : until - step);
    if (status || options_are_fulfilled(options, job->run))
        return status;
    job->interrupted = sundog_run_progress(job->run) < until;
    if (job->interrupted || !every || until % every)
        return SUNDOG_OK;
    return sundog_context_agree(job->context, print_reports(job));
}

/* The line of progress would run into reports that are printed meanwhile. */
static bool take_steps(job_t *job)
{
    const options_t *options = job->options;
    job->undrawable = memory_allocate(options->plots.count, sizeof(bool));
    progress_t progress;
    bool shows_progress = job->is_root && !options->report_every &&
                          progress_start(&progress, job->run, options->steps);
    sundog_status status = SUNDOG_OK;
    for (int growth = 0; !status && !job->interrupted;) {
        int64_t until = draw_frames(job);
        if (options_are_fulfilled(options, job->run))
            break;
        status = take_stretch(job, until, &growth);
    }
    if (shows_progress)
        progress_stop(&progress);
    free(job->undrawable);
    return succeeded(job, status);
}

/* Starts the periodic outputs, or the final ones. One that fails does not stop the rest. */
static bool start_outputs(job_t *job, bool periodic)
{
    bool well = true;
    for (int n = 0; n < job->options->output_count; n++) {
        const output_request_t *output = &job->options->outputs[n];
        if ((output->options.every > 0 || output->options.period) == periodic)
            well =
                succeeded(job, sundog_run_output(job->run, output->path, &output->options)) && well;
    }
    warn(job);
    return well;
}

static void save(job_t *job)
{
    const char *path = job->options->checkpoint_path;
    double before = clock_seconds();
    if (succeeded(job, sundog_run_save(job->run, path)) && job->is_root)
        fprintf(stderr, "%ssaved step %" PRId64 " to '%s' in %s\n",
                job->interrupted ? "stopped by a signal; " : "", sundog_run_progress(job->run),
                path, duration_of(clock_seconds() - before).text);
}

/* If the steps cannot be foreseen, forcing may run out. The next job can then go on with further
 * records. */
static void save_if_forcing_ended(job_t *job)
{
    const options_t *options = job->options;
    if (options->checkpoint_path && !options_are_fulfilled(options, job->run) &&
        launcher_on_any_rank(job->context,
                             sundog_run_check_forcing(job->run, sundog_run_progress(job->run) + 1)))
        save(job);
}

static bool compute(job_t *job)
{
    bool restarts = job->options->restart_path;
    double init_start = clock_seconds();
    if (!succeeded(job, restarts ? restart(job) : start(job)) || !start_outputs(job, true))
        return false;
    int64_t first_step = sundog_run_progress(job->run);
    double steps_start = clock_seconds();
    if (!take_steps(job)) {
        save_if_forcing_ended(job);
        return false;
    }
    double seconds = clock_seconds() - steps_start;
    int64_t steps = sundog_run_progress(job->run) - first_step;

    char stepping[128] = "no steps";
    if (steps > 0)
        snprintf(stepping, sizeof(stepping), "%" PRId64 " step%s in %s, %s per step", steps,
                 steps == 1 ? "" : "s", duration_of(seconds).text,
                 duration_of(seconds / (double)steps).text);
    if (job->is_root)
        fprintf(stderr, "set-up %s, %s %s, %s\n", duration_of(init_start - job->start_time).text,
                restarts ? "restart" : "init", duration_of(steps_start - init_start).text,
                stepping);
    if (job->is_root && sundog_run_has_stopped(job->run))
        fprintf(stderr, "the program stopped after step %" PRId64 "\n", first_step + steps);
    warn(job);
    return true;
}

/* Writes the results. One that fails does not stop the others. */
static void write_results(job_t *job)
{
    const options_t *options = job->options;
    /* A restart from a checkpoint that is ahead of the records would leave a gap. */
    bool flushed = succeeded(job, sundog_run_flush(job->run));
    if (!succeeded(job, sundog_run_check_state(job->run)))
        return;
    if (flushed && options->checkpoint_path)
        save(job);
    if (job->interrupted)
        return;
    succeeded(job, print_reports(job));
    if (options->write_path)
        succeeded(job, sundog_run_write(job->run, options->write_path));
    start_outputs(job, false);
    for (int n = 0; n < options->plots.count; n++)
        if (!options->plots.items[n].view.every)
            succeeded(job, draw(job, &options->plots.items[n]));
}

static sundog_status finish(job_t *job)
{
    free(job->warnings);
    sundog_run_destroy(job->run);
    sundog_program_destroy(job->program);
    /* mpirun ends all ranks when one exits with a failure. So the others wait here for what rank 0
     * has to print, and leave a later failure to it alone. */
    sundog_context_agree(job->context, SUNDOG_OK);
    sundog_status status = sundog_context_destroy(job->context);
    if (!status || !job->is_root)
        return job->first_failure;
    message_print_failure();
    return job->first_failure ? job->first_failure : status;
}

int run_command(options_t *options, sundog_status parsed)
{
    /* A closed pipe or a limit on file size is to be a failed write, not the end of the run. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (options->checkpoint_path)
        signals_defer();

    job_t job = {.options = options, .start_time = clock_seconds()};
    const sundog_context_options plain = {.device = SUNDOG_DEVICE_CPU};
    sundog_status status =
        launcher_create_context(parsed ? &plain : &options->context, &job.context);
    if (status)
        return (int)(parsed ? parsed : status);
    job.is_root = sundog_context_rank(job.context) == 0;

    if (succeeded(&job, parsed) && set_up(&job) && compute(&job))
        write_results(&job);
    status = finish(&job);
    return !status && job.interrupted ? RUN_INTERRUPTED : (int)status;
}
