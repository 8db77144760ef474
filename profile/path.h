/* The critical path, found by going back from the last task, always to whatever it waited for last.
 * The path is a list of stretches of time that cover the analysed span without gaps. */
#ifndef SUNDOG_PROFILE_PATH_H
#define SUNDOG_PROFILE_PATH_H

#include "profile/analysis.h"

typedef enum {
    STRETCH_TASK,
    STRETCH_MESSAGE,
    STRETCH_SCHEDULING, /* its task was ready and its worker free */
    STRETCH_SUBMITTING, /* its item had not been submitted */
    STRETCH_COUNT
} stretch_kind_t;

typedef struct stretch {
    stretch_kind_t kind;
    const item_t *item;
    int64_t begin, end;
} stretch_t;

/* In order of time. */
typedef LIST(stretch_t) path_t;

path_t path_find(arena_t *arena, const analysis_t *analysis);

#endif
