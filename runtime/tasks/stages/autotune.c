#include "runtime/tasks/stages/autotune.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/jit/compile.h"
#include "runtime/machine/cache.h"
#include "runtime/tasks/batch.h"

enum { ROUNDS = 5 };

/* To displace the first variant, another must take at most this share of its time. */
static const double LEAST_GAIN = 0.98;

typedef struct tuner {
    turn_t *trials; /* each variant in turn, ROUNDS times */
    int variant_count, trial_count, submitted;
    turn_t settled;
} tuner_t;

typedef struct autotune {
    tuner_t *tuners; /* for each node */
    bool unsaved;
} autotune_t;

static const char *record_path(tasks_t *tasks, const char *folder, uint64_t hash)
{
    const char *device =
        tasks->on_gpu ? tasks->gpu.name
                      : arena_format(&tasks->arena, "%s, %d cores",
                                     compile_processor(&tasks->arena), tasks->workers->cpu_count);
    return arena_format(&tasks->arena, "%s/%016" PRIx64 ".txt", folder,
                        (uint64_t)XXH3_64bits_withSeed(device, strlen(device), hash));
}

void autotune_choose(const node_t *node, uint64_t hash, variant_list_t *variants, void *data)
{
    tasks_t *tasks = data;
    bool repeats = node->section == SECTION_STEP || node->section == SECTION_TIME_BLOCK;
    if (repeats && tasks->tune)
        return;
    const char *folder = repeats ? cache_lasting_folder(&tasks->arena, "tuning") : NULL;
    bytes_t record =
        folder ? cache_read(&tasks->arena, record_path(tasks, folder, hash)) : (bytes_t){0};
    FOR_EACH (variant, *variants) {
        const char *line =
            arena_format(&tasks->arena, "%s\n", variant_describe(&tasks->arena, *variant));
        if (record.data && record.size >= strlen(line) &&
            memcmp(record.data, line, strlen(line)) == 0)
            variants->items[0] = *variant;
    }
    variants->count = 1;
}

void autotune_create(tasks_t *tasks)
{
    const node_list_t *nodes = &tasks->plan.graph->nodes;
    tasks->autotune = ARENA_NEW(&tasks->arena, autotune_t, 1);
    tasks->autotune->tuners = ARENA_NEW(&tasks->arena, tuner_t, nodes->count);
    for (int n = 0; n < nodes->count; n++) {
        tuner_t *tuner = &tasks->autotune->tuners[n];
        const loaded_kernel_t *variants = tasks->modules->kernels[n];
        tuner->variant_count = tasks->modules->sources.kernels[n].functions.count;
        tuner->trial_count = tuner->variant_count > 1 ? ROUNDS * tuner->variant_count : 0;
        tuner->trials = ARENA_NEW(&tasks->arena, turn_t, tuner->trial_count);
        for (int trial = 0; trial < tuner->trial_count; trial++)
            tuner->trials[trial] =
                (turn_t){nodes->items[n], &variants[trial % tuner->variant_count], true, 0};
        tuner->settled =
            (turn_t){.node = nodes->items[n], .code = tuner->trial_count ? NULL : variants};
    }
}

static double best_seconds(const tuner_t *tuner, int variant)
{
    int64_t best = INT64_MAX;
    for (int trial = variant; trial < tuner->trial_count; trial += tuner->variant_count)
        best = tuner->trials[trial].nanoseconds < best ? tuner->trials[trial].nanoseconds : best;
    return 1e-9 * (double)best;
}

/* A record names the winner in its first line. The rest is for people. */
static void settle(tasks_t *tasks, tuner_t *tuner)
{
    arena_t *arena = &tasks->arena;
    const node_t *node = tuner->settled.node;
    text_t times = {.arena = arena};
    double least = LEAST_GAIN * best_seconds(tuner, 0);
    tuner->settled.code = tuner->trials[0].code;
    for (int variant = 0; variant < tuner->variant_count; variant++) {
        double seconds = best_seconds(tuner, variant);
        const loaded_kernel_t *code = tuner->trials[variant].code;
        text_add(&times, "%12.6f ms  %s\n", 1e3 * seconds / max_int(tasks->blocks.count, 1),
                 variant_describe(arena, code->source->variant));
        if (seconds < least) {
            least = seconds;
            tuner->settled.code = code;
        }
    }

    /* Ranks that had none of the kernel's points have nothing to tell. */
    if (least == 0)
        return;
    const char *folder = cache_lasting_folder(arena, "tuning");
    const char *record = arena_format(arena, "%s\n\n%s, for each block:\n%s",
                                      variant_describe(arena, tuner->settled.code->source->variant),
                                      node->name, text_string(&times));
    uint64_t hash = tasks->modules->sources.kernels[node->number].hash;
    tasks->autotune->unsaved |=
        !folder || folder_make(arena, folder) ||
        !cache_write(arena, record_path(tasks, folder, hash), record, strlen(record));
}

turn_t *autotune_turn(tasks_t *tasks, const node_t *node)
{
    tuner_t *tuner = &tasks->autotune->tuners[node->number];
    if (tuner->submitted < tuner->trial_count)
        return &tuner->trials[tuner->submitted++];
    if (!tuner->settled.code) {
        batch_flush(tasks);
        starpu_task_wait_for_all();
        settle(tasks, tuner);
    }
    return &tuner->settled;
}

void autotune_conclude(tasks_t *tasks, text_t *warnings)
{
    const graph_t *graph = tasks->plan.graph;
    int missing = 0;
    for (int n = 0; n < graph->nodes.count && !tasks->failed; n++) {
        tuner_t *tuner = &tasks->autotune->tuners[n];
        int section = graph->nodes.items[n]->section;
        if (!tuner->settled.code && tuner->trial_count && tuner->submitted == tuner->trial_count)
            settle(tasks, tuner);
        if (tuner->submitted && (section == SECTION_TIME_BLOCK || !graph->time_block_steps))
            missing = max_int(missing, (tuner->trial_count - tuner->submitted) *
                                           max_int(graph->time_block_steps, 1));
    }
    if (missing)
        text_add(warnings, "sundog: warning: tuning needs up to %d more steps\n", missing);
    if (tasks->autotune->unsaved)
        text_add(warnings,
                 "sundog: warning: the results of tuning could not be kept in the cache\n");
}
