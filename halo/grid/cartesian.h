/* The Cartesian decomposition of a grid: the plane is cut into columns and rows of ranks, and each
 * rank's subdomain into columns and rows of blocks. Unless the subdomains are given, all of it is a
 * formula, so its size does not grow with the job. It divides the cells. A face goes with the cell
 * after it, and the last face with the last cell. */
#ifndef SUNDOG_HALO_GRID_CARTESIAN_H
#define SUNDOG_HALO_GRID_CARTESIAN_H

#include "halo/grid/subdomains.h"
#include "halo/plan.h"

typedef struct cartesian {
    decomposition_t base;
    int ranks[2];  /* along i and j */
    int blocks[2]; /* per rank */
    bool blocks_are_given;
    const subdomains_t *subdomains; /* or NULL for nearly equal ones, with the ranks in order */
} cartesian_t;

/* That of a plan whose domain is a grid. */
static inline const cartesian_t *plan_cartesian(const plan_t *plan)
{
    return (const cartesian_t *)plan->decomp;
}

/* Chooses the arrangement of the ranks. If `blocks` is {0, 0}, it chooses those too, for a rank of
 * `workers` workers. More ranks or blocks than points are fine: some blocks are then empty. */
bool cartesian_make(cartesian_t *cart, const domain_t *domain, int ranks, const int blocks[2],
                    int workers);

/* The same, with the ranks where `subdomains` has them. Those must outlive the result. */
bool cartesian_make_given(cartesian_t *cart, const domain_t *domain, const subdomains_t *subdomains,
                          const int blocks[2], int workers);

/* Turns a rank's blocks into as many strips of whole rows, which a CPU computes faster, if those
 * are tall enough for their halos to cost little. */
void cartesian_prefer_strips(cartesian_t *cart, int halo_rows);

/* Along an axis, the blocks of all ranks are numbered in one row of "cuts". */
int cartesian_cut_count(const cartesian_t *cart, int axis);
range_t cartesian_cut(const cartesian_t *cart, int axis, int cut);
int cartesian_cut_at(const cartesian_t *cart, int axis, int index);

/* The largest cut. */
int cartesian_block_size(const cartesian_t *cart, int axis);

static inline bool cartesian_omits_land(const cartesian_t *cart)
{
    return cart->subdomains && cart->subdomains->omits_land;
}

/* In land that is omitted, these give NO_RANK and NO_SOURCE. */
int cartesian_rank_at(const cartesian_t *cart, int column, int row);
int cartesian_block(const cartesian_t *cart, int cut_i, int cut_j);

/* That block; or if it is omitted, the first that has the same points of a field with these axes.
 */
int cartesian_holder(const cartesian_t *cart, int cut_i, int cut_j, axes_t axes);

/* Of the blocks that have the same points of such a field as this box, the first one's box. */
box_t cartesian_first_copy(const cartesian_t *cart, box_t box, axes_t axes);
box_t cartesian_block_box(const cartesian_t *cart, int block);
box_t cartesian_rank_box(const cartesian_t *cart, int rank);

/* ---- As in decomposition_functions_t; the last three are in messages.c and overlap.c ---- */

int cartesian_count_sharers(const decomposition_t *decomp, int rank, axes_t axes, int *position);
int cartesian_sharer_at(const decomposition_t *decomp, int rank, axes_t axes, int position);
int_list_t cartesian_neighbours(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                int rank);
message_list_t cartesian_incoming(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                  int block);
void cartesian_split(const plan_t *plan, const node_t *node, const exchange_t *exchange, int block,
                     overlap_t choice, split_t *split);

#endif
