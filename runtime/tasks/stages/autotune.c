#include "runtime/tasks/stages/autotune.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/jit/compile.h"
#include "runtime/machine/cache.h"
#include "runtime/tasks/batch.h"

enum { ROUNDS = 5 };

/* To displace the first variant, another must take at most this share of its time. */
static const double LEAST_GAIN = 0.98;

typedef struct trials {
    turn_t *turns; /* each variant in turn, ROUNDS times */
    int variant_count, turn_count, submitted;
    turn_t settled;
} trials_t;

typedef struct autotune {
    trials_t *trials; /* for each node */
    bool unsaved;
} autotune_t;

const char *autotune_device(tasks_t *tasks)
{
    return tasks->on_gpu
               ? tasks->gpu.name
               : arena_format(&tasks->arena, "%s, %d cores", compile_processor(&tasks->arena),
                              tasks->workers->cpu_count);
}

static const char *record_path(tasks_t *tasks, const char *folder, uint64_t hash)
{
    const char *device = autotune_device(tasks);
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

/* ---- What to compile ---- */

static void choose_recorded(tasks_t *tasks, const graph_t *graph, const node_t *node, uint64_t hash,
                            variant_list_t *variants)
{
    bytes_t record = is_worth_timing(graph, node) ? read_record(tasks, hash) : (bytes_t){0};
    FOR_EACH (variant, *variants) {
        const char *line =
            arena_format(&tasks->arena, "%s\n", variant_describe(&tasks->arena, *variant));
        if (record.data && record.size >= strlen(line) &&
            memcmp(record.data, line, strlen(line)) == 0)
            variants->items[0] = *variant;
    }
    variants->count = 1;
}

void autotune_choose(const node_t *node, uint64_t hash, variant_list_t *variants, void *data)
{
    tasks_t *tasks = data;
    if (!tasks->tune || !is_worth_timing(tasks->plan.graph, node))
        choose_recorded(tasks, tasks->plan.graph, node, hash, variants);
}

/* The steps between time blocks are too few to tune. */
static int busiest_section(const tasks_t *tasks, const graph_t *graph)
{
    return graph->time_block_steps && stretches_suit(tasks, graph) ? SECTION_TIME_BLOCK
                                                                   : SECTION_STEP;
}

static bool needs_trials(tasks_t *tasks, const graph_t *graph, const node_t *node, uint64_t hash)
{
    return node->kind == NODE_KERNEL && is_worth_timing(graph, node) &&
           node->section == busiest_section(tasks, graph) &&
           (tasks->tune || !read_record(tasks, hash).size);
}

typedef struct newcomer {
    tasks_t *tasks;
    const graph_t *graph;
    bool with_variants;
} newcomer_t;

static void choose_for_newcomer(const node_t *node, uint64_t hash, variant_list_t *variants,
                                void *data)
{
    const newcomer_t *newcomer = data;
    if (node->section == SECTION_INIT)
        variants->count = 0;
    else if (!newcomer->with_variants ||
             !needs_trials(newcomer->tasks, newcomer->graph, node, hash))
        choose_recorded(newcomer->tasks, newcomer->graph, node, hash, variants);
}

modules_t *autotune_generate(tasks_t *tasks, const plan_t *plan, bool with_variants)
{
    return modules_generate(tasks, plan, choose_for_newcomer,
                            &(newcomer_t){tasks, plan->graph, with_variants});
}

static void choose_unrecorded(const node_t *node, uint64_t hash, variant_list_t *variants,
                              void *data)
{
    tasks_t *tasks = data;
    if (variants->count < 2 || !needs_trials(tasks, tasks->plan.graph, node, hash))
        variants->count = 0;
}

modules_t *autotune_generate_unrecorded(tasks_t *tasks)
{
    return modules_generate(tasks, &tasks->plan, choose_unrecorded, tasks);
}

double autotune_seconds_to_compile(tasks_t *tasks, const plan_t *plan, const sources_t *sources,
                                   bool whole_plan)
{
    static const double FOR_EACH_FUNCTION = 0.3, FOR_EACH_BYTE = 3e-5;
    double total = 0, longest = 0;
    FOR_EACH (node, plan->graph->nodes) {
        const kernel_source_t *source = &sources->kernels[(*node)->number];
        int count =
            source->variant_count > 1 && needs_trials(tasks, plan->graph, *node, source->hash)
                ? source->variant_count
                : whole_plan && source->length && (*node)->section != SECTION_INIT;
        double seconds = count ? FOR_EACH_FUNCTION + FOR_EACH_BYTE * (double)source->length : 0;
        total += count * seconds;
        longest = fmax(longest, seconds);
    }
    return fmax(longest, total / tasks->context->placement.units.count);
}

/* ---- Starting ---- */

void autotune_start_trials(tasks_t *tasks, const modules_t *modules)
{
    FOR_EACH (node, tasks->plan.graph->nodes) {
        const loaded_kernel_t *variants = modules->kernels[(*node)->number];
        int count = modules->sources.kernels[(*node)->number].functions.count;
        if (count < 2)
            continue;
        trials_t *trials = &tasks->autotune->trials[(*node)->number];
        trials->variant_count = count;
        trials->turn_count = ROUNDS * count;
        trials->turns = ARENA_NEW(&tasks->arena, turn_t, trials->turn_count);
        for (int trial = 0; trial < trials->turn_count; trial++)
            trials->turns[trial] = (turn_t){*node, &variants[trial % count], true, 0};
    }
}

void autotune_create(tasks_t *tasks)
{
    const graph_t *graph = tasks->plan.graph;
    autotune_t *autotune = tasks->autotune = ARENA_NEW(&tasks->arena, autotune_t, 1);
    autotune->trials = ARENA_NEW(&tasks->arena, trials_t, graph->nodes.count);
    for (int n = 0; n < graph->nodes.count; n++)
        autotune->trials[n].settled =
            (turn_t){.node = graph->nodes.items[n], .code = tasks->modules->kernels[n]};
    autotune_start_trials(tasks, tasks->modules);
}

/* ---- Ending ---- */

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The median, as a trial may have been disturbed, or skipped. */
static double usual_seconds(const trials_t *trials, int variant)
{
    int64_t times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        times[round] = trials->turns[round * trials->variant_count + variant].nanoseconds;
    qsort(times, ROUNDS, sizeof(*times), compare_times);
    int64_t median = times[ROUNDS / 2];
    return 1e-9 * (double)median;
}

/* A record names the winner in its first line. The rest is for people. */
static void settle(tasks_t *tasks, trials_t *trials)
{
    arena_t *arena = &tasks->arena;
    const node_t *node = trials->settled.node;
    text_t times = {.arena = arena};
    double least = LEAST_GAIN * usual_seconds(trials, 0);
    const loaded_kernel_t *winner = trials->turns[0].code;
    for (int variant = 0; variant < trials->variant_count; variant++) {
        double seconds = usual_seconds(trials, variant);
        const loaded_kernel_t *code = trials->turns[variant].code;
        text_add(&times, "%12.6f ms  %s\n", 1e3 * seconds / max_int(tasks->blocks.count, 1),
                 variant_describe(arena, code->source->variant));
        if (seconds < least) {
            least = seconds;
            winner = code;
        }
    }
    trials->settled.code = winner;
    trials->turn_count = trials->submitted = 0;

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
    trials_t *trials = &tasks->autotune->trials[node->number];
    if (trials->submitted < trials->turn_count)
        return &trials->turns[trials->submitted++];
    if (trials->turn_count) {
        batch_flush(tasks);
        starpu_task_wait_for_all();
        settle(tasks, trials);
    }
    return &trials->settled;
}

int autotune_turns_left(const tasks_t *tasks)
{
    int most = 0;
    FOR_EACH (node, tasks->plan.graph->nodes) {
        const trials_t *trials = &tasks->autotune->trials[(*node)->number];
        if ((*node)->section == busiest_section(tasks, tasks->plan.graph))
            most = max_int(most, trials->turn_count - trials->submitted);
    }
    return most;
}

bool autotune_settle(tasks_t *tasks)
{
    for (int n = 0; n < tasks->plan.graph->nodes.count && !tasks->failed; n++) {
        trials_t *trials = &tasks->autotune->trials[n];
        if (trials->turn_count && trials->submitted == trials->turn_count)
            settle(tasks, trials);
    }
    return !tasks->autotune->unsaved;
}
