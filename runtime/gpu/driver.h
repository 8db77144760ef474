/* The functions that cuda.c and opencl.c each implement for gpu.h. Private to this folder. */
#ifndef SUNDOG_RUNTIME_GPU_DRIVER_H
#define SUNDOG_RUNTIME_GPU_DRIVER_H

#include "runtime/gpu/gpu.h"

typedef struct gpu_launch {
    void *kernel;
    gpu_shape_t shape;
    const gpu_argument_t *arguments;
    int count;
} gpu_launch_t;

typedef struct gpu_driver {
    bool (*open)(const int_list_t *devices, gpu_facts_t *facts);
    void *(*load)(const char *path, const int_list_t *devices);
    void (*unload)(void *library);
    void *(*find)(void *library, const char *name, int shared_bytes, const int_list_t *devices);
    bool (*launch)(const gpu_launch_t *launch, void *stream);
    bool (*zero)(void *memory, size_t bytes, void *stream);
    bool (*wait)(void *stream);

    /* Only CUDA has these. A graph runs its launches in turn; it is NULL if none could be made. */
    void *(*record)(const gpu_launch_t *launches, int count);
    bool (*replay)(void *graph, void *stream);
    void (*forget)(void *graph);
} gpu_driver_t;

/* Each is there only if the build has it. */
extern const gpu_driver_t cuda_driver, opencl_driver;

/* The handle and the offset that an address of gpu_addresses stands for; NULL and 0 for NULL. */
void *gpu_handle(const void *address, int64_t *offset);

#endif
