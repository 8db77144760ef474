/* `sundog profile`: explains where the time of a traced run went. It needs neither StarPU nor MPI.
 *
 *   journal    one rank's log of events, and its file
 *   schedule   joins the journals of all ranks
 *   analysis   attributes the workers' time; `path` finds the critical path
 *   summary    puts both into sentences and tables
 *   timeline   writes the file for Perfetto
 *   page       writes the HTML file
 *   paje       repairs StarPU's own trace */
#ifndef SUNDOG_PROFILE_PROFILE_H
#define SUNDOG_PROFILE_PROFILE_H

#include <stdbool.h>

#include "support/text.h"

/* Adds the summary to `text`, in whose arena it works, and writes the timeline and the page. */
bool profile_trace(const char *folder, const char *output_folder, text_t *text);

#endif
