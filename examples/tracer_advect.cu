/* The CUDA function of the tracer example's hand-written stage. */
#include "tracer_advect.h"

static __global__ void advect(sundog_array tracer, sundog_array moved, double wind, int2 begin,
                              int2 end)
{
    int i = begin.x + blockIdx.x * blockDim.x + threadIdx.x;
    int j = begin.y + blockIdx.y * blockDim.y + threadIdx.y;
    if (i < end.x && j < end.y)
        advect_point(tracer, moved, wind, i, j);
}

/* `block` is in main memory, so the kernel gets its members by value. */
int advect_on_gpu(const sundog_block *block)
{
    int2 begin = {block->begin[0], block->begin[1]}, end = {block->end[0], block->end[1]};
    dim3 threads(32, 8), groups((end.x - begin.x + 31) / 32, (end.y - begin.y + 7) / 8);
    advect<<<groups, threads, 0, (cudaStream_t)block->stream>>>(
        block->arrays[TRACER], block->arrays[MOVED], block->scalars[0], begin, end);
    return cudaGetLastError();
}
