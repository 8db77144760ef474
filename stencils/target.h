/* What the planner and the generators know of the machine and of the user's wishes. None of it but
 * `fast_math` changes a result. All zero is a CPU with the defaults. */
#ifndef SUNDOG_STENCILS_TARGET_H
#define SUNDOG_STENCILS_TARGET_H

#include <stdbool.h>

/* So many rows in one set of the L1 cache are worth a staging buffer. Ahead of time, either all
 * arrays count as conflicting or none. */
enum { MANY_CONFLICTS = 13, MANY_CONFLICTS_OF_12_WAYS = 30, ALL_CONFLICT = 1 << 30 };

typedef struct target {
    bool gpu;
    int shared_bytes;   /* of shared memory that a GPU's thread block may have; 0 for 48 KiB */
    int most_threads;   /* of a thread block; 0 for as many as any variant has */
    bool no_warps;      /* a GPU's threads have no warp shuffles */
    bool large;         /* a rank's fields outgrow its caches; plan_make finds this out */
    bool one_block;     /* the whole job has one, so no other has a part in a reduction */
    int steps_per_pass; /* 0 lets the planner choose */
    int fusion;         /* each 1 more halves the price of arithmetic, so that more is fused */
    double balance;     /* additions of doubles while memory moves a byte; 0 for a usual device */
    bool fast_math;
    bool host_arrays;  /* there may be some, so no kernel may load past a row's ends */
    int set_conflicts; /* how many host arrays conflict in the same sets of the L1 cache */
    bool many_ways;    /* that cache has 12 or more */
    int host_halo;     /* if not 0, fusion deepens no halo beyond this */
    bool aot;          /* strides, sizes and parameters are arguments; see runtime/jit/aot.h */
} target_t;

/* How deep fusion and temporal blocking may make a halo, if they would go to `usual`. */
static inline int target_halo_limit(const target_t *target, int usual)
{
    return target->host_halo && target->host_halo < usual ? target->host_halo : usual;
}

/* The shared memory for each of so many thread blocks on a multiprocessor. */
static inline int target_shared_bytes(const target_t *target, int occupancy)
{
    enum { USUAL = 48 << 10, RESERVED = 1 << 10 /* for each thread block after the first */ };
    int all = target->shared_bytes ? target->shared_bytes : USUAL;
    return occupancy > 1 ? (all + RESERVED) / occupancy - RESERVED : all;
}

enum { WARP = 32, MOST_STEPS_PER_PASS = 8 };

#endif
