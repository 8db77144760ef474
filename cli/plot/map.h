/* A field of a mesh, painted on a raster of longitude and latitude, or of x and y. Each pixel shows
 * the cell under its middle, or the edge or vertex of that cell that it is next to. */
#ifndef SUNDOG_CLI_PLOT_MAP_H
#define SUNDOG_CLI_PLOT_MAP_H

#include "cli/plot/raster.h"

/* The rest of raster_fetch, once the raster has the field's shape. */
sundog_status map_fetch(raster_t *raster, sundog_run *run, const sundog_program *program,
                        const char *field, bool keep);

#endif
