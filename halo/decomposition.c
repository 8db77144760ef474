#include "halo/decomposition.h"

#include <math.h>

#include "support/error.h"

enum {
    FEWEST_POINTS = 8192, /* in a block of Sundog's choosing; fewer take less time than its tasks */
    HALO_COST = 4,        /* of one point in a row of halo, in points computed */

    /* Of a point in a column of halo, which touches a cache line for each. Within a rank, where no
     * network takes its share, short rows count as well. */
    RANK_COLUMN_COST = 4,
    BLOCK_COLUMN_COST = 7
};

static int divide_up(int count, int parts)
{
    return (count - 1) / parts + 1;
}

/* The arrangement of `count` parts with the least work and halo for the largest. */
static void arrange(const int size[2], int count, int column_cost, int parts[2])
{
    double least = INFINITY;
    int root = (int)sqrt(count);
    for (int n = 1; n <= 2 * root; n++) {
        int divisor = n <= root ? n : 2 * root + 1 - n;
        if (count % divisor)
            continue;
        int along_i = n <= root ? divisor : count / divisor, along_j = count / along_i;
        double width = divide_up(size[AXIS_I], along_i), height = divide_up(size[AXIS_J], along_j);
        double halo =
            min_int(along_i - 1, 2) * column_cost * height + min_int(along_j - 1, 2) * width;
        if (width * height + HALO_COST * halo < least) {
            least = width * height + HALO_COST * halo;
            parts[AXIS_I] = along_i;
            parts[AXIS_J] = along_j;
        }
    }
}

static int largest_share(const layout_t *layout, int axis)
{
    return layout->shares ? layout->shares->largest[axis]
                          : divide_up(layout->grid->size[axis], layout->ranks[axis]);
}

static bool cut_into_blocks(layout_t *layout, const int blocks[2], int workers)
{
    bool chosen = blocks[AXIS_I] || blocks[AXIS_J];
    if (chosen && (blocks[AXIS_I] < 1 || blocks[AXIS_J] < 1))
        return fail_call("there must be at least one block along i and along j");

    int share[2];
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        share[axis] = largest_share(layout, axis);
        layout->blocks[axis] = min_int(blocks[axis], share[axis]);
    }
    if (!chosen) {
        double points = (double)share[AXIS_I] * share[AXIS_J] * layout->grid->size[AXIS_K];
        arrange(share, (int)fmax(1, fmin(workers, points / FEWEST_POINTS)), BLOCK_COLUMN_COST,
                layout->blocks);
    }
    int64_t count = (int64_t)layout->blocks[AXIS_I] * layout->blocks[AXIS_J];
    if (count > MOST_BLOCKS_PER_RANK || count * layout_rank_count(layout) > MOST_BLOCKS)
        return fail_call("%dx%d blocks are too many: the limits are %d for a rank and %d in all",
                         blocks[AXIS_I], blocks[AXIS_J], MOST_BLOCKS_PER_RANK, MOST_BLOCKS);
    return true;
}

bool layout_make(layout_t *layout, const grid_t *grid, int ranks, const int blocks[2], int workers)
{
    if (ranks < 1 || ranks > MOST_BLOCKS)
        return fail_call("the number of ranks must be between 1 and %d", MOST_BLOCKS);
    *layout = (layout_t){.grid = grid};
    arrange(grid->size, ranks, RANK_COLUMN_COST, layout->ranks);
    return cut_into_blocks(layout, blocks, workers);
}

bool layout_make_given(layout_t *layout, const grid_t *grid, const shares_t *shares,
                       const int blocks[2], int workers)
{
    *layout = (layout_t){
        .grid = grid, .ranks = {shares->ranks[AXIS_I], shares->ranks[AXIS_J]}, .shares = shares};
    return cut_into_blocks(layout, blocks, workers);
}

void layout_prefer_strips(layout_t *layout, int halo_rows)
{
    enum { ROWS_FOR_EACH_OF_HALO = 32 };
    int count = layout_blocks_per_rank(layout);
    if (largest_share(layout, AXIS_J) / count >= ROWS_FOR_EACH_OF_HALO * max_int(halo_rows, 1)) {
        layout->blocks[AXIS_I] = 1;
        layout->blocks[AXIS_J] = count;
    }
}

/* Where part `part` of `parts` nearly equal ones begins, and the part that holds an index. */
static int part_begin(int size, int parts, int part)
{
    return (int)((int64_t)size * part / parts);
}

static int part_at(int size, int parts, int index)
{
    return (int)((((int64_t)index + 1) * parts - 1) / size);
}

static range_t share_of(const layout_t *layout, int axis, int rank)
{
    if (layout->shares)
        return range_make(layout->shares->edges[axis][rank], layout->shares->edges[axis][rank + 1],
                          1);
    int size = layout->grid->size[axis], parts = layout->ranks[axis];
    return range_make(part_begin(size, parts, rank), part_begin(size, parts, rank + 1), 1);
}

int layout_cut_count(const layout_t *layout, int axis)
{
    return layout->ranks[axis] * layout->blocks[axis];
}

range_t layout_cut(const layout_t *layout, int axis, int cut)
{
    int parts = layout->blocks[axis];
    range_t share = share_of(layout, axis, cut / parts);
    return range_make(share.begin + part_begin(range_count(share), parts, cut % parts),
                      share.begin + part_begin(range_count(share), parts, cut % parts + 1), 1);
}

int layout_cut_at(const layout_t *layout, int axis, int index)
{
    int rank = layout->shares ? shares_find(layout->shares, axis, index)
                              : part_at(layout->grid->size[axis], layout->ranks[axis], index);
    range_t share = share_of(layout, axis, rank);
    return rank * layout->blocks[axis] +
           part_at(share.end - share.begin, layout->blocks[axis], index - share.begin);
}

int layout_block_size(const layout_t *layout, int axis)
{
    return divide_up(largest_share(layout, axis), layout->blocks[axis]);
}

int layout_rank_at(const layout_t *layout, int column, int row)
{
    int place = row * layout->ranks[AXIS_I] + column;
    return layout->shares && layout->shares->rank_at ? layout->shares->rank_at[place] : place;
}

static int place_of(const layout_t *layout, int rank)
{
    if (layout->shares && layout->shares->place_of)
        return layout->shares->place_of[rank];
    return rank < layout->ranks[AXIS_I] * layout->ranks[AXIS_J] ? rank : NO_PLACE;
}

int layout_block(const layout_t *layout, int cut_i, int cut_j)
{
    const int *blocks = layout->blocks;
    int rank = layout_rank_at(layout, cut_i / blocks[AXIS_I], cut_j / blocks[AXIS_J]);
    return (rank * blocks[AXIS_J] + cut_j % blocks[AXIS_J]) * blocks[AXIS_I] +
           cut_i % blocks[AXIS_I];
}

box_t layout_block_box(const layout_t *layout, int block)
{
    const int *blocks = layout->blocks;
    int place = place_of(layout, layout_rank_of(layout, block));
    if (place == NO_PLACE)
        return region_nothing();
    int within = block % layout_blocks_per_rank(layout);
    box_t box = region_whole(layout->grid, AXES_ALL);
    box.along[AXIS_I] = layout_cut(
        layout, AXIS_I, place % layout->ranks[AXIS_I] * blocks[AXIS_I] + within % blocks[AXIS_I]);
    box.along[AXIS_J] = layout_cut(
        layout, AXIS_J, place / layout->ranks[AXIS_I] * blocks[AXIS_J] + within / blocks[AXIS_I]);
    return region_is_empty(box) ? region_nothing() : box;
}

box_t layout_rank_box(const layout_t *layout, int rank)
{
    layout_t uncut = *layout;
    uncut.blocks[AXIS_I] = uncut.blocks[AXIS_J] = 1;
    return layout_block_box(&uncut, rank);
}

box_t layout_part(box_t owned, axes_t axes, bool once)
{
    for (int axis = 0; axis < AXIS_COUNT && !region_is_empty(owned); axis++)
        if (!axes_have(axes, axis))
            owned.along[axis] = range_make(0, once && owned.along[axis].begin > 0 ? 0 : 1, 1);
    return region_is_empty(owned) ? region_nothing() : owned;
}
