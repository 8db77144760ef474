/* Times the work in a GPU's stream without making the host wait. A timestamp is an event of CUDA or
 * a marker of OpenCL, in which the device notes when it has done all that came before. */
#ifndef SUNDOG_RUNTIME_GPU_TIMESTAMPS_H
#define SUNDOG_RUNTIME_GPU_TIMESTAMPS_H

#include "runtime/machine/devices.h"

typedef struct gpu_timer {
    /* Gives a stream that takes timestamps. Its work follows what `stream` has so far, and after
     * `close`, precedes what that gets later. */
    void *(*open)(void *stream);
    void (*close)(void *opened, void *stream);

    void *(*stamp)(void *stream); /* NULL if the device refuses */

    /* Between two timestamps that the stream has passed; 0 if that is unknown. */
    double (*nanoseconds)(void *from, void *to);
    void (*release)(void *timestamp);
} gpu_timer_t;

/* NULL if the build lacks that kind of GPU. */
const gpu_timer_t *gpu_timer(gpu_kind_t kind);

#endif
