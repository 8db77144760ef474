/* A plan: a program's graph on a decomposition of its domain, with the shapes of the arrays and the
 * halos that each node requires. Planning is a pure function, so one process can plan a job of any
 * size. */
#ifndef SUNDOG_HALO_PLAN_H
#define SUNDOG_HALO_PLAN_H

#include "halo/decomposition.h"

struct plan {
    arena_t arena;

    /* Given at the start. All but the target may be NULL. */
    target_t target;
    const struct subdomains *subdomains; /* of the ranks, on a grid */
    int *cell_ranks;                     /* the same on a mesh */
    const struct pass_observer *observer;

    const char *tuned; /* NULL, or what autotuning has chosen in place of the cost model */

    bool as_team; /* a rank has one block, whose calls its CPU workers share */
    graph_t *graph;
    decomposition_t *decomp;
    storage_t storage;
    int halo[2];   /* the furthest that an array goes past its block's box */
    int *swap_set; /* for each buffer, the lowest of those that swaps pass its memory to */
    struct host_arrays *host_arrays; /* or NULL; see host_arrays.h */

    /* For each node: what it reads; and that, with what the nodes after it will read of fields that
     * do not change first. If a node needs an exchange, all that is due goes along. Nodes share
     * these lists, so one may also hold what only earlier nodes read. */
    requirement_list_t *requirements, *due;
    bool *changes; /* for each field, whether a step may write it */
};

/* A plan is freed through its arena, also if this fails. It may be moved once it is complete. */
bool plan_make(plan_t *plan, program_t *program, int ranks, const int blocks[2], int workers);

/* What autotuning varies of a whole plan; see target_t. All zero leaves both to the cost model. */
typedef struct plan_choice {
    int fusion, steps_per_pass;
} plan_choice_t;

static inline void plan_choose(plan_t *plan, plan_choice_t choice)
{
    plan->target.fusion = choice.fusion;
    plan->target.steps_per_pass = choice.steps_per_pass;
}

/* Host arrays fix the shapes of arrays, and kernels that are compiled ahead of time the graph. */
static inline bool plan_may_vary(const plan_t *plan)
{
    return !plan->target.host_arrays && !plan->host_arrays && !plan->target.aot;
}

/* Makes another plan on the blocks of `model`, whose subdomains must outlast it. */
bool plan_vary(plan_t *plan, const plan_t *model, plan_choice_t choice);

/* All that the nodes load, in the horizontal, even where the value is never used. A look at a
 * neighbour table alone has the field -1. */
extent_list_t plan_loads(arena_t *arena, const plan_t *plan);

/* -1 for a field without a buffer, or for no field. */
static inline int plan_swap_set(const plan_t *plan, int field)
{
    int buffer = field < 0 ? -1 : plan->graph->buffer_of[field];
    return buffer < 0 ? -1 : plan->swap_set[buffer];
}

static inline box_t plan_part(const plan_t *plan, int block, axes_t axes, bool once)
{
    return plan->decomp->functions->block_part(plan->decomp, block, axes, once);
}

/* The points of a kernel or a call that a block computes; or a piece of it, if that is not NULL. */
box_t plan_points(const plan_t *plan, const node_t *node, int block, const box_t *piece);

/* How a block is split for the node that follows an exchange. */
split_t plan_split(const plan_t *plan, const node_t *node, const exchange_t *exchange, int block,
                   overlap_t choice);

static inline const array_shape_t *plan_shape(const plan_t *plan, int field)
{
    return storage_shape(&plan->storage, plan->graph->fields.items, field);
}

/* The bytes of one block's array for a field. */
size_t plan_array_bytes(const plan_t *plan, int field);

/* At most what a rank needs for its arrays and messages, and the size of one message. */
double plan_rank_bytes(const plan_t *plan);
double plan_message_bytes(const plan_t *plan);

#endif
