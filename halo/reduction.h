/* Reductions along horizontal axes, on a decomposition.
 *
 * The blocks that hold the same results form a team. Each reduces its own points to exact partial
 * results. Those are merged up a binomial tree, first within each rank and then between the ranks,
 * and the rounded results come back down. So no halo is needed, the messages grow only with the
 * number of results, and a block that is a team by itself just writes them. */
#ifndef SUNDOG_HALO_REDUCTION_H
#define SUNDOG_HALO_REDUCTION_H

#include "halo/lines.h"
#include "halo/plan.h"

enum { NO_PARENT = -1 };

/* A block's place in its team. */
typedef struct team_place {
    box_t results; /* empty if it has none, and so is in no team */
    int parent;
    int leader; /* the first block of the team on its rank, to which the results come */
    int_list_t children;
} team_place_t;

team_place_t reduction_place(arena_t *arena, const plan_t *plan, const statement_t *spread,
                             int block);

/* The bytes of one set of partial results. */
size_t reduction_partial_bytes(const statement_t *spread, box_t results);

/* For counting traffic: the messages between a block and its parent, in both directions. */
message_list_t reduction_messages(arena_t *arena, const plan_t *plan, const statement_t *spread,
                                  int block);

/* The work of one call of the kernel, and where it starts in its two buffers, in bytes. */
typedef struct lines_job {
    sd_lines lines;
    int64_t from, to;
} lines_job_t;

/* From a block's points of the source to its array of the target. The other steps of a reduction
 * are this job with other ends. */
lines_job_t reduction_job(const plan_t *plan, const statement_t *spread, int block);

/* Whether the plan has such a reduction; and the source of their kernel, to follow the generators'
 * headers. */
bool plan_reduces_lines(const plan_t *plan);
const char *lines_source(bool for_gpu);

#define LINES_KERNEL "sd_reduce_lines"

#endif
