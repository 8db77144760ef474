#include "runtime/tasks/tuning/rounds.h"

#include <xxhash.h>

#include "runtime/tasks/batch.h"
#include "runtime/tasks/drain.h"
#include "runtime/tasks/recorder.h"
#include "runtime/tasks/stages/autotune.h"

enum {
    PASSES_BETWEEN_LOOKS = 16, /* and a further one for so many that have gone before: */
    LOOKS_PER_DOUBLING = 64,
    PASSES_LOST = 60, /* that a round is expected to cost, beside planning and compiling */
    PASSES_IN_A_SAMPLE = 4,
    BLIND_PASSES = 3
};

/* ---- The account ---- */

static moment_t now(const tasks_t *tasks)
{
    return (moment_t){1e-6 * starpu_timing_now(), tasks->base.progress};
}

static int steps_in_pass(const plan_t *plan)
{
    return max_int(plan->graph->time_block_steps, 1);
}

/* Collective. A rank without blocks does not see how fast the steps go. */
static bool can_afford(tasks_t *tasks, const tuner_t *tuner, double seconds)
{
    double allowance = account_allowance(&tuner->account, now(tasks), tuner->end);
    return tuner->tuning != TUNE_AUTO ||
           tasks_all(tasks, seconds <= allowance || !tasks->blocks.count);
}

static double price_of_round(const tasks_t *tasks, const tuner_t *tuner)
{
    return tuner->compiling + PASSES_LOST * steps_in_pass(&tasks->plan) * tuner->account.pace;
}

/* ---- Challengers ---- */

/* Plans with the same digest run the same kernels in most of their steps. */
static uint64_t digest_of(const plan_t *plan, const sources_t *sources)
{
    uint64_t digest = (uint64_t)plan->graph->time_block_steps;
    int section = plan->graph->time_block_steps ? SECTION_TIME_BLOCK : SECTION_STEP;
    FOR_EACH (node, plan->graph->nodes)
        if ((*node)->section == section)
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

static void record(tasks_t *tasks, tuner_t *tuner, plan_choice_t choice, const char *outcome)
{
    if (tasks->context->rank == 0)
        tuner->unsaved |= !plan_record_add(&tuner->record, tuner->search.best, choice, outcome);
}

/* Collective. False if the choice gives no plan that is worth a round. */
static bool make_challenger(tasks_t *tasks, tuner_t *tuner)
{
    plan_t *plan = &tuner->other.plan;
    if (!tasks_all(tasks, plan_vary(plan, &tasks->plan, tuner->choice)))
        return false;
    sources_t sources = sources_survey(&plan->arena, plan);
    tuner->compiling = autotune_seconds_to_compile(tasks, plan, &sources, true);
    if (!tasks_all(tasks, is_new(tasks, tuner, digest_of(plan, &sources)))) {
        record(tasks, tuner, tuner->choice, "the same kernels as an earlier one");
        return false;
    }
    return stretches_suit(tasks, plan->graph);
}

static void drop_other(tuner_t *tuner)
{
    arena_free(&tuner->other.plan.arena);
    tuner->other = (compiled_plan_t){0};
}

static bool end_round(tasks_t *tasks, tuner_t *tuner)
{
    account_close(&tuner->account, now(tasks));
    tuner->round++;
    tuner->phase = RESTING;
    drop_other(tuner);
    return true;
}

/* ---- The phases. Each is collective, and gives true if the next may follow at once. ---- */

static bool finish(tuner_t *tuner)
{
    tuner->phase = FINISHED;
    return false;
}

/* The shares of a hybrid run hold for one plan, and so does a trace. */
static bool may_replan(const tasks_t *tasks)
{
    return plan_may_vary(&tasks->plan) && !(tasks->on_gpu && tasks->cpu_blocks) &&
           !tasks->context->trace_folder;
}

static bool rest(tasks_t *tasks, tuner_t *tuner)
{
    if (!may_replan(tasks))
        return finish(tuner);
    if (!can_afford(tasks, tuner, tuner->planning + price_of_round(tasks, tuner)))
        return false;
    const graph_t *graph = tasks->plan.graph;
    int depth = max_int(graph->time_block_steps, graph->repeat_block_turns);
    if (!stretches_suit(tasks, graph) ||
        !search_next(&tuner->search, depth, tuner->depth_is_given, &tuner->choice) ||
        !tasks_all(tasks, replan_has_room(tasks, &tasks->plan, &tasks->plan)))
        return finish(tuner);
    batch_flush(tasks);
    double start = now(tasks).seconds;
    if (make_challenger(tasks, tuner))
        tuner->phase = PLANNED;
    else
        drop_other(tuner);
    tuner->planning = now(tasks).seconds - start;
    account_charge(&tuner->account, tuner->planning);
    return true;
}

static bool has_room(tasks_t *tasks, const tuner_t *tuner)
{
    return !tuner->round ||
           tasks_all(tasks, replan_has_room(tasks, &tuner->other.plan, &tasks->plan));
}

static bool start_compiling(tasks_t *tasks, tuner_t *tuner)
{
    if (recorder_is_on() || !can_afford(tasks, tuner, price_of_round(tasks, tuner)))
        return false;
    if (!has_room(tasks, tuner))
        return end_round(tasks, tuner);
    account_open(&tuner->account, now(tasks));
    tuner->phase = COMPILING;
    batch_flush(tasks);
    tuner->other.modules =
        tuner->round ? autotune_generate(tasks, &tuner->other.plan, tuner->tuning != TUNE_BLIND)
                     : autotune_generate_unrecorded(tasks);
    if (!tasks->tune)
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

/* With --tune, the engine has started with all variants. */
static bool begin(tasks_t *tasks, tuner_t *tuner)
{
    const sources_t *sources = &tasks->modules->sources;
    LIST_PUSH(&tasks->arena, tuner->seen, digest_of(&tasks->plan, sources));
    if (tasks->tune || tuner->tuning == TUNE_BLIND)
        return start_variants(tasks, tuner);
    tuner->compiling = autotune_seconds_to_compile(tasks, &tasks->plan, sources, false);
    tuner->phase = PLANNED;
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
    if (tuner->tuning == TUNE_AUTO && !tasks_all(tasks, !modules_are_compiling(modules)))
        return false;
    if (!tasks_all(tasks, modules_load(modules)))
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
    if (tuner->passes < tuner->deadline && !tasks_all(tasks, !autotune_turns_left(tasks)))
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
    if (!tasks_all(tasks, !tasks->failed))
        return finish(tuner);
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

void rounds_advance(tasks_t *tasks, tuner_t *tuner)
{
    static bool (*const phases[])(tasks_t *, tuner_t *) = {[BEGINNING] = begin,
                                                           [RESTING] = rest,
                                                           [PLANNED] = start_compiling,
                                                           [COMPILING] = finish_compiling,
                                                           [TIMING_CHAMPION] = time_champion,
                                                           [TRYING_VARIANTS] = try_variants,
                                                           [TIMING_CHALLENGER] = time_challenger};
    if (!tuner->passes++)
        tuner->account.start = tuner->account.since = now(tasks);

    /* The first passes do not yet show how long the run's stretches are. */
    if (tuner->passes < PASSES_BETWEEN_LOOKS || tuner->passes < tuner->next_look)
        return;
    account_note_pace(&tuner->account, now(tasks));
    failure_t kept = *failure_last();
    while (phases[tuner->phase](tasks, tuner))
        continue;
    *failure_last() = kept;
    if (tuner->phase < TIMING_CHAMPION)
        tuner->next_look =
            tuner->passes + PASSES_BETWEEN_LOOKS + tuner->passes / LOOKS_PER_DOUBLING;
}
