/* Tells the NaNs and infinities that a field has gained from those that are a mask.
 *
 * Models use NaN on purpose, for land or for missing values. So a field may keep the points that
 * were not finite when the steps started, or after step 1. It may also take on the whole mask of a
 * field that flows into it, as an older time level or a running mean does, and the missing values
 * of what is read into it from a file. Any other point is a gain.
 *
 * A mask leaves something to compute. A field that is not finite wherever the step computes it has
 * blown up, however early, unless NaN stands there for a value that is yet to come. */
#ifndef SUNDOG_RUNTIME_API_STATE_GAINS_H
#define SUNDOG_RUNTIME_API_STATE_GAINS_H

#include "runtime/api/point_map.h"
#include "stencils/state.h"

/* The masks when the steps start and after step 1; all that the field may have; and what it has. */
typedef enum { MAP_START, MAP_FIRST, MAP_ALLOWED, MAP_NOW, MAP_COUNT } map_kind_t;

typedef struct field_history {
    point_map_t maps[MAP_COUNT]; /* without words, unless it is declared, real, and in the step */
    bool input;                  /* it has been read from a file since the steps started */
} field_history_t;

/* What the state check has seen of a run's fields. */
typedef struct state_history {
    MPI_Comm ranks;
    engine_t *engine;
    const program_t *program;
    state_t state;
    field_history_t *fields;
    int64_t *mask_sizes; /* by field; after a restart, those of the checkpoint */
    int64_t start;       /* the steps that were done when it began; -1 until the steps start */
} state_history_t;

/* These are collective, and the engine must be idle. */

/* The number of points that have gained a NaN or an infinity, as of MAP_NOW. */
int64_t state_count_gains(state_history_t *history, int field);

/* The number of points that were not finite by step 1. */
int64_t state_mask_size(const state_history_t *history, int field);

#endif
