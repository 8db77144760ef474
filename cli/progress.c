#include "cli/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ERASE_TO_END "\033[K"

static const double first_delay = 1, redraw_delay = 0.25; /* seconds */

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

duration_t duration_of(double seconds)
{
    duration_t result;
    size_t size = sizeof(result.text);
    double whole = round(seconds), minutes = floor(whole / 60);
    /* The limits are where three digits would round up to the next unit. */
    if (seconds < 999.5e-6)
        snprintf(result.text, size, "%.3g us", seconds * 1e6);
    else if (seconds < 999.5e-3)
        snprintf(result.text, size, "%.3g ms", seconds * 1e3);
    else if (minutes < 2)
        snprintf(result.text, size, "%.3g s", seconds);
    else if (minutes < 60)
        snprintf(result.text, size, "%.0f min %02.0f s", minutes, fmod(whole, 60));
    else
        snprintf(result.text, size, "%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
    return result;
}

/* A descriptor of the terminal that standard error ends up on, or -1. Open MPI's mpirun gives a
 * rank a pipe, which it copies to its own standard error. */
static int open_terminal(void)
{
    if (isatty(STDERR_FILENO))
        return dup(STDERR_FILENO);
    char path[64];
    snprintf(path, sizeof(path), "/proc/%ld/fd/2", (long)getppid());
    struct stat own, parents;
    if (!getenv("OMPI_COMM_WORLD_RANK") || fstat(STDERR_FILENO, &own) != 0 ||
        !S_ISFIFO(own.st_mode) || stat(path, &parents) != 0 || !S_ISCHR(parents.st_mode))
        return -1;
    int terminal = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0 || isatty(terminal))
        return terminal;
    close(terminal);
    return -1;
}

static void draw(const progress_t *progress)
{
    int64_t step = sundog_run_progress(progress->run);
    double rate = (double)(step - progress->first_step) / (clock_seconds() - progress->start_time);
    char total[64] = "", pace[32] = "", left[48] = "", line[192];
    bool ends = progress->steps != SUNDOG_UNTIL_STOP;
    if (ends)
        snprintf(total, sizeof(total), " of %" PRId64 " (%.0f%%)", progress->steps,
                 floor(100 * (double)step / (double)progress->steps));
    if (rate > 0)
        snprintf(pace, sizeof(pace), rate < 100 ? ", %.3g steps/s" : ", %.0f steps/s", rate);
    if (rate > 0 && ends)
        snprintf(left, sizeof(left), ", %s left",
                 duration_of(fmax(1, ceil((double)(progress->steps - step) / rate))).text);
    snprintf(line, sizeof(line), "step %" PRId64 "%s%s%s", step, total, pace, left);

    /* A line that wraps cannot be redrawn. */
    struct winsize window = {0};
    ioctl(progress->terminal, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s" ERASE_TO_END, window.ws_col ? window.ws_col - 1 : 79, line);
}

static bool stopped_within(progress_t *progress, double seconds)
{
    double end = clock_seconds() + seconds;
    struct timespec deadline = {(time_t)end, (long)(1e9 * (end - floor(end)))};
    return sem_clockwait(&progress->stopped, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *keep_drawing(void *progress)
{
    if (stopped_within(progress, first_delay))
        return NULL;
    do
        draw(progress);
    while (!stopped_within(progress, redraw_delay));
    fputs("\r" ERASE_TO_END, stderr);
    return NULL;
}

bool progress_start(progress_t *progress, const sundog_run *run, int64_t steps)
{
    int64_t first_step = sundog_run_progress(run);
    int terminal = steps > first_step ? open_terminal() : -1;
    if (terminal < 0)
        return false;
    *progress = (progress_t){run, first_step, steps, clock_seconds(), .terminal = terminal};
    sem_init(&progress->stopped, 0, 0);
    if (pthread_create(&progress->thread, NULL, keep_drawing, progress) == 0)
        return true;
    sem_destroy(&progress->stopped);
    close(terminal);
    return false;
}

void progress_stop(progress_t *progress)
{
    sem_post(&progress->stopped);
    pthread_join(progress->thread, NULL);
    sem_destroy(&progress->stopped);
    close(progress->terminal);
}
