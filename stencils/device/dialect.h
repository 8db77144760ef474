/* What differs between a CPU's C, CUDA and OpenCL C, for the headers of this folder.
 *
 * These headers are one source for every device. The library includes them, and their text is
 * pasted in front of generated kernels, so they include no system header, and each other only if
 * that text is not there. Every operation must be rounded as written: compile them with
 * -ffp-contract=off or --fmad=false, and never with reassociation or subnormals flushed to zero. */
#ifndef SUNDOG_STENCILS_DEVICE_DIALECT_H
#define SUNDOG_STENCILS_DEVICE_DIALECT_H

/* In OpenCL, `long long` and literals that end in LL have 128 bits. */
#ifdef __OPENCL_C_VERSION__
typedef long sd_i64;
typedef unsigned long sd_u64;
#else
typedef long long sd_i64;
typedef unsigned long long sd_u64;
#endif

/* SD_FUNCTION is always inlined, so that the loop around a call can be vectorised.
 * SD_ROUTINE is never inlined, and is compiled only if it is called.
 * SD_EXACT names a C library function whose result IEEE 754 fixes to the last bit.
 * SD_UNROLL is empty on a CPU, where asking for it keeps clang from vectorising the loop
 * outside. SD_BRANCHES is 1 where a loop loses nothing by branching around a rare case.
 * SD_GLOBAL, SD_LOCAL and SD_CONSTANT say where a pointer leads: into an array, into a thread
 * block's shared memory, or into an SD_TABLE. */
#if defined(__CUDACC__) || defined(__CUDACC_RTC__)

#define SD_GPU 1
#define SD_CUDA 1
#define SD_BRANCHES 1
#define SD_FUNCTION __device__ __forceinline__
#define SD_ROUTINE inline __device__ __noinline__
#define SD_TABLE static __device__ const
#define SD_EXACT(name) name
#define SD_EXACT_FLOAT(name) name##f
#define SD_UNROLL _Pragma("unroll")
#define SD_GLOBAL
#define SD_LOCAL
#define SD_CONSTANT

SD_FUNCTION sd_u64 sd_bits(double x)
{
    return (sd_u64)__double_as_longlong(x);
}

SD_FUNCTION double sd_from_bits(sd_u64 bits)
{
    return __longlong_as_double((sd_i64)bits);
}

/* Updates of a word that other threads may be updating. The sum gives back the old value. */
SD_FUNCTION sd_u64 sd_word_add(sd_u64 *word, sd_u64 value)
{
    return atomicAdd(word, value);
}

SD_FUNCTION void sd_word_raise(sd_u64 *word, sd_u64 value)
{
    atomicMax(word, value);
}

SD_FUNCTION sd_u64 sd_word_exchange(sd_u64 *word, sd_u64 value)
{
    return atomicExch(word, value);
}

#elif defined(__OPENCL_C_VERSION__)

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#ifndef SD_FAST_MATH
#pragma OPENCL FP_CONTRACT OFF
#endif

#define SD_GPU 1
#define SD_CUDA 0
#define SD_BRANCHES 1
#define SD_FUNCTION static inline __attribute__((always_inline))
/* In a static one, clang would put a kernel's local variable in place of an argument, and PoCL
 * would then lose what is stored there. */
#define SD_ROUTINE __attribute__((noinline))
#define SD_TABLE static __constant
#define SD_EXACT(name) name
#define SD_EXACT_FLOAT(name) name
#define SD_UNROLL _Pragma("unroll")
#define SD_GLOBAL __global
#define SD_LOCAL __local
#define SD_CONSTANT __constant

#define sd_bits(x) as_ulong((double)(x))
#define sd_from_bits(bits) as_double((sd_u64)(bits))
#define sd_word_add(word, value) atom_add(word, (sd_u64)(value))
#define sd_word_raise(word, value) atom_max(word, (sd_u64)(value))
#define sd_word_exchange(word, value) atom_xchg(word, (sd_u64)(value))

#else

#define SD_GPU 0
#define SD_CUDA 0
#define SD_BRANCHES 0
#define SD_FUNCTION static inline __attribute__((always_inline, unused))
#define SD_ROUTINE static __attribute__((noinline, unused))
#define SD_TABLE static const
#define SD_EXACT(name) __builtin_##name
#define SD_EXACT_FLOAT(name) __builtin_##name##f
#define SD_UNROLL
#define SD_GLOBAL
#define SD_LOCAL
#define SD_CONSTANT

typedef union sd_word {
    double real;
    sd_u64 bits;
} sd_word;

SD_FUNCTION sd_u64 sd_bits(double x)
{
    sd_word word = {.real = x};
    return word.bits;
}

SD_FUNCTION double sd_from_bits(sd_u64 bits)
{
    sd_word word = {.bits = bits};
    return word.real;
}

/* On a CPU, a word belongs to one thread at a time. */
SD_FUNCTION sd_u64 sd_word_add(sd_u64 *word, sd_u64 value)
{
    sd_u64 old = *word;
    *word = old + value;
    return old;
}

SD_FUNCTION void sd_word_raise(sd_u64 *word, sd_u64 value)
{
    *word = value > *word ? value : *word;
}

#endif

#define SD_SIGN_BIT 0x8000000000000000UL
#define SD_FRACTION_BITS 0x000fffffffffffffUL
#define SD_INFINITY sd_from_bits(0x7ff0000000000000UL)
#define SD_NAN sd_from_bits(0x7ff8000000000000UL)

SD_FUNCTION double sd_fma(double a, double b, double c)
{
    return SD_EXACT(fma)(a, b, c);
}

#endif
