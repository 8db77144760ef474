/* The kernel cache and its compilers. Each test has a fresh folder, with a compiler in it that is a
 * script: it counts its calls and passes them on. */
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* cmocka's fail() and Sundog's have one name. */
#undef fail

#include "config.h"
#include "runtime/jit/compile.h"
#include "runtime/machine/cache.h"
#include "support/error.h"

static const compile_target_t cpu = {0};

static arena_t arena;
static const char *scratch;

static const char *inside(const char *name)
{
    return arena_format(&arena, "%s/%s", scratch, name);
}

static void put(const char *path, const char *text)
{
    assert_true(cache_write(&arena, path, text, strlen(text)));
}

static void install_compiler(const char *version, const char *command)
{
    put("cc", arena_format(&arena,
                           "#!/bin/sh\n[ \"$1\" != --version ] || exec echo %s\n"
                           "printf . >>calls\n%s\n",
                           version, command));
    assert_int_equal(chmod("cc", 0755), 0);
}

static const char pass_on[] = "exec '" SUNDOG_KERNEL_CC "' \"$@\"";

static int set_up(void **state)
{
    (void)state;
    scratch = mkdtemp(arena_format(&arena, "/tmp/sundog test's $HOME-XXXXXX"));
    if (!scratch || chdir(scratch) != 0)
        return -1;
    setenv("SUNDOG_CACHE", "-cache", true);
    setenv("SUNDOG_CC", inside("cc"), true);
    setenv("TMPDIR", scratch, true);
    install_compiler("1.0", pass_on);
    unsetenv("SUNDOG_CACHE_SIZE");
    return !cache_open(0);
}

static int discard(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    cache_close();
    int status = nftw(scratch, discard, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&arena);
    return status;
}

static size_t calls(void)
{
    return cache_read(&arena, "calls").size;
}

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static const char *source_of(int number)
{
    return arena_format(&arena, "int answer(void) { return %d; }\n", number);
}

static int answer_of(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return -1;
    int answer = ((int (*)(void))dlsym(library, "answer"))();
    dlclose(library);
    return answer;
}

static const char *compile(const char *source, compile_target_t target)
{
    compile_job_t job = {.source = source};
    return compile_all(&arena, &job, 1, target, 1) ? job.path : NULL;
}

static void assert_compiles(int number)
{
    const char *path = compile(source_of(number), cpu);
    assert_string_equal(path ? "" : failure_last()->message, "");
    assert_int_equal(answer_of(path), number);
}

static void assert_message_has(const char *text)
{
    if (!strstr(failure_last()->message, text))
        assert_string_equal(failure_last()->message, text);
}

static void a_result_is_kept_beside_its_source(void **state)
{
    (void)state;
    assert_compiles(7);
    const char *path = compile(source_of(7), cpu);
    assert_int_equal(calls(), 1);
    const char *source_path = arena_format(&arena, "%.*sc", (int)strlen(path) - 2, path);
    assert_string_equal(cache_read(&arena, source_path).data, source_of(7));
    assert_int_equal(count_files("-cache/kernels/*"), 2);
}

static void every_change_is_seen(void **state)
{
    (void)state;
    assert_compiles(1);
    assert_compiles(2);
    assert_non_null(compile(source_of(1), (compile_target_t){.fast_math = true}));
    assert_int_equal(calls(), 3);
    install_compiler("2.0", pass_on);
    assert_compiles(1);
    assert_int_equal(calls(), 4);
    assert_int_equal(rename("cc", "other"), 0);
    setenv("SUNDOG_CC", inside("other"), true);
    assert_compiles(1);
    assert_int_equal(calls(), 5);
}

static void products_are_rounded_before_they_are_added(void **state)
{
    (void)state;
    const char *path = compile("volatile double a = 1 + 0x1p-30, b = 1 - 0x1p-30, c = -1;\n"
                               "int answer(void) { return a * b + c == 0; }\n",
                               cpu);
    assert_non_null(path);
    assert_int_equal(answer_of(path), 1);
}

static void a_damaged_result_is_rebuilt(void **state)
{
    (void)state;
    const char *path = compile(source_of(3), cpu);
    assert_non_null(path);
    bytes_t good = cache_read(&arena, path);
    const size_t lengths[] = {0, 1, good.size / 2, good.size - 1};
    for (int l = 0; l < COUNT_OF(lengths); l++) {
        assert_int_equal(truncate(path, lengths[l]), 0);
        assert_compiles(3);
    }
    good.data[good.size / 3] ^= 1;
    assert_true(cache_write(&arena, path, good.data, good.size));
    assert_compiles(3);
    assert_int_equal(calls(), 2 + COUNT_OF(lengths));
}

enum { RACERS = 4, RACE_JOBS = 6, CANNOT_RUN = 77 };

/* The last job repeats the first. */
static bool run_racer(void)
{
    compile_job_t jobs[RACE_JOBS + 1];
    for (int j = 0; j < COUNT_OF(jobs); j++)
        jobs[j].source = source_of(j % RACE_JOBS);
    bool right = compile_all(&arena, jobs, COUNT_OF(jobs), cpu, 2);
    for (int j = 0; right && j < COUNT_OF(jobs); j++)
        right = answer_of(jobs[j].path) == j % RACE_JOBS;
    return right;
}

static void assert_succeed_in_processes(bool (*function)(void), int count)
{
    for (int p = 0; p < count; p++)
        if (fork() == 0)
            _exit(function() ? EXIT_SUCCESS : EXIT_FAILURE);
    for (int p = 0; p < count; p++) {
        int status = -1;
        wait(&status);
        if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_RUN)
            skip();
        assert_int_equal(status, 0);
    }
}

static void the_ranks_of_a_job_share_the_work(void **state)
{
    (void)state;
    assert_true(cache_open(1));
    assert_succeed_in_processes(run_racer, RACERS);
    assert_int_equal(calls(), RACE_JOBS);
    assert_int_equal(count_files("-cache/kernels/*"), 2 * RACE_JOBS);
}

static void separate_jobs_may_race(void **state)
{
    (void)state;
    assert_succeed_in_processes(run_racer, 2);
    assert_int_equal(count_files("-cache/kernels/*"), 2 * RACE_JOBS);
}

static const char *stem_of(const char *result)
{
    assert_non_null(result);
    return arena_format(&arena, "%.*s", (int)(strlen(result) - strlen(".so")), result);
}

static void the_claim_of_another_job_is_no_obstacle(void **state)
{
    (void)state;
    const char *stem = stem_of(compile(source_of(1), cpu));
    assert_true(cache_open(1) && cache_claim(&arena, stem));
    assert_false(cache_claim(&arena, stem));
    assert_true(cache_open(2) && cache_claim(&arena, stem));
}

static void an_entry_that_cannot_be_replaced_is_made_elsewhere(void **state)
{
    (void)state;
    const char *path = compile(source_of(1), cpu);
    assert_non_null(path);
    assert_int_equal(unlink(path) | mkdir(path, 0777), 0);
    assert_compiles(1);
    assert_int_equal(count_files("sundog-*/kernels/*.so"), 1);
}

static void last_used(const char *path, int days_ago)
{
    struct timespec then = {.tv_sec = time(NULL) - (time_t)days_ago * 86400};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static void put_old(const char *path, int days_ago)
{
    put(path, "");
    assert_int_equal(truncate(path, 400000), 0);
    last_used(path, days_ago);
}

static void the_least_recently_used_files_are_removed(void **state)
{
    (void)state;
    const char *in_use = compile(source_of(1), cpu);
    assert_non_null(in_use);
    last_used(in_use, 9);
    assert_non_null(cache_folder(&arena, "tuning"));
    put_old("-cache/kernels/notes.txt", 8);
    put_old("-cache/tuning/0000000000000001.txt", 4);
    put_old("-cache/kernels/0000000000000002.c.Ab12Cd", 3);
    put_old("-cache/kernels/0000000000000003.so", 2);
    put_old("-cache/kernels/0000000000000004.so", 1);
    setenv("SUNDOG_CACHE_SIZE", "1", true);
    assert_true(cache_open(0));
    assert_compiles(1);
    assert_compiles(2);
    assert_int_equal(count_files("-cache/*/000000000000000*"), 2);
    assert_int_equal(count_files("-cache/*/000000000000000*[34].so"), 2);

    /* Whatever the limit, a run keeps its own kernels, and leaves other people's files. */
    setenv("SUNDOG_CACHE_SIZE", "0", true);
    assert_true(cache_open(0));
    assert_compiles(3);
    assert_int_equal(count_files("-cache/*/000000000000000*"), 0);
    assert_int_equal(access("-cache/kernels/notes.txt", F_OK), 0);

    setenv("SUNDOG_CACHE_SIZE", "1G", true);
    assert_false(cache_open(0));
    assert_message_has("SUNDOG_CACHE_SIZE takes a whole number of megabytes");
}

static void a_filled_cache_needs_no_compiler(void **state)
{
    (void)state;
    assert_compiles(4);
    assert_int_equal(unlink("cc"), 0);
    assert_compiles(4);
    assert_null(compile(source_of(5), cpu));
    assert_message_has("cannot start the C compiler");
    assert_message_has("SUNDOG_CC");
}

/* Permissions do not stop root, so root becomes another user. */
static bool use_read_only_cache(void)
{
    enum { NOBODY = 65534 };
    if (geteuid() == 0 && setuid(NOBODY) != 0)
        _exit(CANNOT_RUN);
    const char *kept = compile(source_of(1), cpu), *added = compile(source_of(2), cpu);
    bool right = kept && strstr(kept, "/-cache/") && answer_of(kept) == 1 && added &&
                 !strstr(added, "/-cache/") && answer_of(added) == 2;
    cache_close();
    return right;
}

static void a_read_only_cache_is_still_read(void **state)
{
    (void)state;
    assert_compiles(1);
    assert_int_equal(chmod(".", 0777) | chmod("calls", 0666) | chmod("-cache", 0755), 0);
    assert_int_equal(chmod("-cache/kernels", 0555), 0);
    assert_succeed_in_processes(use_read_only_cache, 1);
    assert_int_equal(chmod("-cache/kernels", 0755), 0);
    assert_int_equal(calls(), 2);
}

static void the_environment_names_the_folder(void **state)
{
    (void)state;
    setenv("XDG_CACHE_HOME", inside("xdg"), true);
    setenv("HOME", inside("home"), true);
    assert_string_equal(cache_folder(&arena, "a"), inside("-cache/a"));
    setenv("SUNDOG_CACHE", "", true);
    assert_string_equal(cache_folder(&arena, "a"), inside("xdg/sundog/a"));
    unsetenv("XDG_CACHE_HOME");
    assert_string_equal(cache_folder(&arena, "a"), inside("home/.cache/sundog/a"));

    setenv("HOME", inside("cc/home"), true);
    assert_compiles(6);
    unsetenv("HOME");
    assert_compiles(6);
    assert_int_equal(count_files("sundog-*/kernels/*.so"), 1);
    cache_close();
    assert_int_equal(count_files("sundog-*"), 0);

    setenv("TMPDIR", inside("cc"), true);
    assert_null(compile(source_of(6), cpu));
    assert_message_has("SUNDOG_CACHE");
}

static void a_failed_compilation_is_explained(void **state)
{
    (void)state;
    compile_job_t jobs[] = {{.source = source_of(1)}, {.source = "#error no such luck\n"}};
    assert_false(compile_all(&arena, jobs, COUNT_OF(jobs), cpu, 2));
    assert_message_has("no such luck");
    assert_message_has(inside("-cache/kernels/"));

    install_compiler("1.0", "seq 100000; kill -KILL $$");
    assert_null(compile(source_of(2), cpu));
    assert_message_has("(Killed):\n1\n2\n");
    assert_null(strstr(failure_last()->message, "\n20\n"));

    install_compiler("1.0", "true");
    assert_null(compile(source_of(2), cpu));
    assert_message_has("no result");
    assert_int_equal(count_files("-cache/kernels/*.c.*") + count_files("-cache/kernels/*.claim"),
                     0);
}

/* A limit on the size of files stands in for a full disk. */
static bool fail_to_write(void)
{
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 4, .rlim_max = 4});
    return !compile(source_of(1), cpu) && strstr(failure_last()->message, "File too large");
}

static void a_failed_write_leaves_nothing(void **state)
{
    (void)state;
    assert_succeed_in_processes(fail_to_write, 1);
    assert_int_equal(count_files("-cache/kernels/*"), 0);
}

static void nvrtc_compiles_for_each_architecture(void **state)
{
    (void)state;
    if (!SUNDOG_HAVE_CUDA)
        skip();
    const char *source = "extern \"C\" __global__ void f(double *a) { a[0] += a[1] * a[2]; }\n";
    const compile_target_t targets[] = {{.cuda_architecture = 80},
                                        {.cuda_architecture = 90},
                                        {.cuda_architecture = 90, .fast_math = true}};
    for (int t = 0; t < COUNT_OF(targets); t++) {
        const char *path = compile(source, targets[t]);
        assert_non_null(path);
        assert_memory_equal(cache_read(&arena, path).data, "\177ELF", 4);
    }
    assert_int_equal(count_files("-cache/kernels/*.cubin"), COUNT_OF(targets));

    compile_job_t jobs[] = {{.source = "__global__ void g() {}"},
                            {.source = "#error no such luck"}};
    assert_false(compile_all(&arena, jobs, COUNT_OF(jobs), targets[0], 2));
    assert_message_has("no such luck");
    assert_null(compile(source, (compile_target_t){.cuda_architecture = 990}));
    assert_message_has("sm_990; build Sundog with a newer CUDA");
    assert_null(compile(source, (compile_target_t){.cuda_architecture = 20}));
    assert_message_has("an older CUDA");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    umask(022);
    const struct CMUnitTest tests[] = {
        TEST(a_result_is_kept_beside_its_source),
        TEST(every_change_is_seen),
        TEST(products_are_rounded_before_they_are_added),
        TEST(a_damaged_result_is_rebuilt),
        TEST(the_ranks_of_a_job_share_the_work),
        TEST(separate_jobs_may_race),
        TEST(the_claim_of_another_job_is_no_obstacle),
        TEST(an_entry_that_cannot_be_replaced_is_made_elsewhere),
        TEST(the_least_recently_used_files_are_removed),
        TEST(a_filled_cache_needs_no_compiler),
        TEST(a_read_only_cache_is_still_read),
        TEST(the_environment_names_the_folder),
        TEST(a_failed_compilation_is_explained),
        TEST(a_failed_write_leaves_nothing),
        TEST(nvrtc_compiles_for_each_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
