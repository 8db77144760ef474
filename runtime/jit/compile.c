/* An entry of the cache is KEY.c and KEY.so, or KEY.cu and KEY.cubin. The key is a hash of the
 * source, the compiler's name, its options and the machine. The compiler's version is in the
 * result's trailer instead, so that a node without the compiler can still work out the key. */
#include "runtime/jit/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/jit/compiler.h"
#include "support/error.h"

enum {
    MESSAGE_LINES = 12,
    LOCK_POLL_MICROSECONDS = 10000,
    LOCK_POLLS = 6000,      /* after a minute, the holder may be a suspended process */
    STACK_BYTES = 64 << 20, /* NVRTC recurses over long expressions */
};

/* Checksums that end a result. Loaders ignore what follows an ELF image, but crash on a bad one. */
typedef struct trailer {
    XXH128_hash_t content;
    XXH128_hash_t version;
} trailer_t;

typedef struct entry {
    const char *source;
    const char *stem; /* the path of its files, without a suffix */
    bool done;
} entry_t;

typedef struct queue {
    const compiler_t *compiler;
    LIST(entry_t) missing;
    int lock_polls;  /* how long to wait for an entry that someone else is compiling */
    atomic_int next; /* the first entry that no thread has taken */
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

/* Whether the result is whole, and no other version of the compiler is here to replace it. */
static bool is_usable(const compiler_t *compiler, const char *path)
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

static bool build(arena_t *arena, const compiler_t *compiler, const entry_t *entry,
                  const char *result_path)
{
    const char *source_path = arena_format(arena, "%s%s", entry->stem, compiler->source_suffix);
    bytes_t result;
    if (!cache_write(arena, source_path, entry->source, strlen(entry->source)) ||
        !compiler->build(arena, compiler, entry->source, source_path, &result))
        return false;
    trailer_t trailer = {.content = XXH3_128bits(result.data, result.size),
                         .version = hash_string(compiler->version ? compiler->version : "")};
    char *file = arena_allocate(arena, result.size + sizeof(trailer));
    memcpy(file, result.data, result.size);
    memcpy(file + result.size, &trailer, sizeof(trailer));
    return cache_write(arena, result_path, file, result.size + sizeof(trailer));
}

/* Locks only save work: where they fail, several processes write the same result. */
static bool is_held_elsewhere(int lock, int polls)
{
    while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (polls-- == 0)
            return true;
        usleep(LOCK_POLL_MICROSECONDS);
    }
    return false;
}

static void attempt(queue_t *queue, entry_t *entry)
{
    arena_t arena = {0};
    const char *path = arena_format(&arena, "%s%s", entry->stem, queue->compiler->result_suffix);
    const char *lock_path = arena_format(&arena, "%s.lock", entry->stem);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (!is_held_elsewhere(lock, queue->lock_polls) || queue->lock_polls > 0) {
        entry->done =
            is_usable(queue->compiler, path) || build(&arena, queue->compiler, entry, path);
        if (!entry->done && !atomic_exchange(&queue->failed, true))
            queue->failure = *failure_last();
        unlink(lock_path);
    }
    if (lock >= 0)
        close(lock);
    arena_free(&arena);
}

static void *work(void *argument)
{
    queue_t *queue = argument;
    for (int e = queue->next++; e < queue->missing.count && !queue->failed; e = queue->next++)
        if (!queue->missing.items[e].done)
            attempt(queue, &queue->missing.items[e]);
    return NULL;
}

/* The caller works too, so a thread that cannot be started only costs time. */
static void compile_missing(arena_t *arena, queue_t *queue, int threads, int lock_polls)
{
    queue->next = 0;
    queue->lock_polls = lock_polls;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    LIST(pthread_t) started = {0};
    for (int t = 1; t < threads && t < queue->missing.count; t++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, work, queue) == 0)
            LIST_PUSH(arena, started, thread);
    }
    pthread_attr_destroy(&attributes);
    work(queue);
    FOR_EACH (thread, started)
        pthread_join(*thread, NULL);
}

/* ---- Ahead of time ---- */

/* A run finds these without knowing the compiler or its options. */
static const char *stem_in_folder(arena_t *arena, compile_target_t target, const char *source)
{
    XXH128_hash_t key = XXH3_128bits_withSeed(source, strlen(source), target.fast_math);
    return arena_format(
        arena, "%s%s/%016" PRIx64 "%016" PRIx64 "%s", *target.folder == '-' ? "./" : "",
        target.folder, key.high64, key.low64,
        target.cuda_architecture ? arena_format(arena, ".sm_%d", target.cuda_architecture) : "");
}

static bool fill_folder(arena_t *arena, const compiler_t *compiler, compile_job_t *jobs, int count,
                        compile_target_t target)
{
    int error = folder_make(arena, target.folder);
    if (error)
        return fail("cannot write kernels to '%s': %s", target.folder, strerror(error));
    for (compile_job_t *job = jobs; job < jobs + count; job++) {
        const entry_t entry = {.source = job->source,
                               .stem = stem_in_folder(arena, target, job->source)};
        job->path = arena_format(arena, "%s%s", entry.stem, compiler->result_suffix);
        if (!build(arena, compiler, &entry, job->path))
            return false;
    }
    return true;
}

bool compile_find(arena_t *arena, compile_job_t *jobs, int count, compile_target_t target)
{
    if (target.opencl_context)
        return fail_call(
            "OpenCL kernels cannot be compiled ahead of time; the driver compiles them");
    int gpu = target.cuda_architecture;
    for (compile_job_t *job = jobs; job < jobs + count; job++) {
        job->path = arena_format(arena, "%s%s", stem_in_folder(arena, target, job->source),
                                 gpu ? ".cubin" : ".so");
        if (access(job->path, R_OK) != 0)
            return fail(
                "'%s' has no kernels of this program for %s: %s\nCompile them with this "
                "version of Sundog and the same text, stages and options. Another number of "
                "levels needs kernels of its own, and so may a grid on which regions meet or are "
                "empty: compile into the same folder again, with this run's parameters (--set).",
                target.folder, gpu ? arena_format(arena, "sm_%d", gpu) : "a CPU", strerror(errno));
        if (!is_usable(&(compiler_t){0}, job->path))
            return fail("'%s' is damaged; compile the kernels again", job->path);
    }
    return true;
}

/* ---- Through the cache ---- */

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
    if (target.folder)
        return fill_folder(arena, &compiler, jobs, count, target);

    queue_t queue = {.compiler = &compiler};
    const char *lasting = cache_lasting_folder(arena, "kernels"), *writable = NULL;
    for (compile_job_t *job = jobs; job < jobs + count; job++) {
        const char *key = key_of(arena, &compiler, job->source);
        if (lasting) {
            job->path = arena_format(arena, "%s/%s%s", lasting, key, compiler.result_suffix);
            if (is_usable(&compiler, job->path))
                continue;
        }
        writable = writable ? writable : cache_folder(arena, "kernels");
        if (!writable)
            return false;
        entry_t entry = {.source = job->source,
                         .stem = arena_format(arena, "%s/%s", writable, key)};
        job->path = arena_format(arena, "%s%s", entry.stem, compiler.result_suffix);
        LIST_PUSH(arena, queue.missing, entry);
    }
    if (queue.missing.count == 0)
        return true;

    /* First the entries that nobody else has taken, and only then any waiting. */
    compile_missing(arena, &queue, threads, 0);
    compile_missing(arena, &queue, threads, LOCK_POLLS);
    if (queue.failed)
        *failure_last() = queue.failure;
    return !queue.failed;
}
