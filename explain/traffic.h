/* Counts the messages and bytes that exchanges move, over the whole job.
 *
 * Most ranks are like many others: the same size, the same neighbours, and no edge of the grid or
 * of a region near. Only one rank of each such class is looked at, so the work does not grow with
 * the job. */
#ifndef SUNDOG_EXPLAIN_TRAFFIC_H
#define SUNDOG_EXPLAIN_TRAFFIC_H

#include "halo/plan.h"

/* Doubles are exact up to 2^53, and do not overflow in nested loops. */
typedef struct traffic {
    double messages, bytes;           /* between ranks */
    double most_messages, most_bytes; /* that one rank receives */
    double copied_bytes;              /* within ranks */
    double filled_bytes;              /* with the constants of boundary rules */
} traffic_t;

/* One rank, and how many it stands for. */
typedef struct rank_class {
    int rank, count;
} rank_class_t;

typedef struct rank_classes {
    const plan_t *plan;
    LIST(rank_class_t) samples;
} rank_classes_t;

/* An exchange, and how often it is made. */
typedef struct transfer {
    exchange_t exchange;
    double times;
} transfer_t;

typedef LIST(transfer_t) transfer_list_t;

rank_classes_t rank_classes_find(arena_t *arena, const plan_t *plan);

/* The exchanges must be those of the plan's nodes, or parts of them. */
traffic_t traffic_count(const rank_classes_t *classes, const transfer_t *transfers, int count);

/* The same for what one rank receives. */
traffic_t traffic_of_rank(const plan_t *plan, const transfer_t *transfers, int count, int rank);

#endif
