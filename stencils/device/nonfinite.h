/* The kernel that finds the NaNs and infinities of an array, in one source for the CPU and the GPU.
 * It counts them, sums a hash of their places, and can mark them in a bitmap. It looks only at the
 * four bytes of each value that hold the exponent, so one kernel serves f32 and f64, and fast math
 * cannot assume the test away. */
#ifndef SUNDOG_STENCILS_DEVICE_NONFINITE_H
#define SUNDOG_STENCILS_DEVICE_NONFINITE_H

#ifndef SUNDOG_STENCILS_DEVICE_DIALECT_H
#include "stencils/device/dialect.h"
#endif

/* A box of points, as three loops. The first is the fastest in memory. */
typedef struct sd_scan {
    sd_i64 first, stride[3]; /* of the exponents in the array, in words of four bytes */
    sd_i64 bit_stride[3];
    int count[3];
    int run;           /* the points that a thread takes in a row, whose bits it sets together */
    int marks;         /* whether to fill in the bitmap */
    unsigned exponent; /* its bits */
} sd_scan;

typedef struct sd_digest {
    sd_u64 count, hash;
} sd_digest;

/* A GPU's results are a partial digest for each thread of a thread block, and then the bitmap.
 * OpenCL devices need not allow more threads. */
enum { SD_SCAN_THREADS = 64, SD_DIGEST_WORDS = 2 * SD_SCAN_THREADS };

SD_FUNCTION sd_u64 sd_place_hash(sd_u64 place)
{
    place = (place + 1) * 0x9e3779b97f4a7c15UL;
    place = (place ^ place >> 32) * 0xd6e8feb86659fd93UL;
    return place ^ place >> 32;
}

/* Scans a run of a row, adds it to the digest, and returns that. The bitmap must start as zeros. */
SD_FUNCTION sd_digest sd_scan_run(const sd_scan scan, SD_GLOBAL const unsigned *row,
                                  SD_GLOBAL sd_u64 *bitmap, sd_i64 first_bit, sd_i64 begin,
                                  sd_digest digest)
{
    const sd_i64 end = begin + scan.run < scan.count[0] ? begin + scan.run : scan.count[0];
    sd_u64 word = 0, bits = 0;
    for (sd_i64 n = begin; n < end; n++) {
        if (~row[n * scan.stride[0]] & scan.exponent)
            continue;
        const sd_u64 place = (sd_u64)(first_bit + n * scan.bit_stride[0]);
        digest.count++;
        digest.hash += sd_place_hash(place);
        if (bits && place / 64 != word) {
            sd_word_add(&bitmap[word], bits);
            bits = 0;
        }
        word = place / 64;
        bits |= (sd_u64)scan.marks << place % 64;
    }
    if (bits)
        sd_word_add(&bitmap[word], bits);
    return digest;
}

#if SD_GPU

/* The thread blocks along x share out the rows, and those along y the points of a row. */
SD_KERNEL(SD_SCAN_THREADS, 1, 0)
sd_mark_nonfinite(const sd_scan scan, SD_ARRAY(const unsigned, array), SD_ARRAY(sd_u64, results))
{
    SD_LOCATE(const unsigned, array);
    SD_LOCATE(sd_u64, results);
    const sd_i64 first = (sd_i64)(SD_GROUP(y) * SD_SCAN_THREADS + SD_THREAD(x)) * scan.run;
    const sd_i64 step = (sd_i64)(SD_GROUPS(y) * SD_SCAN_THREADS) * scan.run;
    sd_digest digest = {0, 0};
    for (sd_i64 row = SD_GROUP(x); row < (sd_i64)scan.count[1] * scan.count[2];
         row += SD_GROUPS(x)) {
        const sd_i64 middle = row % scan.count[1], outer = row / scan.count[1];
        const sd_i64 start = scan.first + middle * scan.stride[1] + outer * scan.stride[2];
        const sd_i64 first_bit = middle * scan.bit_stride[1] + outer * scan.bit_stride[2];
        for (sd_i64 begin = first; begin < scan.count[0]; begin += step)
            digest = sd_scan_run(scan, array + start, results + SD_DIGEST_WORDS, first_bit, begin,
                                 digest);
    }
    if (digest.count) {
        sd_word_add(&results[2 * SD_THREAD(x)], digest.count);
        sd_word_add(&results[2 * SD_THREAD(x) + 1], digest.hash);
    }
}

#endif

#endif
