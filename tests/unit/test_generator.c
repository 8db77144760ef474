/* Generated code compiles: CUDA wherever the toolkit is, as NVRTC needs no GPU; and C without a
 * warning. */
#include <config.h>
#include <glob.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>
#undef fail /* the name of a function of Sundog's */

#include "runtime/jit/compile.h"
#include "runtime/jit/sources.h"
#include "runtime/machine/cache.h"
#include "stencils/language/load.h"
#include "tests/driver/random_program.h"

enum { ARCHITECTURE = 80 };

static void require(bool succeeded)
{
    assert_string_equal(succeeded ? "" : failure_last()->message, "");
}

static void compile_cuda(arena_t *arena, const sources_t *sources)
{
    compile_job_t *jobs = ARENA_NEW(arena, compile_job_t, sources->modules.count);
    for (int n = 0; n < sources->modules.count; n++)
        jobs[n].source = sources->modules.items[n];
    require(compile_all(arena, jobs, sources->modules.count,
                        (compile_target_t){.cuda_architecture = ARCHITECTURE}, 2));
}

/* Not every kernel uses all that it is given. */
static void check_c(arena_t *arena, const sources_t *sources)
{
    const char *folder = cache_folder(arena, "warnings");
    require(folder);
    char *path = arena_format(arena, "%s/%d.c", folder, (int)getpid());
    char *arguments[] = {
        SUNDOG_KERNEL_CC, "-fsyntax-only", "-fopenmp-simd",         "-Wall", "-Wextra",
        "-Werror",        "-Wno-unused",   "-Wno-unused-parameter", path,    NULL};
    FOR_EACH (source, sources->modules) {
        require(cache_write(arena, path, *source, strlen(*source)));
        pid_t child;
        int status;
        assert_int_equal(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ), 0);
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    assert_int_equal(unlink(path), 0);
}

static void choose_all(const node_t *node, uint64_t hash, variant_list_t *variants, void *data)
{
    (void)hash;
    (void)data;
    if (node->section != SECTION_STEP && node->section != SECTION_TIME_BLOCK)
        variants->count = 1;
}

static void compile_program(const char *path, const char *text, target_t target,
                            variant_chooser_t *choose)
{
    program_t program = {0};
    plan_t plan = {.target = target};
    require(program_check(&program, path, text) &&
            plan_make(&plan, &program, 1, (const int[]){0, 0}, 1));
    sources_t sources = sources_generate(&plan.arena, &plan, choose, NULL);
    /* A GPU has a module for halos. A file that is only for others to use has no kernels. */
    assert_true(sources.modules.count >= target.gpu + (sources.node_count > 0));
    (target.gpu ? compile_cuda : check_c)(&plan.arena, &sources);
    arena_free(&plan.arena);
    arena_free(&program.arena);
}

static void compile_series(const char *name, bool gpu)
{
    series_t series;
    assert_true(series_read(name, &series));
    for (int seed = series.first; seed < series.first + series.count; seed++) {
        test_case_t test = {0};
        char *text = random_program(series.family, seed, 1, &test);
        print_message("%s:%d\n", family_name(series.family), seed);
        compile_program(name, text, (target_t){.gpu = gpu, .steps_per_pass = test.steps_per_pass},
                        choose_all);
        free(text);
    }
}

static void cuda_of_the_examples_compiles(void **state)
{
    (void)state;
    if (!SUNDOG_HAVE_CUDA)
        skip();
    arena_t arena = {0};
    glob_t found;
    const char *root = getenv("srcdir");
    assert_int_equal(
        glob(arena_format(&arena, "%s/examples/*.stencil", root ? root : "."), 0, NULL, &found), 0);
    for (size_t n = 0; n < found.gl_pathc; n++)
        compile_program(found.gl_pathv[n], NULL, (target_t){.gpu = true}, NULL);
    globfree(&found);
    arena_free(&arena);
}

static void every_cuda_variant_compiles(void **state)
{
    if (!SUNDOG_HAVE_CUDA)
        skip();
    for (char **name = *state; *name; name++)
        compile_series(*name, true);
}

static void no_c_variant_has_warnings(void **state)
{
    for (char **name = *state; *name; name++)
        compile_series(*name, false);
}

/* The arguments may name other series of random programs. */
int main(int count, char **arguments)
{
    char *usual[] = {"reuse:3", "masks:3", "sweeps:8", "lookups:3", NULL};
    char **series = count > 1 ? arguments + 1 : usual;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_of_the_examples_compiles),
        cmocka_unit_test_prestate(every_cuda_variant_compiles, series),
        cmocka_unit_test_prestate(no_c_variant_has_warnings, series)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
