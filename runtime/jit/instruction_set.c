#include "runtime/jit/instruction_set.h"

#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>

#include "support/text.h"

#define NOTE_START "Sundog needs the extensions: "

/* The extensions that compilers use in loops of arithmetic, as X(macro, name, is present). */
#if defined(__x86_64__)
#define X86(X, macro, name) X(__##macro##__, name, __builtin_cpu_supports(name))
#define EXTENSIONS(X)                                                                              \
    X86(X, SSE3, "sse3")                                                                           \
    X86(X, SSSE3, "ssse3")                                                                         \
    X86(X, SSE4_1, "sse4.1")                                                                       \
    X86(X, SSE4_2, "sse4.2")                                                                       \
    X86(X, POPCNT, "popcnt")                                                                       \
    X86(X, AVX, "avx")                                                                             \
    X86(X, AVX2, "avx2")                                                                           \
    X86(X, BMI, "bmi")                                                                             \
    X86(X, BMI2, "bmi2")                                                                           \
    X86(X, FMA, "fma")                                                                             \
    X86(X, FMA4, "fma4")                                                                           \
    X86(X, XOP, "xop")                                                                             \
    X86(X, SSE4A, "sse4a")                                                                         \
    X86(X, GFNI, "gfni")                                                                           \
    X86(X, AVX512F, "avx512f")                                                                     \
    X86(X, AVX512VL, "avx512vl")                                                                   \
    X86(X, AVX512BW, "avx512bw")                                                                   \
    X86(X, AVX512DQ, "avx512dq")                                                                   \
    X86(X, AVX512CD, "avx512cd")                                                                   \
    X86(X, AVX512VBMI, "avx512vbmi")                                                               \
    X86(X, AVX512VBMI2, "avx512vbmi2")                                                             \
    X86(X, AVX512VPOPCNTDQ, "avx512vpopcntdq")
#elif defined(__aarch64__)
#define EXTENSIONS(X)                                                                              \
    X(__ARM_FEATURE_SVE, "sve", getauxval(AT_HWCAP) & HWCAP_SVE)                                   \
    X(__ARM_FEATURE_SVE2, "sve2", getauxval(AT_HWCAP2) & HWCAP2_SVE2)                              \
    X(__ARM_FEATURE_COMPLEX, "fcma", getauxval(AT_HWCAP) & HWCAP_FCMA)                             \
    X(__ARM_FEATURE_SHA3, "sha3", getauxval(AT_HWCAP) & HWCAP_SHA3)
#elif defined(__powerpc64__)
#define EXTENSIONS(X)                                                                              \
    X(_ARCH_PWR9, "power9", getauxval(AT_HWCAP2) & PPC_FEATURE2_ARCH_3_00)                         \
    X(_ARCH_PWR10, "power10", getauxval(AT_HWCAP2) & PPC_FEATURE2_ARCH_3_1)
#else
#define EXTENSIONS(X)
#endif

const char *instruction_set_note(arena_t *arena)
{
#define NOTE(macro, name, present) "#ifdef " #macro "\n    \"" name " \"\n#endif\n"
    return arena_format(arena, "\nconst char sd_extensions[] = \"%s\"\n%s    ;\n", NOTE_START,
                        "" EXTENSIONS(NOTE));
}

const char *instruction_set_missing(arena_t *arena, const char *file, size_t size)
{
    const char *note = memmem(file, size, NOTE_START, strlen(NOTE_START));
    text_t missing = {.arena = arena};
#define CHECK(macro, name, present)                                                                \
    if (note && strstr(note, " " name " ") && !(present))                                          \
        text_add(&missing, " " name);
    EXTENSIONS(CHECK)
    return text_string(&missing);
}
