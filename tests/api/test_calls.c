/* Calls of programs as subroutines give the bits of the reference interpreter, and touch no memory
 * around the caller's arrays. SUNDOG_TEST_SERIES names other random programs, as FAMILY:SEED:COUNT.
 * tests/command/fortran_calls.sh has the Fortran side, and calls on a GPU. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/api/api.h"
#include "tests/api/lending.h"
#include "tests/driver/random_program.h"

static sundog_status call(const char *name, const char *text, sundog_call_arguments arguments)
{
    return sundog_call(name, text, strlen(text), &arguments);
}

/* ---- Random programs, on a host's random arrays ---- */

static double *values_of(sundog_run *run, const lender_t *lender, int number)
{
    const int *shape = lender->loans[number].shape;
    double *values = calloc((size_t)shape[0] * shape[1] * shape[2], sizeof(double));
    CHECK(values);
    SUCCEEDS(sundog_run_get_field(run, lender->arrays[number].field, NULL, NULL, values));
    return values;
}

static sundog_call_array as_argument(const sundog_host_array *lent)
{
    sundog_call_array array = {lent->field, lent->data, lent->type, .size = {1, 1, 1, 1, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        array.first[axis] = -lent->before[axis];
        array.size[axis] = lent->size[axis];
        array.stride[axis] = lent->stride[axis];
    }
    return array;
}

static void compare_first_step(const char *name, const char *text, sundog_program *program)
{
    sundog_run *reference;
    SUCCEEDS(sundog_run_create(context, program,
                               &(sundog_run_options){.reference = true, .allow = SUNDOG_ALLOW_NAN},
                               &reference));
    SUCCEEDS(sundog_run_advance(reference, 0));
    lender_t lender;
    lender_create(&lender, program, LENDS_TO_CALLS);
    sundog_call_array arrays[MOST_LOANS];
    sundog_value scalars[program->checked.scalars.count];
    sundog_call_arguments arguments = {
        .scalars = scalars, .arrays = arrays, .array_count = lender.options.array_count};
    for (int n = 0; n < arguments.array_count; n++) {
        double *values = values_of(reference, &lender, n);
        lender_put(&lender, n, values);
        arrays[n] = as_argument(&lender.arrays[n]);
        free(values);
    }
    FOR_EACH (scalar, program->checked.scalars) {
        scalars[arguments.scalar_count].name = scalar->name;
        if (scalar->declared)
            SUCCEEDS(sundog_run_get_scalar(reference, scalar->name,
                                           &scalars[arguments.scalar_count++].value));
    }
    SUCCEEDS(call(name, text, arguments));
    SUCCEEDS(sundog_run_advance(reference, 1));
    for (int n = 0; n < arguments.array_count; n++) {
        double *values = values_of(reference, &lender, n);
        lender_check(&lender, n, values);
        free(values);
    }
    for (int n = 0; n < arguments.scalar_count; n++) {
        double wanted;
        SUCCEEDS(sundog_run_get_scalar(reference, scalars[n].name, &wanted));
        CHECK(wanted == scalars[n].value ||
              (wanted != wanted && scalars[n].value != scalars[n].value));
    }
    lender_destroy(&lender);
    sundog_run_destroy(reference);
}

static void check_series(const char *name)
{
    series_t series;
    CHECK(series_read(name, &series));
    for (int seed = series.first; seed < series.first + series.count; seed++) {
        char own_name[64];
        snprintf(own_name, sizeof(own_name), "%s:%d", family_name(series.family), seed);
        for (int attempt = 1, done = false; !done; attempt++) {
            CHECK(attempt <= MOST_ATTEMPTS);
            char *text = random_program(series.family, seed, attempt, &(test_case_t){0});
            sundog_program *program;
            SUCCEEDS(sundog_program_create(&program));
            done = !sundog_program_load_text(program, "model", text) &&
                   !program->checked.point_lists.count &&
                   sundog_program_field_count(program) <= MOST_LOANS;
            if (done) {
                fprintf(stderr, "    %s\n", own_name);
                random_seed(seed);
                compare_first_step(own_name, text, program);
            }
            sundog_program_destroy(program);
            free(text);
        }
    }
}

static void random_programs(void)
{
    static const char *const usual[] = {"general:1:4", "sweeps:1", "solvers:1", "lookups:1",
                                        "grids:1"};
    if (rank_count > 1)
        return;
    if (getenv("SUNDOG_TEST_SERIES"))
        check_series(getenv("SUNDOG_TEST_SERIES"));
    for (int n = 0; n < COUNT(usual) && !getenv("SUNDOG_TEST_SERIES"); n++)
        check_series(usual[n]);
}

/* ---- Columns ---- */

enum { LEVELS = 5, TRACERS = 2, WIDEST = 40, THREADS = 3 };

/* The array of q is one level shorter than its field. */
static const char COLUMNS[] =
    "param n = 1; grid n, 1, 6; axis g = 2; scalar gain, total\n"
    "field q[i, j, k, g], flux\n"
    "step {\n"
    "    on k[0] { flux = 0 }\n"
    "    forward { on k[1:] { flux = flux[k-1] + gain * sum(q, g)[k-1] } }\n"
    "    on k[:-1] { q = q + flux[k+1] }\n"
    "    on k[-1] { total = sum(flux) }\n"
    "}\n";

/* The columns from `first` of arrays that have `width`. */
static void call_columns(double *q, double *flux, int width, int first, int count)
{
    sundog_value scalars[] = {{"gain", count}, {"total", -1}};
    const sundog_call_array arrays[] = {
        {"q",
         q,
         SUNDOG_F64,
         {-first},
         {width, 1, LEVELS, TRACERS, 1, 1},
         {1, 0, width, (ptrdiff_t)width * LEVELS}},
        {"flux", flux, SUNDOG_F64, {-first}, {width, 1, LEVELS + 1, 1, 1, 1}, {1, 0, width}}};
    for (int n = 0; n < LEVELS * TRACERS; n++)
        for (int i = first; i < first + count; i++)
            q[n * width + i] = i;
    SUCCEEDS(call("columns", COLUMNS,
                  (sundog_call_arguments){&(sundog_value){"n", count}, 1, scalars, 2, arrays, 2}));
    double total = 0;
    for (int i = first; i < first + count; i++) {
        total += flux[LEVELS * width + i];
        for (int n = 0; n < LEVELS * TRACERS; n++)
            CHECK(q[n * width + i] == i + (n % LEVELS + 1.0) * count * TRACERS * i);
    }
    CHECK(scalars[1].value == total);
}

static void an_array_may_lack_a_level(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(pages + page, page, PROT_NONE) == 0);
    double flux[WIDEST * (LEVELS + 1)];
    for (int count = WIDEST; count > 0; count -= 13)
        call_columns((double *)(pages + page) - (ptrdiff_t)count * LEVELS * TRACERS, flux, count, 0,
                     count);
    munmap(pages, 2 * page);
}

static double shared_q[THREADS * WIDEST * LEVELS * TRACERS],
    shared_flux[THREADS * WIDEST * (LEVELS + 1)];

static void *call_own_columns(void *number)
{
    for (int turn = 0; turn < 200; turn++)
        call_columns(shared_q, shared_flux, THREADS * WIDEST, *(int *)number * WIDEST,
                     WIDEST - turn % 2);
    return NULL;
}

static void threads_share_arrays(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int n = 0; n < THREADS; n++) {
        numbers[n] = n;
        CHECK(pthread_create(&threads[n], NULL, call_own_columns, &numbers[n]) == 0);
    }
    for (int n = 0; n < THREADS; n++)
        CHECK(pthread_join(threads[n], NULL) == 0);
}

static void long_calls_are_shared(void)
{
    enum { WIDE = 20011 };
    static double q[WIDE * LEVELS * TRACERS], flux[WIDE * (LEVELS + 1)];
    call_columns(q, flux, WIDE, 5, WIDE - 7);
}

/* ---- Mistakes ---- */

static void wrong_calls_change_nothing(void)
{
    static const char text[] =
        "param n = 4; require n < 9, \"too wide\"; grid n, 1; field a, b; scalar s\n"
        "step { a = a + b; require s == 0, \"not zero\" }";
    double data[] = {1, 2, 3, 4, 5, 6, 7, 8};
    sundog_call_array arrays[] = {{"a", data, SUNDOG_F64, .size = {4, 1, 1, 1, 1, 1}, {1}},
                                  {"b", data + 3, SUNDOG_F64, .size = {4, 1, 1, 1, 1, 1}, {1}}};
    sundog_value n = {"n", 4}, s = {"s", 0};
    const sundog_call_arguments arguments = {&n, 1, &s, 1, arrays, 2};
    IS_WRONG(call("wrong", text, arguments), "'a', which is written, overlaps that of 'b'");
    arrays[1].data = NULL;
    IS_WRONG(call("wrong", text, arguments), "the data of 'b' is NULL");
    arrays[1].data = data + 4;
    arrays[1].size[2] = 2;
    IS_WRONG(call("wrong", text, arguments), "2 points along k, which the field lacks");
    arrays[1].size[2] = 1;
    arrays[1].type = SUNDOG_F32;
    IS_WRONG(call("wrong", text, arguments), "'b' is f64, and its array is f32");
    arrays[1].type = SUNDOG_F64;
    arrays[1].field = "c";
    IS_WRONG(call("wrong", text, arguments), "'c'");
    arrays[1].field = "b";
    n.value = 9;
    IS_WRONG(call("wrong", text, arguments), "too wide");
    IS_WRONG(call("wrong", text, arguments), "too wide");
    CHECK(data[0] == 1 && data[3] == 4);

    n.value = 4;
    s.value = 1;
    FAILS(call("wrong", text, arguments), "not zero");
    s.value = 0;
    SUCCEEDS(call("wrong", text, arguments));
    CHECK(data[0] == 11 && data[3] == 20);
}

int main(void)
{
    const test_t tests[] = {TEST(random_programs), TEST(an_array_may_lack_a_level),
                            TEST(threads_share_arrays), TEST(long_calls_are_shared),
                            TEST(wrong_calls_change_nothing)};
    char *compiler;
    CHECK(asprintf(&compiler, "%s/tests/programs/quick-cc", getenv("srcdir")) > 0);
    setenv("SUNDOG_CC", compiler, 0);
    free(compiler);
    return harness_run(tests, COUNT(tests));
}
