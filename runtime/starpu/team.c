#include "runtime/starpu/team.h"

#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>

enum {
    LINGER = 40,  /* microseconds that a worker spins for its next slice */
    SPINS = 4096, /* after which a worker that waits for another gives way to it */
    CLOCK_SPINS = 256
};

typedef enum { IDLE, OFFERED, TAKEN } state_t;

/* A worker spins on a cache line of its own, which has all that it needs to start. */
typedef struct member {
    _Alignas(128) _Atomic state_t state;
    int slice;
    slices_function_t *function;
    void *job;
} member_t;

static member_t members[STARPU_NMAXWORKERS];
static atomic_flag is_busy = ATOMIC_FLAG_INIT;

static bool take_slice(member_t *member)
{
    state_t offered = OFFERED;
    if (atomic_load_explicit(&member->state, memory_order_relaxed) != OFFERED ||
        !atomic_compare_exchange_strong(&member->state, &offered, TAKEN))
        return false;
    member->function(member->job, member->slice, member->slice + 1);
    atomic_store_explicit(&member->state, IDLE, memory_order_release);
    return true;
}

bool team_run(int count, slices_function_t *function, void *job)
{
    int self = starpu_worker_get_id(), workers[STARPU_NMAXWORKERS];
    while (atomic_flag_test_and_set(&is_busy))
        if (!take_slice(&members[self]))
            sched_yield();
    starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, workers, STARPU_NMAXWORKERS);
    for (int slice = 0; slice < count; slice++) {
        member_t *member = &members[workers[slice]];
        member->slice = slice;
        member->function = function;
        member->job = job;
        atomic_store_explicit(&member->state, OFFERED, memory_order_release);
    }
    take_slice(&members[self]);
    bool all_came = true;
    for (int slice = 0; slice < count; slice++)
        all_came &= !take_slice(&members[workers[slice]]);
    for (int slice = 0, spins = 0; slice < count; slice++)
        while (atomic_load_explicit(&members[workers[slice]].state, memory_order_acquire) != IDLE)
            if (++spins > SPINS)
                sched_yield();
    atomic_flag_clear(&is_busy);
    return all_came;
}

bool team_serve(int worker)
{
    if (!take_slice(&members[worker]))
        return false;
    for (double last = starpu_timing_now(); starpu_timing_now() - last < LINGER;)
        for (int spin = 0; spin < CLOCK_SPINS; spin++)
            if (take_slice(&members[worker]))
                last = starpu_timing_now();
    return true;
}
