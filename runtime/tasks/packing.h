/* The calls that pack, unpack and copy halos, as a worker sees them. */
#ifndef SUNDOG_RUNTIME_TASKS_PACKING_H
#define SUNDOG_RUNTIME_TASKS_PACKING_H

#include "halo/exchange.h"
#include "runtime/tasks/batch.h"

enum { NOWHERE = -1 };

/* A parcel's way between two of a call's buffers. */
typedef struct pack_copy {
    const segment_t *segment;
    int from, to;
    int first_listed; /* on a mesh, where its elements begin in the shipment's list */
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
    int_list_t listed;         /* on a mesh, the indices of the elements */
    starpu_data_handle_t list; /* of those; it comes after the ports */
} pack_call_t;

/* Their subject is a shipment. The last serves meshes, on any device. */
bool pack_call_on_cpu(const work_t *work);
bool pack_call_on_gpu(const work_t *work);
bool pack_call_listed(const work_t *work);

#endif
