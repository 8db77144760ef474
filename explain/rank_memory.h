/* An estimate of all the memory that a rank takes for a run, which `plan` prints and a run checks
 * before it starts. With many small blocks, most of it is StarPU's and not the fields'. */
#ifndef SUNDOG_EXPLAIN_RANK_MEMORY_H
#define SUNDOG_EXPLAIN_RANK_MEMORY_H

#include "explain/dry_run.h"

/* In bytes. All but the arrays are in main memory, also in a run on GPUs. */
typedef struct rank_memory {
    double arrays;      /* of the blocks, with the buffers of their messages */
    double bookkeeping; /* StarPU's handles and tasks, lists of messages, and buffers for files */
    double process;     /* the libraries, the program and the plan: all that a planned run has */
} rank_memory_t;

rank_memory_t rank_memory_estimate(const plan_t *plan, const dry_run_t *dry_run, int rank);

/* The most that a rank of the job takes of each kind. */
rank_memory_t rank_memory_most(const rank_classes_t *classes, const dry_run_t *dry_run);

/* The size of one of StarPU's data handles, which holds requests between all pairs of memory nodes.
 */
size_t rank_memory_of_handle(void);

#endif
