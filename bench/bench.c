#include "bench/bench.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    fflush(stdout);
    _exit(1); /* exit handlers would run under StarPU's workers */
}

sundog_context *bench_context_create(const bench_t *bench)
{
    sundog_context_options options = {.device = bench->opencl   ? SUNDOG_DEVICE_OPENCL
                                                : bench->on_gpu ? SUNDOG_DEVICE_CUDA
                                                                : SUNDOG_DEVICE_CPU};
    sundog_context *context;
    MUST(sundog_context_create(&options, &context));
    if (sundog_context_rank_count(context) > 1)
        give_up("the benchmark runs on one rank, without mpirun");
    return context;
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void let_threads_sleep(void)
{
    usleep(30000);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *samples, int count)
{
    qsort(samples, (size_t)count, sizeof(double), compare_doubles);
    return samples[count / 2];
}

int run_program(bench_t *bench, const char *const *arguments, const char **output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        give_up("cannot make a pipe: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments,
                             bench->environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        give_up("cannot run %s: %s", arguments[0], strerror(error));

    *output = "";
    char buffer[4096];
    for (ssize_t size; (size = read(ends[0], buffer, sizeof(buffer))) > 0;)
        *output = arena_format(&bench->arena, "%s%.*s", *output, (int)size, buffer);
    close(ends[0]);
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
