#include "bench/rows/hybrid.h"

#include <stdio.h>

#include "bench/table.h"
#include "bench/trial.h"
#include "runtime/machine/context.h"

static const double TARGET = 1 / 1.03;

void hybrid_measure(bench_t *bench)
{
    static const workload_t ocean = {"examples/nemolite2d.stencil", .filled = {"eta", "u", "v"}};
    if (!bench->on_gpu)
        return;
    const int size[3] = {4096 / bench->shrink, 4096 / bench->shrink};
    result_t result = {.work = "hybrid NEMOLite2D",
                       .size = arena_format(&bench->arena, "%d x %d", size[0], size[1])};
    trial_t alone, hybrid;
    bool right = trial_start_checked(bench, &ocean, size, &alone);

    /* A process has one context at a time, and this is all that differs in a hybrid one. */
    bench->context->hybrid = true;
    right &= trial_start_like(bench, &ocean, size, &alone, &hybrid);
    bench->context->hybrid = false;
    if (right)
        trial_compare(bench, &hybrid, &alone, "the GPU alone", TARGET, &result);
    else
        table_wrong(bench, &result, "the GPU alone");
    fprintf(stderr, "%s\n%s", sundog_run_description(hybrid.run), sundog_run_warnings(hybrid.run));
    trial_end(&hybrid);
    trial_end(&alone);
}
