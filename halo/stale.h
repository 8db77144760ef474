/* Automatic halo exchange: which halos are stale, and so which exchanges a node needs.
 *
 * A write to a field makes its whole halo stale, and an exchange makes a part of it fresh. The
 * state is the same on every rank. It follows the nodes as they are submitted, so it is exact
 * across steps, loops, branches and a host model's own writes. */
#ifndef SUNDOG_HALO_STALE_H
#define SUNDOG_HALO_STALE_H

#include "halo/plan.h"

typedef struct freshness {
    const plan_t *plan;
    struct fresh_halo *of_buffer;
} freshness_t;

/* Every halo starts stale. */
freshness_t freshness_create(arena_t *arena, const plan_t *plan);
freshness_t freshness_copy(arena_t *arena, const freshness_t *freshness);

/* A copy of the state of just the halos that a loop or an `if` uses, for a dry run of both ways. */
typedef struct saved_halos {
    int_list_t buffers;
    struct fresh_halo *halos;
} saved_halos_t;

saved_halos_t freshness_save(arena_t *arena, const freshness_t *freshness, const node_t *node);

/* Makes stale in the copy whatever is stale now. */
void freshness_narrow(const freshness_t *freshness, saved_halos_t *saved);

/* The copy and the present state change places. */
void freshness_trade(freshness_t *freshness, saved_halos_t *saved);

/* Sets `exchange` to what must be exchanged before the node, if anything, and counts it as done. */
void freshness_before(freshness_t *freshness, const node_t *node, arena_t *arena,
                      requirement_list_t *exchange);

/* Takes account of the node's writes. */
void freshness_after(freshness_t *freshness, const node_t *node);
void freshness_spoil(freshness_t *freshness, int field);

#endif
