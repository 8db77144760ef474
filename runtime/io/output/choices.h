/* What an output stream's options ask for, checked against the program; and the line of history
 * that it gets. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_CHOICES_H
#define SUNDOG_RUNTIME_IO_OUTPUT_CHOICES_H

#include "runtime/engine.h"
#include "runtime/io/input/graph_writer.h"
#include "runtime/io/ncvar.h"
#include "stencils/statistics.h"

#define TIME_NAME "time"
#define STEP_NAME "step_number"
#define BOUNDS_NAME "time_bnds"

/* A scalar or a report, which a file has as a time series. */
typedef struct number {
    const char *name;
    int scalar;
    bool is_report;
} number_t;

typedef struct choices {
    sundog_output_options options;
    duration_t period; /* of 0 unless the options have one */
    crop_t crop;
    ncvar_list_t fields; /* whole */
    LIST(number_t) numbers;

    /* In words: what is taken from the run, which names its gathering; and that with how it is
     * stored. A restart must have the same. */
    const char *contents, *settings;
} choices_t;

/* Messages call the output `subject`, such as "the output 'o.nc'". */
bool choices_read(choices_t *choices, arena_t *arena, const program_t *program, const char *subject,
                  const sundog_output_options *options);

/* The part of a field that is chosen, in the type that the file has for this statistic, or for 0.
 */
ncvar_t choices_store(const choices_t *choices, ncvar_t field, int statistic);

/* A mean has the name of what it is of, as has an extreme that is the only statistic. */
const char *choices_name(const choices_t *choices, arena_t *arena, const char *name, int statistic);

/* The statistics that are chosen, or else just 0. Returns how many there are. */
int choices_statistics(const choices_t *choices, int statistics[3]);

/* Adds the gathering of the statistics to a program that does not have it yet. */
void choices_gather(const choices_t *choices, program_t *program);

/* The scalar that a scalar's or a report's name stands for; or one whose name is NULL. */
number_t choices_find_number(const program_t *program, const char *name);

/* The date, the command line, and the step that the run starts the stream at. */
const char *choices_history(arena_t *arena, const engine_t *engine, int64_t steps);

#endif
