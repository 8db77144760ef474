#include "stencils/accumulator.h"

#include <stdbool.h>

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

static void raise_atomically(sd_u64 *word, sd_u64 value)
{
    for (sd_u64 seen = 0; seen < value;)
        if (__atomic_compare_exchange_n(word, &seen, value, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
}

/* Few digits are not 0, so few cache lines pass between the cores. */
void accumulator_merge_atomically(sd_accumulator *into, const sd_accumulator *from)
{
    sd_accumulator carried = {0};
    accumulator_merge(&carried, from);
    for (int n = 0; n < SD_DIGITS; n++)
        if (carried.digits[n])
            __atomic_fetch_add(&into->digits[n], carried.digits[n], __ATOMIC_RELAXED);
    raise_atomically(&into->infinite[0], from->infinite[0]);
    raise_atomically(&into->infinite[1], from->infinite[1]);
    raise_atomically(&into->extreme, from->extreme);
}

double accumulator_value(const sd_accumulator *accumulator, reduction_t reduction)
{
    return reduction == REDUCE_SUM      ? sd_sum_value(accumulator)
           : reduction == REDUCE_MAXVAL ? sd_maxval_value(accumulator)
                                        : sd_minval_value(accumulator);
}
