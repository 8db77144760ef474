/* Orders Sundog's work after that of a host model whose arrays are on the GPU. A CUDA event is
 * recorded on the model's stream, and the workers' streams wait for it without blocking a CPU. */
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

/* The first records the event. The second, on a worker, makes `stream` wait for it. */
bool host_stream_mark(host_stream_t *host);
bool host_stream_follow(const host_stream_t *host, void *stream);

void host_stream_close(host_stream_t *host);

#endif
