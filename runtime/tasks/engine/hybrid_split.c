#include "runtime/tasks/engine/hybrid_split.h"

#include <math.h>

#include "halo/decomposition.h"

enum {
    MOST_SHARED_BLOCKS = 256, /* with more, the thread that submits tasks would hold all up */
    BLOCKS_IN_A_FULL_GPU = 8  /* at least, so that little of its memory is left over */
};

/* An estimate of what a GPU loses in a step, in seconds, to each block's tasks and halos. */
static const double BLOCK_COST = 30e-6;

static const double LEAST_GAIN = 0.03;

/* Of the memory of a GPU that cannot hold everything. Were it to run out, StarPU would evict in
 * every step just the arrays that are needed next. */
static const double FILLED = 0.9;

int hybrid_split_cpu_blocks(hybrid_split_t split, int blocks)
{
    return (int)lround(split.cpu_share * blocks);
}

hybrid_split_t hybrid_split_by_share(capacity_t capacity, double cpu_share)
{
    if (cpu_share == 0)
        return (hybrid_split_t){capacity.gpus, 0};
    double blocks = capacity.cores / cpu_share;
    if (cpu_share < 1)
        blocks = fmax(blocks, capacity.gpus / (1 - cpu_share));
    return (hybrid_split_t){(int)lround(fmin(blocks, MOST_SHARED_BLOCKS)), cpu_share};
}

/* For the workers that get most blocks. `alone` is the time that they need for the whole subdomain.
 */
static double busiest(int workers, double alone, int taken, int blocks, double block_cost)
{
    return ceil((double)taken / workers) * (alone * workers / blocks + block_cost);
}

hybrid_split_t hybrid_split_by_speed(capacity_t capacity, double on_gpus, double on_cores,
                                     int blocks)
{
    hybrid_split_t best = {blocks ? blocks : capacity.gpus, 0};
    double least = (1 - LEAST_GAIN) * on_gpus;
    double block_cost = blocks ? 0 : BLOCK_COST; /* given blocks were there when it was timed */
    for (int count = best.blocks; count <= (blocks ? blocks : MOST_SHARED_BLOCKS); count++) {
        for (int on_cpu = 1; on_cpu <= count - capacity.gpus; on_cpu++) {
            double seconds =
                fmax(busiest(capacity.gpus, on_gpus, count - on_cpu, count, block_cost),
                     busiest(capacity.cores, on_cores, on_cpu, count, block_cost));

            /* More blocks have more halo, so they must gain a little for it. */
            if (seconds < (count > best.blocks && best.cpu_share > 0 ? 0.99 : 1) * least) {
                least = seconds;
                best = (hybrid_split_t){count, (double)on_cpu / count};
            }
        }
    }
    return best;
}

int hybrid_split_blocks_held(capacity_t capacity, memory_use_t use)
{
    double each = capacity.gpu_bytes / (use.bytes / use.blocks);
    if (use.largest_array > capacity.largest_buffer)
        return 0;
    if (floor(each) * capacity.gpus >= use.blocks)
        return use.blocks;
    return each < 1 ? 0 : capacity.gpus * (int)fmax(1, FILLED * each);
}

int hybrid_split_blocks_to_fit(capacity_t capacity, memory_use_t use)
{
    double pieces = ceil(use.largest_array / capacity.largest_buffer);
    double blocks = use.blocks * fmax(pieces, 1);
    double excess = use.bytes / capacity.gpu_bytes;
    if (excess > capacity.gpus) {
        hybrid_split_t busy = hybrid_split_by_share(capacity, 1 - FILLED * capacity.gpus / excess);
        blocks = fmax(blocks, fmax(busy.blocks, BLOCKS_IN_A_FULL_GPU * excess));
    }
    return (int)fmin(capacity.gpus * ceil(blocks / capacity.gpus), MOST_BLOCKS_PER_RANK);
}
