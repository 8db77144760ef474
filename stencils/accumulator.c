#include "stencils/accumulator.h"

#include <math.h>
#include <stdbool.h>

enum { SIGNIFICAND_BITS = 53, UNIT_EXPONENT = -1074 };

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

/* Returns false if b is greater than a, and the difference has wrapped. */
static bool limbs_subtract(sd_u64 *difference, const sd_u64 *a, const sd_u64 *b)
{
    bool borrow = false;
    for (int index = 0; index < SD_LIMBS; index++) {
        difference[index] = a[index] - b[index] - borrow;
        borrow = a[index] < b[index] || (a[index] == b[index] && borrow);
    }
    return !borrow;
}

static bool limbs_bit(const sd_u64 *limbs, int position)
{
    return (limbs[position / 64] >> (position % 64)) & 1;
}

static bool limbs_any_below(const sd_u64 *limbs, int position)
{
    sd_u64 any = limbs[position / 64] & ((1ULL << (position % 64)) - 1);
    for (int index = 0; index < position / 64; index++)
        any |= limbs[index];
    return any != 0;
}

static int limbs_bit_length(const sd_u64 *limbs)
{
    for (int index = SD_LIMBS - 1; index >= 0; index--)
        if (limbs[index] != 0)
            return 64 * (index + 1) - __builtin_clzll(limbs[index]);
    return 0;
}

static double limbs_round(const sd_u64 *limbs)
{
    int length = limbs_bit_length(limbs);
    int dropped = length > SIGNIFICAND_BITS ? length - SIGNIFICAND_BITS : 0;
    sd_u64 significand = 0;
    for (int position = length - 1; position >= dropped; position--)
        significand = 2 * significand + limbs_bit(limbs, position);
    bool half_or_more = dropped > 0 && limbs_bit(limbs, dropped - 1);
    if (half_or_more && (significand % 2 == 1 || limbs_any_below(limbs, dropped - 1)))
        significand++;
    return ldexp((double)significand, dropped + UNIT_EXPONENT); /* exact, unless it overflows */
}

static double sum_value(const sd_accumulator *sum)
{
    if (sum->infinite[0])
        return sum->infinite[1] ? NAN : INFINITY;
    if (sum->infinite[1])
        return -INFINITY;
    sd_u64 magnitude[SD_LIMBS];
    if (limbs_subtract(magnitude, sum->limbs[0], sum->limbs[1]))
        return limbs_round(magnitude);
    limbs_subtract(magnitude, sum->limbs[1], sum->limbs[0]);
    return -limbs_round(magnitude);
}

double accumulator_value(const sd_accumulator *accumulator, reduction_t reduction)
{
    if (reduction == REDUCE_SUM)
        return sum_value(accumulator);
    double largest = accumulator->extreme ? sd_from_key(accumulator->extreme) : -INFINITY;
    if (isnan(largest))
        return NAN;
    return reduction == REDUCE_MAXVAL ? largest : -largest;
}
