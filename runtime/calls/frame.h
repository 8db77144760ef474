/* The memory of one call on the CPU: where each buffer is, and the scalars.
 *
 * A field stays in the caller's array if the kernels can use its layout, load nothing outside its
 * memory, and store only within what the step assigns, as other threads may be writing next to
 * that. Otherwise it is copied in and out. Copies and temporaries lie in memory that the calling
 * thread keeps from call to call. */
#ifndef SUNDOG_RUNTIME_CALLS_FRAME_H
#define SUNDOG_RUNTIME_CALLS_FRAME_H

#include "runtime/calls/views.h"

typedef struct frame_buffer {
    char *origin;       /* of the index (0, 0, 0) */
    const view_t *view; /* if it is the caller's array; else it has the plan's shape */
} frame_buffer_t;

typedef struct total {
    bool is_open; /* a later kernel continues it */
    sd_accumulator accumulator;
} total_t;

typedef struct frame {
    const routine_t *routine;
    view_list_t views;
    frame_buffer_t *buffers;
    double *scalars;
    total_t *totals; /* for each scalar */
} frame_t;

/* Checks and places the arrays, and copies in. The frame lasts until this thread opens another. */
bool frame_open(frame_t *frame, const routine_t *routine, const sundog_call_arguments *arguments);

/* Copies out, and gives the caller its scalars. */
void frame_close(const frame_t *frame, const sundog_call_arguments *arguments);

static inline frame_buffer_t *frame_buffer(const frame_t *frame, int field)
{
    return &frame->buffers[frame->routine->plan.graph->buffer_of[field]];
}

/* How many threads should share work that moves so many bytes. */
int threads_for(double bytes);

#endif
