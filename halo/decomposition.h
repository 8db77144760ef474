/* Domain decomposition: the horizontal points of a domain are divided among ranks, and each rank's
 * subdomain into blocks. Columns stay whole.
 *
 * This is all that the planner and the runtime know of blocks, their neighbours and their halos.
 * grid/ and mesh/ each implement it. Every question about points takes the axes of a field or a
 * kernel, as each location of a domain may be divided in its own way. No question needs a list of
 * all blocks, so an implementation may know only the surroundings of the ranks that it is asked
 * about. */
#ifndef SUNDOG_HALO_DECOMPOSITION_H
#define SUNDOG_HALO_DECOMPOSITION_H

#include "graph/graph.h"
#include "halo/exchange.h"

enum { MOST_BLOCKS_PER_RANK = 1 << 12, MOST_BLOCKS = 1 << 24 };

enum { RANK_CHILDREN = 8 }; /* in the tree that combines reductions */

/* An implementation's own structure starts with this. Blocks are numbered rank by rank. */
typedef struct decomposition {
    const struct decomposition_functions *functions;
    const domain_t *domain;
    int rank_count, blocks_per_rank;
} decomposition_t;

/* To overlap communication with computation, a block is split into an interior, which reads nothing
 * that other ranks are sending, and boundary strips, which wait for that. The boxes cover the block
 * once. If it is not split, the interior is empty and the one strip is the whole. */
typedef struct split {
    box_t interior, strips[4];
    int strip_count;
} split_t;

/* OVERLAP_AUTO splits a block only if its interior is most of it, and long beside a task. */
typedef enum { OVERLAP_AUTO, OVERLAP_ALWAYS, OVERLAP_NEVER } overlap_t;

typedef struct decomposition_functions {
    /* Divides the domain, before the plan has a graph. If `blocks` is {0, 0}, it chooses those, for
     * a rank of `workers` workers. NULL after a failure. */
    decomposition_t *(*create)(plan_t *plan, const domain_t *domain, int ranks, const int blocks[2],
                               int workers);
    /* Once the plan has its graph: gives the arrays their shapes, with halos for every load. */
    bool (*shape_arrays)(plan_t *plan);

    /* ---- Points. Along an axis that a field lacks, every block holds a copy of it; with `once`,
     * only the first copy counts. ---- */

    /* The indices by which a block's kernels know its points. It is empty if the block has none. */
    box_t (*block_box)(const decomposition_t *decomp, int block);
    /* The part of that box which holds the block's own points of something with these axes. */
    box_t (*block_part)(const decomposition_t *decomp, int block, axes_t axes, bool once);
    /* The points that a rank reads from files and writes to them, by the domain's own indices. */
    box_t (*rank_part)(const decomposition_t *decomp, int rank, axes_t axes, bool once);

    /* The ranks that hold copies of the same points of a field with these axes as this rank, which
     * must have some. The first gives their count and its own position; the second any of them. */
    int (*count_sharers)(const decomposition_t *decomp, int rank, axes_t axes, int *position);
    int (*sharer_at)(const decomposition_t *decomp, int rank, axes_t axes, int position);

    /* ---- Halos ---- */

    /* Adds what one of a node's reads requires to the plan's list for that node. */
    void (*require)(plan_t *plan, const node_t *node, const extent_t *read);
    /* The most points that a requirement has in any block. */
    double (*halo_points)(const plan_t *plan, const requirement_t *requirement);
    /* The blocks that may receive from a rank in an exchange, and the rank's own. */
    int_list_t (*neighbours)(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                             int rank);
    /* The messages that a block receives. Sender and receiver both compute them with this. */
    message_list_t (*incoming)(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                               int block);
    /* Splits a block for the node that follows the exchange, or leaves it whole. May be NULL. */
    void (*split)(const plan_t *plan, const node_t *node, const exchange_t *exchange, int block,
                  overlap_t choice, split_t *split);

    /* ---- Only where the domain is addressed indirectly ---- */

    /* Appends the indices that a listed segment's elements have in a block's arrays. */
    void (*list_indices)(arena_t *arena, const plan_t *plan, const segment_t *segment, int block,
                         int_list_t *indices);
    /* The index in a block's arrays of an element that the block owns; or else -1. */
    int (*own_index)(const decomposition_t *decomp, int block, axes_t axes, int element);
    /* The points of a field that a host model's array has on this rank, by its own indices. */
    bool (*host_points)(const decomposition_t *decomp, const field_t *field, box_t *points);
    /* Writes the array of a block's neighbour tables; and finds a path's last table in it. */
    void (*fill_tables)(const decomposition_t *decomp, int block, int *tables);
    sundog_array (*find_table)(const decomposition_t *decomp, int path, void *tables);
} decomposition_functions_t;

extern const decomposition_functions_t grid_decomposition, mesh_decomposition;

static inline int decomp_rank_of(const decomposition_t *decomp, int block)
{
    return block / decomp->blocks_per_rank;
}

/* Whether a block owns a point of a list. If so, it gives the indices by which its kernels know the
 * point. */
bool decomp_find_point(const decomposition_t *decomp, int block, const point_list_t *list,
                       const point_t *point, int index[AXIS_COUNT]);

/* ---- For the implementations. Those that can fail do so past the limits. ---- */

bool decomp_check_request(int ranks, const int blocks[2]);
bool decomp_set_blocks(decomposition_t *decomp, int64_t blocks_per_rank, const int asked[2]);

/* How many blocks suit a subdomain of so many points, if the user asks for no number. */
int decomp_usual_blocks(double points, int workers);

#endif
