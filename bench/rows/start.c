#include "bench/rows/start.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/table.h"
#include "support/text.h"

static double time_command(bench_t *bench, const char *cache, const char *option,
                           const char **reports)
{
    /* Drivers have caches of their own, and the shell only silences the command's timings. */
    const char *arguments[] = {"env",
                               arena_format(&bench->arena, "SUNDOG_CACHE=%s", cache),
                               "CUDA_CACHE_DISABLE=1",
                               arena_format(&bench->arena, "POCL_CACHE_DIR=%s/pocl", cache),
                               "sh",
                               "-c",
                               "exec \"$0\" \"$@\" 2>\"$SUNDOG_CACHE/log\"",
                               bench->command,
                               "run",
                               "examples/nemolite2d.stencil",
                               "--steps=10",
                               option,
                               NULL};
    double start = clock_seconds();
    if (run_program(bench, arguments, reports) != 0)
        give_up("%s failed; its messages are in %s/log", bench->command, cache);
    return clock_seconds() - start;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

starts_t starts_measure(bench_t *bench)
{
    const char *parent = getenv("TMPDIR");
    char *cache = arena_format(&bench->arena, "%s/sundog-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(cache))
        give_up("cannot make %s: %s", cache, strerror(errno));
    const char *device = arena_format(&bench->arena, "--device=%s", bench->device);
    const char *expected, *got;
    time_command(bench, cache, "--reference", &expected);

    starts_t starts = {.cold = time_command(bench, cache, device, &got)};
    starts.right = strcmp(got, expected) == 0;
    double warm[3];
    for (int n = 0; n < COUNT_OF(warm); n++) {
        warm[n] = time_command(bench, cache, device, &got);
        starts.right = starts.right && strcmp(got, expected) == 0;
    }
    starts.warm = median(warm, COUNT_OF(warm));
    nftw(cache, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return starts;
}

void starts_print(bench_t *bench, starts_t starts)
{
    result_t cold = {"cold start", "NEMOLite2D", starts.cold};
    result_t warm = {"warm start", "NEMOLite2D", starts.warm};
    if (!starts.right) {
        table_wrong(bench, &cold, "the reference interpreter");
        return;
    }
    table_compare(&cold, "the time allowed", 5, 1);
    table_compare(&warm, "the time allowed", bench->on_gpu ? 2 : 1, 1);
}

/* Each stage reads its neighbours' results from the stage before, and an older field. */
static const char *long_program(arena_t *arena, int stages)
{
    enum { FIELDS = 20 };
    text_t text = {.arena = arena};
    text_add(&text, "grid 512, 512, 80\nperiodic i, j\n");
    for (int n = 0; n < FIELDS; n++)
        text_add(&text, "field f%d\n", n);
    for (int n = 0; n < stages; n++) {
        int target = (n + 1) % FIELDS, last = n % FIELDS, older = (7 * n + 3) % FIELDS;
        text_add(&text,
                 "stage s%d { f%d = f%d + %g * (f%d[i-1] + f%d[i+1] + f%d[j-1] + f%d[j+1]) }\n", n,
                 target, older, 0.001 * (n + 1), last, last, last, last);
    }
    text_add(&text, "step {\n");
    for (int n = 0; n < stages; n++)
        text_add(&text, "s%d\n", n);
    text_add(&text, "}\n");
    return text_string(&text);
}

void planning_measure(bench_t *bench)
{
    const char *text = long_program(&bench->arena, 200);
    double samples[3];
    for (int n = 0; n < COUNT_OF(samples); n++) {
        double start = clock_seconds();
        sundog_program *program;
        char *plan;
        MUST(sundog_program_create(&program));
        MUST(sundog_program_load_text(program, "long.stencil", text));
        MUST(sundog_program_plan(program, &(sundog_plan_options){.ranks = 4}, &plan));
        samples[n] = clock_seconds() - start;
        free(plan);
        sundog_program_destroy(program);
    }
    table_compare(&(result_t){"planning", "200 stages", median(samples, COUNT_OF(samples))},
                  "the time allowed", 1, 1);
}
