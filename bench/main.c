/* The benchmark's command line. docs/performance.md gives the method. */
#include <getopt.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/machine.h"
#include "bench/rows/coast.h"
#include "bench/rows/hybrid.h"
#include "bench/rows/longwave.h"
#include "bench/rows/nabla2.h"
#include "bench/rows/output.h"
#include "bench/rows/ranks.h"
#include "bench/rows/scale.h"
#include "bench/rows/start.h"
#include "bench/rows/steps.h"
#include "bench/rows/wrapped.h"
#include "bench/wide/wide.h"

enum { MOST_SHRINK = 32 };

/* Rows with a method of their own. Those without a function measure before there is a context. */
static const struct {
    const char *name;
    void (*measure)(bench_t *bench);
} others[] = {
    {"nabla2", nabla2_measure},
    {"planning", planning_measure},
    {"ranks", ranks_measure},
    {"overlap", overlap_measure},
    {"balance", balance_measure},
    {"large_job", large_job_measure},
    {"longwave", NULL},
    {"start", NULL},
    {"hybrid", hybrid_measure},
    {"output", output_measure},
    {"wrapped", wrapped_measure},
    {"aot", aot_measure},
    {"real_coast", coast_measure},
};

static _Noreturn void usage(int status)
{
    FILE *out = status ? stderr : stdout;
    fputs("usage: bench [--device cpu|cuda|opencl] [--peers FOLDER] [--shrink N] [ROW|PROGRAM]...\n"
          "Run it in the top folder of the source. The default device is the CPU.\n"
          "  --peers FOLDER  also runs the peers, which `make bench-peers` installs there\n"
          "  --shrink N      divides nx and ny by 1 to 32, to try the benchmark itself\n"
          "rows:",
          out);
    for (const row_t *row = rows; row->name; row++)
        fprintf(out, " %s", row->name);
    for (int n = 0; n < COUNT_OF(others); n++)
        fprintf(out, " %s", others[n].name);
    fputs("\n`programs` gives the table of all in bench/programs, and their names choose some.\n"
          "`small` or `large` keeps only the cases of that scale.\n",
          out);
    exit(status);
}

static bool is_row(const char *name)
{
    for (const row_t *row = rows; row->name; row++)
        if (strcmp(row->name, name) == 0)
            return true;
    for (int n = 0; n < COUNT_OF(others); n++)
        if (strcmp(others[n].name, name) == 0)
            return true;
    return false;
}

static bool names_case(const char *name, const wide_case_t *which)
{
    return strcmp(name, "programs") == 0 || strcmp(name, which->scale) == 0 ||
           strcmp(name, which->name) == 0;
}

static void read_options(bench_t *bench, int count, char **arguments)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"peers", required_argument, NULL, 'p'},
                                            {"shrink", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        char *end = "";
        long shrink = option == 's' ? strtol(optarg, &end, 10) : 0;
        if (option == 'd' && (strcmp(optarg, "cpu") == 0 || strcmp(optarg, "cuda") == 0 ||
                              strcmp(optarg, "opencl") == 0))
            bench->device = optarg;
        else if (option == 'p')
            bench->peers = optarg;
        else if (!*end && shrink >= 1 && shrink <= MOST_SHRINK)
            bench->shrink = (int)shrink;
        else
            usage(option == 'h' ? 0 : 2);
    }
    bench->on_gpu = strcmp(bench->device, "cpu") != 0;
    bench->opencl = strcmp(bench->device, "opencl") == 0;
}

static void check_names(char *const *chosen, case_list_t cases)
{
    for (int n = 0; chosen[n]; n++) {
        bool known = is_row(chosen[n]);
        FOR_EACH (which, cases)
            known |= names_case(chosen[n], which);
        if (!known) {
            fprintf(stderr, "bench: error: there is no row or program called '%s'\n", chosen[n]);
            usage(2);
        }
    }
}

static bool is_chosen(char *const *chosen, const char *name)
{
    for (int n = 0; chosen[n]; n++)
        if (strcmp(chosen[n], name) == 0)
            return true;
    return !chosen[0];
}

static bool is_named(char *const *chosen, const char *name)
{
    return chosen[0] && is_chosen(chosen, name);
}

/* A scale narrows the programs that are named, or if none is, it stands for all. */
static case_list_t choose_cases(bench_t *bench, char *const *chosen)
{
    case_list_t all = cases_read(bench), cases = {0};
    check_names(chosen, all);
    bool by_scale = is_named(chosen, "small") || is_named(chosen, "large"), by_name = false;
    FOR_EACH (which, all)
        by_name |= is_named(chosen, which->name);
    bool every = is_chosen(chosen, "programs") || (by_scale && !by_name);
    FOR_EACH (which, all)
        if ((every || is_named(chosen, which->name)) &&
            (!by_scale || is_named(chosen, which->scale)))
            LIST_PUSH(&bench->arena, cases, *which);
    return cases;
}

static bool has_rows(char *const *chosen)
{
    for (int n = 0; chosen[n]; n++)
        if (is_row(chosen[n]))
            return true;
    return !chosen[0];
}

static char *const *copy_environment(arena_t *arena)
{
    size_t count = 0;
    while (environ[count])
        count++;
    return arena_copy(arena, environ, (count + 1) * sizeof(char *));
}

int main(int count, char **arguments)
{
    static bench_t bench = {.device = "cpu", .shrink = 1};
    read_options(&bench, count, arguments);
    char *const *chosen = arguments + optind;
    setenv("SUNDOG_LIBRARY", "stencils/library", 0); /* this tree's, not an installed one */
    bench.environment = copy_environment(&bench.arena);
    bench.command = arena_format(&bench.arena, "%s/../sundog", dirname(arguments[0]));
    case_list_t cases = choose_cases(&bench, chosen);

    starts_t starts = is_chosen(chosen, "start") ? starts_measure(&bench) : (starts_t){0};
    bool radiates = is_chosen(chosen, "longwave");
    longwave_t on_cpu = radiates && bench.on_gpu ? longwave_on_cpu(&bench) : (longwave_t){0};
    wide_compile(&bench, cases);
    bench.context = bench_context_create(&bench);
    bench.machine = machine_create(&bench);

    printf("Sundog %s on %s\n\n", sundog_version(), machine_name(bench.machine));
    if (cases.count)
        wide_measure(&bench, cases);
    if (cases.count && has_rows(chosen))
        putchar('\n');
    if (has_rows(chosen))
        table_begin();
    for (const row_t *row = rows; row->name; row++)
        if (is_chosen(chosen, row->name))
            row_measure(&bench, row);
    for (int n = 0; n < COUNT_OF(others); n++)
        if (others[n].measure && is_chosen(chosen, others[n].name))
            others[n].measure(&bench);
    if (radiates)
        longwave_measure(&bench, on_cpu);
    if (is_chosen(chosen, "start"))
        starts_print(&bench, starts);
    MUST(sundog_context_destroy(bench.context));
    return bench.wrong;
}
