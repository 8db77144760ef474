#include "bench/rows/scale.h"

#include <math.h>
#include <stdlib.h>

#include "bench/machine.h"
#include "bench/table.h"
#include "bench/trial.h"
#include "halo/grid/cartesian.h"
#include "runtime/api/api.h"

/* ---- Balancing ---- */

enum { BLOCKS = 8, COSTLY_BLOCK_ROWS = 2, SIDE = 1024, TURNS = 24, STEPS = 24 };

/* The first rows take three times the turns of arithmetic. */
static int relax(const sundog_block *block)
{
    const sundog_array in = block->arrays[0], out = block->arrays[1];
    int costly_rows = *(const int *)block->user_data;
    for (int j = block->begin[1]; j < block->end[1]; j++) {
        for (int i = block->begin[0]; i < block->end[0]; i++) {
            double value =
                (SUNDOG_AT(double, in, i - 1, j, 0) + SUNDOG_AT(double, in, i + 1, j, 0) +
                 SUNDOG_AT(double, in, i, j - 1, 0) + SUNDOG_AT(double, in, i, j + 1, 0)) /
                4;
            SUNDOG_AT(double, out, i, j, 0) = value;
        }
        for (int turn = 0; turn < (j < costly_rows ? 3 * TURNS : TURNS); turn++)
            for (int i = block->begin[0]; i < block->end[0]; i++)
                SUNDOG_AT(double, out, i, j, 0) = 0.999 * SUNDOG_AT(double, out, i, j, 0) + 0.001;
    }
    return 0;
}

static double time_uneven(bench_t *bench, int side, const char *balance, double *report)
{
    int costly_rows = side / BLOCKS * COSTLY_BLOCK_ROWS;
    const sundog_access accesses[] = {{"a", SUNDOG_READ, {1, 1}, {1, 1}, .no_corners = true},
                                      {.field = "b", .mode = SUNDOG_WRITE}};
    const sundog_stage stage = {"relax", accesses, COUNT_OF(accesses), .cpu = relax,
                                .user_data = &costly_rows};
    trial_t trial;
    MUST(sundog_program_create(&trial.program));
    MUST(sundog_program_add_stage(trial.program, &stage));
    MUST(sundog_program_load_text(
        trial.program, "uneven.stencil",
        arena_format(&bench->arena,
                     "grid %d, %d\nperiodic i, j\nfield a, b\n"
                     "init { a = sin(i) * cos(j) }\n"
                     "step { relax; swap a, b }\nreport total = sum(a * a)",
                     side, side)));
    setenv("SUNDOG_BALANCE", balance, 1);
    MUST(sundog_run_create(bench->context, trial.program,
                           &(sundog_run_options){.blocks = {BLOCKS, BLOCKS}}, &trial.run));
    unsetenv("SUNDOG_BALANCE");
    double samples[SAMPLES];
    trial_time(&trial, STEPS);
    for (int n = 0; n < SAMPLES; n++)
        samples[n] = trial_time(&trial, STEPS);
    MUST(sundog_run_reports(trial.run, report));
    trial_end(&trial);
    return median(samples, SAMPLES);
}

void balance_measure(bench_t *bench)
{
    int cores = bench->on_gpu ? 0 : team_size(machine_team(bench->machine));
    int side = SIDE / bench->shrink / BLOCKS * BLOCKS;
    result_t result = {"16 of 64 blocks cost 3 x",
                       arena_format(&bench->arena, "%d x %d", side, side), 0};
    if (cores < 2) {
        table_skip(&result, "it needs DEVICE=cpu, and two cores or more", 1.3);
        return;
    }
    double expected, got, fixed = time_uneven(bench, side, "off", &expected);
    result.seconds = time_uneven(bench, side, "on", &got);
    if (got != expected || !isnormal(got))
        table_wrong(bench, &result, "the report with fixed places");
    else if (cores < 4)
        table_compare(&result, "fixed places; the target needs four cores or more", fixed, 0);
    else
        table_compare(&result, "fixed places", fixed, 1.3);
}

/* ---- A large job ---- */

enum { SUBDOMAIN = 4473, RANKS_ALONG = 100 }; /* 2e11 points in all */

static sundog_program *load_ocean(int ranks_along)
{
    return workload_load(&(workload_t){.path = "examples/nemolite2d.stencil"},
                         (const int[]){SUBDOMAIN * ranks_along, SUBDOMAIN * ranks_along, 0});
}

static double time_plan(int ranks_along)
{
    double start = clock_seconds();
    sundog_program *program = load_ocean(ranks_along);
    char *text;
    MUST(sundog_program_plan(
        program, &(sundog_plan_options){.ranks = ranks_along * ranks_along, .gpu = true}, &text));
    free(text);
    sundog_program_destroy(program);
    return clock_seconds() - start;
}

/* As a host gives them: a box from each rank, of many sizes. */
static const subdomains_t *uneven_subdomains(arena_t *arena, const domain_t *domain,
                                             int ranks_along)
{
    int count = ranks_along * ranks_along;
    int *edges = ARENA_NEW(arena, int, ranks_along + 1);
    for (int n = 1; n <= ranks_along; n++)
        edges[n] = n < ranks_along ? n * SUBDOMAIN + n * n / 16 : domain->size[AXIS_I];
    box_t *boxes = ARENA_NEW(arena, box_t, count);
    for (int rank = 0; rank < count; rank++) {
        const int place[] = {rank / ranks_along, rank % ranks_along};
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            boxes[rank].along[axis] = range_make(edges[place[axis]], edges[place[axis] + 1], 1);
    }
    const subdomains_t *subdomains = subdomains_from_boxes(arena, domain, boxes, count);
    must(subdomains);
    return subdomains;
}

/* The plan and all messages of a rank in the middle. */
static double time_rank(int ranks_along, bool given)
{
    double start = clock_seconds();
    sundog_program *program = load_ocean(ranks_along);
    plan_t plan = {.target.gpu = true};
    if (given)
        plan.subdomains = uneven_subdomains(&plan.arena, &program->checked.domain, ranks_along);
    must(plan_make(&plan, &program->checked, ranks_along * ranks_along, (const int[]){1, 1}, 1));
    int rank = cartesian_rank_at(plan_cartesian(&plan), plan_cartesian(&plan)->ranks[AXIS_I] / 2,
                                 plan_cartesian(&plan)->ranks[AXIS_J] / 2);
    for (int node = 0; node < plan.graph->nodes.count; node++)
        exchange_of_rank(&plan.arena, &plan, &(exchange_t){.requirements = plan.due[node]}, rank);
    arena_free(&plan.arena);
    sundog_program_destroy(program);
    return clock_seconds() - start;
}

static void compare_ranks(const char *title, bool given)
{
    double large[SAMPLES], small[SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
        large[n] = time_rank(RANKS_ALONG, given);
        small[n] = time_rank(6, given);
    }
    table_compare(&(result_t){title, "2e11 points", median(large, SAMPLES)},
                  "the planning of one of 36 ranks", median(small, SAMPLES), given ? 0 : 0.8);
}

void large_job_measure(bench_t *bench)
{
    (void)bench;
    double whole[SAMPLES];
    for (int n = 0; n < SAMPLES; n++)
        whole[n] = time_plan(RANKS_ALONG);
    table_compare(&(result_t){"plan of 10,000 ranks", "2e11 points", median(whole, SAMPLES)},
                  "the time allowed", 5, 1);
    compare_ranks("one of 10,000 ranks", false);
    compare_ranks("one of 10,000 given subdomains", true);
}
