/* The cases of the wide benchmark: each program of bench/programs, small and large. A program has a
 * report `total`, and describes its cases in comments:
 *
 *   # small 64 64 40     the parameters nx, ny and nz
 *   # large n=256        or any parameters by name; on a mesh, also icosahedron:N
 *   # bytes 24           optional: the compulsory bytes of a step, for each point of its first
 * field
 */
#ifndef SUNDOG_BENCH_WIDE_CASES_H
#define SUNDOG_BENCH_WIDE_CASES_H

#include "bench/bench.h"

typedef struct setting {
    const char *name;
    int value;
} setting_t;

typedef struct wide_case {
    const char *name, *path;
    const char *scale; /* "small" or "large" */
    LIST(setting_t) settings;
    const char *mesh; /* or NULL */
    double bytes;     /* or 0 */
} wide_case_t;

typedef LIST(wide_case_t) case_list_t;

/* In the order of their names, and shrunk as the benchmark's options say. */
case_list_t cases_read(bench_t *bench);

/* Loads the program and creates a run of it with default options. On failure, Sundog has the
 * message. The trial is to be ended either way. */
struct trial;
bool case_start(const wide_case_t *which, sundog_context *context, struct trial *trial);

#endif
