/* The macros in which a GPU kernel is written, so that one text is both CUDA and OpenCL C:
 *
 *     SD_KERNEL(128, 1, 0) twice(const int count, SD_ARRAY(double, x)) {
 *         SD_LOCATE(double, x);
 *         const int n = SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x);
 *         if (n < count) x[n] *= 2;
 *     }
 *
 * SD_KERNEL  takes the threads of a thread block along x and y, and how many thread blocks must fit
 *            on a multiprocessor, or 0.
 * SD_ARRAY   is a parameter that leads into a buffer. SD_LOCATE must come before its first use.
 * SD_THREAD  and SD_GROUP are the places of a thread and of its thread block along x, y or z;
 *            SD_THREADS and SD_GROUPS are their counts. All are unsigned.
 * SD_SHARED  declares a variable in shared memory, and SD_SHARED_ARRAY a large array of doubles,
 *            whose bytes the launch gives too. Both belong in the kernel's outermost block.
 * SD_BARRIER must be reached by all threads of a thread block, or by none.
 * SD_FENCE   makes other thread blocks see the thread's earlier updates before its later ones. */
#ifndef SUNDOG_STENCILS_DEVICE_THREADS_H
#define SUNDOG_STENCILS_DEVICE_THREADS_H

#if SD_CUDA

#define SD_KERNEL(x, y, blocks) extern "C" __global__ void __launch_bounds__((x) * (y), blocks)
#define SD_ARRAY(type, name) type *__restrict__ name
#define SD_LOCATE(type, name)
#define SD_THREAD(axis) threadIdx.axis
#define SD_THREADS(axis) blockDim.axis
#define SD_GROUP(axis) blockIdx.axis
#define SD_GROUPS(axis) gridDim.axis
#define SD_SHARED __shared__
#define SD_SHARED_ARRAY(name, count) extern __shared__ __align__(16) double name[]
#define SD_BARRIER() __syncthreads()
#define SD_FENCE() __threadfence()

#else

enum { sd_axis_x, sd_axis_y, sd_axis_z };

#define SD_KERNEL(x, y, blocks) __kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define SD_ARRAY(type, name) __global type *restrict name, const sd_i64 name##_bytes
#define SD_LOCATE(type, name) name = (__global type *)((__global char *)name + name##_bytes)
#define SD_THREAD(axis) (uint) get_local_id(sd_axis_##axis)
#define SD_THREADS(axis) (uint) get_local_size(sd_axis_##axis)
#define SD_GROUP(axis) (uint) get_group_id(sd_axis_##axis)
#define SD_GROUPS(axis) (uint) get_num_groups(sd_axis_##axis)
#define SD_SHARED __local
#define SD_SHARED_ARRAY(name, count) __local double name[count]
#define SD_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#ifdef SD_PTX /* where mem_fence reaches only the thread block */
#define SD_FENCE() __asm__ volatile("membar.gl;" ::: "memory")
#else
#define SD_FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

#endif

#endif
