/* What GPU kernels use where the hardware has it: warp shuffles, and hints to the caches. OpenCL
 * reaches them through PTX on NVIDIA's cards, where the runtime defines SD_PTX. On other devices a
 * warp is one thread, and the hints do nothing. */
#ifndef SUNDOG_STENCILS_DEVICE_WARP_H
#define SUNDOG_STENCILS_DEVICE_WARP_H

#if SD_CUDA

#define SD_WARP 32
#define sd_shuffle_up(value, shift) __shfl_up_sync(0xffffffffU, value, shift)
#define sd_shuffle_down(value, shift) __shfl_down_sync(0xffffffffU, value, shift)
#define sd_shuffle_across(value, apart) __shfl_xor_sync(0xffffffffU, value, apart)
#define sd_load_once(type, address) __ldcs(address)
#define sd_store_once(type, address, value) __stcs(address, value)
#define sd_high_word __double2hiint
#define sd_low_word __double2loint
#define sd_from_words __hiloint2double

#else

#define sd_high_word(x) (int)(sd_bits(x) >> 32)
#define sd_low_word(x) (int)sd_bits(x)
#define sd_from_words(high, low) sd_from_bits(upsample((uint)(high), (uint)(low)))

#ifdef SD_PTX

#define asm __asm__

#define SD_WARP 32

#define SD_SHUFFLE(way, last_lane)                                                                 \
    SD_FUNCTION double sd_shuffle_##way(double value, int shift)                                   \
    {                                                                                              \
        int high = sd_high_word(value), low = sd_low_word(value);                                  \
        asm volatile("shfl.sync." #way ".b32 %0, %0, %1, " #last_lane ", -1;"                      \
                     : "+r"(high)                                                                  \
                     : "r"(shift));                                                                \
        asm volatile("shfl.sync." #way ".b32 %0, %0, %1, " #last_lane ", -1;"                      \
                     : "+r"(low)                                                                   \
                     : "r"(shift));                                                                \
        return sd_from_words(high, low);                                                           \
    }
SD_SHUFFLE(up, 0)
SD_SHUFFLE(down, 31)
SD_SHUFFLE(bfly, 31)
#define sd_shuffle_across sd_shuffle_bfly

#define SD_ONCE(type, suffix, kind)                                                                \
    SD_FUNCTION type sd_load_once_##type(__global const type *address)                             \
    {                                                                                              \
        type value;                                                                                \
        asm volatile("ld.global.cs." suffix " %0, [%1];"                                           \
                     : "=" kind(value)                                                             \
                     : "l"(address)                                                                \
                     : "memory");                                                                  \
        return value;                                                                              \
    }                                                                                              \
    SD_FUNCTION void sd_store_once_##type(__global type *address, type value)                      \
    {                                                                                              \
        asm volatile("st.global.cs." suffix " [%0], %1;" ::"l"(address), kind(value) : "memory");  \
    }
SD_ONCE(double, "f64", "d")
SD_ONCE(float, "f32", "f")
SD_ONCE(int, "s32", "r")
#define sd_load_once(type, address) sd_load_once_##type(address)
#define sd_store_once(type, address, value) sd_store_once_##type(address, value)

#else

#define SD_WARP 1
#define sd_shuffle_up(value, shift) (value)
#define sd_shuffle_down(value, shift) (value)
#define sd_shuffle_across(value, apart) (value)
#define sd_load_once(type, address) (*(address))
#define sd_store_once(type, address, value) (*(address) = (value))

#endif
#endif

/* The value of the thread that is `shift` places further on in the warp. */
#define sd_from_neighbour(value, shift)                                                            \
    ((shift) < 0 ? sd_shuffle_up(value, -(shift)) : sd_shuffle_down(value, shift))

/* Vectors such as a double2, at a multiple of their size. CUDA's compiler would take a plain access
 * apart. The array of the first kind of load must not change in the kernel. */
#if SD_CUDA
#define sd_load_vector(type, address) __ldg((const type *)(address))
#define sd_load_changing(type, address) __ldca((const type *)(address))
#define sd_store_vector(type, address, ...) __stwb((type *)(address), make_##type(__VA_ARGS__))
#else
#define sd_load_vector(type, address) (*(__global const type *)(address))
#define sd_load_changing sd_load_vector
#define sd_store_vector(type, address, ...) (*(__global type *)(address) = (type)(__VA_ARGS__))
#endif

/* A number that the compiler cannot see. If it knows where consecutive loops start, NVIDIA's
 * derives the addresses of one from those of another, and that of CUDA 13.0 can get them wrong. */
SD_FUNCTION int sd_opaque(int number)
{
#if SD_WARP > 1
    asm volatile("" : "+r"(number));
#endif
    return number;
}

/* Into the L2 cache. An address outside the arrays does no harm. */
SD_FUNCTION void sd_prefetch(SD_GLOBAL const void *address)
{
#if SD_WARP > 1
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

#endif
