/* Halo exchanges: what a node requires of halos, and the messages that bring it.
 *
 * All that one block sends another in an exchange is one message, made of segments. A block may be
 * its own source, on a periodic axis or through a boundary rule, and a source may be further away
 * than the next block. The decomposition works out the segments; see decomposition.h. */
#ifndef SUNDOG_HALO_EXCHANGE_H
#define SUNDOG_HALO_EXCHANGE_H

#include "stencils/program.h"

typedef struct plan plan_t;

/* The part of a field's halo that must be fresh, in every block. On a grid it is one of the four
 * sides or four corners; or, with no side, where a field on cells lies past its edge within the
 * block's box, at the index of the last face. On a mesh it is some rings, and of the boxes only the
 * levels count. */
typedef struct requirement {
    int field;
    int side[2];   /* -1, 0 or 1 along i and j */
    int depth[2];  /* 0 where the side is */
    box_t points;  /* only those of the halo that are in here; they may lie past the grid's edges */
    box_t readers; /* only for the blocks that have some of these points */
    uint64_t rings; /* a bit for each; see halo/mesh/blocks.h */

    /* The deepest read that asks for it, and its node. */
    int offset[AXIS_COUNT], path;
    int node;
    int last_node; /* of all that ask for it */
} requirement_t;

typedef LIST(requirement_t) requirement_list_t;

/* Widens a requirement so that it holds another of the same side too. */
void requirement_widen(requirement_t *requirement, const requirement_t *more);

/* Widens the list's requirement for that field and side, or appends this one. */
void requirements_add(arena_t *arena, requirement_list_t *requirements, const requirement_t *more);

/* Either halos are filled, or a NODE_SPREAD copies one field into another. */
typedef struct exchange {
    requirement_list_t requirements;
    const statement_t *spread;
} exchange_t;

/* Whether its spread is a reduction along horizontal axes; see reduction.h. */
static inline bool exchange_reduces(const exchange_t *exchange)
{
    return exchange->spread && exchange->spread->axes;
}

/* Some points of one field in the receiving block, and where their values come from. They are a
 * box, or else the elements in `listed`, which `points` then only counts along i. */
typedef struct segment {
    int requirement; /* its place in the exchange's list */
    int field, source_field;
    box_t points;
    const int *listed;
    int source[2];   /* along i and j, of the first point */
    int step[2];     /* from each source to the next: -1, 0 or 1 */
    int negations;   /* how often the sign changes on the way */
    double value;    /* the constant, where there is no source */
    size_t position; /* in bytes, within the message */
} segment_t;

size_t segment_bytes(const plan_t *plan, const segment_t *segment);

enum { NO_SOURCE = -1 };

typedef struct message {
    int from, to; /* blocks; boundary constants come from NO_SOURCE, and take no bytes */
    LIST(segment_t) segments;
    size_t bytes;
} message_t;

typedef LIST(message_t) message_list_t;

/* Puts a segment at the end of the message between two blocks, which is added if it is new. */
void messages_add(arena_t *arena, const plan_t *plan, message_list_t *messages, int from, int to,
                  segment_t segment);

bool message_crosses_ranks(const plan_t *plan, const message_t *message);

/* The messages that a rank's blocks send or receive. */
message_list_t exchange_of_rank(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                int rank);

#endif
