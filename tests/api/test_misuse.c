/* Wrong calls are refused with a reason, and do no harm. This host model starts MPI itself. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/harness.h"
#include "tests/api/stages.h"

static const char text[] = "param size = 6\nscalar gain = 1\ngrid size, 4\nfield a, row[i]\n"
                           "step { a = a + gain }\nreport total = sum(a)\n";

static void null_pointers(void)
{
    sundog_run *run;
    double value;
    char *plan;
    IS_WRONG(sundog_program_create(NULL), "NULL");
    IS_WRONG(sundog_program_set(NULL, "size", 1), "NULL");
    IS_WRONG(sundog_program_add_stage(NULL, NULL), "NULL");
    IS_WRONG(sundog_program_load(NULL, "model"), "NULL");
    IS_WRONG(sundog_program_plan(NULL, NULL, &plan), "NULL");
    IS_WRONG(sundog_context_create(NULL, NULL), "NULL");
    IS_WRONG(sundog_context_agree(NULL, SUNDOG_OK), "NULL");
    IS_WRONG(sundog_run_create(NULL, NULL, NULL, &run), "NULL");
    IS_WRONG(sundog_run_create(context, NULL, NULL, &run), "`program` is NULL");
    IS_WRONG(sundog_run_advance(NULL, 1), "NULL");
    IS_WRONG(sundog_run_wait(NULL), "NULL");
    IS_WRONG(sundog_run_reports(NULL, &value), "NULL");
    IS_WRONG(sundog_run_get_scalar(NULL, "gain", &value), "NULL");
    IS_WRONG(sundog_run_set_scalar(NULL, "gain", 1), "NULL");
    IS_WRONG(sundog_run_get_field(NULL, "a", NULL, NULL, &value), "NULL");
    IS_WRONG(sundog_run_set_field(NULL, "a", NULL, NULL, &value), "NULL");
    IS_WRONG(sundog_run_read(NULL, "a", "in.nc", "a"), "NULL");
    IS_WRONG(sundog_run_write(NULL, "out.nc"), "NULL");
    CHECK(sundog_program_field_count(NULL) == 0 && !sundog_program_report_name(NULL, 0));
    sundog_run_destroy(NULL);
    sundog_program_destroy(NULL);
    SUCCEEDS(sundog_context_destroy(NULL));
}

static void calls_out_of_order(void)
{
    sundog_program *program;
    sundog_run *run;
    sundog_context *second;
    sundog_stage stage = stage_plain(SCALE);
    int shape[3];
    SUCCEEDS(sundog_program_create(&program));
    IS_WRONG(sundog_run_create(context, program, NULL, &run), "not been loaded");
    IS_WRONG(sundog_program_field_shape(program, "a", shape), "not been loaded");
    SUCCEEDS(sundog_program_load_text(program, "model", text));
    IS_WRONG(sundog_program_load_text(program, "model", text), "only once");
    IS_WRONG(sundog_program_set(program, "size", 8), "loaded");
    IS_WRONG(sundog_program_add_stage(program, &stage), "loaded");
    IS_WRONG(sundog_context_create(NULL, &second), "one context");
    IS_WRONG(sundog_run_create(context, program, &(sundog_run_options){.blocks = {-1, 1}}, &run),
             "at least one block");
    SUCCEEDS(sundog_run_create(context, program, NULL, &run));
    IS_WRONG(sundog_context_destroy(context), "runs must be destroyed");

    /* The run keeps its program, whose memory another would otherwise take. */
    sundog_program_destroy(program);
    program = program_from("grid 3, 3\nfield other\nreport none = 0\n", NULL, 0);
    SUCCEEDS(sundog_run_set_scalar(run, "gain", 2));
    SUCCEEDS(sundog_run_advance(run, 1));
    CHECK(model_report((model_t){program, run}) == 2 * 6 * 4);
    model_destroy((model_t){program, run});
}

static void bad_stages(void)
{
    static const struct {
        sundog_access access;
        const char *words;
    } faults[] = {
        {{.mode = SUNDOG_WRITE}, "name of a field"},
        {{.field = "b"}, "needs a mode"},
        {{.field = "b", .mode = SUNDOG_READ, .before = {-1}}, "access extent"},
        {{.field = "b", .mode = SUNDOG_WRITE, .after = {0, 1}}, "along i and j must be 0"},
        {{.field = "a", .mode = SUNDOG_WRITE}, "two accesses"},
    };
    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    sundog_stage good = stage_plain(SCALE), bad = good;
    for (int n = 0; n < COUNT(faults); n++) {
        bad.accesses = (sundog_access[]){good.accesses[0], faults[n].access};
        IS_WRONG(sundog_program_add_stage(program, &bad), faults[n].words);
    }
    bad = good;
    bad.name = "two words";
    IS_WRONG(sundog_program_add_stage(program, &bad), "needs a name");
    bad = good;
    bad.cpu = bad.cuda = bad.opencl = NULL;
    IS_WRONG(sundog_program_add_stage(program, &bad), "needs a CPU function");
    SUCCEEDS(sundog_program_add_stage(program, &good));
    IS_WRONG(sundog_program_add_stage(program, &good), "already");
    sundog_program_destroy(program);
}

static void bad_arguments_leave_the_run_sound(void)
{
    model_t model = model_create(text, NULL, 0, (sundog_run_options){0});
    sundog_run *run = model.run;
    double values[6 * 4] = {0};
    IS_WRONG(sundog_run_advance(run, -1), "-1 steps");
    IS_WRONG(sundog_run_reports(run, NULL), "NULL");
    IS_WRONG(sundog_run_set_scalar(run, "nonesuch", 1), "nonesuch");
    IS_WRONG(sundog_run_set_scalar(run, "size", 1), "size");
    IS_WRONG(sundog_run_get_scalar(run, "a", values), "'a'");
    IS_WRONG(sundog_run_get_field(run, "gain", NULL, NULL, values), "gain");
    IS_WRONG(sundog_run_get_field(run, "a", NULL, NULL, NULL), "NULL");
    IS_WRONG(sundog_run_get_field(run, "a", (int[]){-1, 0, 0}, (int[]){2, 2, 1}, values),
             "along i");
    IS_WRONG(sundog_run_set_field(run, "a", (int[]){0, 3, 0}, (int[]){2, 2, 1}, values), "along j");
    IS_WRONG(sundog_run_set_field(run, "a", (int[]){0, 0, 0}, (int[]){2, 2, 2}, values), "along k");
    IS_WRONG(sundog_run_get_field(run, "row", (int[]){0, 0, 0}, (int[]){6, 4, 1}, values),
             "along j");
    IS_WRONG(sundog_run_read(run, "a", "in.nc", NULL), "NULL");
    IS_WRONG(sundog_run_write(run, NULL), "NULL");

    /* One rank's mistake is every rank's. */
    IS_WRONG(
        sundog_run_get_field(run, rank == rank_count - 1 ? "nonesuch" : "a", NULL, NULL, values),
        "nonesuch");

    if (rank_count > 1) {
        const char *words = "different arguments";
        IS_WRONG(sundog_run_get_field(run, rank ? "a" : "row", NULL, NULL, values), words);
        IS_WRONG(sundog_run_set_field(run, "a", (int[]){rank, 0, 0}, NULL, values), words);
        IS_WRONG(sundog_run_set_scalar(run, "gain", rank), words);
        IS_WRONG(rank ? sundog_run_reports(run, values) : sundog_run_wait(run), "different calls");
    }

    /* The host model's own messages pass while Sundog's are under way. */
    SUCCEEDS(sundog_run_advance(run, 5));
    int ranks = 1;
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(ranks == rank_count);
    CHECK(model_report(model) == 6 * 4 * 5);
    model_destroy(model);
}

/* ---- Host arrays ---- */

enum { NX = 12, NY = 4 };

static const char wrapped_text[] = "grid 12, 4\nperiodic i\nscalar gain = 1\nfield a, b, c\n"
                                   "step { b = a[i+1] + gain }\nreport total = sum(b)\n";

static double memory[2][NY][NX + 2];
static sundog_host_array arrays[2];

/* Sound options, on bands along i, for a test to spoil. */
static sundog_run_options sound_options(void)
{
    for (int n = 0; n < 2; n++)
        arrays[n] = (sundog_host_array){n ? "b" : "a", memory[n], .before = {1}, .after = {1},
                                        .stride = {1, NX + 2}};
    return (sundog_run_options){.share_begin = {NX * rank / rank_count, 0},
                                .share_end = {NX * (rank + 1) / rank_count, NY},
                                .arrays = arrays,
                                .array_count = 2};
}

/* Only the last rank makes the mistake. */
#define REFUSED(mistake, words)                                                                    \
    do {                                                                                           \
        sundog_run_options options = sound_options();                                              \
        if (rank == rank_count - 1)                                                                \
            (void)(mistake);                                                                       \
        IS_WRONG(sundog_run_create(context, program, &options, &run), words);                      \
    } while (0)

static void bad_arrays(void)
{
    sundog_program *program = program_from(wrapped_text, NULL, 0);
    sundog_run *run;
    bool alone = rank_count == 1;
    const char *differ = "the ranks wrap different fields";
    REFUSED(arrays[1].data = NULL, "the data of 'b' is NULL");
    REFUSED(arrays[1].data = (char *)memory[1] + 4, "not aligned");
    REFUSED(arrays[1].type = SUNDOG_F32, "'b' is f64, and its array is f32");
    REFUSED(arrays[1].type = 7, "'b' is f64");
    REFUSED(arrays[1].size[1] = NY + 1, "has 5 points along j");
    REFUSED(arrays[1].before[0] = -1, "a halo of -1");
    REFUSED(arrays[1].stride[1] = 2, "make its elements overlap");
    REFUSED(arrays[1].stride[1] = PTRDIFF_MIN, "the strides of the array of 'b'");
    REFUSED(arrays[1].data = memory[0], "the arrays of 'a' and 'b' overlap");
    REFUSED(arrays[1].data = &memory[0][NY - 1][1], "the arrays of 'a' and 'b' overlap");
    REFUSED(arrays[1].nproma = -4, "blocks of -4");
    REFUSED((arrays[1].nproma = 3, arrays[1].size[1] = 2), "too few");
    REFUSED(arrays[1].on_gpu = true, "the array of 'b' is");
    REFUSED(arrays[1].field = "a", alone ? "two arrays" : differ);
    REFUSED(arrays[1].field = "nonesuch", alone ? "nonesuch" : differ);
    REFUSED(arrays[1].field = NULL, alone ? "needs the name of a field" : differ);
    REFUSED(options.arrays = NULL, alone ? "`arrays` is NULL" : differ);
    REFUSED(options.array_count = -1, alone ? "negative" : differ);
    REFUSED(options.reference = true, alone ? "reference" : "different options");
    REFUSED(options.share_end[0]++, "rank");
    REFUSED(options.share_end[0]--, "subdomain");
    if (!alone) {
        REFUSED(options.array_count = 0, differ);
        REFUSED(options.share_begin[0]--, "rank");
        sundog_run_options options = {.arrays = arrays, .array_count = 2};
        IS_WRONG(sundog_run_create(context, program, &options, &run), "each rank's subdomain");
    }
    sundog_program_destroy(program);

    SUCCEEDS(sundog_program_create(&program));
    SUCCEEDS(sundog_program_read_mesh(program, "icosahedron:0"));
    SUCCEEDS(sundog_program_load_text(program, "model", "mesh 1\nfield a[cell], b[cell]\n"));
    sound_options();
    arrays[0].on_gpu = true;
    IS_WRONG(sundog_run_create(context, program,
                               &(sundog_run_options){.arrays = arrays, .array_count = 2}, &run),
             "on a mesh it must be in main memory");
    IS_WRONG(sundog_program_use_kernels(program, "kernels"), "before it is loaded");
    IS_WRONG(sundog_program_compile(program, NULL), "no folder");
    sundog_program_destroy(program);
}

static void arrays_out_of_turn(void)
{
    model_t model = model_create(wrapped_text, NULL, 0, sound_options());
    sundog_run *run = model.run;
    double values[NX * NY] = {0};
    const char *held = "the caller holds the array of";
    IS_WRONG(sundog_run_acquire(NULL, "a", SUNDOG_READ), "NULL");
    IS_WRONG(sundog_run_release(NULL, "a"), "NULL");
    IS_WRONG(sundog_run_advance(run, 1), held);
    IS_WRONG(sundog_run_reports(run, values), held);
    IS_WRONG(sundog_run_get_field(run, "a", NULL, NULL, values), held);
    IS_WRONG(sundog_run_set_field(run, "a", NULL, NULL, values), held);
    IS_WRONG(sundog_run_write(run, "unused.nc"), held);
    IS_WRONG(sundog_run_save(run, "unused.nc"), held);
    IS_WRONG(sundog_run_restore(run, "unused.nc"), held);
    IS_WRONG(sundog_run_acquire(run, "a", SUNDOG_READ), "already the caller's");
    IS_WRONG(sundog_run_acquire(run, NULL, SUNDOG_READ), "already the caller's");
    IS_WRONG(sundog_run_release(run, "c"), "'c' wraps no array");
    IS_WRONG(sundog_run_release(run, "nonesuch"), "nonesuch");
    SUCCEEDS(sundog_run_set_scalar(run, "gain", 3));
    SUCCEEDS(sundog_run_release(run, "a"));
    IS_WRONG(sundog_run_release(run, "a"), "already Sundog's");
    IS_WRONG(sundog_run_advance(run, 1), "the array of 'b'");
    SUCCEEDS(sundog_run_release(run, NULL));
    IS_WRONG(sundog_run_release(run, NULL), "already Sundog's");
    IS_WRONG(sundog_run_acquire(run, "a", 0), "needs a mode");
    if (rank_count > 1) {
        IS_WRONG(sundog_run_acquire(run, rank ? "a" : "b", SUNDOG_READ), "different arguments");
        IS_WRONG(sundog_run_acquire(run, "a", rank ? SUNDOG_READ : SUNDOG_WRITE), "different");
        IS_WRONG(rank ? sundog_run_acquire(run, "a", SUNDOG_READ) : sundog_run_advance(run, 1),
                 "different calls");
        IS_WRONG(rank ? sundog_run_release(run, NULL) : sundog_run_wait(run), "different calls");
    }
    SUCCEEDS(sundog_run_advance(run, 1));
    CHECK(model_report(model) == 3 * NX * NY);
    model_destroy(model);

    model = model_create(wrapped_text, NULL, 0, (sundog_run_options){0});
    IS_WRONG(sundog_run_acquire(model.run, "a", SUNDOG_READ), "wraps no arrays");
    model_destroy(model);
}

/* Both runs only read `a`, and both write `b`. On several ranks, only the last has one array. */
static void two_runs_on_one_array(void)
{
    static double own[NY][NX + 2];
    model_t first = model_create(wrapped_text, NULL, 0, sound_options());
    sundog_run_options options = sound_options();
    if (rank < rank_count - 1)
        arrays[1].data = own;
    model_t second = model_create(wrapped_text, NULL, 0, options);
    memset(memory, 0, sizeof(memory));
    SUCCEEDS(sundog_run_release(first.run, NULL));
    IS_WRONG(sundog_run_release(second.run, NULL), "another run has the array of 'b'");
    SUCCEEDS(sundog_run_release(second.run, "a"));
    SUCCEEDS(sundog_run_acquire(first.run, "b", SUNDOG_READ_WRITE));
    SUCCEEDS(sundog_run_release(second.run, "b"));
    SUCCEEDS(sundog_run_advance(second.run, 1));
    CHECK(model_report(second) == NX * NY);
    IS_WRONG(sundog_run_release(first.run, "b"), "another run has the array of 'b'");
    model_destroy(second);
    SUCCEEDS(sundog_run_release(first.run, "b"));

    /* This run would fill the halo of `a` by another rule. */
    second = model_create("grid 12, 4\nfield a, b\nboundary a: 0\nstep { b = a[i+1] }\n", NULL, 0,
                          sound_options());
    IS_WRONG(sundog_run_release(second.run, "a"), "another run has the array of 'a'");
    model_destroy(first);
    SUCCEEDS(sundog_run_release(second.run, NULL));
    model_destroy(second);
}

int main(void)
{
    int threading;
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threading);
    IS_WRONG(sundog_context_create(&(sundog_context_options){.device = 99}, &context), "device");

    /* Two contexts in turn. */
    const test_t tests[] = {TEST(null_pointers),      TEST(calls_out_of_order),
                            TEST(bad_stages),         TEST(bad_arrays),
                            TEST(arrays_out_of_turn), TEST(two_runs_on_one_array)};
    int status = harness_run(tests, COUNT(tests));
    status |= harness_run(&(test_t)TEST(bad_arguments_leave_the_run_sound), 1);

    MPI_Finalize();
    IS_WRONG(sundog_context_create(NULL, &context), "MPI has ended");
    return status;
}
