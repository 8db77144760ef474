/* What the threads of a thread block use to fill its shared memory together. */
#ifndef SUNDOG_STENCILS_DEVICE_SHARED_MEMORY_H
#define SUNDOG_STENCILS_DEVICE_SHARED_MEMORY_H

/* A copy of 16 aligned bytes from an array, which may go on while its thread computes. Others may
 * read them after that thread's sd_copies_end and a barrier. */
#if SD_CUDA && __CUDA_ARCH__ >= 800
SD_FUNCTION void sd_copy_in(void *to, const void *from)
{
    const unsigned place = (unsigned)__cvta_generic_to_shared(to);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(from) : "memory");
}
#define sd_copies_end() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define sd_copy_in(to, from)                                                                       \
    for (int each = 0; each < 16 / (int)sizeof(*(to)); each++)                                     \
    (to)[each] = (from)[each]
#define sd_copies_end()
#endif

#if SD_CUDA
#define sd_replace_if atomicCAS
#define sd_count_one(count) atomicAdd(count, 1)
#else
#define sd_replace_if atomic_cmpxchg
#define sd_count_one atomic_inc
#endif

/* Enters an element, or -1, for one of up to eight reuse buffers in a hash table with `size` keys,
 * a power of two, and gives its entry. The first thread to enter it adds it to the buffer's list,
 * if that has room, and leaves its place there in `numbers`. Free keys are -1. */
SD_FUNCTION short sd_enter(SD_LOCAL int *keys, SD_LOCAL short *numbers, int size, int buffer,
                           int element, SD_LOCAL int *count, SD_LOCAL int *list, int room)
{
    const int key = (element + 1) * 8 + buffer;
    for (int entry = element + buffer * 167;; entry += 37) {
        entry &= size - 1;
        const int found = sd_replace_if(&keys[entry], -1, key);
        if (found == -1) {
            const int number = sd_count_one(count);
            numbers[entry] = (short)number;
            if (number < room)
                list[number] = element;
        }
        if (found == -1 || found == key)
            return (short)entry;
    }
}

#endif
