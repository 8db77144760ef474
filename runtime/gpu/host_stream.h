/* What a host's arrays on a GPU need of CUDA. */
#ifndef SUNDOG_RUNTIME_GPU_HOST_STREAM_H
#define SUNDOG_RUNTIME_GPU_HOST_STREAM_H

#include <stdbool.h>

#include "sundog.h"

typedef struct host_stream {
    void *stream;
    void *mark; /* an event, made when it is first needed */
} host_stream_t;

/* Fails unless the array is where it says: in main memory, or on this device. */
bool host_stream_check(const sundog_host_array *array, int device);

/* Marks the end of the host's work so far; and, on a worker, holds a stream back until then. */
bool host_stream_mark(host_stream_t *host);
bool host_stream_follow(const host_stream_t *host, void *stream);

void host_stream_close(host_stream_t *host);

#endif
