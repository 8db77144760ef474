/* How a rank divides its share of the grid between its GPUs and its cores. All blocks have one size
 * and a core works on one at a time, so the choice is how many there are, and how many the cores
 * get. These are pure functions. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_SPLIT_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_SPLIT_H

typedef struct division {
    int blocks;
    double cpu_share; /* of the blocks, from 0 to 1 */
} division_t;

typedef struct equipment {
    int gpus, cores;
    double gpu_bytes, largest_buffer; /* of each GPU */
} equipment_t;

/* A layout may have fewer blocks than were asked for, so this takes its own count. */
int division_cpu_blocks(division_t division, int blocks);

/* Enough blocks to give each core one, within reason. */
division_t division_by_share(equipment_t equipment, double cpu_share);

/* ---- By speed ---- */

/* The division that should be fastest, from the seconds that a step takes on all the GPUs and on
 * all the cores. It has `blocks` blocks, unless that is 0. The cores get nothing unless that should
 * gain at least 3%. */
division_t division_by_speed(equipment_t equipment, double on_gpus, double on_cores, int blocks);

/* ---- By memory ---- */

typedef struct demand {
    int blocks;
    double bytes; /* of all the blocks */
    double largest_array;
} demand_t;

/* How many of the blocks the GPUs can hold together. */
int division_blocks_held(equipment_t equipment, demand_t demand);

/* A number of blocks that are small enough for the GPUs, and that keep the cores busy if some are
 * left over. */
int division_blocks_to_fit(equipment_t equipment, demand_t demand);

#endif
