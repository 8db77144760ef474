#include "runtime/tasks/stages/autotune.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/jit/compile.h"
#include "runtime/machine/cache.h"
#include "runtime/machine/environment.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/recorder.h"

enum {
    ROUNDS = 5,
    FEWEST_PASSES = 1500 /* before a run tunes by itself; the trials cost about 50 more */
};

/* Of a run's time, that compiling the variants may take. */
static const double COMPILING_SHARE = 0.03;

typedef enum { TUNE_AUTO, TUNE_EARLY, TUNE_NEVER } tuning_t;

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

    /* For a run that has yet to tune by itself. */
    tuning_t tuning;
    int64_t passes;
    double start, patience; /* in microseconds */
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

static bytes_t read_record(tasks_t *tasks, uint64_t hash)
{
    const char *folder = cache_lasting_folder(&tasks->arena, "tuning");
    return folder ? cache_read(&tasks->arena, record_path(tasks, folder, hash)) : (bytes_t){0};
}

/* A kernel under a predicated `if` may be skipped in any of its trials. One in a `while` seldom is.
 */
static bool is_worth_timing(const graph_t *graph, const node_t *node)
{
    bool runs = !node->only_if;
    for (int n = node->number - 1; n >= 0 && !runs; n--)
        runs = graph->nodes.items[n]->turn_counter &&
               graph->nodes.items[n]->statement->value == node->only_if;
    return runs && (node->section == SECTION_STEP || node->section == SECTION_TIME_BLOCK);
}

void autotune_choose(const node_t *node, uint64_t hash, variant_list_t *variants, void *data)
{
    tasks_t *tasks = data;
    bool timed = is_worth_timing(tasks->plan.graph, node);
    if (timed && tasks->tune)
        return;
    bytes_t record = timed ? read_record(tasks, hash) : (bytes_t){0};
    FOR_EACH (variant, *variants) {
        const char *line =
            arena_format(&tasks->arena, "%s\n", variant_describe(&tasks->arena, *variant));
        if (record.data && record.size >= strlen(line) &&
            memcmp(record.data, line, strlen(line)) == 0)
            variants->items[0] = *variant;
    }
    variants->count = 1;
}

/* ---- Starting ---- */

static void start_trials(tasks_t *tasks, const modules_t *modules)
{
    FOR_EACH (node, tasks->plan.graph->nodes) {
        const loaded_kernel_t *variants = modules->kernels[(*node)->number];
        int count = modules->sources.kernels[(*node)->number].functions.count;
        if (count < 2)
            continue;
        tuner_t *tuner = &tasks->autotune->tuners[(*node)->number];
        tuner->variant_count = count;
        tuner->trial_count = ROUNDS * count;
        tuner->trials = ARENA_NEW(&tasks->arena, turn_t, tuner->trial_count);
        for (int trial = 0; trial < tuner->trial_count; trial++)
            tuner->trials[trial] = (turn_t){*node, &variants[trial % count], true, 0};
    }
}

/* The steps between time blocks are too few to tune. */
static bool lacks_record(tasks_t *tasks, const node_t *node, uint64_t hash)
{
    const graph_t *graph = tasks->plan.graph;
    return node->kind == NODE_KERNEL && is_worth_timing(graph, node) &&
           (node->section == SECTION_TIME_BLOCK || !graph->time_block_steps) &&
           !read_record(tasks, hash).size;
}

static void choose_unrecorded(const node_t *node, uint64_t hash, variant_list_t *variants,
                              void *data)
{
    if (!lacks_record(data, node, hash))
        variants->count = 0;
}

/* A guess, in microseconds, from the length of the code. */
static double time_to_compile(tasks_t *tasks)
{
    static const double FOR_EACH_VARIANT = 3e5, FOR_EACH_BYTE = 30;
    double time = 0;
    int count = 0;
    FOR_EACH (node, tasks->plan.graph->nodes) {
        const kernel_source_t *source = &tasks->modules->sources.kernels[(*node)->number];
        if (source->variant_count > 1 && lacks_record(tasks, *node, source->hash)) {
            time +=
                source->variant_count * (FOR_EACH_VARIANT + FOR_EACH_BYTE * (double)source->length);
            count += source->variant_count;
        }
    }
    return count ? time / min_int(count, tasks->context->placement.units.count) : INFINITY;
}

bool autotune_create(tasks_t *tasks)
{
    static const char *const words[] = {
        [TUNE_AUTO] = "auto", [TUNE_EARLY] = "early", [TUNE_NEVER] = "never", NULL};
    const graph_t *graph = tasks->plan.graph;
    int tuning = environment_choice("SUNDOG_TUNE", words);
    autotune_t *autotune = tasks->autotune = ARENA_NEW(&tasks->arena, autotune_t, 1);
    autotune->tuning = tasks->tune || graph->program->kernel_folder ? TUNE_NEVER : (tuning_t)tuning;
    autotune->tuners = ARENA_NEW(&tasks->arena, tuner_t, graph->nodes.count);
    for (int n = 0; n < graph->nodes.count; n++)
        autotune->tuners[n].settled =
            (turn_t){.node = graph->nodes.items[n], .code = tasks->modules->kernels[n]};
    start_trials(tasks, tasks->modules);
    return tuning >= 0;
}

/* A run that cannot compile the variants just goes on without them. */
void autotune_step(tasks_t *tasks)
{
    autotune_t *autotune = tasks->autotune;
    if (autotune->tuning == TUNE_NEVER)
        return;
    if (++autotune->passes == 1)
        autotune->start = starpu_timing_now();
    if (autotune->passes == FEWEST_PASSES)
        autotune->patience = time_to_compile(tasks) / COMPILING_SHARE;
    bool is_due = autotune->tuning == TUNE_EARLY ||
                  (autotune->passes >= FEWEST_PASSES &&
                   starpu_timing_now() - autotune->start > autotune->patience);
    if (!is_due || recorder_is_on())
        return;
    autotune->tuning = TUNE_NEVER;
    batch_flush(tasks);
    failure_t kept = *failure_last();
    const modules_t *modules = modules_create_later(tasks, choose_unrecorded);
    *failure_last() = kept;
    if (modules)
        start_trials(tasks, modules);
}

/* ---- Ending ---- */

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The median, as a trial may have been disturbed, or skipped. */
static double usual_seconds(const tuner_t *tuner, int variant)
{
    int64_t times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        times[round] = tuner->trials[round * tuner->variant_count + variant].nanoseconds;
    qsort(times, ROUNDS, sizeof(*times), compare_times);
    int64_t median = times[ROUNDS / 2];
    return 1e-9 * (double)median;
}

/* A record names the winner in its first line. The rest is for people. */
static void settle(tasks_t *tasks, tuner_t *tuner)
{
    arena_t *arena = &tasks->arena;
    const node_t *node = tuner->settled.node;
    text_t times = {.arena = arena};
    double least = LEAST_GAIN * usual_seconds(tuner, 0);
    const loaded_kernel_t *winner = tuner->trials[0].code;
    for (int variant = 0; variant < tuner->variant_count; variant++) {
        double seconds = usual_seconds(tuner, variant);
        const loaded_kernel_t *code = tuner->trials[variant].code;
        text_add(&times, "%12.6f ms  %s\n", 1e3 * seconds / max_int(tasks->blocks.count, 1),
                 variant_describe(arena, code->source->variant));
        if (seconds < least) {
            least = seconds;
            winner = code;
        }
    }
    tuner->settled.code = winner;
    tuner->trial_count = tuner->submitted = 0;

    /* Ranks that had none of the kernel's points have nothing to tell. */
    if (least == 0)
        return;
    const char *folder = cache_lasting_folder(arena, "tuning");
    const char *record = arena_format(arena, "%s\n\n%s, for each block:\n%s",
                                      variant_describe(arena, winner->source->variant), node->name,
                                      text_string(&times));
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
    if (tuner->trial_count) {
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
        if (tuner->trial_count && tuner->submitted == tuner->trial_count)
            settle(tasks, tuner);
        if (tuner->submitted && (section == SECTION_TIME_BLOCK || !graph->time_block_steps))
            missing = max_int(missing, (tuner->trial_count - tuner->submitted) *
                                           max_int(graph->time_block_steps, 1));
    }
    if (missing && tasks->tune)
        text_add(warnings, "sundog: warning: tuning needs up to %d more steps\n", missing);
    if (tasks->autotune->unsaved && tasks->tune)
        text_add(warnings,
                 "sundog: warning: the results of tuning could not be kept in the cache\n");
}
