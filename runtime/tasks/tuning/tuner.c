#include "runtime/tasks/tuning/tuner.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/machine/environment.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/drain.h"
#include "runtime/tasks/recorder.h"
#include "runtime/tasks/stages/autotune.h"
#include "runtime/tasks/tuning/plan_record.h"
#include "runtime/tasks/tuning/replan.h"
#include "runtime/tasks/tuning/stopwatch.h"

enum {
    PASSES_BETWEEN_LOOKS = 16, /* and a further one for so many that have gone before: */
    LOOKS_PER_DOUBLING = 64,
    PASSES_LOST = 60, /* that a round is expected to cost, beside planning and compiling */
    PASSES_IN_A_SAMPLE = 4,
    BLIND_PASSES = 3
};

/* TUNE_BLIND is for tests. It runs each challenger for a few passes, and every second one wins. */
typedef enum { TUNE_AUTO, TUNE_EARLY, TUNE_NEVER, TUNE_BLIND } tuning_t;

typedef enum {
    RESTING,
    PLANNED,
    COMPILING,
    TIMING_CHAMPION,
    TRYING_VARIANTS,
    TIMING_CHALLENGER,
    FINISHED
} phase_t;

/* A moment of the run. */
typedef struct mark {
    double seconds;
    int64_t step; /* that the workers have reached */
} mark_t;

typedef struct tuner {
    tuning_t tuning;
    bool depth_is_given, unsaved;
    plan_search_t search;
    plan_record_t record;
    LIST(uint64_t) seen; /* digests of the plans that this run has made */
    arena_t first_plan;  /* if that has lost; the others use its subdomains */

    phase_t phase;
    int64_t passes, next_look, deadline; /* the last is for the phase at hand */
    int64_t step, end, longest_stretch;

    mark_t start, since; /* of the first step, and of the round's compiling or the last one's end */
    double pace;         /* seconds for a step, between rounds */
    double lost;         /* seconds, without those since the round's compiling began */
    double planning;     /* seconds that the latest plan took to make */

    /* The round. `other` is the plan that is not running, and has no graph in the first round. */
    int round;
    plan_choice_t choice;
    compiled_plan_t other;
    double compiling; /* seconds, as a guess */
    stopwatch_t watch;
    samples_t champion;
} tuner_t;

/* ---- The account ---- */

static mark_t mark_now(const tasks_t *tasks)
{
    return (mark_t){1e-6 * starpu_timing_now(), tasks->base.progress};
}

static int steps_in_pass(const plan_t *plan)
{
    return max_int(plan->graph->time_block_steps, 1);
}

/* From its compiling on, a round costs whatever the steps take beyond their earlier pace. */
static double seconds_lost(const tuner_t *tuner, mark_t now)
{
    double beyond =
        now.seconds - tuner->since.seconds - tuner->pace * (double)(now.step - tuner->since.step);
    return tuner->lost + (tuner->phase > PLANNED ? fmax(beyond, 0) : 0);
}

static void note_pace(const tasks_t *tasks, tuner_t *tuner)
{
    mark_t now = mark_now(tasks);
    if (now.step - tuner->since.step >= PASSES_BETWEEN_LOOKS)
        tuner->pace = (now.seconds - tuner->since.seconds) / (double)(now.step - tuner->since.step);
}

static bool on_all_ranks(tasks_t *tasks, bool holds)
{
    return tasks_greatest(tasks, !holds) == 0;
}

/* Collective. */
static bool can_afford(tasks_t *tasks, const tuner_t *tuner, double seconds)
{
    mark_t now = mark_now(tasks);
    tuning_account_t account = {now.seconds - tuner->start.seconds, seconds_lost(tuner, now),
                                now.step - tuner->start.step, tuner->end - now.step};
    return tuner->tuning != TUNE_AUTO ||
           on_all_ranks(tasks, tuner->pace > 0 && seconds <= tuning_allowance(account));
}

static double price_of_round(const tasks_t *tasks, const tuner_t *tuner)
{
    return tuner->compiling + PASSES_LOST * steps_in_pass(&tasks->plan) * tuner->pace;
}

/* ---- Challengers ---- */

/* Plans with the same digest run the same kernels in most of their steps. */
static uint64_t digest_of(const plan_t *plan, const sources_t *sources)
{
    uint64_t digest = (uint64_t)plan->graph->time_block_steps;
    FOR_EACH (node, plan->graph->nodes)
        if ((*node)->section == busiest_section(plan->graph))
            digest = XXH3_64bits_withSeed(&sources->kernels[(*node)->number].hash, sizeof(uint64_t),
                                          digest);
    return digest;
}

static bool is_new(tasks_t *tasks, tuner_t *tuner, uint64_t digest)
{
    FOR_EACH (seen, tuner->seen)
        if (*seen == digest)
            return false;
    LIST_PUSH(&tasks->arena, tuner->seen, digest);
    return true;
}

/* A time block that the run's stretches are too short for cannot be timed. */
static bool can_be_timed(const tuner_t *tuner, const graph_t *graph)
{
    return graph->time_block_steps + graph->time_block_skips <= tuner->longest_stretch;
}

static void record(tasks_t *tasks, tuner_t *tuner, plan_choice_t choice, const char *outcome)
{
    if (tasks->context->rank == 0)
        tuner->unsaved |= !plan_record_add(&tuner->record, tuner->search.best, choice, outcome);
}

/* Collective. False if the choice gives no plan that is worth a round. */
static bool make_challenger(tasks_t *tasks, tuner_t *tuner)
{
    plan_t *plan = &tuner->other.plan;
    if (!on_all_ranks(tasks, plan_vary(plan, &tasks->plan, tuner->choice)))
        return false;
    sources_t sources = sources_survey(&plan->arena, plan);
    tuner->compiling = autotune_seconds_to_compile(tasks, plan, &sources, true);
    if (!on_all_ranks(tasks, is_new(tasks, tuner, digest_of(plan, &sources)))) {
        record(tasks, tuner, tuner->choice, "the same kernels as an earlier one");
        return false;
    }
    return can_be_timed(tuner, plan->graph);
}

static void drop_other(tuner_t *tuner)
{
    arena_free(&tuner->other.plan.arena);
    tuner->other = (compiled_plan_t){0};
}

static bool end_round(tasks_t *tasks, tuner_t *tuner)
{
    mark_t now = mark_now(tasks);
    tuner->lost = seconds_lost(tuner, now);
    tuner->since = now;
    tuner->round++;
    tuner->phase = RESTING;
    drop_other(tuner);
    return true;
}

/* ---- The phases. Each is collective, and gives true if the next may follow at once. ---- */

/* The shares of a hybrid run hold for one plan, and so does a trace. */
static bool may_replan(const tasks_t *tasks, const tuner_t *tuner)
{
    return plan_may_vary(&tasks->plan) && !(tasks->on_gpu && tasks->cpu_blocks) &&
           !tasks->context->trace_folder && can_be_timed(tuner, tasks->plan.graph);
}

/* The first passes do not yet show how long the run's stretches are. */
static bool rest(tasks_t *tasks, tuner_t *tuner)
{
    note_pace(tasks, tuner);
    if (tuner->passes < PASSES_BETWEEN_LOOKS ||
        !can_afford(tasks, tuner, tuner->planning + price_of_round(tasks, tuner)))
        return false;
    int depth = max_int(tasks->plan.graph->time_block_steps, tasks->plan.graph->repeat_block_turns);
    if (!may_replan(tasks, tuner) ||
        !on_all_ranks(tasks, replan_has_room(tasks, &tasks->plan, &tasks->plan)) ||
        !search_next(&tuner->search, depth, tuner->depth_is_given, &tuner->choice)) {
        tuner->phase = FINISHED;
        return false;
    }
    double start = mark_now(tasks).seconds;
    if (make_challenger(tasks, tuner))
        tuner->phase = PLANNED;
    else
        drop_other(tuner);
    tuner->planning = mark_now(tasks).seconds - start;
    tuner->lost += tuner->planning;
    return true;
}

static bool has_room(tasks_t *tasks, const tuner_t *tuner)
{
    return !tuner->round ||
           on_all_ranks(tasks, replan_has_room(tasks, &tuner->other.plan, &tasks->plan));
}

static bool start_compiling(tasks_t *tasks, tuner_t *tuner)
{
    note_pace(tasks, tuner);
    if (recorder_is_on() || !can_afford(tasks, tuner, price_of_round(tasks, tuner)))
        return false;
    if (!has_room(tasks, tuner))
        return end_round(tasks, tuner);
    tuner->since = mark_now(tasks);
    tuner->phase = COMPILING;
    batch_flush(tasks);
    tuner->other.modules =
        tuner->round ? autotune_generate(tasks, &tuner->other.plan, tuner->tuning != TUNE_BLIND)
                     : autotune_generate_unrecorded(tasks);
    if (tuner->tuning == TUNE_AUTO)
        modules_compile_in_background(tuner->other.modules);
    return true;
}

static bool start_variants(tasks_t *tasks, tuner_t *tuner)
{
    enum { PATIENCE = 3 }; /* for kernels that do not run in every pass */
    tuner->deadline =
        tuner->passes + PATIENCE * (int64_t)tasks_greatest(tasks, autotune_turns_left(tasks));
    tuner->phase = TRYING_VARIANTS;
    return true;
}

static bool start_timing(tuner_t *tuner, phase_t phase, int64_t length)
{
    tuner->watch = (stopwatch_t){.length = length};
    tuner->deadline = tuner->passes + BLIND_PASSES;
    tuner->phase = phase;
    return true;
}

/* A run that cannot compile something just goes on without it. */
static bool finish_compiling(tasks_t *tasks, tuner_t *tuner)
{
    modules_t *modules = tuner->other.modules;
    if (!on_all_ranks(tasks, !modules_are_compiling(modules)))
        return false;
    if (!on_all_ranks(tasks, modules_load(modules)))
        return end_round(tasks, tuner);
    if (!tuner->round) {
        autotune_start_trials(tasks, modules);
        return start_variants(tasks, tuner);
    }
    int steps = max_int(steps_in_pass(&tasks->plan), steps_in_pass(&tuner->other.plan));
    return start_timing(tuner, TIMING_CHAMPION, (int64_t)PASSES_IN_A_SAMPLE * steps);
}

static bool is_timed(tasks_t *tasks, tuner_t *tuner)
{
    return tuner->tuning == TUNE_BLIND ? tuner->passes >= tuner->deadline
                                       : stopwatch_lap(tasks, &tuner->watch, tuner->step);
}

static bool time_champion(tasks_t *tasks, tuner_t *tuner)
{
    if (!is_timed(tasks, tuner))
        return false;
    if (!has_room(tasks, tuner))
        return end_round(tasks, tuner);
    tuner->champion = tuner->watch.samples;
    replan(tasks, &tuner->other);
    return start_variants(tasks, tuner);
}

/* A challenger that uses up the allowance is given up, and left for a longer run. */
static bool try_variants(tasks_t *tasks, tuner_t *tuner)
{
    tasks_drain(tasks);
    if (tuner->round && !can_afford(tasks, tuner, 0)) {
        replan(tasks, &tuner->other);
        return end_round(tasks, tuner);
    }
    if (tuner->passes < tuner->deadline && !on_all_ranks(tasks, !autotune_turns_left(tasks)))
        return false;
    tuner->unsaved |= !autotune_settle(tasks);
    return tuner->round ? start_timing(tuner, TIMING_CHALLENGER, tuner->watch.length)
                        : end_round(tasks, tuner);
}

static void crown_challenger(tuner_t *tuner)
{
    tuner->search.best = tuner->choice;
    if (!arena_bytes(&tuner->first_plan)) {
        tuner->first_plan = tuner->other.plan.arena;
        tuner->other.plan.arena = (arena_t){0};
    }
}

/* The tasks of a rank that has failed do nothing, so their times mean nothing. */
static bool time_challenger(tasks_t *tasks, tuner_t *tuner)
{
    if (!is_timed(tasks, tuner))
        return false;
    tasks_drain(tasks);
    if (!on_all_ranks(tasks, !tasks->failed)) {
        tuner->phase = FINISHED;
        return false;
    }
    samples_t challenger = tuner->watch.samples;
    plan_choice_t loser = tuner->search.best;
    double times[] = {1e3 * samples_median(challenger), 1e3 * samples_median(tuner->champion)};
    if (tuner->tuning == TUNE_BLIND ? tuner->round % 2
                                    : challenger_wins(tuner->champion, challenger)) {
        crown_challenger(tuner);
        record(tasks, tuner, loser,
               arena_format(&tasks->arena, "%.6f ms, displaced by %.6f ms", times[1], times[0]));
    } else {
        replan(tasks, &tuner->other);
        record(tasks, tuner, tuner->choice,
               arena_format(&tasks->arena, "%.6f ms, against %.6f ms", times[0], times[1]));
    }
    return end_round(tasks, tuner);
}

/* ---- The run's calls ---- */

/* With --tune, the engine has started with all variants. */
static void begin(tasks_t *tasks, tuner_t *tuner)
{
    const sources_t *sources = &tasks->modules->sources;
    tuner->start = tuner->since = mark_now(tasks);
    tuner->compiling = autotune_seconds_to_compile(tasks, &tasks->plan, sources, false);
    LIST_PUSH(&tasks->arena, tuner->seen, digest_of(&tasks->plan, sources));
    if (tasks->tune || tuner->tuning == TUNE_BLIND)
        start_variants(tasks, tuner);
}

void tuner_before_pass(tasks_t *tasks, int64_t step, int64_t end)
{
    static bool (*const phases[])(tasks_t *, tuner_t *) = {[RESTING] = rest,
                                                           [PLANNED] = start_compiling,
                                                           [COMPILING] = finish_compiling,
                                                           [TIMING_CHAMPION] = time_champion,
                                                           [TRYING_VARIANTS] = try_variants,
                                                           [TIMING_CHALLENGER] = time_challenger};
    tuner_t *tuner = tasks->tuner;
    if (tuner->phase == FINISHED || tasks->calibrates)
        return;
    tuner->step = step;
    tuner->end = end;
    tuner->longest_stretch =
        end - step > tuner->longest_stretch ? end - step : tuner->longest_stretch;
    if (!tuner->passes++)
        begin(tasks, tuner);
    if (tuner->passes < tuner->next_look)
        return;
    failure_t kept = *failure_last();
    while (phases[tuner->phase](tasks, tuner))
        continue;
    *failure_last() = kept;
    if (tuner->phase < TIMING_CHAMPION)
        tuner->next_look =
            tuner->passes + PASSES_BETWEEN_LOOKS + tuner->passes / LOOKS_PER_DOUBLING;
}

void tuner_after_stretch(tasks_t *tasks, int64_t end)
{
    stopwatch_stop(tasks, &tasks->tuner->watch, end);
}

void tuner_conclude(tasks_t *tasks, text_t *warnings)
{
    tuner_t *tuner = tasks->tuner;
    tuner->unsaved |= !autotune_settle(tasks);
    if (tasks->tune && tuner->passes && tuner->phase != FINISHED)
        text_add(warnings, "sundog: warning: tuning needs more steps, to try %s\n",
                 tuner->round || !autotune_turns_left(tasks) ? "other plans" : "all variants");
    if (tasks->tune && tuner->unsaved)
        text_add(warnings,
                 "sundog: warning: the results of tuning could not be kept in the cache\n");
}

void tuner_destroy(tasks_t *tasks)
{
    if (!tasks->tuner)
        return;
    drop_other(tasks->tuner);
    arena_free(&tasks->tuner->first_plan);
}

/* ---- The first plan ---- */

/* Collective. Rank 0 keeps the record. */
static void recall(tasks_t *tasks, tuner_t *tuner, const program_t *program, const int blocks[2],
                   int workers)
{
    arena_t *arena = &tasks->arena;
    const sundog_context *context = tasks->context;
    const char *machine = tasks->on_gpu ? tasks->gpu.name
                                        : arena_format(arena, "%d core%s of a rank", workers,
                                                       workers == 1 ? "" : "s");
    const char *details = arena_format(arena, "%s %d %dx%d", autotune_device(tasks), workers,
                                       blocks[AXIS_I], blocks[AXIS_J]);
    tuner->record = plan_record_create(arena, program, context->rank_count, tasks->plan.target,
                                       machine, details);
    if (context->rank == 0 && !tasks->tune && plan_may_vary(&tasks->plan))
        plan_record_read(&tuner->record, &tuner->search);
    MPI_Bcast(&tuner->search, sizeof(tuner->search), MPI_BYTE, 0, context->ranks);
}

static bool read_tuning(tasks_t *tasks, tuner_t *tuner)
{
    static const char *const words[] = {[TUNE_AUTO] = "auto",
                                        [TUNE_EARLY] = "early",
                                        [TUNE_NEVER] = "never",
                                        [TUNE_BLIND] = "blind",
                                        NULL};
    int tuning = environment_choice("SUNDOG_TUNE", words);
    if (!context_agree(tasks->context, tuning >= 0))
        return false;
    MPI_Allreduce(MPI_IN_PLACE, &tuning, 1, MPI_INT, MPI_MAX, tasks->context->ranks);
    tuner->tuning = tasks->tune ? TUNE_EARLY : (tuning_t)tuning;
    tuner->phase = tuner->tuning == TUNE_NEVER || tasks->plan.target.aot ? FINISHED : PLANNED;
    return true;
}

/* A recorded plan may need more memory than the model's, and there may now be less. */
bool tuner_plan(tasks_t *tasks, program_t *program, const int blocks[2], int workers)
{
    tuner_t *tuner = tasks->tuner = ARENA_NEW(&tasks->arena, tuner_t, 1);
    sundog_context *context = tasks->context;
    plan_t *plan = &tasks->plan;
    const plan_choice_t usual = tuner->search.best =
        (plan_choice_t){.steps_per_pass = plan->target.steps_per_pass};
    tuner->depth_is_given = usual.steps_per_pass;
    if (!read_tuning(tasks, tuner))
        return false;
    recall(tasks, tuner, program, blocks, workers);
    plan_choice_t best = tuner->search.best;
    if (best.fusion || best.steps_per_pass != usual.steps_per_pass) {
        plan_choose(plan, best);
        if (on_all_ranks(tasks, plan_make(plan, program, context->rank_count, blocks, workers)) &&
            on_all_ranks(tasks, replan_has_room(tasks, plan, NULL)))
            return true;
        plan_choose(plan, usual);
        memset(tuner->search.tried, true, sizeof(tuner->search.tried));
        tuner->search.best = usual;
    }
    return context_agree(context, plan_make(plan, program, context->rank_count, blocks, workers));
}
