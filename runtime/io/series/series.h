/* The time series of a run (--record), on their way from the engine to files.
 *
 * Samples are double-buffered. Steps are submitted in stretches that fit in one half of each sample
 * buffer. While a stretch runs, rank 0 gathers and writes the other half. So the workers need not
 * wait for a file, and memory does not grow with the run.
 *
 * A CSV file has no place for a model signature. So a checkpoint holds a mark for each list: the
 * step of its last row, and a digest of that row. A restart continues only files that have it. */
#ifndef SUNDOG_RUNTIME_IO_SERIES_SERIES_H
#define SUNDOG_RUNTIME_IO_SERIES_SERIES_H

#include "runtime/engine.h"
#include "runtime/machine/context.h"

/* It starts as {0}. All functions are collective, and give every rank the same result. */
typedef struct series {
    arena_t arena;
    sundog_context *context;
    engine_t *engine;
    const program_t *program;
    bool allows_gaps;
    const struct inputs *inputs;
    LIST(struct series_file *) files;
    struct series_list *lists;  /* by number */
    const char *restored_marks; /* NULL unless the run was restored */
    text_t marks;
} series_t;

/* Not collective. The list of that name, if the program records at it; or NULL, after a failure. */
const point_list_t *series_find_list(const program_t *program, const char *name);

/* Notes that a list's series go to a file, which is not touched until series_open. No samples may
 * be waiting. */
void series_add(series_t *series, sundog_context *context, engine_t *engine,
                const program_t *program, const point_list_t *list, const char *path);

/* Opens the files that are not open. They keep their samples up to `step`: none if that is -1. If
 * one is refused, none is changed. */
bool series_open(series_t *series, int64_t step);

/* Drops the rows of later steps, straight after series_flush. */
bool series_rewind(series_t *series, int64_t step);

/* As the engine's `submit`. */
bool series_submit(series_t *series, engine_t *engine, section_t section, int64_t step,
                   int64_t count);

/* Writes the samples of all that was submitted; with `durable`, through to the disk. */
bool series_flush(series_t *series, bool durable);

/* Not collective. Rank 0's marks, as a text for a checkpoint, straight after series_flush; and
 * those of the checkpoint that the run has been restored from, which are "" if the first release
 * wrote it. */
const char *series_marks(series_t *series);
void series_set_marks(series_t *series, const char *text);

/* Not collective. Samples that were not flushed are dropped. */
void series_close(series_t *series);

#endif
