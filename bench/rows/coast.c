#include "bench/rows/coast.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/table.h"
#include "bench/trial.h"

static const double TARGET = 1 / 1.1;

/* The map has the points of the sample file of sea-surface temperatures, two degrees apart. */
enum { MAP_WIDTH = 180, MAP_HEIGHT = 90 };

static const char *const WORLD =
    "grid 180, 90\nfield sst, sea\ninit { sea = !isnan(sst) }\nstep { }";

/* About as much land and coast as the world has. */
static const char *const CONTINENTS =
    "grid 180, 90\nfield sea\n"
    "func wave(f, a, b) =\n"
    "    sin(f * (a * i / 180 + b * j / 90) + 2 * sin(f * (b * i / 180 - a * j / 90))) / f^0.8\n"
    "init { sea = wave(9, 1, 0.3) + wave(17, -0.4, 1) + wave(41, 0.8, 0.7) > -0.09 }\nstep { }";

static double map[MAP_HEIGHT][MAP_WIDTH]; /* 1 at sea, and 0 on land */

/* `path` is that of the temperatures, or NULL. */
static void load_map(bench_t *bench, const char *path)
{
    trial_t trial;
    MUST(sundog_program_create(&trial.program));
    MUST(sundog_program_load_text(trial.program, "map", path ? WORLD : CONTINENTS));
    MUST(sundog_run_create(bench->context, trial.program, &(sundog_run_options){.reference = true},
                           &trial.run));
    if (path)
        MUST(sundog_run_read(trial.run, "sst", path, "sst"));
    MUST(sundog_run_advance(trial.run, 0));
    MUST(sundog_run_get_field(trial.run, "sea", NULL, NULL, map[0]));
    trial_end(&trial);
}

/* Interpolation gives the coast all directions, where the map's cells have only two. */
static bool is_sea(double x, double y)
{
    x *= MAP_WIDTH - 1;
    y *= MAP_HEIGHT - 1;
    int i = (int)x, j = (int)y;
    x -= i;
    y -= j;
    return (1 - y) * ((1 - x) * map[j][i] + x * map[j][i + 1]) +
               y * ((1 - x) * map[j + 1][i] + x * map[j + 1][i + 1]) >
           0.5;
}

void coast_measure(bench_t *bench)
{
    static const workload_t basin = {"examples/nemolite2d.stencil", .filled = {"eta", "u", "v"}};
    workload_t coast = basin;
    coast.is_sea = is_sea;
    const char *data = getenv("SUNDOG_DATA");
    const char *path = arena_format(&bench->arena, "%s/reduced.nc", data ? data : "");
    bool real = data && access(path, R_OK) == 0;
    load_map(bench, real ? path : NULL);

    int side = (bench->on_gpu ? 4096 : 2048) / bench->shrink;
    const int size[3] = {side, side};
    result_t result = {.work = real ? "NEMOLite2D, the world's coast" : "NEMOLite2D, made-up coast",
                       .size = arena_format(&bench->arena, "%d x %d", side, side)};
    if (!workload_matches_reference(bench, &coast, size)) {
        table_wrong(bench, &result, "the reference interpreter, on a small grid");
        return;
    }
    trial_t with, without;
    bool right = trial_start_checked(bench, &coast, size, &with);
    right &= trial_start_checked(bench, &basin, size, &without);
    if (right)
        trial_compare(bench, &with, &without, "the basin", TARGET, &result);
    else
        table_wrong(bench, &result, "a run with other blocks");
    trial_end(&without);
    trial_end(&with);
}
