#include "runtime/tasks/engine/calibrate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/machine/cache.h"

/* ---- Timing ---- */

enum {
    SAMPLES = 3,
    FEWEST_PASSES = 4, /* in a sample, so that blocks get ahead of each other as in a run */
    MOST_STEPS_IN_A_SAMPLE = 1 << 16
};

static const double SAMPLE_SECONDS = 0.03;

bool calibration_is_possible(const tasks_t *tasks)
{
    FOR_EACH (node, tasks->plan.graph->nodes)
        if ((*node)->kind == NODE_CALL)
            return false;
    return true;
}

static double time_section(tasks_t *tasks, section_t section, int64_t count)
{
    engine_t *engine = &tasks->base;
    double start = starpu_timing_now();
    if (!engine->functions->submit(engine, section, section == SECTION_STEP, count) ||
        !context_agree(tasks->context, engine->functions->wait(engine)))
        return NAN;
    double seconds = 1e-6 * (starpu_timing_now() - start);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, tasks->context->ranks);
    return seconds;
}

double calibration_time(tasks_t *tasks)
{
    const graph_t *graph = tasks->plan.graph;
    tasks->calibrates = true;
    int pass = max_int(graph->time_block_steps, 1);

    /* The first steps also fill derived fields and allocate messages. */
    if (isnan(time_section(tasks, SECTION_INIT, 1)) ||
        isnan(time_section(tasks, SECTION_STEP, 2 * pass + graph->time_block_skips)))
        return NAN;
    double least = INFINITY;
    int steps = FEWEST_PASSES * pass;
    for (int samples = 0; samples < SAMPLES;) {
        double seconds = time_section(tasks, SECTION_STEP, steps + graph->time_block_skips);
        if (isnan(seconds))
            return NAN;
        if (seconds < SAMPLE_SECONDS && steps < MOST_STEPS_IN_A_SAMPLE) {
            steps *= 4;
            continue;
        }
        least = fmin(least, seconds / (steps + graph->time_block_skips));
        samples++;
    }
    return least;
}

/* ---- The records, which rank 0 keeps ---- */

/* It follows the number, and shows that the record is whole. */
static const char UNIT[] = " s for a step of a hybrid run\n";

static const char *record_path(arena_t *arena, const char *folder, uint64_t key)
{
    return arena_format(arena, "%s/%016" PRIx64 ".step", folder, key);
}

static double read_record(arena_t *arena, uint64_t key)
{
    const char *folder = cache_lasting_folder(arena, "tuning");
    bytes_t record = folder ? cache_read(arena, record_path(arena, folder, key)) : (bytes_t){0};
    if (!record.size)
        return NAN;
    char *rest;
    double seconds = strtod(record.data, &rest);
    return seconds > 0 && isfinite(seconds) && strcmp(rest, UNIT) == 0 ? seconds : NAN;
}

double calibration_recall(sundog_context *context, uint64_t key)
{
    double seconds = context->rank == 0 ? read_record(&context->arena, key) : 0;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, context->ranks);
    return seconds;
}

void calibration_note(sundog_context *context, uint64_t key, double seconds)
{
    arena_t *arena = &context->arena;
    const char *folder = cache_lasting_folder(arena, "tuning");
    const char *record = arena_format(arena, "%.17g%s", seconds, UNIT);
    if (context->rank == 0 && folder && folder_make(arena, folder) == 0)
        file_write(arena, record_path(arena, folder, key), record, strlen(record));
}
