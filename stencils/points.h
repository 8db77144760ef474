/* Lists of points, such as sources and receivers, and the samples that are recorded at them. */
#ifndef SUNDOG_STENCILS_POINTS_H
#define SUNDOG_STENCILS_POINTS_H

#include "stencils/expr.h"

typedef struct point {
    const char *name;
    int index[AXIS_COUNT];
    const double *values; /* one for each column */
} point_t;

typedef struct point_list {
    const char *name;
    const char *path; /* of the file that it came from, or NULL */
    int number;       /* among the program's lists */
    LIST(point_t) points;
    LIST(const char *) columns;
    int first_scalar; /* in expressions, the columns are this scalar and those after it */
    LIST(const char *) series;
} point_list_t;

bool point_is_in(const point_t *point, region_t region);

/* The column that a scalar stands for, or -1. */
int point_list_column(const point_list_t *list, int scalar);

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
