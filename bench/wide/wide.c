#include "bench/wide/wide.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/machine.h"
#include "bench/table.h"
#include "bench/trial.h"
#include "bench/wide/plain_loops.h"
#include "bench/wide/sampler.h"

/* Each holds a case's fields, and compiles several kernels at a time. */
enum { MOST_COMPILERS = 8 };

typedef struct outcome {
    const wide_case_t *which;
    int size[3];
    int first_batch;
    timing_t sundog, plain;
    double limit;      /* in seconds, or 0 */
    const char *fault; /* why the times mean nothing, or NULL */
} outcome_t;

/* ---- Compiling ---- */

/* A case that fails here fails again when it is measured, which reports it. */
static _Noreturn void compile_cases(const bench_t *bench, case_list_t cases, atomic_int *next)
{
    sundog_context *context = bench_context_create(bench);
    for (int n; (n = atomic_fetch_add(next, 1)) < cases.count;) {
        trial_t trial;
        case_start(&cases.items[n], context, &trial);
        trial_end(&trial);
    }
    _exit(sundog_context_destroy(context));
}

void wide_compile(const bench_t *bench, case_list_t cases)
{
    int compilers = (int)fmin(sysconf(_SC_NPROCESSORS_ONLN), fmin(MOST_COMPILERS, cases.count));
    if (compilers < 2)
        return;
    atomic_int *next =
        mmap(NULL, sizeof(*next), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED)
        give_up("cannot share memory with the compiling processes");
    double start = clock_seconds();
    for (int n = 0; n < compilers; n++)
        if (fork() == 0)
            compile_cases(bench, cases, next);
    while (wait(NULL) > 0)
        continue;
    munmap(next, sizeof(*next));
    fprintf(stderr, "compiled %d cases in %.1f s\n", cases.count, clock_seconds() - start);
}

/* ---- Measuring ---- */

static bool time_batch(const trial_t *trial, int steps, double *seconds)
{
    double start = clock_seconds();
    bool ran = sundog_run_advance(trial->run, steps) == SUNDOG_OK && trial_wait(trial);
    *seconds = clock_seconds() - start;
    return ran;
}

static bool report_total(bench_t *bench, const trial_t *trial, double *total)
{
    int count = sundog_program_report_count(trial->program);
    double *values = ARENA_NEW(&bench->arena, double, count);
    *total = NAN;
    if (sundog_run_reports(trial->run, values) != SUNDOG_OK)
        return false;
    for (int n = 0; n < count; n++)
        if (strcmp(sundog_program_report_name(trial->program, n), "total") == 0)
            *total = values[n];
    return true;
}

/* On failure, Sundog has the message. */
static bool time_sundog(bench_t *bench, const trial_t *trial, outcome_t *outcome)
{
    MUST(sundog_program_field_shape(trial->program, sundog_program_field_name(trial->program, 0),
                                    outcome->size));
    double seconds = 0;
    for (int n = 0; n < OPENING_STEPS; n++)
        if (!time_batch(trial, 1, &seconds))
            return false;
    outcome->first_batch = sampler_first_batch(seconds);
    sampler_t sampler = {.steps = outcome->first_batch};
    while (sampler.steps) {
        if (!time_batch(trial, sampler.steps, &seconds))
            return false;
        sampler_add(&sampler, seconds);
        if (sampler.count == 1 && !report_total(bench, trial, &outcome->sundog.total))
            return false;
    }
    outcome->sundog.seconds = sampler_result(&sampler);
    return sundog_run_check_state(trial->run) == SUNDOG_OK;
}

static void compare_with_plain(bench_t *bench, const plain_program_t *plain, outcome_t *outcome)
{
    outcome->plain = plain_loops_time(bench, plain, outcome->size, outcome->first_batch);
    double ours = outcome->sundog.total, theirs = outcome->plain.total;
    if (!(fabs(ours - theirs) <= plain->tolerance * fabs(ours)))
        outcome->fault = arena_format(&bench->arena, "total is %.12g, but %.12g in the plain loops",
                                      ours, theirs);
}

static outcome_t measure_case(bench_t *bench, const wide_case_t *which,
                              const plain_program_t *plain, double bandwidth)
{
    outcome_t outcome = {.which = which};
    trial_t trial;
    if (!case_start(which, bench->context, &trial) || !time_sundog(bench, &trial, &outcome)) {
        const char *message = sundog_error_message();
        outcome.fault = arena_format(&bench->arena, "%.*s", (int)strcspn(message, "\n"), message);
    } else if (sundog_run_has_stopped(trial.run)) {
        outcome.fault = "the program stopped before all its steps were timed";
    } else if (!isnormal(outcome.sundog.total)) {
        outcome.fault = "the report total is missing, zero or not finite";
    }
    trial_end(&trial);
    if (plain && !outcome.fault)
        compare_with_plain(bench, plain, &outcome);
    outcome.limit = which->bytes * outcome.size[0] * outcome.size[1] * outcome.size[2] / bandwidth;
    if (outcome.fault)
        outcome.sundog.seconds = outcome.plain.seconds = outcome.limit = 0;
    return outcome;
}

static double measure_bandwidth(bench_t *bench)
{
    double samples[SAMPLES];
    for (int n = 0; n < SAMPLES; n++)
        samples[n] = machine_measure(bench->machine).plain;
    return median(samples, SAMPLES);
}

/* ---- The table ---- */

/* How many times as fast as the other Sundog is; NaN without another. */
static double ratio_to(const outcome_t *outcome, double other_seconds)
{
    return other_seconds ? other_seconds / outcome->sundog.seconds : NAN;
}

/* Faults come first, then the rows with plain loops, then those with only a limit. */
static int group_of(const outcome_t *outcome)
{
    return outcome->fault ? 0 : outcome->plain.seconds ? 1 : outcome->limit ? 2 : 3;
}

static int compare_outcomes(const void *left, const void *right)
{
    const outcome_t *a = left, *b = right;
    if (group_of(a) != group_of(b))
        return group_of(a) - group_of(b);
    double of_a = ratio_to(a, a->plain.seconds ? a->plain.seconds : a->limit);
    double of_b = ratio_to(b, b->plain.seconds ? b->plain.seconds : b->limit);
    return (of_a > of_b) - (of_a < of_b);
}

#define ROW_FORMAT "| %-18s | %-5s | %-17s | %9s | %11s | %13s | %12s |"

static void print_outcome(FILE *out, arena_t *arena, const outcome_t *outcome)
{
    const int *size = outcome->size;
    const char *points = arena_format(arena, "%d", size[0]);
    for (int axis = 1; axis < 3; axis++)
        if (size[axis] > 1)
            points = arena_format(arena, "%s x %d", points, size[axis]);
    fprintf(out, ROW_FORMAT, outcome->which->name, outcome->which->scale, points,
            outcome->fault ? "WRONG" : table_time(arena, outcome->sundog.seconds),
            table_time(arena, outcome->plain.seconds),
            table_ratio(arena, ratio_to(outcome, outcome->plain.seconds)),
            table_ratio(arena, ratio_to(outcome, outcome->limit)));
    fprintf(out, "%s%s\n", outcome->fault ? " " : "", outcome->fault ? outcome->fault : "");
}

/* Of the cases of one scale, or with NULL, of all. */
static void print_mean(const outcome_t *outcomes, int count, const char *scale)
{
    double logarithms = 0;
    int compared = 0, slower = 0;
    for (const outcome_t *outcome = outcomes; outcome < outcomes + count; outcome++)
        if (outcome->plain.seconds && (!scale || strcmp(outcome->which->scale, scale) == 0)) {
            logarithms += log(ratio_to(outcome, outcome->plain.seconds));
            compared++;
            slower += outcome->plain.seconds < outcome->sundog.seconds;
        }
    if (compared)
        printf(
            "- Against plain loops, %s cases: %.2f in the geometric mean; %d of %d are slower.\n",
            scale ? scale : "all", exp(logarithms / compared), slower, compared);
}

void wide_measure(bench_t *bench, case_list_t cases)
{
    const plain_program_t *plain = plain_loops_load(bench);
    double bandwidth = measure_bandwidth(bench), start = clock_seconds();
    outcome_t *outcomes = ARENA_NEW(&bench->arena, outcome_t, cases.count);
    for (int n = 0; n < cases.count; n++) {
        const wide_case_t *which = &cases.items[n];
        outcomes[n] = measure_case(bench, which, plain_loops_find(plain, which->name), bandwidth);
        bench->wrong |= outcomes[n].fault != NULL;
        fprintf(stderr, "%5.1f s ", clock_seconds() - start);
        print_outcome(stderr, &bench->arena, &outcomes[n]);
    }

    qsort(outcomes, (size_t)cases.count, sizeof(outcome_t), compare_outcomes);
    printf(ROW_FORMAT "\n|---|---|---|--:|--:|--:|--:|\n", "Program", "Case", "Size", "Sundog",
           "Plain loops", "Against plain", "Of the limit");
    for (int n = 0; n < cases.count; n++)
        print_outcome(stdout, &bench->arena, &outcomes[n]);
    printf("\n- The limit is at %.4g GB/s.\n", bandwidth / 1e9);
    print_mean(outcomes, cases.count, "small");
    print_mean(outcomes, cases.count, "large");
    print_mean(outcomes, cases.count, NULL);
    fflush(stdout);
}
