/* A tracer that drifts with the wind and spreads. The drift is a hand-written stage, with a CPU
 * function here and a CUDA function in tracer_advect.cu; the other stages are generated.
 *
 *     build/examples/tracer
 *     mpirun -n 4 build/examples/tracer */
#include <config.h> /* for SUNDOG_HAVE_CUDA */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <sundog.h>

#include "tracer_advect.h"

static const char model[] = "grid 256, 128\n"
                            "periodic i, j\n"
                            "field tracer, moved\n"
                            "scalar wind = 0   # in cells per step, from 0 to 1\n"
                            "\n"
                            "stage diffuse {\n"
                            "    let around = moved[i-1] + moved[i+1] + moved[j-1] + moved[j+1]\n"
                            "    tracer = moved + 0.05 * (around - 4 * moved)\n"
                            "}\n"
                            "\n"
                            "init { tracer = exp(-((i - 64)^2 + (j - 64)^2) / 50) }\n"
                            "step { advect; diffuse }\n"
                            "report centre = sum(i * tracer) / sum(tracer)\n";

static int advect_on_cpu(const sundog_block *block)
{
    sundog_array tracer = block->arrays[TRACER], moved = block->arrays[MOVED];
    for (int j = block->begin[1]; j < block->end[1]; j++)
        for (int i = block->begin[0]; i < block->end[0]; i++)
            advect_point(tracer, moved, block->scalars[0], i, j);
    return 0;
}

/* From this description alone, Sundog orders the stage and exchanges the one halo column it
 * needs. */
static const sundog_access accesses[] = {
    [TRACER] = {.field = "tracer", .mode = SUNDOG_READ, .before = {1, 0, 0}},
    [MOVED] = {.field = "moved", .mode = SUNDOG_WRITE},
};
static const char *const scalars[] = {"wind"};
static const sundog_stage advect = {
    .name = "advect",
    .accesses = accesses,
    .access_count = 2,
    .scalars = scalars,
    .scalar_count = 1,
    .cpu = advect_on_cpu,
#if SUNDOG_HAVE_CUDA
    .cuda = advect_on_gpu,
#endif
};

static void check(sundog_status status)
{
    if (status != SUNDOG_OK) {
        fprintf(stderr, "%s\n", sundog_error_message());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    sundog_program *program;
    check(sundog_program_create(&program));
    check(sundog_program_add_stage(program, &advect));
    check(sundog_program_load_text(program, "model", model));

    sundog_context *context;
    sundog_run *run;
    check(sundog_context_create(NULL, &context));
    check(sundog_run_create(context, program, NULL, &run));

    /* Both schemes keep the centre of mass moving at exactly the speed of the wind. */
    double expected = 64, centre;
    for (int gust = 1; gust <= 4; gust++) {
        double wind = 0.2 * gust;
        check(sundog_run_set_scalar(run, "wind", wind));
        check(sundog_run_advance(run, 50));
        expected += 50 * wind;
    }
    check(sundog_run_reports(run, &centre));
    if (sundog_context_rank(context) == 0)
        printf("%s\nThe tracer's centre is at i = %.9f, and should be at %g.\n",
               sundog_run_description(run), centre, expected);

    sundog_run_destroy(run);
    check(sundog_context_destroy(context));
    sundog_program_destroy(program);
    return fabs(centre - expected) < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
