#include "bench/rows/ranks.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/machine.h"
#include "bench/table.h"
#include "bench/trial.h"

typedef struct model {
    const char *title;
    workload_t workload;
    int size[3], steps;
} model_t;

#define HEAT                                                                                       \
    {                                                                                              \
        "examples/heat.stencil", .filled = { "heat" }                                              \
    }

static const model_t MODELS[] = {
    {"NEMOLite2D", {"examples/nemolite2d.stencil", .filled = {"eta", "u", "v"}}, {2048, 2048}, 24},
    {"horizontal diffusion",
     {"examples/horizontal_diffusion.stencil", .rough = true},
     {512, 512, 80},
     24},
    {"heat equation", HEAT, {8192, 4096}, 24}};

/* Its kernel takes no time, which leaves that of an exchange. */
static const model_t SPECK = {"", HEAT, {16, 16}, 200};

typedef struct job {
    int ranks;
    int workers; /* of a rank; 0 for one on each of its cores */
    bool plain, without_overlap;
    double delay;
} job_t;

typedef struct outcome {
    double seconds, link_bandwidth;
    const char *reports;
} outcome_t;

static outcome_t run_job(bench_t *bench, const model_t *model, job_t job)
{
    arena_t *arena = &bench->arena;
    const char *arguments[32] = {
        "env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
        job.without_overlap ? "SUNDOG_OVERLAP=never" : "SUNDOG_OVERLAP=auto"};
    const char **next = arguments + 4;
    if (job.workers)
        *next++ = arena_format(arena, "STARPU_NCPU=%d", job.workers);
    *next++ = "sh";
    *next++ = "-c";
    *next++ = "exec ${MPIRUN:-mpirun} \"$@\""; /* the launcher may come with options */
    *next++ = "sh";
    *next++ = "--bind-to";
    *next++ = job.plain ? "core" : "none";
    *next++ = "-n";
    *next++ = arena_format(arena, "%d", job.ranks);
    *next++ = arena_format(arena, "%.*sbench/job", (int)(strlen(bench->command) - strlen("sundog")),
                           bench->command);
    *next++ = model->workload.path;
    for (int axis = 0; axis < 3; axis++)
        *next++ = arena_format(arena, "%d", model->size[axis]);
    *next++ = arena_format(arena, "%d", model->steps);
    *next++ = job.plain ? "plain" : "sundog";
    *next++ = arena_format(arena, "%g", job.delay);
    for (int n = 0; model->workload.filled[n]; n++)
        *next++ = model->workload.filled[n];

    const char *output;
    let_threads_sleep();
    if (run_program(bench, arguments, &output) != 0)
        give_up("%s failed on %d ranks", model->workload.path, job.ranks);
    char *rest;
    outcome_t outcome = {.seconds = strtod(output, &rest)};
    outcome.link_bandwidth = strtod(rest, &rest);
    outcome.reports = rest;
    return outcome;
}

static bool agree(outcome_t expected, outcome_t got)
{
    return isnormal(strtod(expected.reports, NULL)) && strcmp(expected.reports, got.reports) == 0;
}

/* A machine's speed drifts from job to job, so the versions take turns, and each has its median.
 * A version whose reports change gets none. */
static void run_in_turn(bench_t *bench, const model_t *model, const job_t *jobs, int count,
                        outcome_t *outcomes)
{
    enum { ROUNDS = 5 };
    double seconds[count][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int n = 0; n < count; n++) {
            outcome_t outcome = run_job(bench, model, jobs[n]);
            seconds[n][round] = outcome.seconds;
            if (round == 0)
                outcomes[n] = outcome;
            else if (!agree(outcomes[n], outcome))
                outcomes[n].reports = "";
        }
    }
    for (int n = 0; n < count; n++)
        outcomes[n].seconds = median(seconds[n], ROUNDS);
}

/* A member of the plan's prediction. */
static double predicted(const model_t *model, sundog_plan_options options, const char *key)
{
    options.format = SUNDOG_JSON;
    options.steps_per_pass = 1;
    sundog_program *program = workload_load(&model->workload, model->size);
    char *text;
    MUST(sundog_program_plan(program, &options, &text));
    json_t *plan = json_loads(text, 0, NULL);
    double value = json_number_value(json_object_get(json_object_get(plan, "prediction"), key));
    json_decref(plan);
    free(text);
    sundog_program_destroy(program);
    return value;
}

static result_t shrink(bench_t *bench, model_t *model)
{
    int *size = model->size;
    size[0] /= bench->shrink;
    size[1] /= bench->shrink;
    const char *plane = arena_format(&bench->arena, "%d x %d", size[0], size[1]);
    return (result_t){model->title,
                      size[2] ? arena_format(&bench->arena, "%s x %d", plane, size[2]) : plane, 0};
}

static sundog_plan_options measure_link(bench_t *bench, job_t job)
{
    outcome_t speck = run_job(bench, &SPECK, job);
    return (sundog_plan_options){
        .ranks = job.ranks, .link_bandwidth = speck.link_bandwidth, .latency = speck.seconds};
}

static int count_cores(bench_t *bench, const char *row)
{
    int cores = bench->on_gpu ? 0 : team_size(machine_team(bench->machine));
    if (cores < 2)
        table_skip(&(result_t){row, "", 0}, "it needs DEVICE=cpu, and two cores or more", 0);
    return cores;
}

static void compare_ranks(bench_t *bench, model_t model, int cores, sundog_plan_options machine)
{
    arena_t *arena = &bench->arena;
    result_t result = shrink(bench, &model);
    int ranks = machine.ranks;
    result.work = arena_format(arena, "%s, %d ranks", model.title, ranks);
    const job_t jobs[] = {{.ranks = 1}, {.ranks = ranks}, {.ranks = cores, .plain = true}};
    outcome_t outcomes[COUNT_OF(jobs)];
    run_in_turn(bench, &model, jobs, COUNT_OF(jobs), outcomes);
    outcome_t one = outcomes[0], several = outcomes[1], plain = outcomes[2];
    if (!agree(one, several) || !agree(one, plain)) {
        table_wrong(bench, &result, "the reports of one rank, and of plain MPI");
        return;
    }
    result.seconds = several.seconds;
    table_compare(&result, "one rank on the same cores", one.seconds, 1 / 1.15);
    table_compare(&result, arena_format(arena, "plain MPI with the same kernels, %d ranks", cores),
                  plain.seconds, 1);
    machine.memory_bandwidth =
        predicted(&model, (sundog_plan_options){0}, "kernel_bytes") / one.seconds / ranks;
    table_predict(&result,
                  arena_format(arena,
                               "predicted from one rank: %.3g GB/s each; link %.3g GB/s, %.0f us",
                               machine.memory_bandwidth / 1e9, machine.link_bandwidth / 1e9,
                               machine.latency * 1e6),
                  predicted(&model, machine, "seconds"));
}

/* Such a step is mostly its exchange. */
static void compare_small_step(bench_t *bench, int ranks)
{
    const model_t model = {"heat, small step", HEAT, {64, 64}, 5000};
    const job_t jobs[] = {{.ranks = ranks, .workers = 1}, {.ranks = ranks, .plain = true}};
    outcome_t outcomes[COUNT_OF(jobs)];
    run_in_turn(bench, &model, jobs, COUNT_OF(jobs), outcomes);
    result_t result = {arena_format(&bench->arena, "%s, %d ranks", model.title, ranks), "64 x 64",
                       outcomes[0].seconds};
    if (agree(outcomes[0], outcomes[1]))
        table_compare(&result, "plain MPI with the same kernels", outcomes[1].seconds, 0.5);
    else
        table_wrong(bench, &result, "the reports of plain MPI");
}

void ranks_measure(bench_t *bench)
{
    int cores = count_cores(bench, "ranks");
    if (cores < 2)
        return;
    sundog_plan_options machine = measure_link(bench, (job_t){.ranks = cores < 4 ? 2 : 4});
    for (int n = 0; n < COUNT_OF(MODELS); n++)
        compare_ranks(bench, MODELS[n], cores, machine);
    compare_small_step(bench, machine.ranks);
}

void overlap_measure(bench_t *bench)
{
    arena_t *arena = &bench->arena;
    int cores = count_cores(bench, "overlap");
    if (cores < 2)
        return;
    model_t model = MODELS[COUNT_OF(MODELS) - 1];
    result_t result = shrink(bench, &model);
    job_t job = {.ranks = 2, .workers = cores < 4 ? 1 : cores / 2 - 1};
    sundog_plan_options machine = measure_link(bench, job);
    double step = run_job(bench, &model, job).seconds, delay = step / 2;
    const job_t jobs[] = {job,
                          {2, job.workers, .delay = delay},
                          {2, job.workers, .delay = delay, .without_overlap = true},
                          {2, job.workers, .delay = 2 * step}};
    outcome_t outcomes[COUNT_OF(jobs)];
    run_in_turn(bench, &model, jobs, COUNT_OF(jobs), outcomes);
    outcome_t prompt = outcomes[0], delayed = outcomes[1], exposed = outcomes[2],
              late = outcomes[3];
    result.work = "heat, delay of half a step";
    if (!agree(prompt, delayed) || !agree(prompt, exposed) || !agree(prompt, late)) {
        table_wrong(bench, &result, "the reports without a delay");
        return;
    }
    result.seconds = delayed.seconds;
    table_compare(&result,
                  arena_format(arena, "a fifth of the delay showing; %.0f%% is hidden%s",
                               100 * (1 - (delayed.seconds - prompt.seconds) / delay),
                               cores < 4 ? "; no spare cores" : ""),
                  prompt.seconds + delay / 5, cores < 4 ? 0 : 1);
    table_compare(&result, "SUNDOG_OVERLAP=never", exposed.seconds, 0);

    machine.memory_bandwidth = predicted(&model, machine, "kernel_bytes") / prompt.seconds;
    machine.latency += delay;
    table_predict(&result, "predicted from the step without a delay",
                  predicted(&model, machine, "seconds"));
    machine.latency += 2 * step - delay;
    table_predict(&(result_t){"heat, delay of two steps", result.size, late.seconds},
                  "predicted from the step without a delay", predicted(&model, machine, "seconds"));
}
