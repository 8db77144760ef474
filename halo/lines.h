/* The kernel of reductions along horizontal axes, in one source for the CPU and the GPU.
 *
 * A line is all the points that go into one result. The kernel gives each line an exact accumulator
 * (stencils/device/reduce.h), adds either values or partial results to it, and stores it either
 * rounded or as a partial result, to be merged with those of other blocks.
 *
 * Partial results lie in planes of 32-bit words, with one word in each plane for every line. Those
 * of a sum are a header, and then only the digits that are in use. So a usual sum touches about
 * five planes, although there is room for all. */
#ifndef SUNDOG_HALO_LINES_H
#define SUNDOG_HALO_LINES_H

#ifndef SUNDOG_STENCILS_DEVICE_REDUCE_H
#include "stencils/device/reduce.h"
#endif

enum { SD_SUM, SD_MINVAL, SD_MAXVAL };                    /* as reduction_t */
enum { SD_OF_F64, SD_OF_F32, SD_OF_I32, SD_OF_PARTIALS }; /* as sundog_type, and one more */

/* Strides are in elements. In each array the first axis is the one that is fastest in memory. */
typedef struct sd_lines {
    sd_i64 point_stride[3], from_stride[2], to_stride[2];
    int points[3]; /* of one line; or first, how many sets of partial results there are */
    int lines[2];
    int reduction, from_type;
    int to_partials; /* or else to doubles */
    int continues;   /* the partial results that are there already count too */
    int across;      /* neighbouring lines are nearer in memory than the points of one */
} sd_lines;

/* On a CPU, it does the lines from `first` to before `end`. */
typedef void sd_lines_function(const sd_lines *job, const void *from, void *to, sd_i64 first,
                               sd_i64 end);

enum {
    SD_LINES_THREADS = SD_GPU && !SD_CUDA ? 64 : 256, /* OpenCL devices need not allow more */
    SD_LINES_OPENCL_THREADS = 64,
    SD_LINES_SIDE_BY_SIDE = 32, /* threads that load neighbouring elements */
    SD_LINES_TILE = 128         /* lines that a CPU takes together */
};

SD_FUNCTION int sd_partial_words(int reduction)
{
    return reduction == SD_SUM ? 1 + SD_DIGITS : 2;
}

/* ---- Partial results ---- */

enum { SD_HEADER_COUNT = 8, SD_HEADER_NEGATIVE = 16, SD_HEADER_INFINITE = 17 };

/* The digits are those of the two's complement, so a negative sum lacks 1 above its highest. */
SD_FUNCTION void sd_partial_store(SD_GLOBAL unsigned *words, sd_i64 plane, int reduction,
                                  SD_LOCAL const sd_accumulator *total)
{
    if (reduction != SD_SUM) {
        words[0] = (unsigned)total->extreme;
        words[plane] = (unsigned)(total->extreme >> 32);
        return;
    }
    int first = 0;
    int end = 0;
    for (int n = 0; n < SD_DIGITS; n++) {
        first = total->digits[n] && !end ? n : first;
        end = total->digits[n] ? n + 1 : end;
    }
    sd_i64 carry = 0;
    int count = 0;
    for (; first + count < end || (carry != 0 && carry != -1); count++) {
        carry += first + count < end ? (sd_i64)total->digits[first + count] : 0;
        words[(1 + count) * plane] = (unsigned)carry;
        carry >>= SD_DIGIT_BITS;
    }
    words[0] = (unsigned)(first | count << SD_HEADER_COUNT | (carry < 0) << SD_HEADER_NEGATIVE) |
               (unsigned)(total->infinite[0] | total->infinite[1] << 1) << SD_HEADER_INFINITE;
}

SD_FUNCTION void sd_partial_add(SD_LOCAL sd_accumulator *total, SD_GLOBAL const unsigned *words,
                                sd_i64 plane, int reduction)
{
    const unsigned header = words[0];
    if (reduction != SD_SUM) {
        sd_word_raise(&total->extreme, (sd_u64)words[plane] << 32 | header);
        return;
    }
    const int first = (int)(header & 0xff);
    const int count = (int)(header >> SD_HEADER_COUNT & 0xff);
    const sd_u64 lacking = (sd_u64)(header >> SD_HEADER_NEGATIVE & 1) << SD_DIGIT_BITS;
    for (int n = 0; n < count; n++) {
        sd_word_add(&total->digits[first + n],
                    words[(1 + n) * plane] - (n + 1 == count ? lacking : 0));
    }
    if (header >> SD_HEADER_INFINITE) {
        sd_word_raise(&total->infinite[0], header >> SD_HEADER_INFINITE & 1);
        sd_word_raise(&total->infinite[1], header >> SD_HEADER_INFINITE >> 1);
    }
}

/* ---- Lines ---- */

SD_FUNCTION sd_i64 sd_line_count(const sd_lines *job)
{
    return (sd_i64)job->lines[0] * job->lines[1];
}

SD_FUNCTION sd_i64 sd_line_start(const sd_lines *job, const sd_i64 stride[2], sd_i64 line)
{
    return line % job->lines[0] * stride[0] + line / job->lines[0] * stride[1];
}

/* A line's points are taken in rows, along the first of their axes. */
SD_FUNCTION sd_i64 sd_row_start(const sd_lines *job, sd_i64 row)
{
    return row % job->points[1] * job->point_stride[1] +
           row / job->points[1] * job->point_stride[2];
}

SD_FUNCTION double sd_line_load(SD_GLOBAL const void *from, int type, sd_i64 position)
{
    return type == SD_OF_F64   ? ((SD_GLOBAL const double *)from)[position]
           : type == SD_OF_F32 ? (double)((SD_GLOBAL const float *)from)[position]
                               : (double)((SD_GLOBAL const int *)from)[position];
}

/* Adds a line's partial results from the sets first, first + stride, and so on. */
SD_FUNCTION void sd_line_merge(const sd_lines *job, SD_GLOBAL const void *from, sd_i64 line,
                               SD_LOCAL sd_accumulator *total, int first, int stride)
{
    const sd_i64 plane = sd_line_count(job);
    for (int set = first; set < job->points[0]; set += stride) {
        const sd_i64 start = set * plane * sd_partial_words(job->reduction) + line;
        sd_partial_add(total, (SD_GLOBAL const unsigned *)from + start, plane, job->reduction);
    }
}

/* A partial result goes into the set with this number. */
SD_FUNCTION void sd_line_finish(const sd_lines *job, SD_GLOBAL void *to, sd_i64 line, sd_i64 set,
                                SD_LOCAL sd_accumulator *total)
{
    const sd_i64 plane = sd_line_count(job);
    if (job->to_partials) {
        SD_GLOBAL unsigned *words =
            (SD_GLOBAL unsigned *)to + set * plane * sd_partial_words(job->reduction) + line;
        if (job->continues) {
            sd_partial_add(total, words, plane, job->reduction);
        }
        sd_partial_store(words, plane, job->reduction, total);
        return;
    }
    ((SD_GLOBAL double *)to)[sd_line_start(job, job->to_stride, line)] =
        job->reduction == SD_SUM      ? sd_sum_value(total)
        : job->reduction == SD_MAXVAL ? sd_maxval_value(total)
                                      : sd_minval_value(total);
}

#endif
