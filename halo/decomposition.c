#include "halo/decomposition.h"

#include <math.h>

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
