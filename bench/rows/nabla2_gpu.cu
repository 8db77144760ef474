/* The plain loops of nabla2 as CUDA kernels, with a thread for each point. */
#include "bench/gpu.h"
#include "bench/rows/nabla2_loops.h"

namespace
{

constexpr int THREADS = 256;

template <int WHICH, bool BY_COLUMNS> __global__ void apply(const nabla2_t loops)
{
    unsigned point = blockIdx.x * THREADS + threadIdx.x;
    unsigned element = BY_COLUMNS ? point / loops.levels : point;
    if (element < static_cast<unsigned>(loops.operators[WHICH].count))
        nabla2_point(&loops, WHICH, BY_COLUMNS, element,
                     BY_COLUMNS ? point % loops.levels : blockIdx.y);
}

template <int WHICH> void launch(const nabla2_t &loops, bool by_columns)
{
    auto stream = static_cast<cudaStream_t>(bench_gpu_stream());
    int count = loops.operators[WHICH].count;
    auto kernel = by_columns ? apply<WHICH, true> : apply<WHICH, false>;
    dim3 blocks = by_columns ? dim3((count * loops.levels - 1) / THREADS + 1)
                             : dim3((count - 1) / THREADS + 1, loops.levels);
    kernel<<<blocks, THREADS, 0, stream>>>(loops);
}

} // namespace

void nabla2_on_gpu(const nabla2_t *loops, int by_columns)
{
    launch<NABLA2_DIV>(*loops, by_columns);
    launch<NABLA2_ROT>(*loops, by_columns);
    launch<NABLA2_LAP>(*loops, by_columns);
}
