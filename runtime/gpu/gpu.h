/* One interface to CUDA and OpenCL, for loading and launching kernels; StarPU moves the data. A
 * stream is a cudaStream_t or a cl_command_queue. All GPUs of a rank are of one model, so one
 * compiled kernel serves them all. */
#ifndef SUNDOG_RUNTIME_GPU_GPU_H
#define SUNDOG_RUNTIME_GPU_GPU_H

#include "runtime/jit/compile.h"
#include "runtime/machine/devices.h"

/* The properties of a rank's GPUs that planning and launching depend on. */
typedef struct gpu_facts {
    gpu_kind_t kind;
    char name[256];
    compile_target_t compiler;
    int multiprocessors;
    int shared_bytes, most_threads; /* that a thread block may have */
    bool no_warps;                  /* as in target_t */
    bool inexact_floats;
    double free_bytes;     /* on the fullest of the GPUs */
    double largest_buffer; /* in bytes */
} gpu_facts_t;

/* Comes before the other functions, and after StarPU has started on these devices. */
bool gpu_open(gpu_kind_t kind, const int_list_t *devices, gpu_facts_t *facts);

/* Loads a file of compiled kernels from the cache as a library; NULL after a failure. */
void *gpu_load(const char *path);
void gpu_unload(void *library);

/* A kernel, ready to launch with so much shared memory. It lasts as long as its library. */
void *gpu_find(void *library, const char *name, int shared_bytes);

/* OpenCL has opaque handles where CUDA has addresses. So that callers can do pointer arithmetic on
 * both, this gives each handle of a call a fake address, which the functions here turn back into a
 * handle and an offset. It holds in this thread until the next call; so must `handles`. */
void gpu_addresses(void *const *handles, void **addresses, int count);

/* What a hand-written stage is given for the start of a buffer: its address, or its cl_mem. */
void *gpu_buffer(void *address);

typedef struct gpu_shape {
    unsigned grid[3], threads[3];
    unsigned shared_bytes;
} gpu_shape_t;

typedef struct gpu_argument {
    const void *value;
    size_t size; /* 0 for an SD_ARRAY, whose value is an address */
} gpu_argument_t;

#define GPU_VALUE(variable) ((gpu_argument_t){&(variable), sizeof(variable)})
#define GPU_ARRAY(address) ((gpu_argument_t){&(address), 0})

bool gpu_launch(void *kernel, const gpu_shape_t *shape, const gpu_argument_t *arguments, int count,
                void *stream);

/* The start and the size are multiples of 4. */
bool gpu_zero(void *memory, size_t bytes, void *stream);
bool gpu_wait(void *stream);

/* A queue replays launches that repeat (launch_queue.h). It must not outlast their kernels. */
typedef struct launch_queue launch_queue_t;
enum { GPU_GROUP_LENGTH = 16 };

/* Sends this thread's launches through `*queue`, which is made if need be, until gpu_queue_end. In
 * between, only the functions above may put work into the stream. */
void gpu_queue_begin(launch_queue_t **queue);
bool gpu_queue_end(void *stream);
void gpu_queue_destroy(launch_queue_t *queue);

#endif
