/* The benchmark's own use of CUDA: the limits of the GPU, and memory and a stream for plain
 * loops. A build without CUDA lacks these functions. */
#ifndef SUNDOG_BENCH_GPU_H
#define SUNDOG_BENCH_GPU_H

#include <config.h>
#include <stdbool.h>
#include <stddef.h>

/* The constant lets the compiler drop the calls that it guards. */
#define ON_GPU(owner) (SUNDOG_HAVE_CUDA && (owner)->on_gpu)

#ifdef __cplusplus
extern "C" {
#endif

/* Comes first, and returns the device's name. */
const char *bench_gpu_open(int device);

/* As in limits_t. */
double bench_gpu_bandwidth(bool streaming);
double bench_gpu_operations(void);

void *bench_gpu_allocate(size_t bytes);
void bench_gpu_free(void *array);
void bench_gpu_copy(void *to, const void *from, size_t bytes);
void *bench_gpu_stream(void);
void bench_gpu_wait(void);

#ifdef __cplusplus
}
#endif

#endif
