#include "runtime/tasks/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/journal.h"
#include "profile/paje.h"
#include "runtime/machine/cache.h"
#include "runtime/tasks/recorder.h"
#include "support/error.h"
#include "support/lock_file.h"

#ifdef STARPU_USE_FXT
enum { STARPU_HAS_FXT = true };
#else
enum { STARPU_HAS_FXT = false };
#endif

/* StarPU keeps the path of a rank's record in 1024 bytes. */
enum { LONGEST_FOLDER = 960 };

/* StarPU 1.4's merge overruns a buffer on its stack if a task has more than 66 handles. */
enum { MOST_BUFFERS_MERGED = 64 };

static const char record_name[] = "prof_file"; /* StarPU adds _RANK */

/* Those that StarPU's merge writes. */
static const char *const products[] = {"paje.draft", "tasks.rec", "dag.dot", "comms.rec",
                                       "data.rec"};

static struct {
    const char *name;
    char *before; /* NULL if it was unset */
} variables[] = {
    {.name = "STARPU_FXT_TRACE"}, {.name = "STARPU_FXT_PREFIX"}, {.name = "STARPU_FXT_SUFFIX"}};

/* The absolute path, in case the program changes its working folder. */
static char recording_in[PATH_MAX];
static bool with_fxt;
static lock_file_t lock; /* which rank 0 holds on the folder */

static void set_variables(void)
{
    const char *const values[] = {with_fxt ? "1" : "0", recording_in, record_name};
    for (int v = 0; v < COUNT_OF(variables); v++) {
        const char *before = getenv(variables[v].name);
        variables[v].before = before ? strdup(before) : NULL;
        setenv(variables[v].name, values[v], true);
    }
}

static void restore_variables(void)
{
    for (int v = 0; v < COUNT_OF(variables); v++) {
        if (variables[v].before)
            setenv(variables[v].name, variables[v].before, true);
        else
            unsetenv(variables[v].name);
        free(variables[v].before);
        variables[v].before = NULL;
    }
}

static char *record_path(arena_t *arena, const char *folder, int rank)
{
    return arena_format(arena, "%s/%s_%d", folder, record_name, rank);
}

/* What an earlier run left must not pass for part of this one. StarPU also aborts on a file that
 * it cannot replace. */
static bool remove_old_trace(arena_t *arena, const char *folder, int rank_count)
{
    static const char *const others[] = {"paje.trace", TIMELINE_FILE, PAGE_FILE};
    LIST(const char *) paths = {0};
    for (int p = 0; p < COUNT_OF(others); p++)
        LIST_PUSH(arena, paths, arena_format(arena, "%s/%s", folder, others[p]));
    for (int p = 0; p < COUNT_OF(products); p++)
        LIST_PUSH(arena, paths, arena_format(arena, "%s/%s", folder, products[p]));
    for (int r = 0; r < rank_count || access(record_path(arena, folder, r), F_OK) == 0 ||
                    access(journal_path(arena, folder, r), F_OK) == 0;
         r++) {
        LIST_PUSH(arena, paths, record_path(arena, folder, r));
        LIST_PUSH(arena, paths, journal_path(arena, folder, r));
    }
    bool has_trace = access(record_path(arena, folder, 0), F_OK) == 0 ||
                     access(journal_path(arena, folder, 0), F_OK) == 0;
    FOR_EACH (path, paths) {
        if (!has_trace && access(*path, F_OK) == 0)
            return fail("a trace would replace '%s', which is not part of an earlier one; name "
                        "another folder",
                        *path);
        if (unlink(*path) != 0 && errno != ENOENT)
            return fail("cannot replace '%s': %s", *path, strerror(errno));
    }
    return true;
}

static bool prepare(arena_t *arena, sundog_context *context, const char *folder, char *absolute)
{
    int error = folder_make(arena, folder);
    if (!error && !realpath(folder, absolute))
        error = errno;
    if (!error && strlen(absolute) > LONGEST_FOLDER)
        error = ENAMETOOLONG;
    if (error)
        return fail("cannot write a trace in '%s': %s", folder, strerror(error));
    return context->rank != 0 ||
           (lock_file_take(&lock, &context->arena, journal_path(arena, absolute, 0), folder) &&
            remove_old_trace(arena, folder, context->rank_count));
}

static bool check_window(sundog_context *context, const int64_t window[2])
{
    if (!context_all_same(context, (uint64_t)window[0]) ||
        !context_all_same(context, (uint64_t)window[1]))
        return fail_call("the ranks ask for traces of different steps");
    return (!window[0] && !window[1]) || (window[0] >= 1 && window[1] >= window[0]) ||
           fail_call("cannot trace the steps from %" PRId64 " to %" PRId64 "; they count from 1",
                     window[0], window[1]);
}

bool trace_begin(sundog_context *context, const sundog_context_options *options)
{
    if (!check_window(context, options->trace_steps))
        return false;
    arena_t arena = {0};
    char absolute[PATH_MAX];
    bool ready = prepare(&arena, context, options->trace_folder, absolute);
    arena_free(&arena);
    if (!context_agree(context, ready) || !ready) {
        lock_file_release(&lock);
        return false;
    }
    context->trace_folder = arena_format(&context->arena, "%s", options->trace_folder);
    snprintf(recording_in, sizeof(recording_in), "%s", absolute);

    /* StarPU's recording waits at barriers of MPI_COMM_WORLD, so it cannot be had on a part. */
    int world_size;
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    with_fxt = STARPU_HAS_FXT && world_size == context->rank_count;
    set_variables();
    recorder_begin(options->trace_steps, with_fxt);
    return true;
}

static bool merge(arena_t *arena, const char *folder, int rank_count)
{
    /* The merge frees nothing that it is given. Its own `dir` option cuts paths at 255 bytes. */
    struct starpu_fxt_options *options = ARENA_NEW(arena, struct starpu_fxt_options, 1);
    char **const outputs[] = {&options->out_paje_path, &options->tasks_path, &options->dag_path,
                              &options->comms_path, &options->data_path};
    for (int p = 0; p < COUNT_OF(products); p++)
        *outputs[p] = arena_format(arena, "%s/%s", recording_in, products[p]);
    for (int r = 0; r < rank_count; r++) {
        char *path = record_path(arena, recording_in, r);
        struct stat status;
        if (stat(path, &status) != 0 || status.st_size == 0)
            return fail(
                "rank %d left no trace in '%s'; the folder must have room, and be shared by "
                "all nodes",
                r, folder);
        options->filenames[options->ninputfiles++] = path;
    }
#ifdef STARPU_USE_FXT
    starpu_fxt_generate_trace(options);
#endif
    bool repaired =
        paje_repair(options->out_paje_path, arena_format(arena, "%s/paje.trace", recording_in));
    unlink(options->out_paje_path);
    return repaired;
}

bool trace_end(sundog_context *context)
{
    if (!context->trace_folder)
        return true;
    int buffers = recorder_most_buffers();
    MPI_Allreduce(MPI_IN_PLACE, &buffers, 1, MPI_INT, MPI_MAX, context->ranks);
    bool recorded = recorder_end(context, recording_in);
    bool merges = context->workers && with_fxt && context->rank_count <= STARPU_FXT_MAX_FILES &&
                  buffers <= MOST_BUFFERS_MERGED;
    workers_stop(context);
    restore_variables();
    arena_t arena = {0};
    /* Agreeing also tells rank 0 that every rank has closed its record. */
    bool ended =
        context_agree(context, recorded) &&
        context_agree(context, !merges || context->rank != 0 ||
                                   merge(&arena, context->trace_folder, context->rank_count));
    arena_free(&arena);
    lock_file_release(&lock);
    context->trace_folder = NULL;
    return ended;
}
