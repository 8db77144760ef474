/* Footprints: the points of a field that a read really touches, once periodicity and boundary rules
 * have led it back into the grid. A footprint is a product of pieces along each axis. */
#ifndef SUNDOG_STENCILS_LANGUAGE_CHECKS_FOOTPRINT_H
#define SUNDOG_STENCILS_LANGUAGE_CHECKS_FOOTPRINT_H

#include "stencils/access.h"
#include "stencils/language/lowered.h"

typedef struct piece {
    range_t range;
    int side; /* -1, 0 or 1: these indices are below, at or above the ones that read them */
} piece_t;

typedef LIST(piece_t) piece_list_t;

typedef struct footprint {
    piece_list_t along[AXIS_COUNT]; /* along an axis that the field lacks, the region's own range */
    LIST(seam_map_t) seams;         /* that it crosses */
    int near_columns;               /* how many pieces along i there are without those */
    /* The first index found that passes an edge without a rule. */
    bool escapes;
    int escape_axis, escape_side;
    int escape_index; /* after the shift, before any reflection */
} footprint_t;

/* These last until the scratch arena is next used. The box may extend outside the grid. */
footprint_t footprint_of_read(checker_t *checker, const lowered_t *lowered, const expr_t *read);
footprint_t footprint_of_box(checker_t *checker, const lowered_t *lowered, int field, box_t box);

/* The axes along which a read needs a rule. From the last face, that may be without any shift. */
axes_t read_passes_edge(const checker_t *checker, const lowered_t *lowered, const expr_t *read);

int footprint_region_count(const footprint_t *footprint);

/* One product of pieces, and the side of its piece along k. */
region_t footprint_region(const footprint_t *footprint, int number, int *level_side);

#endif
