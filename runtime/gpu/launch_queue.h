/* Replaying launches that repeat, as CUDA graphs. A launch costs the host several microseconds,
 * which is longer than a small kernel runs; a graph of many costs little more than one.
 *
 * A queue gathers launches in groups of a fixed length. A group that has come several times, with
 * the same kernels and arguments, is recorded once and replayed from then on. Any other is launched
 * as it is. So nothing has to know why launches repeat, or with what period. */
#ifndef SUNDOG_RUNTIME_GPU_LAUNCH_QUEUE_H
#define SUNDOG_RUNTIME_GPU_LAUNCH_QUEUE_H

#include "runtime/gpu/driver.h"

/* Launches at the latest when the queue is flushed. All that it holds is for one stream. */
bool launch_queue_add(launch_queue_t *queue, const gpu_launch_t *launch, void *stream);
bool launch_queue_flush(launch_queue_t *queue, void *stream);

launch_queue_t *launch_queue_create(const gpu_driver_t *driver);

#endif
