/* A plane of a field, resampled to what a picture can show.
 *
 * Along each axis, `merge` points make one cell and a cell is `zoom` pixels wide. At least one of
 * the two is 1. Index 0 of each pair is for the horizontal axis, and 1 for the vertical one. */
#ifndef SUNDOG_CLI_PLOT_RASTER_H
#define SUNDOG_CLI_PLOT_RASTER_H

#include "sundog.h"

/* What a picture shows: the plane at an index of one axis. */
typedef struct view {
    int axis;
    int64_t index;      /* from the end, if it is negative */
    bool flipped;       /* the vertical axis runs downward */
    double least, most; /* of the colours; or NaN, to follow the values */
    int64_t every;      /* steps between frames; 0 for one picture at the end */
} view_t;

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

    /* Only for a field on a mesh, whose cells here are pixels: see map.c. */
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

/* The cell under a pixel. It holds no points where a map has no mesh. */
const cell_t *raster_cell(const raster_t *raster, int x, int y);

/* For raster.c and map.c: adds a value to the counts and the range, and fetches a mesh's field. */
void raster_count(raster_t *raster, double value);
sundog_status map_fetch(raster_t *raster, sundog_run *run, const sundog_program *program,
                        const char *field, bool keep);

#endif
