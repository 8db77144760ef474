#include "runtime/stage_calls.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/isolation.h"
#include "stencils/debug/stage_check.h"

enum {
    PATCH_COUNT = 3,        /* on a grid: at the middle of the box, and at two of its corners */
    PATCH_VALUES = 1 << 13, /* of all the accesses together, unless columns are very long */
    WHOLE_VALUES = 1 << 16, /* up to which a single trial takes the whole box */
    NARROWEST_PATCH = 3,
    WIDEST_PATCH = 24,
    COLUMN_VALUES = 1 << 15 /* in the trials of single columns, margins included */
};

/* The first limits what a slow or a stuck stage costs. The second applies only to a suspect. */
static const double SCREENING_SECONDS = 0.7, PROOF_SECONDS = 5;

struct stage_calls {
    const sundog_stage *stages;
    bool every_call, none;
    _Atomic bool (*passed)[2]; /* for each stage: its CPU function, and that for the GPU */
    pthread_mutex_t lock;      /* other calls wait for the verdict */
    stage_fault_t fault;
};

/* ---- Patches ---- */

static int64_t column_values(const stage_call_t *call)
{
    const sundog_block *block = call->block;
    return (int64_t)(block->end[AXIS_K] - block->begin[AXIS_K]) *
           call->statement->call.stage->access_count;
}

/* Whole columns, at this fraction of the way along the box's diagonal. */
static box_t patch_box(const stage_call_t *call, double fraction)
{
    box_t box = stage_block_box(call->block);
    double side = sqrt((double)PATCH_VALUES / (double)column_values(call));
    int length = (int)fmax(NARROWEST_PATCH, fmin(side, WIDEST_PATCH));
    if (call->domain->indirect)
        length *= length;
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL) {
        range_t all = box.along[axis];
        int spare = max_int(0, range_count(all) - length), begin = (int)(fraction * spare);
        box.along[axis] = range_make(all.begin + begin, all.end - spare + begin, 1);
    }
    return box;
}

/* ---- Trials in a child process ---- */

typedef struct sample {
    const stage_patch_t *patch;
    box_t box;
} sample_t;

/* It lies in memory that the children share. */
typedef struct screening {
    LIST(sample_t) samples;
    int reached;
    stage_fault_t fault;
} screening_t;

static sundog_stage_function cpu_function(const sample_t *sample)
{
    return sample->patch->call->statement->call.stage->cpu;
}

/* One process makes all the calls, so a stage that keeps state may fail here though it is sound. */
static bool screen(void *data)
{
    screening_t *screening = data;
    for (; screening->reached < screening->samples.count; screening->reached++) {
        const sample_t *sample = &screening->samples.items[screening->reached];
        const stage_version_t version = {.function = cpu_function(sample)};
        if (!stage_check_box(sample->patch, &version, sample->box, NULL))
            return false;
    }
    return true;
}

typedef struct isolated_call {
    sundog_stage_function function;
    const sundog_block *block;
} isolated_call_t;

static bool call_succeeds(void *data)
{
    const isolated_call_t *call = data;
    return call->function(call->block) == 0;
}

static int call_in_isolation(sundog_stage_function function, const sundog_block *block)
{
    return isolation_run(call_succeeds, &(isolated_call_t){function, block}, PROOF_SECONDS) !=
           ISOLATION_SUCCEEDED;
}

static bool name_in_one_process(void *data)
{
    screening_t *screening = data;
    const sample_t *sample = &screening->samples.items[screening->reached];
    const stage_version_t version = {.function = cpu_function(sample)};
    stage_fault_t named = {0};
    stage_check_box(sample->patch, &version, sample->box, &named);
    if (named.found)
        screening->fault = named;
    return named.found;
}

/* Each call has a process of its own and starts from the same state, so only decoys can change a
 * result. The first samples are tried too, as state may have ended the screening before them. */
static bool prove(void *data)
{
    screening_t *screening = data;
    for (int last = max_int(screening->reached, 1); screening->reached <= last;
         screening->reached++) {
        const sample_t *sample = &screening->samples.items[screening->reached];
        const stage_version_t version = {cpu_function(sample), .call = call_in_isolation};
        screening->fault.proof_only = true;
        if (stage_check_box(sample->patch, &version, sample->box, &screening->fault))
            continue;

        /* The search for the element takes many calls, so they share a process if they can. */
        screening->fault.proof_only = false;
        if (screening->fault.found &&
            isolation_run(name_in_one_process, screening, PROOF_SECONDS) == ISOLATION_FAILED)
            stage_check_box(sample->patch, &version, sample->box, &screening->fault);
        return false;
    }
    return true;
}

/* A column comes first, as it is quickest and all edges. Then come the patches, and more columns.
 */
static bool choose_samples(arena_t *arena, const stage_call_t *call, screening_t *screening)
{
    static const double places[PATCH_COUNT] = {0.5, 0, 1};
    bool one =
        call->domain->indirect || region_covers(patch_box(call, 0), stage_block_box(call->block));
    int count = one ? 1 : PATCH_COUNT;
    stage_patch_t *patches = ARENA_NEW(arena, stage_patch_t, count);
    for (int n = 0; n < count; n++) {
        if (!stage_patch_fetch(arena, call, patch_box(call, one ? 0 : places[n]), &patches[n]))
            return false;
        if (n == 0)
            LIST_PUSH(arena, screening->samples, {patches, stage_check_column(patches->box, 0)});
        LIST_PUSH(arena, screening->samples, {&patches[n], patches[n].box});
    }
    int64_t columns = count * region_count(region_project(patches->box, AXES_HORIZONTAL));
    int64_t values = (2 * NARROW_MARGIN + 1) * (2 * NARROW_MARGIN + 1) * column_values(call);
    for (int64_t n = 1; n < columns && n * values < COLUMN_VALUES; n++)
        LIST_PUSH(arena, screening->samples,
                  {&patches[n % count], stage_check_column(patches[n % count].box, n / count)});
    return true;
}

/* That a child crashes, hangs or cannot start proves nothing against the stage. */
static bool check_in_isolation(arena_t *arena, const stage_call_t *call)
{
    screening_t *screening =
        mmap(NULL, sizeof(screening_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (screening == MAP_FAILED)
        return fail("there is no memory to check a stage");
    bool sound = choose_samples(arena, call, screening);
    if (sound && isolation_run(screen, screening, SCREENING_SECONDS) == ISOLATION_FAILED &&
        screening->reached < screening->samples.count)
        isolation_run(prove, screening, PROOF_SECONDS);
    if (screening->fault.found) {
        *failure_last() = screening->fault.failure;
        sound = false;
    }
    munmap(screening, sizeof(screening_t));
    return sound;
}

/* ---- Trials in place of the call ---- */

static stage_version_t version_of(const stage_call_t *call)
{
    return (stage_version_t){call->function, call->device, NULL};
}

/* It is at the box's first corner, so what is left makes two boxes at most. Decoys lie only around
 * a patch, and a whole mesh has nothing around it. */
static box_t single_patch(const stage_call_t *call)
{
    box_t all = stage_block_box(call->block), patch = patch_box(call, 0);
    range_t elements = all.along[AXIS_I];
    if (call->domain->indirect) {
        range_t half = range_make(elements.begin, elements.end - range_count(elements) / 2, 1);
        patch.along[AXIS_I] = range_intersect(patch.along[AXIS_I], half);
        return patch;
    }
    int64_t values = region_count(all) * call->statement->call.stage->access_count;
    return values <= WHOLE_VALUES ? all : patch;
}

static bool call_with_one_trial(arena_t *arena, const stage_call_t *call, int *status)
{
    const stage_version_t version = version_of(call);
    stage_patch_t patch;
    if (!stage_patch_fetch(arena, call, single_patch(call), &patch) ||
        !stage_check_once(&patch, &version, status) || !stage_patch_store(&patch))
        return false;
    box_t done = patch.box, all = stage_block_box(call->block);
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL) {
        box_t next = done;
        next.along[axis] = range_make(done.along[axis].end, all.along[axis].end, 1);
        done.along[axis] = all.along[axis];
        sundog_block block = stage_block_over(call->block, next);
        if (!*status && !region_is_empty(next))
            *status = call->function(&block);
    }
    return true;
}

static bool call_with_full_check(arena_t *arena, const stage_call_t *call)
{
    const stage_version_t versions[] = {{.function = call->statement->call.stage->cpu},
                                        version_of(call)};
    int count = call->device && versions[0].function ? 2 : 1;
    stage_patch_t patch;
    return stage_patch_fetch(arena, call, stage_block_box(call->block), &patch) &&
           stage_check_fully(&patch, versions + 2 - count, count) && stage_patch_store(&patch);
}

/* ---- Calls ---- */

/* Sets `made` if the check has made the call. A run on a GPU checks the CPU function too, which
 * shares the description and allows the better check. */
static bool check_first(arena_t *arena, _Atomic bool passed[2], const stage_call_t *call,
                        int *status, bool *made)
{
    if (!passed[0] && call->statement->call.stage->cpu && isolation_is_safe()) {
        if (!check_in_isolation(arena, call))
            return false;
        passed[0] = true;
    }
    int own = call->device != NULL;
    *made = !passed[own];
    if (*made && !call_with_one_trial(arena, call, status))
        return false;
    passed[own] = true;
    return true;
}

static void keep_fault(stage_fault_t *fault)
{
    *fault = (stage_fault_t){true, .failure = *failure_last()};
    size_t length = strlen(fault->failure.message);
    snprintf(fault->failure.message + length, ERROR_MESSAGE_SIZE - length,
             "\nMend the stage or its accesses. To run it as it is, give the run's option `allow` "
             "the value SUNDOG_ALLOW_UNCHECKED_STAGES");
}

bool stage_calls_make(stage_calls_t *calls, const stage_call_t *call, int *status)
{
    _Atomic bool *passed = calls->passed[call->statement->call.stage - calls->stages];
    arena_t arena = {0};
    bool sound = true, made = calls->every_call;
    *status = 0;
    if (calls->every_call) {
        sound = call_with_full_check(&arena, call);
    } else if (!calls->none && !passed[call->device != NULL]) {
        pthread_mutex_lock(&calls->lock);
        if (!calls->fault.found && !check_first(&arena, passed, call, status, &made))
            keep_fault(&calls->fault);
        sound = !calls->fault.found;
        if (!sound)
            *failure_last() = calls->fault.failure;
        pthread_mutex_unlock(&calls->lock);
    }
    arena_free(&arena);
    if (sound && !made)
        *status = call->function(call->block);
    return sound;
}

stage_calls_t *stage_calls_create(arena_t *arena, const program_t *program,
                                  const sundog_run_options *options)
{
    stage_calls_t *calls = ARENA_NEW(arena, stage_calls_t, 1);
    *calls = (stage_calls_t){
        .stages = program->stages.items,
        .every_call = options->check_stages,
        .none = options->allow & SUNDOG_ALLOW_UNCHECKED_STAGES,
        .passed = arena_allocate(arena, sizeof(*calls->passed) * (size_t)program->stages.count),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    return calls;
}
