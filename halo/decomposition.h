/* The decomposition: the horizontal plane is cut among ranks, and each rank's share into blocks.
 * Columns stay whole. Unless the shares are given, a layout is a formula, so its size does not grow
 * with the job. */
#ifndef SUNDOG_HALO_DECOMPOSITION_H
#define SUNDOG_HALO_DECOMPOSITION_H

#include "halo/subdomains.h"

enum { MOST_BLOCKS_PER_RANK = 1 << 12, MOST_BLOCKS = 1 << 24 };

enum { RANK_CHILDREN = 8 }; /* in the tree that combines reductions */

typedef struct decomposition {
    const domain_t *domain;
    int ranks[2];                   /* along i and j */
    int blocks[2];                  /* per rank */
    const subdomains_t *subdomains; /* or NULL for nearly equal ones, with the ranks in order */
} decomposition_t;

/* Chooses the arrangement of the ranks. If `blocks` is {0, 0}, it chooses those too, for a rank of
 * `workers` workers. More ranks or blocks than points are fine: some blocks are then empty. */
bool decomp_make(decomposition_t *decomp, const domain_t *domain, int ranks, const int blocks[2],
                 int workers);

/* The same, with the ranks where `shares` has them. It must outlive the layout. */
bool decomp_make_given(decomposition_t *decomp, const domain_t *domain,
                       const subdomains_t *subdomains, const int blocks[2], int workers);

/* Turns a rank's blocks into as many strips of whole rows, which a CPU computes faster, if those
 * are tall enough for their halos to cost little. */
void decomp_prefer_strips(decomposition_t *decomp, int halo_rows);

/* Along an axis, the blocks of all ranks are numbered in one row of "cuts". */
int decomp_cut_count(const decomposition_t *decomp, int axis);
range_t decomp_cut(const decomposition_t *decomp, int axis, int cut);
int decomp_cut_at(const decomposition_t *decomp, int axis, int index);

/* The largest cut. */
int decomp_block_size(const decomposition_t *decomp, int axis);

/* Blocks are numbered rank by rank. */
static inline int decomp_blocks_per_rank(const decomposition_t *decomp)
{
    return decomp->blocks[AXIS_I] * decomp->blocks[AXIS_J];
}

static inline int decomp_rank_count(const decomposition_t *decomp)
{
    return decomp->subdomains ? decomp->subdomains->rank_count
                              : decomp->ranks[AXIS_I] * decomp->ranks[AXIS_J];
}

static inline int decomp_rank_of(const decomposition_t *decomp, int block)
{
    return block / decomp_blocks_per_rank(decomp);
}

/* The rank in a column and a row of the grid of ranks. */
int decomp_rank_at(const decomposition_t *decomp, int column, int row);

int decomp_block(const decomposition_t *decomp, int cut_i, int cut_j);
box_t decomp_block_box(const decomposition_t *decomp, int block);
box_t decomp_rank_box(const decomposition_t *decomp, int rank);

/* A block's or a rank's part of something that has these axes. Along an axis that it lacks, each
 * holds a copy, and with `once` only the first counts. */
box_t decomp_part(box_t owned, axes_t axes, bool once);

#endif
