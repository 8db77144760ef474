#include "stencils/accumulator.h"

void accumulator_add(sd_accumulator *accumulator, reduction_t reduction, const double *values,
                     int count)
{
    while (count > 0) {
        int row = count < SD_ROW_LIMIT ? count : SD_ROW_LIMIT;
        switch (reduction) {
        case REDUCE_SUM: sd_sum_row(accumulator, values, row); break;
        case REDUCE_MINVAL: sd_minval_row(accumulator, values, row); break;
        case REDUCE_MAXVAL: sd_maxval_row(accumulator, values, row); break;
        }
        values += row;
        count -= row;
    }
}

void accumulator_merge(sd_accumulator *into, const sd_accumulator *from)
{
    sd_accumulator_merge(into, from, 0, 1);
}

double accumulator_value(const sd_accumulator *accumulator, reduction_t reduction)
{
    return reduction == REDUCE_SUM      ? sd_sum_value(accumulator)
           : reduction == REDUCE_MAXVAL ? sd_maxval_value(accumulator)
                                        : sd_minval_value(accumulator);
}
