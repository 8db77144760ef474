/* A plane of a field, cut down to what a picture can show.
 *
 * Along each axis, `merge` points make one cell and a cell is `zoom` pixels wide. At least one of
 * the two is 1. Index 0 of each pair is for the axis across, and 1 for the upright one. */
#ifndef SUNDOG_CLI_PLOT_RASTER_H
#define SUNDOG_CLI_PLOT_RASTER_H

#include "cli/suboptions.h"

typedef struct cell {
    long double sum; /* of the points that are not NaN; wide, so that it cannot overflow */
    int64_t numbers, nans;
} cell_t;

typedef struct raster {
    view_t view; /* with an index from the start */
    int axes[2];
    int shape[3]; /* along those, and then along the view's own */
    int merge[2], zoom[2], cell_count[2];
    cell_t *cells;
    double least, most; /* of the finite points; least > most if there are none */
    int64_t nans, infinities;

    /* Only on a map, whose cells are pixels: see map.h. */
    const char *axis_names[2];
    double extent[2][2]; /* along each axis, the coordinates of the two sides */
} raster_t;

/* Collective. Only a rank that passes `keep` gets cells. Call raster_free after a failure too. */
sundog_status raster_fetch(raster_t *raster, sundog_run *run, const sundog_program *program,
                           const char *field, view_t view, bool keep);
void raster_free(raster_t *raster);

static inline int raster_pixels(const raster_t *raster, int axis)
{
    return raster->cell_count[axis] * raster->zoom[axis];
}

/* False where a map has no mesh. */
bool raster_covers(const raster_t *raster, int x, int y);

/* The mean of the points under a pixel, counted from the first point; NaN if most of them are. */
double raster_value(const raster_t *raster, int x, int y);

#endif
