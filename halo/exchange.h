/* Exchanges: which points go from which block to which.
 *
 * All that one block sends another in an exchange is one message. A block may be its own source, on
 * a periodic axis or through a boundary rule, and a source may be further than the next block. */
#ifndef SUNDOG_HALO_EXCHANGE_H
#define SUNDOG_HALO_EXCHANGE_H

#include "halo/plan.h"

/* Either halos are filled, or a NODE_SPREAD copies one field into another. */
typedef struct exchange {
    requirement_list_t requirements;
    const statement_t *spread;
} exchange_t;

/* A box of one field in the receiving block, and where its values come from. */
typedef struct segment {
    int required; /* its place in the exchange's needs */
    int field, source_field;
    box_t points;
    int source[2],
        step[2];       /* along i and j: the first point's source, and -1, 0 or 1 to the next */
    int negations;     /* how often the sign changes on the way */
    double value;      /* the constant, where there is no source */
    size_t position;   /* in bytes, within the message */
    const int *places; /* on a mesh, the elements; `points` then only counts them along i */
} segment_t;

enum { NO_SOURCE = -1 };

typedef struct message {
    int from, to; /* blocks; boundary constants come from NO_SOURCE, and take no bytes */
    LIST(segment_t) segments;
    size_t bytes;
} message_t;

typedef LIST(message_t) message_list_t;

/* Puts a parcel at the end of the message between two blocks, which is added if it is new. */
void messages_add(arena_t *arena, const plan_t *plan, message_list_t *messages, int from, int to,
                  segment_t segment);

/* The messages that a block receives. Sender and receiver both compute them with this. */
message_list_t exchange_incoming(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                 int block);

/* The messages that a rank's blocks send or receive. It looks only at the blocks around them. */
message_list_t exchange_of_rank(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                int rank);

size_t segment_bytes(const plan_t *plan, const segment_t *segment);

#endif
