/* The kernel of lines.h on a CPU. Its vectors lie along a line or across neighbouring lines,
 * whichever is contiguous. This text follows that of lines.h, and is never included. */

/* Gives `count` values as an array of doubles: the elements themselves, or a copy in `buffer`. */
SD_FUNCTION const double *sd_as_doubles(const void *from, int type, sd_i64 start, sd_i64 stride,
                                        int count, double *buffer)
{
    if (stride == 1 && type == SD_OF_F64) {
        return (const double *)from + start;
    }
    if (stride == 1 && type == SD_OF_F32) {
        for (int n = 0; n < count; n++) {
            buffer[n] = ((const float *)from)[start + n];
        }
        return buffer;
    }
    for (int n = 0; n < count; n++) {
        buffer[n] = sd_line_load(from, type, start + n * stride);
    }
    return buffer;
}

static void sd_add_along(const sd_lines *job, const void *from, sd_i64 start, sd_accumulator *total)
{
    double buffer[SD_ROW_LIMIT];
    for (sd_i64 row = 0; row < (sd_i64)job->points[1] * job->points[2]; row++) {
        for (int point = 0; point < job->points[0]; point += SD_ROW_LIMIT) {
            const int count = sd_lesser(job->points[0] - point, SD_ROW_LIMIT);
            const double *values = sd_as_doubles(
                from, job->from_type, start + sd_row_start(job, row) + point * job->point_stride[0],
                job->point_stride[0], count, buffer);
            (job->reduction == SD_SUM      ? sd_sum_row
             : job->reduction == SD_MAXVAL ? sd_maxval_row
                                           : sd_minval_row)(total, values, count);
        }
    }
}

/* What sd_partial holds for one line, for a tile of them. */
typedef struct sd_tile {
    double terms[SD_PARTIAL_TERMS][SD_LINES_TILE];
    sd_u64 extremes[SD_LINES_TILE];
} sd_tile;

/* As sd_sum_add, with the rare deposits in a loop of their own. */
SD_FUNCTION void sd_tile_sum(sd_tile *restrict tile, const double *restrict values, int count,
                             sd_accumulator *totals)
{
    double rests[SD_LINES_TILE];
    sd_u64 left = 0;
    for (int n = 0; n < count; n++) {
        const sd_u64 tame = 0 - (sd_u64)(SD_EXACT(fabs)(values[n]) < 0x1p960);
        double x = sd_from_bits(sd_bits(values[n]) & tame);
        for (int index = 0; index < SD_PARTIAL_TERMS; index++) {
            const double term = tile->terms[index][n];
            const double sum = term + x;
            const double taken = sum - term;
            x = (term - (sum - taken)) + (x - taken);
            tile->terms[index][n] = sum;
        }
        rests[n] = sd_from_bits((sd_bits(x) & tame) | (sd_bits(values[n]) & ~tame));
        left |= sd_bits(rests[n]);
    }
    for (int n = 0; left & ~SD_SIGN_BIT && n < count; n++) {
        if (rests[n] != 0) {
            sd_make_room(&totals[n]);
            sd_sum_deposit(&totals[n], rests[n]);
        }
    }
}

SD_FUNCTION void sd_tile_raise(sd_tile *restrict tile, const double *restrict values, int count,
                               double sign)
{
    for (int n = 0; n < count; n++) {
        const sd_u64 key = sd_key(sign * values[n]);
        tile->extremes[n] = key > tile->extremes[n] ? key : tile->extremes[n];
    }
}

static void sd_add_across(const sd_lines *job, const void *from, sd_i64 start, int count,
                          sd_accumulator *totals)
{
    enum { AHEAD = 4, LINE_BYTES = 64 };
    const int size = job->from_type == SD_OF_F64 ? 8 : 4;
    double buffer[SD_LINES_TILE];
    sd_tile tile = {{{0}}, {0}};
    for (sd_i64 row = 0; row < (sd_i64)job->points[1] * job->points[2]; row++) {
        sd_i64 position = start + sd_row_start(job, row);
        for (int point = 0; point < job->points[0]; point++, position += job->point_stride[0]) {
            const char *ahead =
                (const char *)from + size * (position + AHEAD * job->point_stride[0]);
            for (int byte = 0; point + AHEAD < job->points[0] && byte < size * count;
                 byte += LINE_BYTES) {
                __builtin_prefetch(ahead + byte);
            }
            const double *values =
                sd_as_doubles(from, job->from_type, position, job->from_stride[0], count, buffer);
            if (job->reduction == SD_SUM) {
                sd_tile_sum(&tile, values, count, totals);
            } else {
                sd_tile_raise(&tile, values, count, job->reduction == SD_MAXVAL ? 1 : -1);
            }
        }
    }
    for (int n = 0; n < count; n++) {
        totals[n].extreme = tile.extremes[n];
        for (int index = 0; index < SD_PARTIAL_TERMS; index++) {
            if (tile.terms[index][n] != 0) {
                sd_sum_deposit(&totals[n], tile.terms[index][n]);
            }
        }
    }
}

/* An sd_lines_function. A tile lies along the first of the lines' axes. */
void sd_reduce_lines(const sd_lines *job, const void *from, void *to, sd_i64 first, sd_i64 end)
{
    const sd_truth together = job->across && job->from_type != SD_OF_PARTIALS;
    sd_accumulator totals[SD_LINES_TILE];
    for (sd_i64 line = first, next; line < end; line = next) {
        next = line + sd_lesser(job->lines[0] - (int)(line % job->lines[0]), SD_LINES_TILE);
        const int count = (int)((next < end ? next : end) - line);
        const sd_i64 start = sd_line_start(job, job->from_stride, line);
        if (together) {
            __builtin_memset(totals, 0, sizeof(sd_accumulator) * (unsigned)count);
            sd_add_across(job, from, start, count, totals);
        }
        for (int n = 0; n < count; n++) {
            sd_accumulator *total = &totals[together ? n : 0];
            if (!together) {
                *total = (sd_accumulator){0};
            }
            if (job->from_type == SD_OF_PARTIALS) {
                sd_line_merge(job, from, line + n, total, 0, 1);
            } else if (!together) {
                sd_add_along(job, from, start + n * job->from_stride[0], total);
            }
            sd_line_finish(job, to, line + n, 0, total);
        }
    }
}
