#include "runtime/starpu/team.h"

#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>

enum {
    LINGER = 100, /* microseconds that a worker spins for its next slice */
    SPINS = 4096, /* after which a worker that waits for another takes its slice, or gives way */
    CLOCK_SPINS = 1024
};

/* A cache line takes about 0.1 µs to pass between cores, so each has one writer, as a rule. These
 * hold the numbers of calls. */
typedef struct member {
    _Alignas(128) _Atomic uint64_t claimed;
    _Alignas(128) _Atomic uint64_t done;
} member_t;

/* Whoever claims a slice may read the call, which stays until that slice is done. */
static struct {
    _Alignas(128) _Atomic uint64_t number;
    slices_function_t *function;
    void *job;
} call;

static member_t members[STARPU_NMAXWORKERS];
static int size, slice_of[STARPU_NMAXWORKERS];
static _Alignas(128) atomic_flag is_busy = ATOMIC_FLAG_INIT;

void team_start(void)
{
    size = 0;
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++)
        if (starpu_worker_get_type(worker) == STARPU_CPU_WORKER) {
            members[size].claimed = members[size].done = call.number;
            slice_of[worker] = size++;
        }
}

int team_members(void)
{
    return size;
}

static bool take_slice(int slice)
{
    member_t *member = &members[slice];
    uint64_t number = atomic_load_explicit(&call.number, memory_order_acquire), last = number - 1;
    if (atomic_load_explicit(&member->claimed, memory_order_relaxed) != last ||
        !atomic_compare_exchange_strong(&member->claimed, &last, number))
        return false;
    call.function(call.job, slice, slice + 1);
    atomic_store_explicit(&member->done, number, memory_order_release);
    return true;
}

/* The loads do not depend on each other, so their cache misses overlap. */
static bool all_are_done(uint64_t number)
{
    bool done = true;
    for (int slice = 0; slice < size; slice++)
        done &= atomic_load_explicit(&members[slice].done, memory_order_acquire) == number;
    return done;
}

bool team_run(slices_function_t *function, void *job)
{
    static bool all_came = true;
    int own = slice_of[starpu_worker_get_id()];
    while (atomic_flag_test_and_set(&is_busy))
        if (!take_slice(own))
            sched_yield();
    call.function = function;
    call.job = job;
    uint64_t number = atomic_load_explicit(&call.number, memory_order_relaxed) + 1;
    atomic_store_explicit(&call.number, number, memory_order_release);
    take_slice(own);

    /* After a call that some worker missed, there is no use in waiting for it. */
    for (int spins = 0; all_came && spins < SPINS / size && !all_are_done(number); spins++)
        continue;
    bool came = true;
    for (int slice = 0; slice < size; slice++)
        came &= members[slice].done == number || !take_slice(slice);
    for (int spins = 0; !all_are_done(number); spins++)
        if (spins > SPINS)
            sched_yield();
    all_came = came;
    atomic_flag_clear_explicit(&is_busy, memory_order_release);
    return came;
}

bool team_serve(int worker)
{
    int own = slice_of[worker];
    if (!take_slice(own))
        return false;
    for (double last = starpu_timing_now(), now = last; now - last < LINGER;) {
        bool worked = false;
        for (int spin = 0; spin < CLOCK_SPINS; spin++)
            worked |= take_slice(own);
        now = starpu_timing_now();
        last = worked ? now : last;
    }
    return true;
}
