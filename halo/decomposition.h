/* The decomposition: the horizontal plane is cut among ranks, and each rank's share into blocks.
 * Columns stay whole. Unless the shares are given, a layout is a formula, so its size does not grow
 * with the job. */
#ifndef SUNDOG_HALO_DECOMPOSITION_H
#define SUNDOG_HALO_DECOMPOSITION_H

#include "halo/subdomains.h"

enum { MOST_BLOCKS_PER_RANK = 1 << 12, MOST_BLOCKS = 1 << 24 };

enum { RANK_CHILDREN = 8 }; /* in the tree that combines reductions */

typedef struct layout {
    const grid_t *grid;
    int ranks[2];           /* along i and j */
    int blocks[2];          /* per rank */
    const shares_t *shares; /* or NULL for nearly equal ones, with the ranks in order */
} layout_t;

/* Chooses the arrangement of the ranks. If `blocks` is {0, 0}, it chooses those too, for a rank of
 * `workers` workers. More ranks or blocks than points are fine: some blocks are then empty. */
bool layout_make(layout_t *layout, const grid_t *grid, int ranks, const int blocks[2], int workers);

/* The same, with the ranks where `shares` has them. It must outlive the layout. */
bool layout_make_given(layout_t *layout, const grid_t *grid, const shares_t *shares,
                       const int blocks[2], int workers);

/* Turns a rank's blocks into as many strips of whole rows, which a CPU computes faster, if those
 * are tall enough for their halos to cost little. */
void layout_prefer_strips(layout_t *layout, int halo_rows);

/* Along an axis, the blocks of all ranks are numbered in one row of "cuts". */
int layout_cut_count(const layout_t *layout, int axis);
range_t layout_cut(const layout_t *layout, int axis, int cut);
int layout_cut_at(const layout_t *layout, int axis, int index);

/* The largest cut. */
int layout_block_size(const layout_t *layout, int axis);

/* Blocks are numbered rank by rank. */
static inline int layout_blocks_per_rank(const layout_t *layout)
{
    return layout->blocks[AXIS_I] * layout->blocks[AXIS_J];
}

static inline int layout_rank_count(const layout_t *layout)
{
    return layout->shares ? layout->shares->rank_count
                          : layout->ranks[AXIS_I] * layout->ranks[AXIS_J];
}

static inline int layout_rank_of(const layout_t *layout, int block)
{
    return block / layout_blocks_per_rank(layout);
}

/* The rank in a column and a row of the grid of ranks. */
int layout_rank_at(const layout_t *layout, int column, int row);

int layout_block(const layout_t *layout, int cut_i, int cut_j);
box_t layout_block_box(const layout_t *layout, int block);
box_t layout_rank_box(const layout_t *layout, int rank);

/* A block's or a rank's part of something that has these axes. Along an axis that it lacks, each
 * holds a copy, and with `once` only the first counts. */
box_t layout_part(box_t owned, axes_t axes, bool once);

#endif
