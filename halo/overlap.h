/* Hiding messages: a block's points are split into an interior, which reads nothing that other
 * ranks are sending, and a rim of up to four strips, which waits for it. */
#ifndef SUNDOG_HALO_OVERLAP_H
#define SUNDOG_HALO_OVERLAP_H

#include "halo/exchange.h"

typedef enum { OVERLAP_AUTO, OVERLAP_ALWAYS, OVERLAP_NEVER } overlap_t;

/* The boxes cover the block once. If it is not split, the interior is empty and the rim is all. */
typedef struct split {
    box_t interior, strips[4];
    int strip_count;
} split_t;

/* For the node that the exchange comes before. With OVERLAP_AUTO, a block is split only if its
 * interior is most of it and takes much longer than a task. */
split_t overlap_split(const plan_t *plan, const node_t *node, const exchange_t *exchange, int block,
                      overlap_t choice);

/* Whether the message comes from another rank. */
bool message_crosses(const decomposition_t *decomp, const message_t *message);

#endif
