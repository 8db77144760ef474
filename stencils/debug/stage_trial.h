/* A trial runs a hand-written stage on a box of a patch, in arrays of its own. They have margins,
 * and every element that the stage has not declared holds a decoy value. */
#ifndef SUNDOG_STENCILS_DEBUG_STAGE_TRIAL_H
#define SUNDOG_STENCILS_DEBUG_STAGE_TRIAL_H

#include "stencils/debug/stage_patch.h"

enum { DECOY_COUNT = 5, NARROW_MARGIN = 3 };

/* One of a stage's functions, and how to call it. */
typedef struct stage_version {
    sundog_stage_function function;
    const stage_device_t *device; /* NULL for the CPU */

    /* If not NULL, this makes each call and gives its status. It may do so in a child process. */
    int (*call)(sundog_stage_function function, const sundog_block *block);
} stage_version_t;

typedef struct trial_array {
    const sundog_access *access;
    axes_t axes;
    box_t own, declared, all; /* the box; with the access extent; and with the margins too */
    bool *neighbours;         /* as from stage_patch_mark_neighbours, if it has a table */
    sundog_array array;
    int64_t padding, length; /* in elements: before and after `all`, and of the whole */
    void *given;             /* the array as it was before the run */
    double *results;         /* over `own`, kept from one of the runs; NULL for an input */
} trial_array_t;

typedef struct trial {
    const stage_patch_t *patch;
    const stage_version_t *version;
    box_t box;
    arena_t arena;
    LIST(trial_array_t) arrays; /* one for each access */
    sundog_array *tables;       /* likewise, with a row for each index of `rows` */
    range_t rows;
    int64_t elements; /* of all arrays */
} trial_t;

/* Destroy it even if this fails. */
bool trial_create(trial_t *trial, const stage_patch_t *patch, const stage_version_t *version,
                  box_t box, int margin);
void trial_destroy(trial_t *trial);

/* The first `count` elements of the arrays, taken in turn, get one decoy, and the rest another. */
typedef struct decoys {
    int first, rest;
    int64_t count;
    bool infinities; /* replace half of the real ones, since fmin, fmax and comparisons drop NaNs */
} decoys_t;

/* Gives the stage's status. Fails only if the device does. */
bool trial_run(const trial_t *trial, decoys_t decoys, int *status);

/* Whether a result bears the mark of decoy 0, which is a NaN that arithmetic passes on. */
bool trial_is_marked(sundog_type type, double value);

/* The element at a point, after a run and before it. */
double trial_value(const trial_array_t *array, const int point[AXIS_COUNT]);
double trial_given(const trial_array_t *array, const int point[AXIS_COUNT]);

/* The position of an element that the run has changed though it is no output; or -1. */
int64_t trial_find_stray_write(const trial_array_t *array);

/* The point at a position in the array. False if that is in the padding. */
bool trial_locate(const trial_array_t *array, int64_t position, int point[AXIS_COUNT]);

#endif
