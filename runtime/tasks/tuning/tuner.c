#include "runtime/tasks/tuning/tuner.h"

#include <string.h>

#include "runtime/machine/environment.h"
#include "runtime/tasks/drain.h"
#include "runtime/tasks/stages/autotune.h"
#include "runtime/tasks/tuning/rounds.h"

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
    tuner->phase = tuner->tuning == TUNE_NEVER || tasks->plan.target.aot ? FINISHED : BEGINNING;
    return true;
}

static bool make_plan(tasks_t *tasks, program_t *program, const int blocks[2], int workers)
{
    double start = starpu_timing_now();
    bool made = plan_make(&tasks->plan, program, tasks->context->rank_count, blocks, workers);
    tasks->tuner->planning = 1e-6 * (starpu_timing_now() - start);
    return context_agree(tasks->context, made);
}

/* A recorded plan may need more memory than the model's, and there may now be less. */
bool tuner_plan(tasks_t *tasks, program_t *program, const int blocks[2], int workers)
{
    tuner_t *tuner = tasks->tuner = ARENA_NEW(&tasks->arena, tuner_t, 1);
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
        if (make_plan(tasks, program, blocks, workers) &&
            tasks_all(tasks, replan_has_room(tasks, plan, NULL)))
            return true;
        plan_choose(plan, usual);
        memset(tuner->search.tried, true, sizeof(tuner->search.tried));
        tuner->search.best = usual;
    }
    return make_plan(tasks, program, blocks, workers);
}

/* ---- The run ---- */

void tuner_before_pass(tasks_t *tasks, int64_t step, int64_t end)
{
    tuner_t *tuner = tasks->tuner;
    tuner->step = step;
    tuner->end = end;
    if (tuner->phase != FINISHED && !tasks->calibrates)
        rounds_advance(tasks, tuner);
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
    arena_free(&tasks->tuner->other.plan.arena);
    arena_free(&tasks->tuner->first_plan);
}
