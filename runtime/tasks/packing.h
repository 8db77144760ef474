/* Pack calls: the codelets that pack halos into messages, unpack them, or copy them directly. */
#ifndef SUNDOG_RUNTIME_TASKS_PACKING_H
#define SUNDOG_RUNTIME_TASKS_PACKING_H

#include "runtime/tasks/batch.h"

enum { NOWHERE = -1 };

/* The copy of one segment between two of a call's buffers, given by their places. */
typedef struct pack_copy {
    const segment_t *segment;
    int from, to;
    int first_listed; /* of a listed segment: where its elements begin in `listed` */
} pack_copy_t;

/* A buffer of a call: a field's array, or a message. */
typedef struct pack_buffer {
    const block_t *block; /* whose array it is */
    int field;
    const struct channel *channel;
    enum starpu_data_access_mode mode;
} pack_buffer_t;

/* All that one block packs, or unpacks, or copies from one other. */
typedef struct pack_call {
    block_t *block;
    LIST(pack_copy_t) copies;
    LIST(pack_buffer_t) buffers;
    double bytes;
    int64_t lines;             /* of the cache, that its rows take up */
    int_list_t listed;         /* the indices of the elements of listed segments */
    starpu_data_handle_t list; /* of those; it comes after the buffers */
} pack_call_t;

/* The work function of a pack call, on any device. */
bool pack_call_run(const work_t *work);

#endif
