#include "halo/strided_copy.h"

#include <string.h>

#include "stencils/region.h"

/* Levels come before rows, so that a transposition works within a slice that stays cached. */
static inline __attribute__((always_inline)) void copy_elements(sd_copy copy, sd_i64 size)
{
    const sd_i64 *to_stride = copy.to_stride, *from_stride = copy.from_stride;
    bool contiguous = to_stride[AXIS_I] == 1 && from_stride[AXIS_I] == 1;
    for (int j = 0; j < copy.count[AXIS_J]; j++) {
        for (int k = 0; k < copy.count[AXIS_K]; k++) {
            char *to = (char *)copy.to + size * (j * to_stride[AXIS_J] + k * to_stride[AXIS_K]);
            const char *from = (const char *)copy.from +
                               size * (j * from_stride[AXIS_J] + k * from_stride[AXIS_K]);
            if (contiguous)
                memcpy(to, from, (size_t)(size * copy.count[AXIS_I]));
            for (int i = 0; i < copy.count[AXIS_I] && !contiguous; i++)
                memcpy(to + size * i * to_stride[AXIS_I], from + size * i * from_stride[AXIS_I],
                       (size_t)size);
        }
    }
}

void copy_strided(const sd_copy *copy)
{
    if (copy->type == SD_F64)
        copy_elements(*copy, sizeof(double));
    else
        copy_elements(*copy, sizeof(float));
}
