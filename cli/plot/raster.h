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

    int values_axis; /* of a profile, which is drawn as a line: the axis that shows values; or -1 */

    /* For an axis that has coordinates; its name is NULL otherwise. On a map, cells are pixels. */
    const char *axis_names[2], *axis_units[2];
    double extent[2][2];  /* the coordinates of the two sides */
    double *positions[2]; /* of each point, unless this is a map */
    int *cell_at[2];      /* for each pixel, likewise */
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

/* ---- For the files that fill a raster ---- */

/* Adds a value to the counts and the range. */
void raster_count(raster_t *raster, double value);

/* In map.c. The first paints values that lie on a mesh. The second fetches a mesh's field. */
void map_paint(raster_t *raster, const sundog_mesh *mesh, sundog_location location,
               const double *values);
sundog_status map_fetch(raster_t *raster, sundog_run *run, const sundog_program *program,
                        const char *field, bool keep);

/* In coordinates.c. The first spaces an axis by its coordinate, if that runs one way. The second
 * tells whether a level has usable longitudes and latitudes, and the third paints it by those. */
void raster_place_axis(raster_t *raster, int axis, const sundog_coordinate *coordinate);
bool raster_is_curvilinear(const raster_t *raster, const sundog_coordinate coordinates[2]);
void raster_paint_curvilinear(raster_t *raster, const sundog_coordinate coordinates[2],
                              const double *values);

#endif
