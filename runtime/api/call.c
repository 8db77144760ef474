/* The public function that calls a program as a subroutine, and the routines that the process keeps
 * for it. There is one for each name, set of parameters' values, and list of arguments' names. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL /* a call hashes many short names */
#include <xxhash.h>

#include "runtime/api/call_gpu.h"
#include "runtime/calls/execute.h"
#include "runtime/machine/cache.h"
#include "runtime/machine/environment.h"

/* Beyond either, the least recently used routine goes. */
enum { MOST_KEPT = 256, MOST_KEPT_BYTES = 1 << 30 };

typedef struct kept {
    uint64_t key, name;
    int users; /* threads that are in a call of it */
    size_t bytes;
    struct kept *next;

    sundog_program *program;
    routine_t routine;
    code_form_t form;
    sundog_run *run; /* on a GPU; or NULL */
    bool is_ready;
    failure_t failure; /* why it is not */
} kept_t;

/* The list has the most recently used first. One thread at a time makes a routine, while others go
 * on calling those that exist. */
static kept_t *kept_routines;
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER,
                       making_mutex = PTHREAD_MUTEX_INITIALIZER;

/* ---- Keys ---- */

static bool add_name(uint64_t *key, const char *name, uint64_t more)
{
    if (!name)
        return fail_call("each argument of a call needs a name");
    *key =
        XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits_withSeed(&more, sizeof(more), *key));
    return true;
}

static bool is_list(const void *items, int count, const char *name)
{
    return (count >= 0 && (items || !count)) ||
           fail_call("`%s` is NULL, or has a negative count", name);
}

static bool make_key(const sundog_call_arguments *arguments, uint64_t *key)
{
    bool well = is_list(arguments->parameters, arguments->parameter_count, "parameters") &&
                is_list(arguments->scalars, arguments->scalar_count, "scalars") &&
                is_list(arguments->arrays, arguments->array_count, "arrays");
    for (int n = 0; well && n < arguments->parameter_count; n++)
        well =
            add_name(key, arguments->parameters[n].name, sd_bits(arguments->parameters[n].value));
    for (int n = 0; well && n < arguments->scalar_count; n++)
        well = add_name(key, arguments->scalars[n].name, UINT64_MAX);
    for (int n = 0; well && n < arguments->array_count; n++)
        well = add_name(key, arguments->arrays[n].field,
                        UINT64_MAX - 1 - (uint64_t)arguments->arrays[n].type);
    return well;
}

/* ---- The list ---- */

static void push(kept_t *kept)
{
    kept->users++;
    kept->next = kept_routines;
    kept_routines = kept;
}

/* The routine with this key, or NULL. In that case `form` gets that of another with the same name.
 */
static kept_t *take(uint64_t key, uint64_t name, code_form_t *form)
{
    pthread_mutex_lock(&list_mutex);
    kept_t **link = &kept_routines;
    for (; *link && (*link)->key != key; link = &(*link)->next)
        if ((*link)->name == name && (*link)->form.is_chosen)
            *form = (*link)->form;
    kept_t *kept = *link;
    if (kept) {
        *link = kept->next;
        push(kept);
    }
    pthread_mutex_unlock(&list_mutex);
    return kept;
}

static void give_back(kept_t *kept)
{
    pthread_mutex_lock(&list_mutex);
    kept->users--;
    pthread_mutex_unlock(&list_mutex);
}

static void add(kept_t *kept)
{
    pthread_mutex_lock(&list_mutex);
    push(kept);
    kept_t **link = &kept_routines;
    size_t bytes = 0;
    for (int count = 0; *link && ((count < MOST_KEPT && bytes < MOST_KEPT_BYTES) || (*link)->users);
         count++) {
        bytes += (*link)->bytes;
        link = &(*link)->next;
    }
    kept_t *old = *link;
    if (old)
        *link = old->next;
    pthread_mutex_unlock(&list_mutex);
    if (!old)
        return;
    gpu_call_destroy(old->run);
    routine_destroy(&old->routine);
    sundog_program_destroy(old->program);
    free(old);
}

/* ---- Making a routine ---- */

/* A program that is refused counts as a wrong call, as it has changed nothing. */
static bool load(kept_t *kept, const char *name, const char *text, size_t length,
                 const sundog_call_arguments *arguments)
{
    if (sundog_program_create(&kept->program))
        return false;
    kept->program->checked.is_routine = true;
    for (int n = 0; n < arguments->parameter_count; n++)
        sundog_program_set(kept->program, arguments->parameters[n].name,
                           arguments->parameters[n].value);
    arena_t arena = {0};
    bool loaded = !sundog_program_load_text(
        kept->program, name, memcpy(arena_allocate(&arena, length + 1), text, length));
    arena_free(&arena);
    failure_last()->wrong_call |= !loaded;
    return loaded && routine_create(&kept->routine, &kept->program->checked, arguments);
}

static bool compile(kept_t *kept)
{
    static const char *const words[] = {"cpu", "cuda", "opencl", NULL};
    static bool has_cache;
    int device = environment_choice("SUNDOG_DEVICE", words);
    if (device > 0) {
        kept->run = gpu_call_create(kept->program, SUNDOG_DEVICE_CPU + device);
        return kept->run;
    }
    if (!has_cache && device == 0 && (has_cache = cache_open(0)))
        atexit(cache_close);
    return device == 0 && has_cache && routine_compile(&kept->routine, &kept->form);
}

/* Failures are kept too, so that a call which is refused again costs little. */
static kept_t *make(const kept_t *wanted, const char *name, const char *text, size_t length,
                    const sundog_call_arguments *arguments)
{
    kept_t *kept = malloc(sizeof(kept_t));
    if (!kept) {
        fail("there is no memory for a call");
        return NULL;
    }
    *kept = *wanted;
    bool loaded = load(kept, name, text, length, arguments);
    kept->is_ready = loaded && compile(kept);
    kept->failure = *failure_last();
    kept->failure.wrong_call &= !loaded;
    kept->bytes =
        loaded ? arena_bytes(&kept->program->checked.arena) + arena_bytes(&kept->routine.plan.arena)
               : 0;
    add(kept);
    return kept;
}

static kept_t *find(const char *name, const char *text, size_t length,
                    const sundog_call_arguments *arguments)
{
    uint64_t of_name = XXH3_64bits_withSeed(name, strlen(name), length), key = of_name;
    code_form_t form = {0};
    if (!make_key(arguments, &key))
        return NULL;
    kept_t *kept = take(key, of_name, &form);
    if (kept)
        return kept;
    pthread_mutex_lock(&making_mutex);
    kept = take(key, of_name, &form);
    if (!kept)
        kept = make(&(kept_t){key, of_name, .form = form}, name, text, length, arguments);
    pthread_mutex_unlock(&making_mutex);
    return kept;
}

sundog_status sundog_call(const char *name, const char *text, size_t length,
                          const sundog_call_arguments *arguments)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(name) || !GIVEN(text) || !GIVEN(arguments))
        return SUNDOG_WRONG_CALL;
    kept_t *kept = find(name, text, length, arguments);
    if (!kept)
        return status_of(false);
    if (!kept->is_ready)
        *failure_last() = kept->failure;
    bool done = kept->is_ready && (kept->run ? gpu_call(kept->run, &kept->routine, arguments)
                                             : routine_execute(&kept->routine, arguments));
    give_back(kept);
    return status_of(done);
}
