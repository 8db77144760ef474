/* Subdomains that are given, by a host model or by weights, and not nearly equal ones of Sundog's
 * choosing.
 *
 * They form a grid of ranks: the ranks of one column have the same range along i, and those of one
 * row the same along j. Any rank may stand at any place, and some may have none. A place
 * may also have no rank, as ocean models leave out rectangles that are all land. */
#ifndef SUNDOG_HALO_GRID_SUBDOMAINS_H
#define SUNDOG_HALO_GRID_SUBDOMAINS_H

#include "stencils/program.h"

enum { NO_PLACE = -1, NO_RANK = -1 };

typedef struct subdomains {
    int rank_count;
    int ranks[2];  /* places along i and j */
    int *edges[2]; /* ranks[axis] + 1 of them, rising strictly from 0 to the number of cells */
    int largest[2];

    /* Places are numbered with i fastest. Both are NULL if rank n has place n. */
    int *rank_at, *place_of;
    bool omits_land; /* some place has NO_RANK */
} subdomains_t;

/* From each rank's box, of which only i and j count. An empty box leaves its rank without points.
 * NULL, with a wrong call that names a rank, unless the boxes form a grid that covers the plane. */
const subdomains_t *subdomains_from_boxes(arena_t *arena, const domain_t *domain,
                                          const box_t *boxes, int rank_count);

/* The same, but the grid may have places that no box covers. */
const subdomains_t *subdomains_around_land(arena_t *arena, const domain_t *domain,
                                           const box_t *boxes, int rank_count);

/* Fails if a point of the program's lists lies in land that is omitted. */
bool subdomains_hold_points(const subdomains_t *subdomains, const program_t *program);

/* The ranks in order. It keeps the edges, which must be as above. */
subdomains_t *subdomains_from_edges(arena_t *arena, const int_list_t edges[2], int rank_count);

/* The column or the row that holds an index. */
int subdomains_find(const subdomains_t *subdomains, int axis, int index);

#endif
