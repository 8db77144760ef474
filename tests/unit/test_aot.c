/* Code that is compiled ahead of time is the same text at other sizes, for the CPU and the GPU.
 * The arguments may name other series of random programs. */
#include <stdlib.h>
#include <string.h>

#include "runtime/jit/aot.h"
#include "stencils/debug/nan_check.h"
#include "stencils/language/load.h"
#include "tests/driver/random_program.h"
#include "tests/unit/planning.h"

enum { MOST_SETTINGS = 4 };

typedef struct subject {
    const char *name, *text; /* or a path, and NULL */
    int steps_per_pass;
    bool checks_nan;
} subject_t;

typedef setting_t settings_t[MOST_SETTINGS];

static bool read_program(program_t *program, subject_t subject, const settings_t settings)
{
    *program = (program_t){.kernel_folder = "kernels"};
    if (subject.checks_nan)
        program->nan_check = ARENA_NEW(&program->arena, nan_check_t, 1);
    for (int n = 0; n < MOST_SETTINGS && settings[n].name; n++)
        LIST_PUSH(&program->arena, program->settings, settings[n]);
    return program_check(program, subject.name, subject.text);
}

static bool is_accepted(subject_t subject, const settings_t settings)
{
    program_t program;
    bool accepted = read_program(&program, subject, settings);
    arena_free(&program.arena);
    return accepted;
}

/* NULL if the program is refused. */
static const char *code_of(arena_t *arena, subject_t subject, const settings_t settings, bool gpu)
{
    program_t program;
    plan_t plan = {.target = {.gpu = gpu, .steps_per_pass = subject.steps_per_pass}};
    text_t code = {.arena = arena};
    if (read_program(&program, subject, settings)) {
        assert_true(aot_prepare(&plan, &program) &&
                    plan_make(&plan, &program, 1, (const int[]){1, 1}, 1));
        aot_add_arguments(&plan);
        module_list_t modules = aot_modules(&plan.arena, &plan);
        FOR_EACH (module, modules)
            text_add(&code, "%s\n", *module);
        sources_t of_this_run = sources_generate(&plan.arena, &plan, NULL, NULL);
        FOR_EACH (module, of_this_run.modules)
            assert_non_null(strstr(text_string(&code), *module));
    }
    arena_free(&plan.arena);
    arena_free(&program.arena);
    return code.data;
}

static void check_same_text(subject_t subject, const settings_t settings, const char *wanted,
                            const char *found)
{
    if (!wanted || !found) {
        fail_msg("%s", failure_last()->message);
        return;
    }
    size_t line = 0;
    for (size_t n = 0; wanted[n] && wanted[n] == found[n]; n++)
        line = wanted[n] == '\n' ? n + 1 : line;
    if (strcmp(wanted, found) != 0)
        fail_msg("%s\n%s\nwith %s = %g has\n%.400s\nin place of\n%.400s", subject.name,
                 subject.text ? subject.text : "", settings[0].name, settings[0].value,
                 found + line, wanted + line);
}

static void check_sizes(subject_t subject, const settings_t *others, int count)
{
    arena_t arena = {0};
    for (int gpu = 0; gpu < 2; gpu++) {
        const char *wanted = code_of(&arena, subject, (settings_t){0}, gpu);
        for (int n = 0; n < count; n++)
            check_same_text(subject, others[n], wanted, code_of(&arena, subject, others[n], gpu));
    }
    arena_free(&arena);
}

static void check_example(const char *name, const settings_t *others, int count)
{
    arena_t arena = {0};
    const char *root = getenv("srcdir");
    const char *path = arena_format(&arena, "%s/examples/%s.stencil", root ? root : ".", name);
    check_sizes((subject_t){.name = path}, others, count);
    check_sizes((subject_t){.name = path, .checks_nan = true}, others, 1);
    arena_free(&arena);
}

static void examples(void **state)
{
    (void)state;
    static const char *const names[] = {"elastic_waves", "heat",       "horizontal_diffusion",
                                        "nemolite2d",    "smooth_sst", "vertical_advection"};
    static const settings_t sizes[] = {{{"nx", 17}, {"ny", 12}}, {{"nx", 4001}, {"ny", 4001}}};
    for (size_t n = 0; n < sizeof(names) / sizeof(*names); n++)
        check_example(names[n], sizes, 2);
    check_example("longwave", (const settings_t[]){{{"columns", 100000}}}, 1);
}

/* Ends that follow the size or a parameter, ends that coincide at some sizes, and strides. */
static void regions_of_every_form(void **state)
{
    (void)state;
    static const char *const steps[] = {
        "a = b; on i[h:nx-h], j[h:-h] { a = b[i-1] + b[j+1] }; on i[-h:] { a = 0 }; b = a[i+1]",
        "a = 1; on i[:floor(nx / 2)] { a = b }; on i[floor(nx / 2):] { a = -b }",
        "a = b; on i[x], j[floor(ny / 2)] { a = 1 }; on i[floor(nx / 3)], j[x] { a = 2 }",
        "on i[::2] { a = b[i+1] }; on i[1:-1:2] { a = b }; on i[:-1:2] { b = a[i+1] }",
        "on i[1::2] { a = b }; on i[-1] { a = 0 }; on j[::-3] { b = a[j+2] * exp(c[j+1]) }",
        "let wave = sin(i) * j; on j[-2] { a = wave[i-1, j+1] }; b = a[i-1] / nx",
        "forward { on i[h:-h], k[1:] { a = a[k-1] + b[i+1] }; on j[1::2] { a = 2 * a } }",
        "on i[1:-1:2], j[-h:] { s = sum(a[i-1]) }; on i[nx-x], j[x] { z = a }; a = z * s",
        "at wells { a = a + b[i+1, k-1] / ny }"};
    enum { COUNT = 12 };
    settings_t sizes[COUNT];
    for (int n = 0; n < COUNT; n++)
        memcpy(sizes[n],
               (settings_t){{"nx", 24 + n}, {"ny", 24 + 7 * n}, {"h", 2 + n % 3}, {"x", 8 + n % 6}},
               sizeof(settings_t));
    arena_t arena = {0};
    for (size_t n = 0; n < 2 * sizeof(steps) / sizeof(*steps); n++) {
        const char *text = arena_format(
            &arena,
            "param nx = 1000, ny = 600, h = 20, x = 100\ngrid nx, ny, 3\nscalar s\n"
            "field a, b, c, z[k]\npoints wells = (x, ny - 1, 0), (nx - 1, 2, 1)\n"
            "boundary a, b, c: -mirror\nboundary b: h / nx on i[-1], k[0]\n%s\nstep { %s }\n",
            n % 2 ? "periodic i, j" : "", steps[n / 2]);
        check_sizes((subject_t){"regions", text, 0, false}, sizes, COUNT);
    }
    arena_free(&arena);
}

static void random_programs(void **state)
{
    static const settings_t sizes[] = {{{"wider", 31}, {"longer", 1004}},
                                       {{"wider", 5003}, {"longer", 35}}};
    for (char **name = *state; *name; name++) {
        series_t series;
        assert_true(series_read(*name, &series));
        for (int seed = series.first; seed < series.first + series.count; seed++) {
            test_case_t test = {0};
            char *text = random_program_resizable(random_program(series.family, seed, 1, &test));
            subject_t subject = {*name, text, test.steps_per_pass, seed % 5 == 0};
            /* A stride may keep a read within the grid at some sizes only. */
            if (is_accepted(subject, (settings_t){0}) && is_accepted(subject, sizes[0]) &&
                is_accepted(subject, sizes[1]))
                check_sizes(subject, sizes, 2);
            else
                print_message("%s:%d is refused\n", family_name(series.family), seed);
            free(text);
        }
    }
}

int main(int count, char **arguments)
{
    char *usual[] = {
        "general:1:10", "time_blocks:1:2", "reuse:1:2",      "chains:1",    "steady:1:2",
        "sweeps:1:2",   "masks:1:2",       "components:1:2", "lookups:1:2", NULL};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples), cmocka_unit_test(regions_of_every_form),
        cmocka_unit_test_prestate(random_programs, count > 1 ? arguments + 1 : usual)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
