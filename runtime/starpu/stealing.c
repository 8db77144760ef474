#include "runtime/starpu/stealing.h"

#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>

typedef struct unclaimed {
    _Alignas(8) int first;
    int end;
} unclaimed_t;

/* A thief reads `job` only after it has claimed a slice, and the owner waits for all of those. */
typedef struct offer {
    _Alignas(128) _Atomic unclaimed_t unclaimed;
    _Atomic int unfinished;
    slices_function_t *function;
    void *job;
} offer_t;

static offer_t offers[STARPU_NMAXWORKERS];

/* The owner takes half of what is left, as each call of a kernel has a cost. */
static bool claim_and_run(offer_t *offer, bool as_owner)
{
    unclaimed_t seen = offer->unclaimed, left, taken;
    do {
        if (seen.first == seen.end)
            return false;
        int cut = as_owner ? seen.end - (seen.end - seen.first) / 2 : seen.end - 1;
        unclaimed_t front = {seen.first, cut}, back = {cut, seen.end};
        taken = as_owner ? front : back;
        left = as_owner ? back : front;
    } while (!atomic_compare_exchange_weak(&offer->unclaimed, &seen, left));
    offer->function(offer->job, taken.first, taken.end);
    offer->unfinished -= taken.end - taken.first;
    return true;
}

void stealing_offer(int owner, int count, slices_function_t *function, void *job)
{
    offer_t *offer = &offers[owner];
    offer->function = function;
    offer->job = job;
    offer->unfinished = count;
    offer->unclaimed = (unclaimed_t){0, count};
    while (offer->unfinished)
        if (!claim_and_run(offer, true))
            sched_yield();
}

bool stealing_help(int owner)
{
    return claim_and_run(&offers[owner], false);
}
