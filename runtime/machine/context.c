#include "runtime/machine/context.h"

#include <string.h>
#include <xxhash.h>

#include "support/error.h"
#include "support/memory.h"

typedef enum { CHECK_FAILURE, CHECK_SAME } check_kind_t;

/* Finds the minimum and the maximum of the ranks' numbers. Every check uses this one all-reduce and
 * includes its kind, so ranks that arrive from different calls get an error, not a deadlock. */
static bool all_reduce(sundog_context *context, check_kind_t kind, int64_t number, int64_t range[2])
{
    int64_t words[] = {kind, ~(int64_t)kind, number, ~number};
    int ended;
    MPI_Finalized(&ended);
    if (ended) {
        fail_call("MPI has ended; destroy runs and contexts before MPI_Finalize");
        return false;
    }
    MPI_Allreduce(MPI_IN_PLACE, words, COUNT_OF(words), MPI_INT64_T, MPI_MIN, context->ranks);
    range[0] = words[2];
    range[1] = ~words[3];
    return words[0] == ~words[1] || fail_call("the ranks are making different calls");
}

bool context_agree(sundog_context *context, bool succeeded)
{
    int64_t failed[2];
    if (!all_reduce(context, CHECK_FAILURE, succeeded ? context->rank_count : context->rank,
                    failed))
        return false;
    if (failed[0] < context->rank_count)
        MPI_Bcast(failure_last(), sizeof(failure_t), MPI_BYTE, (int)failed[0], context->ranks);
    return failed[0] == context->rank_count;
}

bool context_all_same(sundog_context *context, uint64_t number)
{
    int64_t range[2];
    return all_reduce(context, CHECK_SAME, (int64_t)number, range) && range[0] == range[1];
}

bool context_same_call(sundog_context *context, const char *call, uint64_t arguments)
{
    int64_t range[2];
    int64_t digest = (int64_t)XXH3_64bits_withSeed(call, strlen(call), arguments);
    return all_reduce(context, CHECK_SAME, digest, range) &&
           (range[0] == range[1] ||
            fail_call("the ranks are making different calls, or passing different arguments; "
                      "rank %d is in %s",
                      context->rank, call));
}

const char *bytes_in_words(arena_t *arena, double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    int unit = 0;
    for (; bytes >= 1000 && unit < COUNT_OF(units) - 1; unit++)
        bytes /= 1000;
    return arena_format(arena, "%.*f %s", unit > 0, bytes, units[unit]);
}

bool context_check_memory(sundog_context *context, double bytes, const char *advice)
{
    double available = memory_free(), on_node;
    MPI_Allreduce(&bytes, &on_node, 1, MPI_DOUBLE, MPI_SUM, context->node);
    if (on_node > available)
        return fail("the run needs %s of memory on a node that has %s free; %s",
                    bytes_in_words(&context->arena, on_node),
                    bytes_in_words(&context->arena, available), advice);
    return memory_check_addresses(bytes, "the run");
}
