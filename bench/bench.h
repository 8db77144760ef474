/* What every part of the benchmark shares: its settings, the clock, and the way it gives up. */
#ifndef SUNDOG_BENCH_BENCH_H
#define SUNDOG_BENCH_BENCH_H

#include "sundog.h"
#include "support/arena.h"

typedef struct bench {
    arena_t arena;
    bool on_gpu, opencl;
    const char *device;  /* as --device names it */
    int shrink;          /* divides the horizontal sizes, for a trial of the benchmark itself */
    const char *command; /* the path of `sundog` */
    const char *peers;   /* the folder that they are installed in, or NULL to leave them out */
    char *const *environment; /* as it was before MPI added to it */
    sundog_context *context;
    struct machine *machine;
    bool wrong; /* a result failed its check */
} bench_t;

enum { SAMPLES = 5 };

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives up with the library's message unless the call succeeded. */
static inline void must(bool succeeded)
{
    if (!succeeded)
        give_up("%s", sundog_error_message());
}

#define MUST(call) must((call) == SUNDOG_OK)

/* A context on the benchmark's device. */
sundog_context *bench_context_create(const bench_t *bench);

double clock_seconds(void);

/* Long enough for the idle threads of Sundog and of OpenMP to stop spinning. */
void let_threads_sleep(void);

double median(double *samples, int count);

/* Runs a program to its end, and returns its exit status and its standard output. */
int run_program(bench_t *bench, const char *const *arguments, const char **output);

#endif
