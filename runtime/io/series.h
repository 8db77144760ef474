/* The time series of a run (--record), on their way from the engine to files.
 *
 * Samples are double-buffered. Steps are submitted in stretches that fit in one half of each sample
 * buffer. While a stretch runs, rank 0 gathers and writes the other half. So the workers need not
 * wait for a file, and memory does not grow with the run. */
#ifndef SUNDOG_RUNTIME_IO_SERIES_H
#define SUNDOG_RUNTIME_IO_SERIES_H

#include "runtime/engine.h"
#include "runtime/machine/context.h"

/* It starts as {0}. All functions are collective, and give every rank the same result. */
typedef struct series {
    arena_t arena;
    sundog_context *context;
    engine_t *engine;
    const program_t *program;
    LIST(struct series_file *) files;
} series_t;

/* Notes that a list's series go to a file, which is not touched until series_open. No
 * samples may be waiting. */
bool series_add(series_t *series, sundog_context *context, engine_t *engine,
                const program_t *program, const char *list, const char *path);

/* Opens the files that are not open. They keep their samples up to `step`: none if that is -1. */
bool series_open(series_t *series, int64_t step);

/* As the engine's `submit`. */
bool series_submit(series_t *series, engine_t *engine, section_t section, int64_t step,
                   int64_t count);

/* Writes the samples of all that was submitted; with `durable`, through to the disk. */
bool series_flush(series_t *series, bool durable);

/* Not collective. Samples that were not flushed are dropped. */
void series_close(series_t *series);

#endif
