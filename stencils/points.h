/* Lists of points, such as sources and receivers, and the samples that are recorded at them.
 *
 * Point statements run only at whole indices. The front end lowers a point between grid points to
 * those, with linear weights in columns that it adds to the list. A record reads the grid points
 * around its point by shifts. An assignment runs over a derived list, which has a point for each of
 * them. On a mesh, a point is in a cell, whose number is its index along i. */
#ifndef SUNDOG_STENCILS_POINTS_H
#define SUNDOG_STENCILS_POINTS_H

#include "stencils/expr.h"

/* What the user gives for the horizontal position of a point. Angles are in degrees. */
typedef enum { BY_INDICES, BY_CELL, BY_ANGLES, BY_X_AND_Y, POINT_FORM_COUNT } point_form_t;

typedef struct point {
    const char *name;
    int index[AXIS_COUNT];
    const double *values;        /* one for each column */
    double position[AXIS_COUNT]; /* in the form of its list */
    int origin; /* the place in the declared list of this point, or of its source */
    location_t at;
} point_t;

typedef struct point_list {
    const char *name;
    const char *path; /* of the file that it came from, or NULL */
    int number;       /* among the program's lists; a derived list has that of its source */
    point_form_t form;
    axes_t axes;    /* i, j and k, and the location of the points if the domain has several */
    axes_t between; /* along which some point lies between grid points */
    LIST(point_t) points;
    LIST(const char *) columns;
    int declared_columns; /* the rest are a fraction for each axis in `between`, and a weight */
    int first_scalar;     /* in expressions, the columns are this scalar and those after it */
    LIST(const char *) series;
    struct point_list *spread[2]; /* the derived lists, without k and with it; made on demand */
} point_list_t;

bool point_is_in(const point_t *point, region_t region);

/* The column that a scalar stands for, or -1. */
int point_list_column(const point_list_t *list, int scalar);

typedef struct corner {
    int index[AXIS_COUNT];
    double weight; /* never 0 */
} corner_t;

enum { MOST_CORNERS = 1 << AXIS_COUNT };

/* Gives the grid points around a point along some of its list's axes `between`, i fastest, and
 * returns their number. Their weights are linear, and add up to 1. */
int point_corners(const domain_t *domain, const point_t *point, axes_t along,
                  corner_t corners[MOST_CORNERS]);

/* ---- Samples ---- */

/* A row holds the samples of one step: for each series, one at each point. */
typedef struct sample_half {
    int row_count;
    int64_t *steps; /* of each row */
    bool *taken;    /* for each row and series */
    double *samples;
} sample_half_t;

/* Where the samples of a list wait to be written. One half fills while the other is emptied. */
typedef struct sample_buffer {
    const point_list_t *list; /* NULL if its samples are not wanted */
    int most_rows, filling;
    sample_half_t halves[2];

    /* Set by an engine that keeps the samples elsewhere. It waits for those of this rank's points,
     * and copies them into that half. */
    void (*fetch)(void *engine, struct sample_buffer *buffer, int half);
    void *engine;
} sample_buffer_t;

/* The list's buffer among a run's, which may be NULL; or NULL if its samples are not wanted. */
static inline sample_buffer_t *sample_buffer_of(sample_buffer_t *sample_buffers,
                                                const point_list_t *list)
{
    return sample_buffers && sample_buffers[list->number].list ? &sample_buffers[list->number]
                                                               : NULL;
}

/* Records that a series is sampled in this step. Gives the place of its samples in the half that is
 * filling, counted in series. */
int sample_buffer_take(sample_buffer_t *buffer, int64_t step, int series);

#endif
