/* The picture of a field: a map or a section, its axes, a title and a labelled colour bar. */
#ifndef SUNDOG_CLI_PLOT_PLOT_H
#define SUNDOG_CLI_PLOT_PLOT_H

#include "cli/plot/raster.h"

sundog_status plot_write(const raster_t *raster, const char *field, int64_t step, const char *path);

#endif
