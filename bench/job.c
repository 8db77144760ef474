/* The program that the benchmark starts under mpirun, to time an example on the CPUs of some ranks:
 *
 *   job FILE NX NY NZ STEPS sundog|plain DELAY [FIELD]...
 *
 * NZ is 0 on a plane, STEPS make a sample, DELAY is that of messages in seconds, and the fields
 * start with waves. It prints the seconds for a step, the bytes a second that ranks can send each
 * other, and the reports' bits. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/delay.h"
#include "bench/plain_mpi.h"
#include "bench/trial.h"
#include "runtime/api/api.h"
#include "runtime/machine/context.h"
#include "runtime/tasks/engine/task_engine.h"

enum { PATH = 1, SIZE, STEPS = SIZE + 3, VERSION, DELAY, FIELDS };

enum { SETTLING_STEPS = 12 };

static void submit(engine_t *engine, section_t section, int64_t first, int count)
{
    must(engine->functions->submit(engine, section, first, count) &&
         engine->functions->wait(engine));
}

static void fill_share(arena_t *arena, engine_t *engine, int field, double phase)
{
    must(field >= 0);
    box_t own = engine->functions->subdomain(engine, field, false);
    double *values = ARENA_NEW(arena, double, region_count(own)), *value = values;
    FOR_EACH_ROW (j, k, own)
        for (int i = own.along[AXIS_I].begin; i < own.along[AXIS_I].end; i++)
            *value++ = 0.01 * (sin(0.05 * i + phase) + cos(0.03 * j + phase));
    engine->functions->copy_in(engine, field, own, values);
    engine->functions->field_changed(engine, field);
}

static double time_steps(engine_t *engine, int steps, bool plain)
{
    double samples[SAMPLES];
    submit(engine, SECTION_STEP, 1, SETTLING_STEPS);
    let_threads_sleep();
    for (int n = 0; n < SAMPLES; n++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = clock_seconds();
        if (plain)
            plain_mpi_steps(engine, 1 + SETTLING_STEPS + n * steps, steps);
        else
            submit(engine, SECTION_STEP, 1 + SETTLING_STEPS + n * steps, steps);
        MPI_Barrier(MPI_COMM_WORLD);
        samples[n] = (clock_seconds() - start) / steps;
    }
    submit(engine, SECTION_REPORT, SETTLING_STEPS + SAMPLES * steps, 1);
    return median(samples, SAMPLES);
}

/* All ranks send round a ring at once. */
static double link_bandwidth(arena_t *arena, const sundog_context *context)
{
    enum { BYTES = 1 << 20 };
    char *out = memset(ARENA_NEW(arena, char, BYTES), 1, BYTES),
         *in = ARENA_NEW(arena, char, BYTES);
    int count = context->rank_count;
    double samples[SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
        double start = clock_seconds();
        MPI_Sendrecv(out, BYTES, MPI_BYTE, (context->rank + 1) % count, 0, in, BYTES, MPI_BYTE,
                     (context->rank + count - 1) % count, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        samples[n] = BYTES / (clock_seconds() - start);
    }
    return median(samples, SAMPLES);
}

int main(int count, char **arguments)
{
    if (count < FIELDS)
        give_up("usage: job FILE NX NY NZ STEPS sundog|plain DELAY [FIELD]...");
    int size[3], steps = (int)strtol(arguments[STEPS], NULL, 10);
    for (int axis = 0; axis < 3; axis++)
        size[axis] = (int)strtol(arguments[SIZE + axis], NULL, 10);
    bool plain = strcmp(arguments[VERSION], "plain") == 0;
    double delay = strtod(arguments[DELAY], NULL);

    arena_t arena = {0};
    sundog_context *context;
    MUST(sundog_context_create(&(sundog_context_options){.device = SUNDOG_DEVICE_CPU}, &context));
    sundog_program *loaded =
        workload_load(&(workload_t){arguments[PATH], .rough = size[2] > 0}, size);
    program_t *program = &loaded->checked;
    engine_t *engine = task_engine_create(
        context, program, &(sundog_run_options){.blocks = {plain, plain}, .steps_per_pass = 1});
    must(engine);
    submit(engine, SECTION_INIT, 0, 1);
    for (int n = FIELDS; n < count; n++)
        fill_share(&arena, engine, program_find_field(program, arguments[n]), n);
    delay_messages(context->messages, delay);
    double seconds = time_steps(engine, steps, plain), bandwidth = link_bandwidth(&arena, context);
    if (delay > 0 && delay_count() < (long)SAMPLES * steps)
        give_up("the messages were not delayed");

    text_t line = {.arena = &arena};
    FOR_EACH (report, program->reports)
        text_add(&line, " %a", engine->functions->get_scalar(engine, report->scalar));
    if (context->rank == 0)
        printf("%.17g %.17g%s\n", seconds, bandwidth, text_string(&line));
    engine->functions->destroy(engine);
    sundog_program_destroy(loaded);
    arena_free(&arena);
    return (int)sundog_context_destroy(context);
}
