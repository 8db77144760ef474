/* The stage check names each way in which a stage can depart from its description, and sound stages
 * do not notice it. */
#include "runtime/machine/opencl.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/api/harness.h"
#include "tests/api/stages.h"

typedef enum fault {
    READS_TOO_FAR,
    READS_FAR_AWAY,
    READS_TOO_FAR_AT_ONE_POINT,
    ONLY_COMPARES_WHAT_IS_TOO_FAR,
    READS_A_CORNER,
    READS_ANOTHER_LEVEL,
    READS_ITS_OUTPUT,
    WRITES_ITS_INPUT,
    WRITES_PAST_ITS_BLOCK,
    SKIPS_A_POINT,
    READS_TOO_FAR_AND_COUNTS,
    READS_TOO_FAR_AND_STOPS_AT_NAN,
    DEPENDS_ON_ITS_BLOCK, /* which only the full check finds */
    FAULT_COUNT
} fault_t;

static const char *const WORDS[FAULT_COUNT] = {
    [READS_TOO_FAR] = "the CPU function of the stage 'mine' reads a[i+2, j, k], further than",
    [READS_FAR_AWAY] = "reads a[i, j-9, k], further",
    [READS_TOO_FAR_AT_ONE_POINT] = "a[i-2, j, k], further than it declares, at i = 5, j = 3, k = 1",
    [ONLY_COMPARES_WHAT_IS_TOO_FAR] = "reads a[i, j+2, k], further",
    [READS_A_CORNER] = "reads a[i+1, j-1, k], though it declares no_corners",
    [READS_ANOTHER_LEVEL] = "reads a[i, j, k+1], further",
    [READS_ITS_OUTPUT] = "reads b[i, j, k], which it declares SUNDOG_WRITE",
    [WRITES_ITS_INPUT] = "writes a[i, j, k], which it declares SUNDOG_READ",
    [WRITES_PAST_ITS_BLOCK] = "writes b[i+1, j, k], outside its block",
    [SKIPS_A_POINT] =
        "leaves b[i, j, k] unwritten, though it declares SUNDOG_WRITE, at i = 5, j = 3",
    [READS_TOO_FAR_AND_COUNTS] = "reads a[i+2, j, k], further",
    [READS_TOO_FAR_AND_STOPS_AT_NAN] = "reads a[i+2, j, k], further",
    [DEPENDS_ON_ITS_BLOCK] = "and in a wider block"};

#define A(di, dj, dk) SUNDOG_AT(double, block->arrays[0], i + (di), j + (dj), k + (dk))
#define B(di) SUNDOG_AT(double, block->arrays[1], i + (di), j, k)

static void compute_point(const sundog_block *block, int i, int j, int k)
{
    static _Atomic int count;
    bool chosen = i == 5 && j == 3 && k == 1;
    double sound = A(-1, 0, 0) + A(0, 1, 0);
    switch (*(const fault_t *)block->user_data) {
    case READS_TOO_FAR: B(0) = sound + A(2, 0, 0); break;
    case READS_FAR_AWAY: B(0) = sound + A(0, -9, 0); break;
    case READS_TOO_FAR_AT_ONE_POINT: B(0) = chosen ? A(-2, 0, 0) : sound; break;
    case ONLY_COMPARES_WHAT_IS_TOO_FAR: B(0) = A(0, 2, 0) > 1e6 ? 0 : sound; break;
    case READS_A_CORNER: B(0) = sound + A(1, -1, 0); break;
    case READS_ANOTHER_LEVEL: B(0) = sound + A(0, 0, 1); break;
    case READS_ITS_OUTPUT: B(0) = 2 * B(0) + sound; break;
    case WRITES_ITS_INPUT: A(0, 0, 0) = B(0) = 0.5; break;
    case WRITES_PAST_ITS_BLOCK: B(1) = B(0) = sound; break;
    case SKIPS_A_POINT: B(0) = chosen ? B(0) : sound; break;
    case READS_TOO_FAR_AND_COUNTS: B(0) = A(2, 0, 0) + count++; break;
    case READS_TOO_FAR_AND_STOPS_AT_NAN: isnan(B(0) = A(2, 0, 0)) ? exit(1) : (void)0; break;
    default: B(0) = sound + block->begin[0];
    }
}

static int faulty(const sundog_block *block)
{
    for (int k = block->begin[2]; k < block->end[2]; k++)
        for (int j = block->begin[1]; j < block->end[1]; j++)
            for (int i = block->begin[0]; i < block->end[0]; i++)
                compute_point(block, i, j, k);
    return 0;
}

static const sundog_run_options FIRST_CALL = {0}, EVERY_CALL = {.check_stages = true};

static void fails_in(const char *text, sundog_stage stage, sundog_run_options options,
                     const char *words)
{
    stage.name = "mine";
    model_t model = model_create(text, &stage, 1, options);
    sundog_status status = sundog_run_advance(model.run, 1);
    FAILS(status ? status : sundog_run_wait(model.run), words);
    model_destroy(model);
}

static const char SMALL[] = "grid 18, 8, 2\nperiodic i, j\nscalar gain = 2, offset = 0\n"
                            "field a, b\ninit { a = i + j / 8 }\nstep { mine }\n";

static sundog_stage faulty_stage(fault_t *fault)
{
    static const sundog_access accesses[] = {
        {.field = "a", .mode = SUNDOG_READ, .before = {1, 1}, .after = {1, 1}, .no_corners = true},
        {.field = "b", .mode = SUNDOG_WRITE}};
    return (sundog_stage){"mine", accesses, 2, .cpu = faulty, .user_data = fault};
}

static void each_fault_is_named(void)
{
    for (fault_t fault = 0; fault < FAULT_COUNT; fault++) {
        if (fault != READS_TOO_FAR_AND_COUNTS && fault != READS_TOO_FAR_AND_STOPS_AT_NAN)
            fails_in(SMALL, faulty_stage(&fault), EVERY_CALL, WORDS[fault]);
        if (fault != DEPENDS_ON_ITS_BLOCK)
            fails_in(SMALL, faulty_stage(&fault), (sundog_run_options){.blocks = {1, 1}},
                     WORDS[fault]);
    }
}

static void the_first_call_is_checked_unless_allowed(void)
{
    sundog_stage stage = faulty_stage(&(fault_t){READS_A_CORNER});
    fails_in("grid 700, 500, 2\nperiodic i, j\nfield a, b\nstep { mine }\n", stage, FIRST_CALL,
             "SUNDOG_ALLOW_UNCHECKED_STAGES");
    fails_in(SMALL, stage, (sundog_run_options){.reference = true}, WORDS[READS_A_CORNER]);
    model_t model = model_create(
        SMALL, &stage, 1,
        (sundog_run_options){.reference = true, .allow = SUNDOG_ALLOW_UNCHECKED_STAGES});
    SUCCEEDS(sundog_run_advance(model.run, 1));
    model_destroy(model);
}

/* ---- On a mesh ---- */

typedef enum { KEEPS_TO_NEIGHBOURS, HOPS_TWICE, USES_ANOTHER_TABLE, USES_EMPTY_SLOTS } mesh_fault_t;

static int smooth(const sundog_block *block)
{
    mesh_fault_t fault = *(const mesh_fault_t *)block->user_data;
    sundog_array table = block->neighbours[0];
    for (int i = block->begin[0]; i < block->end[0]; i++)
        for (int k = block->begin[2], j = 0; k < block->end[2]; k++) {
            B(0) = A(0, 0, 0);
            for (int slot = 0; slot < table.stride[0]; slot++) {
                int other = SUNDOG_AT(int, table, i, slot, 0);
                if (other >= 0 && fault == HOPS_TWICE)
                    other = SUNDOG_AT(int, table, other, 0, 0);
                if (other >= 0 || fault == USES_EMPTY_SLOTS)
                    B(0) += SUNDOG_AT(double, block->arrays[fault == USES_ANOTHER_TABLE ? 2 : 0],
                                      other, 0, k);
            }
        }
    return 0;
}

#if SUNDOG_HAVE_OPENCL
/* Its buffers are mapped, so that the same loops can serve. */
static int smooth_on_opencl(const sundog_block *block)
{
    const sundog_array given[] = {block->arrays[0], block->arrays[1], block->arrays[2],
                                  block->neighbours[0]};
    sundog_array mapped[COUNT(given)];
    for (int n = 0; n < COUNT(given); n++) {
        size_t size = 0;
        clGetMemObjectInfo(given[n].data, CL_MEM_SIZE, sizeof(size), &size, NULL);
        mapped[n] = given[n];
        mapped[n].data =
            clEnqueueMapBuffer(block->stream, given[n].data, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               size, 0, NULL, NULL, NULL);
    }
    sundog_block on_host = *block;
    on_host.arrays = mapped;
    on_host.neighbours = mapped + 3;
    smooth(&on_host);
    for (int n = 0; n < COUNT(given); n++)
        clEnqueueUnmapMemObject(block->stream, given[n].data, mapped[n].data, 0, NULL, NULL);
    return clFinish(block->stream);
}
#else
#define smooth_on_opencl NULL
#endif

static void faults_on_a_mesh(void)
{
    static const char text[] = "mesh 2\nfield a[vertex, k], b[vertex, k], c[vertex, k]\n"
                               "init { a = vertex + k; c = vertex }\nstep { mine }\n";
    static const sundog_access accesses[] = {{"a", SUNDOG_READ, .neighbours = "vertices_of_vertex"},
                                             {"b", .mode = SUNDOG_WRITE},
                                             {"c", .mode = SUNDOG_READ}};
    static const char *const words[] = {
        [HOPS_TWICE] = "reads a[k] at another element than the neighbours that it declares",
        [USES_ANOTHER_TABLE] = "reads c[k] at another element, though it declares no neighbours",
        [USES_EMPTY_SLOTS] = "through an empty slot, at some vertex"};
    mesh_fault_t fault = KEEPS_TO_NEIGHBOURS;
    sundog_stage stage = {"mine", accesses, 3, .cpu = smooth, .user_data = &fault};
    model_t usual = model_create(text, &stage, 1, (sundog_run_options){.reference = true});
    SUCCEEDS(sundog_run_advance(usual.run, 1));
    if (device == SUNDOG_DEVICE_OPENCL) {
        stage.opencl = smooth_on_opencl;
        stage.cpu = NULL;
    }
    const sundog_run_options ways[] = {{.blocks = {2, 1}}, EVERY_CALL};
    for (int n = 0; n < COUNT(ways); n++) {
        model_t checked = model_create(text, &stage, 1, ways[n]);
        SUCCEEDS(sundog_run_advance(checked.run, 1));
        models_check_same(usual, checked);
        model_destroy(checked);
    }
    model_destroy(usual);
    for (fault = HOPS_TWICE; fault <= USES_EMPTY_SLOTS; fault++) {
        fails_in(text, stage, (sundog_run_options){.blocks = {1, 1}}, words[fault]);
        fails_in(text, stage, EVERY_CALL, words[fault]);
    }
}

/* ---- Stages with state ---- */

static _Atomic int calls, points;

/* Its results depend on whether the number of the call is even. */
static int alternate(const sundog_block *block)
{
    int sign = calls++ % 2 ? -1 : 1;
    for (int k = block->begin[2]; k < block->end[2]; k++)
        for (int j = block->begin[1]; j < block->end[1]; j++)
            for (int i = block->begin[0]; i < block->end[0]; i++)
                B(0) = sign;
    fputc('x', block->user_data);
    return fflush(block->user_data);
}

static void state_is_left_alone(void)
{
    static const sundog_access accesses[] = {{"a", .mode = SUNDOG_READ},
                                             {"b", .mode = SUNDOG_WRITE}};
    FILE *log = tmpfile();
    const sundog_stage stage = {"mine", accesses, 2, .cpu = alternate, .user_data = log};
    calls = 0;
    model_t model = model_create("grid 60, 50\nfield a, b\nstep { mine }\nreport r = minval(b)\n",
                                 &stage, 1, (sundog_run_options){.blocks = {1, 1}});
    SUCCEEDS(sundog_run_advance(model.run, 3));
    CHECK(model_report(model) == 1 && calls == 3 && ftell(log) == 3);
    model_destroy(model);
    fclose(log);
}

static int count_points(const sundog_block *block)
{
    if (!block->begin[0] && !block->begin[1])
        calls++;
    points += (block->end[0] - block->begin[0]) * (block->end[1] - block->begin[1]);
    return 0;
}

/* On a GPU too, and though an input has NaNs. */
static void each_point_is_computed_once(void)
{
    sundog_stage stage = stage_with(&(behaviour_t){LOPSIDED, count_points});
    calls = points = 0;
    model_t model =
        model_create("grid 260, 150\nperiodic i, j\nscalar gain = 2, offset = 0\nfield a, b\n"
                     "init { a = i == 3 ? sqrt(-1 - j) : i }\nstep { lopsided }\n",
                     &stage, 1, (sundog_run_options){.allow = SUNDOG_ALLOW_NAN});
    SUCCEEDS(sundog_run_advance(model.run, 2));
    SUCCEEDS(sundog_run_wait(model.run));
    CHECK(calls == (rank == 0 ? 2 : 0) && (rank_count > 1 || points == 2 * 260 * 150));
    model_destroy(model);
}

/* ---- On a GPU ---- */

static void a_function_for_the_gpu_alone(void)
{
    if (skipped_if(device == SUNDOG_DEVICE_CPU, "it needs a GPU"))
        return;
    sundog_stage stage = stage_plain(LOPSIDED);
    sundog_access accesses[] = {stage.accesses[0], stage.accesses[1]};
    accesses[0].before[0]--;
    stage.accesses = accesses;
    stage.cpu = NULL;
    fails_in(SMALL, stage, FIRST_CALL, "reads a[i-2, j, k], further than it declares");

    /* A NaN is never the larger of two values. */
    stage = stage_plain(LARGER);
    accesses[0] = (sundog_access){.field = "a", .mode = SUNDOG_READ};
    stage.accesses = accesses;
    stage.cpu = NULL;
    fails_in(SMALL, stage, FIRST_CALL, "reads a[i+1, j, k], further than it declares");
}

static int triple(const sundog_block *block)
{
    for (int k = block->begin[2]; k < block->end[2]; k++)
        for (int j = block->begin[1]; j < block->end[1]; j++)
            for (int i = block->begin[0]; i < block->end[0]; i++)
                B(0) = 3 * A(0, 0, 0);
    return 0;
}

static void functions_that_disagree(void)
{
    if (skipped_if(device == SUNDOG_DEVICE_CPU, "it needs a GPU"))
        return;
    sundog_stage stage = stage_plain(SCALE);
    stage.cpu = triple;
    fails_in(SMALL, stage, EVERY_CALL,
             "'mine' gives b[i, j, k] = 2, and its CPU function 3, at i = 1, j = 0");
}

static void sound_stages_pass(void)
{
    static const char text[] =
        "grid 31, 27, 3\nperiodic i, j\nscalar gain = 0.5, offset = 0.25\n"
        "field a, b, plane[i, j], column[k]\nfield x, y : f32\nfield mask : i32\n"
        "init { a = i * j + k; x = a; mask = i; plane = j; column = k }\n"
        "step { lopsided(a, b); diagonal(b, a); on k[1:-1] { vertical }; single(x, y, mask) }\n";
    const sundog_stage stages[] = {stage_plain(LOPSIDED), stage_plain(DIAGONAL),
                                   stage_plain(VERTICAL), stage_plain(SINGLE)};
    model_t usual =
        model_create(text, stages, COUNT(stages), (sundog_run_options){.reference = true});
    SUCCEEDS(sundog_run_advance(usual.run, 1));
    const sundog_run_options ways[] = {FIRST_CALL, EVERY_CALL};
    for (int n = 0; n < COUNT(ways); n++) {
        model_t checked = model_create(text, stages, COUNT(stages), ways[n]);
        SUCCEEDS(sundog_run_advance(checked.run, 1));
        models_check_same(usual, checked);
        model_destroy(checked);
    }
    model_destroy(usual);
}

int main(void)
{
    const test_t tests[] = {TEST(each_fault_is_named),
                            TEST(the_first_call_is_checked_unless_allowed),
                            TEST(faults_on_a_mesh),
                            TEST(state_is_left_alone),
                            TEST(each_point_is_computed_once),
                            TEST(a_function_for_the_gpu_alone),
                            TEST(functions_that_disagree),
                            TEST(sound_stages_pass)};
    return harness_run(tests, COUNT(tests));
}
