/* How a rank splits its subdomain between its GPUs and its cores. All blocks have one size and a
 * core works on one at a time, so the choice is how many there are, and how many the cores get.
 * These are pure functions. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_SPLIT_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_SPLIT_H

typedef struct hybrid_split {
    int blocks;
    double cpu_share; /* of the blocks, from 0 to 1 */
} hybrid_split_t;

typedef struct capacity {
    int gpus, cores;
    double gpu_bytes, largest_buffer; /* of each GPU */
} capacity_t;

/* A decomposition may have fewer blocks than were asked for, so this takes its own count. */
int hybrid_split_cpu_blocks(hybrid_split_t split, int blocks);

/* Enough blocks to give each core one, within reason. */
hybrid_split_t hybrid_split_by_share(capacity_t capacity, double cpu_share);

/* ---- By speed ---- */

/* The split that should be fastest, from the seconds that a step takes on all the GPUs and on
 * all the cores. It has `blocks` blocks, unless that is 0. The cores get nothing unless that should
 * gain at least 3%. */
hybrid_split_t hybrid_split_by_speed(capacity_t capacity, double on_gpus, double on_cores,
                                     int blocks);

/* ---- By memory ---- */

typedef struct memory_use {
    int blocks;
    double bytes; /* of all the blocks */
    double largest_array;
} memory_use_t;

/* How many of the blocks the GPUs can hold together. */
int hybrid_split_blocks_held(capacity_t capacity, memory_use_t use);

/* A number of blocks that are small enough for the GPUs, and that keep the cores busy if some are
 * left over. */
int hybrid_split_blocks_to_fit(capacity_t capacity, memory_use_t use);

#endif
