/* What a run needs of whatever computes it: the task engine in tasks/, or the reference
 * interpreter. Files and the API see only this. An engine's own structure starts with an engine_t.
 */
#ifndef SUNDOG_RUNTIME_ENGINE_H
#define SUNDOG_RUNTIME_ENGINE_H

#include <stdatomic.h>

#include "stencils/program.h"

/* Beyond this, step numbers would not be exact as doubles. */
#define MOST_STEPS (INT64_C(1) << 53)

typedef struct engine engine_t;

/* A copy of this rank's subdomain of a field, which is taken with `once`: i fastest, in the field's
 * type, and with one pattern of bits for NaN. */
typedef struct snapshot_part {
    int field;
    box_t box;
    void *values;
} snapshot_part_t;

typedef struct snapshot {
    snapshot_part_t *parts;
    int part_count;
    /* Called from any thread once the parts are filled. They mean nothing unless `sound`. */
    void (*taken)(struct snapshot *snapshot, bool sound);
    engine_t *engine; /* for the engine to set */
} snapshot_t;

/* New values for this rank's subdomain of some fields, one field after the other and i fastest. */
typedef struct delivery {
    int first_field, field_count;
    box_t box;
    const double *values;
    void (*taken)(struct delivery *delivery); /* called from any thread once `values` is free */
    engine_t *engine;                         /* for the engine to set */
} delivery_t;

/* A bit for each point of a field that this rank has `once`, level by level. The order within a
 * level is the engine's own, but is the same for all fields with the same horizontal axes. */
typedef struct point_map {
    int field, levels;
    int64_t level_words;
    uint64_t *words;
    _Atomic int64_t count; /* of the bits that have been set; one that is set twice counts twice */
    _Atomic uint64_t hash; /* of their places, if the engine needs one */

    /* Older maps of the field, as a list. If one has the same bits, the engine may leave `words`
     * alone and point to it with `same`. */
    const struct point_map *older, *same;
} point_map_t;

/* Every rank makes the same calls in the same order, but for copy_out and copy_in. */
typedef struct engine_functions {
    /* Starts `count` steps, with `step_number` rising from `step`, or once another section. False
     * on all ranks or on none. */
    bool (*submit)(engine_t *engine, section_t section, int64_t step, int64_t count);
    /* Waits for this rank's work. False if some of it failed. */
    bool (*wait)(engine_t *engine);
    double (*get_scalar)(engine_t *engine, int scalar);
    void (*set_scalar)(engine_t *engine, int scalar, double value);

    /* The points of a field that this rank holds: [0, 1) along an axis that the field lacks. With
     * `once`, a point that several ranks hold is given to only one of them. May be empty. */
    box_t (*subdomain)(engine_t *engine, int field, bool once);
    /* These copy a box within the subdomain, i fastest, after waiting for the work on that field. A
     * rank calls them as often as it likes. copy_in rounds to the field's type. */
    void (*copy_out)(engine_t *engine, int field, box_t box, double *values);
    void (*copy_in)(engine_t *engine, int field, box_t box, const double *values);
    /* Follows the copy_in calls for a field, on every rank. */
    void (*field_changed)(engine_t *engine, int field);

    void (*destroy)(engine_t *engine);

    /* Comes before the copy_out calls for a field, on every rank. May be NULL. */
    void (*field_wanted)(engine_t *engine, int field);

    /* Start to hand over a host array, or EVERY_FIELD's. NULL if the engine takes none. */
    bool (*acquire)(engine_t *engine, int field, sundog_mode mode);
    bool (*release)(engine_t *engine, int field);

    /* Starts to copy fields as the work so far leaves them, and does not wait. May be NULL. */
    void (*snapshot)(engine_t *engine, snapshot_t *snapshot);

    /* The size of a level in a field's point map. */
    int64_t (*level_words)(engine_t *engine, int field);
    /* Starts to set the bits of the points that are NaN or infinite as the work so far leaves them.
     * They are there after `wait`. */
    void (*mark_nonfinite)(engine_t *engine, point_map_t *map);

    /* Starts to replace fields after the work so far, and does not wait. field_changed follows. May
     * be NULL. */
    void (*deliver)(engine_t *engine, delivery_t *delivery);
    /* Follows a change of the values in the columns of a list of points. May be NULL. */
    void (*points_changed)(engine_t *engine, int list);
} engine_functions_t;

enum { EVERY_FIELD = -2 };

struct engine {
    const engine_functions_t *functions;
    const char *description;
    double gpu_share; /* of the fields, that is on GPUs and has no copy in main memory at first */
    text_t warnings;  /* `wait` may add to those of the start */
    const char *acquired;            /* a field whose array the host model holds, or NULL */
    sample_buffer_t *sample_buffers; /* see sample_buffer_of; the run makes them */
    _Atomic int64_t progress;        /* the latest step that has been reached */
};

static inline void engine_want_field(engine_t *engine, int field)
{
    if (engine->functions->field_wanted)
        engine->functions->field_wanted(engine, field);
}

#endif
