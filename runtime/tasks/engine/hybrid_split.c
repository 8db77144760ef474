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

int division_cpu_blocks(division_t division, int blocks)
{
    return (int)lround(division.cpu_share * blocks);
}

division_t division_by_share(equipment_t equipment, double cpu_share)
{
    if (cpu_share == 0)
        return (division_t){equipment.gpus, 0};
    double blocks = equipment.cores / cpu_share;
    if (cpu_share < 1)
        blocks = fmax(blocks, equipment.gpus / (1 - cpu_share));
    return (division_t){(int)lround(fmin(blocks, MOST_SHARED_BLOCKS)), cpu_share};
}

/* For the workers that get most blocks. `alone` is the time that they need for the whole share. */
static double busiest(int workers, double alone, int taken, int blocks, double block_cost)
{
    return ceil((double)taken / workers) * (alone * workers / blocks + block_cost);
}

division_t division_by_speed(equipment_t equipment, double on_gpus, double on_cores, int blocks)
{
    division_t best = {blocks ? blocks : equipment.gpus, 0};
    double least = (1 - LEAST_GAIN) * on_gpus;
    double block_cost = blocks ? 0 : BLOCK_COST; /* given blocks were there when it was timed */
    for (int count = best.blocks; count <= (blocks ? blocks : MOST_SHARED_BLOCKS); count++) {
        for (int on_cpu = 1; on_cpu <= count - equipment.gpus; on_cpu++) {
            double seconds =
                fmax(busiest(equipment.gpus, on_gpus, count - on_cpu, count, block_cost),
                     busiest(equipment.cores, on_cores, on_cpu, count, block_cost));

            /* More blocks have more halo, so they must gain a little for it. */
            if (seconds < (count > best.blocks && best.cpu_share > 0 ? 0.99 : 1) * least) {
                least = seconds;
                best = (division_t){count, (double)on_cpu / count};
            }
        }
    }
    return best;
}

int division_blocks_held(equipment_t equipment, demand_t demand)
{
    double each = equipment.gpu_bytes / (demand.bytes / demand.blocks);
    if (demand.largest_array > equipment.largest_buffer)
        return 0;
    if (floor(each) * equipment.gpus >= demand.blocks)
        return demand.blocks;
    return each < 1 ? 0 : equipment.gpus * (int)fmax(1, FILLED * each);
}

int division_blocks_to_fit(equipment_t equipment, demand_t demand)
{
    double pieces = ceil(demand.largest_array / equipment.largest_buffer);
    double blocks = demand.blocks * fmax(pieces, 1);
    double excess = demand.bytes / equipment.gpu_bytes;
    if (excess > equipment.gpus) {
        division_t busy = division_by_share(equipment, 1 - FILLED * equipment.gpus / excess);
        blocks = fmax(blocks, fmax(busy.blocks, BLOCKS_IN_A_FULL_GPU * excess));
    }
    return (int)fmin(equipment.gpus * ceil(blocks / equipment.gpus), MOST_BLOCKS_PER_RANK);
}
