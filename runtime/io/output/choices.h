/* What the options of an output stream ask for, and the line that the run adds to its history. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_CHOICES_H
#define SUNDOG_RUNTIME_IO_OUTPUT_CHOICES_H

#include "runtime/io/output/stream.h"

/* Checks the options, gives the stream its settings, and lists the chosen fields. */
bool choices_read(stream_t *stream, const sundog_output_options *options, ncvar_list_t *fields);

/* The date, the process's command line, and the ranks and devices. */
const char *choices_history(arena_t *arena, const engine_t *engine, int64_t steps);

#endif
