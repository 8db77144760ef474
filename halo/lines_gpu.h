/* The kernel of lines.h on a GPU. Several threads share a line, and neighbouring threads load
 * neighbouring elements. If there are few lines, thread blocks share them too, along y and z, and
 * each leaves a set of partial results. This text follows that of lines.h, and is never included.
 */

/* The padding keeps the accumulators in different banks. */
typedef struct sd_padded {
    sd_accumulator total;
    sd_u64 padding;
} sd_padded;

/* Adds the points first, first + stride, ... of a row. */
SD_FUNCTION void sd_row_add(const sd_lines *job, SD_GLOBAL const void *from, sd_i64 start,
                            int first, int stride, sd_partial *partial,
                            SD_LOCAL sd_accumulator *total)
{
    enum { IN_FLIGHT = 4 };
    const double nothing = job->reduction == SD_SUM      ? 0
                           : job->reduction == SD_MAXVAL ? -SD_INFINITY
                                                         : SD_INFINITY;
    for (sd_i64 point = first; point < job->points[0]; point += (sd_i64)IN_FLIGHT * stride) {
        double values[IN_FLIGHT];
        SD_UNROLL
        for (int n = 0; n < IN_FLIGHT; n++) {
            const sd_i64 at = point + (sd_i64)n * stride;
            values[n] = at < job->points[0]
                            ? sd_line_load(from, job->from_type, start + at * job->point_stride[0])
                            : nothing;
        }
        SD_UNROLL
        for (int n = 0; n < IN_FLIGHT; n++) {
            if (job->reduction == SD_SUM) {
                sd_sum_add(partial, total, values[n]);
            } else {
                sd_maxval_add(partial, total, job->reduction == SD_MAXVAL ? values[n] : -values[n]);
            }
        }
    }
}

/* Where the threads of a warp share a line, they combine their partials before they add them. */
SD_FUNCTION void sd_partial_hand_in(const sd_lines *job, sd_partial *partial,
                                    SD_LOCAL sd_accumulator *total)
{
    const int lane = (int)(SD_THREAD(x) % SD_WARP);
    if (!job->across && job->reduction == SD_SUM) {
        sd_sum_fold(partial, total, lane);
    } else if (!job->across) {
        sd_maxval_fold(partial, total, lane);
    } else if (job->reduction != SD_SUM) {
        sd_word_raise(&total->extreme, partial->extreme);
    } else {
        SD_UNROLL
        for (int n = 0; n < SD_PARTIAL_TERMS; n++) {
            if (partial->terms[n] != 0) {
                sd_sum_deposit(total, partial->terms[n]);
            }
        }
    }
}

SD_KERNEL(SD_LINES_THREADS, 1, 0)
sd_reduce_lines(const sd_lines given, SD_ARRAY(const char, from), SD_ARRAY(char, to))
{
    SD_SHARED sd_padded totals[SD_LINES_SIDE_BY_SIDE];
    SD_LOCATE(const char, from);
    SD_LOCATE(char, to);
    const sd_lines job = given;
    const int thread = (int)SD_THREAD(x);
    const int lines = job.across ? SD_LINES_SIDE_BY_SIDE : SD_LINES_THREADS / SD_LINES_SIDE_BY_SIDE;
    const int sharers = SD_LINES_THREADS / lines;
    const int own = job.across ? thread % lines : thread / sharers;
    const int sharer = job.across ? thread / lines : thread % sharers;
    const sd_i64 first = (sd_i64)SD_GROUP(x) * lines;
    const sd_i64 line = first + own;
    for (int n = thread; n < lines * (int)(sizeof(sd_padded) / sizeof(sd_u64));
         n += SD_LINES_THREADS) {
        ((SD_LOCAL sd_u64 *)totals)[n] = 0;
    }
    SD_BARRIER();
    if (line < sd_line_count(&job) && job.from_type == SD_OF_PARTIALS) {
        sd_line_merge(&job, from, line, &totals[own].total, sharer, sharers);
    } else if (line < sd_line_count(&job)) {
        const sd_i64 start = sd_line_start(&job, job.from_stride, line);
        sd_partial partial = {{0}, 0};
        for (sd_i64 row = SD_GROUP(z); row < (sd_i64)job.points[1] * job.points[2];
             row += SD_GROUPS(z)) {
            sd_row_add(&job, from, start + sd_row_start(&job, row),
                       (int)SD_GROUP(y) * sharers + sharer, (int)SD_GROUPS(y) * sharers, &partial,
                       &totals[own].total);
        }
        sd_partial_hand_in(&job, &partial, &totals[own].total);
    }
    SD_BARRIER();
    if (thread < lines && first + thread < sd_line_count(&job)) {
        sd_line_finish(&job, to, first + thread, SD_GROUP(z) * SD_GROUPS(y) + SD_GROUP(y),
                       &totals[thread].total);
    }
}
