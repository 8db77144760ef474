#include "halo/decomposition.h"

#include <math.h>

bool decomp_find_point(const decomposition_t *decomp, int block, const point_list_t *list,
                       const point_t *point, int index[AXIS_COUNT])
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        index[axis] = point->index[axis];
    if (!domain_is_indirect(decomp->domain, list->axes))
        return point_is_in(point, decomp->functions->block_box(decomp, block));
    index[AXIS_I] = decomp->functions->own_index(decomp, block, list->axes, index[AXIS_I]);
    return index[AXIS_I] >= 0;
}

bool decomp_check_request(int ranks, const int blocks[2])
{
    if (ranks < 1 || ranks > MOST_BLOCKS)
        return fail_call("the number of ranks must be between 1 and %d", MOST_BLOCKS);
    return !(blocks[AXIS_I] || blocks[AXIS_J]) || min_int(blocks[AXIS_I], blocks[AXIS_J]) >= 1 ||
           fail_call("there must be at least one block along i and along j");
}

bool decomp_set_blocks(decomposition_t *decomp, int64_t blocks_per_rank, const int asked[2])
{
    if (blocks_per_rank > MOST_BLOCKS_PER_RANK ||
        blocks_per_rank * decomp->rank_count > MOST_BLOCKS)
        return fail_call("%dx%d blocks are too many: the limits are %d for a rank and %d in all",
                         asked[AXIS_I], asked[AXIS_J], MOST_BLOCKS_PER_RANK, MOST_BLOCKS);
    decomp->blocks_per_rank = (int)blocks_per_rank;
    return true;
}

int decomp_usual_blocks(double points, int workers)
{
    enum { FEWEST_POINTS = 8192 }; /* a smaller block takes less time than its tasks */
    return (int)fmax(1, fmin(workers, points / FEWEST_POINTS));
}
