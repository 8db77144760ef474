/* Reads at indices that are computed as the program runs: f[k=n] and table[g=n].
 *
 * Such an index is rounded down and held to its axis, so the read stays inside. A level is an
 * OP_LOOKUP. So is an entry of a large family without horizontal axes; among the members of other
 * families, selects choose. */
#ifndef SUNDOG_STENCILS_LANGUAGE_LOOKUPS_H
#define SUNDOG_STENCILS_LANGUAGE_LOOKUPS_H

#include "stencils/language/extra_dims.h"

/* The computed indices of one subscript. */
typedef struct lookup {
    axes_t axes;
    const expr_t *index[FIRST_EXTRA + LIMIT_EXTRA_DIMS];
} lookup_t;

const expr_t *lookup_apply(checker_t *checker, location_t at, const expr_t *value,
                           const lookup_t *lookup);

/* The value rounded down and held to 0..most; 0 for NaN. */
const expr_t *whole_up_to(checker_t *checker, const expr_t *value, int most);

#endif
