/* Copies of a rank's own points of a wrapped field: between a host array and one of Sundog's, which
 * may have another layout, or between two arrays of one shape. They are tasks, on the device that
 * holds the host array. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_HOST_CONVERT_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_HOST_CONVERT_H

#include "halo/host_arrays.h"
#include "runtime/tasks/batch.h"

typedef struct converter {
    const host_array_t *wrapped;
    codelet_t *inward, *outward, *across;
} converter_t;

converter_t converter_create(tasks_t *tasks, const host_array_t *wrapped);

/* NULL stands for the host's array, where it is not itself a buffer. */
void convert(tasks_t *tasks, const converter_t *converter, starpu_data_handle_t to,
             starpu_data_handle_t from);

#endif
