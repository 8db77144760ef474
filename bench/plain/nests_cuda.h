/* The loop nests of nests.h for a GPU. A thread has a point, or in a sweep a column. A reduction
 * is one kernel, whose result the host waits for. */
#ifndef SUNDOG_BENCH_PLAIN_NESTS_CUDA_H
#define SUNDOG_BENCH_PLAIN_NESTS_CUDA_H

#include <algorithm>

#include "bench/gpu.h"

#define FUNCTION static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")

constexpr int WARP = 32, BLOCK_I = 64, BLOCK_J = 4, REDUCING_BLOCKS = 2048;

static cudaStream_t stream()
{
    return static_cast<cudaStream_t>(bench_gpu_stream());
}

static int blocks_for(int points, int block)
{
    return (points + block - 1) / block;
}

/* Threads start from `aligned`, so that a warp's loads are aligned where i0 is not. */
template <typename Body>
__global__ void nest_kernel(int aligned, int i0, int i1, int j0, int j1, int k0, Body body)
{
    int i = aligned + blockIdx.x * BLOCK_I + threadIdx.x;
    int j = j0 + blockIdx.y * BLOCK_J + threadIdx.y;
    if (i >= i0 && i < i1 && j < j1)
        body(i, j, k0 + blockIdx.z);
}

template <typename Body> void nest(int i0, int i1, int j0, int j1, int k0, int k1, Body body)
{
    int aligned = i0 & -WARP;
    dim3 blocks(blocks_for(i1 - aligned, BLOCK_I), blocks_for(j1 - j0, BLOCK_J), k1 - k0);
    nest_kernel<<<blocks, dim3(BLOCK_I, BLOCK_J), 0, stream()>>>(aligned, i0, i1, j0, j1, k0, body);
}

template <bool LARGEST> __device__ double combine(double a, double b)
{
    return LARGEST ? fmax(a, b) : a + b;
}

template <bool LARGEST, typename Value>
__global__ void reduce_kernel(int nx, int ny, int nz, double *result, Value value)
{
    constexpr int WARPS = BLOCK_I * BLOCK_J / WARP;
    __shared__ double of_warps[WARPS];
    int i = blockIdx.x * BLOCK_I + threadIdx.x, thread = threadIdx.y * BLOCK_I + threadIdx.x;
    double partial = 0;
    if (i < nx)
        for (int k = 0; k < nz; k++)
#pragma unroll 4
            for (int j = blockIdx.y * BLOCK_J + threadIdx.y; j < ny; j += gridDim.y * BLOCK_J)
                partial = combine<LARGEST>(partial, value(i, j, k));
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        partial = combine<LARGEST>(partial, __shfl_down_sync(~0U, partial, distance));
    if (thread % WARP == 0)
        of_warps[thread / WARP] = partial;
    __syncthreads();
    if (thread > 0)
        return;
    for (int warp = 1; warp < WARPS; warp++)
        partial = combine<LARGEST>(partial, of_warps[warp]);
    if (LARGEST) /* doubles that are not negative have the order of their bits */
        atomicMax(reinterpret_cast<long long *>(result), __double_as_longlong(partial));
    else
        atomicAdd(result, partial);
}

static void clear(void *array, size_t bytes)
{
    cudaMemsetAsync(array, 0, bytes, stream());
}

template <bool LARGEST, typename Value> double reduce(int nx, int ny, int nz, Value value)
{
    static double *on_device = static_cast<double *>(bench_gpu_allocate(sizeof(double)));
    int across = blocks_for(nx, BLOCK_I);
    dim3 blocks(across, std::min(blocks_for(ny, BLOCK_J), blocks_for(REDUCING_BLOCKS, across)));
    clear(on_device, sizeof(double));
    reduce_kernel<LARGEST>
        <<<blocks, dim3(BLOCK_I, BLOCK_J), 0, stream()>>>(nx, ny, nz, on_device, value);
    double result;
    bench_gpu_copy(&result, on_device, sizeof(result));
    return result;
}

#define NEST(i0, i1, j0, j1, k0, k1, ...)                                                          \
    nest(i0, i1, j0, j1, k0, k1, [=] __device__(int i, int j, int k) {                             \
        AT_POINT;                                                                                  \
        __VA_ARGS__;                                                                               \
    })

#define SWEEP(first, direction, ...)                                                               \
    nest(0, nx, 0, ny, 0, 1, [=] __device__(int i, int j, int) {                                   \
        _Pragma("unroll 1") for (int level = 0; level < nz; level++)                               \
        {                                                                                          \
            const int k = (first) + (direction)*level;                                             \
            AT_POINT;                                                                              \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    })

#define REDUCE(result, largest, ...)                                                               \
    (result) = reduce<largest>(nx, ny, nz, [=] __device__(int i, int j, int k) -> double {         \
        AT_POINT;                                                                                  \
        return __VA_ARGS__;                                                                        \
    })

#define SUM(result, ...) REDUCE(result, false, __VA_ARGS__)
#define MAXIMUM(result, ...) REDUCE(result, true, __VA_ARGS__)

#endif
