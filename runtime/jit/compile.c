/* An entry of the cache is KEY.c and KEY.so, or KEY.cu and KEY.cubin. The key is a hash of the
 * source, the compiler's name, its options and the machine. The compiler's version is in the
 * result's trailer instead, so that a node without the compiler can still work out the key. */
#include "runtime/jit/compile.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/jit/compiler.h"
#include "support/error.h"
#include "support/memory.h"

enum {
    MESSAGE_LINES = 12,
    POLL_MICROSECONDS = 10000,
    POLLS = 6000,           /* after a minute, a rank compiles what another has claimed */
    STACK_BYTES = 64 << 20, /* NVRTC recurses over long expressions */
};

/* Checksums that end a result. Loaders ignore what follows an ELF image, but crash on a bad one. */
typedef struct trailer {
    XXH128_hash_t content;
    XXH128_hash_t version;
} trailer_t;

typedef struct entry {
    compile_job_t *job;
    const char *key;
    bool done;
} entry_t;

typedef struct queue {
    const compiler_t *compiler;
    const atomic_bool *cancelled;
    LIST(entry_t) missing;
    const char *folder;
    int polls;         /* how long to wait for an entry that another rank is compiling */
    atomic_bool added; /* this process has compiled one */
    atomic_int next;   /* the first entry that no thread has taken */
    atomic_bool failed;
    failure_t failure; /* the first */
} queue_t;

bool compiler_fail(const compiler_t *compiler, const char *path, const char *ending,
                   const char *messages)
{
    const char *end = messages;
    for (int line = 0; line < MESSAGE_LINES && *end; line++)
        end = strchrnul(end + 1, '\n');
    while (end > messages && end[-1] == '\n')
        end--;
    return fail("%s could not compile the kernel in '%s' (%s)%s%.*s", compiler->name, path, ending,
                end > messages ? ":\n" : "", (int)(end - messages), messages);
}

static XXH128_hash_t hash_string(const char *string)
{
    return XXH3_128bits(string, strlen(string));
}

static const char *key_of(arena_t *arena, const compiler_t *compiler, const char *source)
{
    arena_t scratch = {0};
    text_t all = {.arena = &scratch};
    text_add(&all, "%s\n%s\n", compiler->name, compiler->machine);
    FOR_EACH (option, compiler->options)
        text_add(&all, "%s ", *option);
    text_add(&all, "\n%s", source);
    XXH128_hash_t key = hash_string(text_string(&all));
    arena_free(&scratch);
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, key.high64, key.low64);
}

bool compiler_can_use(const compiler_t *compiler, const char *path)
{
    arena_t arena = {0};
    bytes_t file = cache_read(&arena, path);
    trailer_t trailer;
    bool usable = file.size > sizeof(trailer);
    if (usable) {
        size_t size = file.size - sizeof(trailer);
        memcpy(&trailer, file.data + size, sizeof(trailer));
        usable =
            XXH128_isEqual(trailer.content, XXH3_128bits(file.data, size)) &&
            (!compiler->version || XXH128_isEqual(trailer.version, hash_string(compiler->version)));
    }
    arena_free(&arena);
    return usable;
}

bool compiler_make(arena_t *arena, const compiler_t *compiler, const char *source, const char *stem)
{
    const char *source_path = arena_format(arena, "%s%s", stem, compiler->source_suffix);
    const char *result_path = arena_format(arena, "%s%s", stem, compiler->result_suffix);
    bytes_t result;
    if (!cache_write(arena, source_path, source, strlen(source)) ||
        !compiler->build(arena, compiler, source, source_path, &result))
        return false;
    trailer_t trailer = {.content = XXH3_128bits(result.data, result.size),
                         .version = hash_string(compiler->version ? compiler->version : "")};
    char *file = arena_allocate(arena, result.size + sizeof(trailer));
    memcpy(file, result.data, result.size);
    memcpy(file + result.size, &trailer, sizeof(trailer));
    return cache_write(arena, result_path, file, result.size + sizeof(trailer));
}

static bool is_cancelled(const queue_t *queue)
{
    return queue->cancelled && *queue->cancelled;
}

static void attempt(queue_t *queue, entry_t *entry)
{
    arena_t arena = {0};
    const char *stem = arena_format(&arena, "%s/%s", queue->folder, entry->key);
    bool claimed = cache_claim(&arena, stem);
    for (int poll = 0; !claimed && poll < queue->polls && !is_cancelled(queue); poll++) {
        usleep(POLL_MICROSECONDS);
        claimed = cache_claim(&arena, stem);
    }
    if (claimed || (queue->polls > 0 && !is_cancelled(queue))) {
        bool exists = compiler_can_use(queue->compiler, entry->job->path);
        entry->done = exists || compiler_make(&arena, queue->compiler, entry->job->source, stem);
        if (!exists)
            queue->added = true;
        if (!entry->done && !atomic_exchange(&queue->failed, true))
            queue->failure = *failure_last();
        cache_release(&arena, stem);
    }
    arena_free(&arena);
}

static void *work(void *argument)
{
    queue_t *queue = argument;
    for (int e = queue->next++; e < queue->missing.count && !queue->failed; e = queue->next++)
        if (!queue->missing.items[e].done && !is_cancelled(queue))
            attempt(queue, &queue->missing.items[e]);
    return NULL;
}

bool compile_start_thread(pthread_t *thread, void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool started = pthread_create(thread, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* The caller works too, so a thread that cannot be started only costs time. */
static void compile_missing(arena_t *arena, queue_t *queue, int threads, int polls)
{
    queue->next = 0;
    queue->polls = polls;
    LIST(pthread_t) started = {0};
    for (int t = 1; t < threads && t < queue->missing.count; t++) {
        pthread_t thread;
        if (compile_start_thread(&thread, work, queue))
            LIST_PUSH(arena, started, thread);
    }
    work(queue);
    FOR_EACH (thread, started)
        pthread_join(*thread, NULL);
}

static bool compile_into(arena_t *arena, queue_t *queue, const char *folder, int threads)
{
    if (!folder)
        return false;
    queue->folder = folder;
    queue->failed = false;
    FOR_EACH (entry, queue->missing)
        if (!entry->done)
            entry->job->path =
                arena_format(arena, "%s/%s%s", folder, entry->key, queue->compiler->result_suffix);

    /* First the entries that no other rank has claimed, and only then any waiting. */
    compile_missing(arena, queue, threads, 0);
    compile_missing(arena, queue, threads, POLLS);
    if (queue->failed)
        *failure_last() = queue->failure;
    return !queue->failed;
}

/* A compiler fails in many ways if the cache's disk is full, so after any failure it gets a second
 * chance in the temporary folder. If that fails too, the first message is the one that helps. */
static bool compile_anywhere(arena_t *arena, queue_t *queue, int threads)
{
    threads = (int)fmin(threads, fmin(memory_free(), memory_free_addresses()) / COMPILER_BYTES);
    if (compile_into(arena, queue, cache_folder(arena, "kernels"), threads))
        return true;
    failure_t first = *failure_last();
    if (compile_into(arena, queue, cache_temporary_folder(arena, "kernels"), threads))
        return true;
    *failure_last() = first;
    return false;
}

/* The longest start first, so that none is left to run alone at the end. */
static int compare_lengths(const void *first, const void *second)
{
    size_t a = strlen(((const entry_t *)first)->job->source);
    size_t b = strlen(((const entry_t *)second)->job->source);
    return (a < b) - (a > b);
}

static bool compile_through_cache(arena_t *arena, queue_t queue, compile_job_t *jobs, int count,
                                  int threads)
{
    time_t start = time(NULL);
    const compiler_t *compiler = queue.compiler;
    const char *lasting = cache_lasting_folder(arena, "kernels");
    for (compile_job_t *job = jobs; job < jobs + count; job++) {
        const char *key = key_of(arena, compiler, job->source);
        job->path =
            lasting ? arena_format(arena, "%s/%s%s", lasting, key, compiler->result_suffix) : NULL;
        if (!lasting || !compiler_can_use(compiler, job->path))
            LIST_PUSH(arena, queue.missing, {.job = job, .key = key});
    }
    if (queue.missing.count)
        qsort(queue.missing.items, (size_t)queue.missing.count, sizeof(entry_t), compare_lengths);
    bool compiled = !queue.missing.count || compile_anywhere(arena, &queue, threads);
    if (queue.added)
        cache_trim(start);
    return compiled && (!is_cancelled(&queue) || fail("the compilation was cancelled"));
}

bool compile_all(arena_t *arena, compile_job_t *jobs, int count, compile_target_t target,
                 int threads)
{
    compiler_t compiler;
    if (target.opencl_context)
        compiler = compiler_for_opencl(arena, target);
    else if (target.cuda_architecture == 0)
        compiler = compiler_for_cpu(arena, target);
    else if (!compiler_for_cuda(arena, target, &compiler))
        return false;
    return target.folder
               ? compiler_fill_folder(arena, &compiler, jobs, count, target)
               : compile_through_cache(arena, (queue_t){&compiler, .cancelled = target.cancelled},
                                       jobs, count, threads);
}
