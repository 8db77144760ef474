/* Draws the PNG of --plot: a map or a section with a colour bar, or the line of a profile. raster.h
 * fetches the values, scale.h maps them to colours, and canvas.h and font.h do the drawing. */
#ifndef SUNDOG_CLI_PLOT_PLOT_H
#define SUNDOG_CLI_PLOT_PLOT_H

#include "cli/plot/raster.h"

sundog_status plot_write(const raster_t *raster, const char *field, int64_t step, const char *path);

#endif
