/* The kernel that marks the NaNs and infinities of an array in a bitmap, in one source for the CPU
 * and the GPU. It looks only at the four bytes of each value that hold the exponent, so one kernel
 * serves f32 and f64, and fast math cannot assume the test away. */
#ifndef SUNDOG_STENCILS_DEVICE_NONFINITE_H
#define SUNDOG_STENCILS_DEVICE_NONFINITE_H

#ifndef SUNDOG_STENCILS_DEVICE_DIALECT_H
#include "stencils/device/dialect.h"
#endif

/* A box of points, as three loops. The first is the fastest in memory. */
typedef struct sd_scan {
    sd_i64 first, stride[3]; /* of the exponents in the array, in words of four bytes */
    sd_i64 bit_stride[3];
    sd_i64 flag; /* the word of the bitmap, after those of the points, that says if any is marked */
    int count[3];
    unsigned exponent; /* its bits */
} sd_scan;

enum { SD_SCAN_THREADS = 64 }; /* of a thread block. OpenCL devices need not allow more. */

/* Scans every `step`th point of a row, from `begin`. The bitmap must start as zeros. */
SD_FUNCTION void sd_scan_row(const sd_scan scan, SD_GLOBAL const unsigned *array,
                             SD_GLOBAL sd_u64 *bitmap, sd_i64 row, int begin, int step)
{
    const sd_i64 middle = row % scan.count[1], outer = row / scan.count[1];
    const sd_i64 start = scan.first + middle * scan.stride[1] + outer * scan.stride[2];
    const sd_i64 first_bit = middle * scan.bit_stride[1] + outer * scan.bit_stride[2];
    for (sd_i64 n = begin; n < scan.count[0]; n += step) {
        if (~array[start + n * scan.stride[0]] & scan.exponent)
            continue;
        const sd_u64 bit = (sd_u64)(first_bit + n * scan.bit_stride[0]);
        sd_word_add(&bitmap[bit / 64], (sd_u64)1 << bit % 64);
        bitmap[scan.flag] = 1;
    }
}

#if SD_GPU

/* The thread blocks along x share out the rows, and those along y the points of a row. */
SD_KERNEL(SD_SCAN_THREADS, 1, 0)
sd_mark_nonfinite(const sd_scan scan, SD_ARRAY(const unsigned, array), SD_ARRAY(sd_u64, bitmap))
{
    SD_LOCATE(const unsigned, array);
    SD_LOCATE(sd_u64, bitmap);
    for (sd_i64 row = SD_GROUP(x); row < (sd_i64)scan.count[1] * scan.count[2]; row += SD_GROUPS(x))
        sd_scan_row(scan, array, bitmap, row, (int)(SD_GROUP(y) * SD_SCAN_THREADS + SD_THREAD(x)),
                    (int)(SD_GROUPS(y) * SD_SCAN_THREADS));
}

#endif

#endif
