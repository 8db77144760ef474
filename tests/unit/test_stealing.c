/* Each slice of a call is done once, whoever does it, and before the owner goes on. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/starpu/stealing.h"
#include "tests/unit/planning.h"

enum { OWNER = 1, HELPERS = 3, MOST_SLICES = 40 };

typedef struct tally {
    pthread_t owner;
    int done[MOST_SLICES];
    atomic_int calls, helped;
} tally_t;

static atomic_bool dismissed;

static void *keep_helping(void *unused)
{
    while (!dismissed)
        if (!stealing_help(OWNER))
            sched_yield();
    return unused;
}

static void count_slices(void *job, int first, int end)
{
    tally_t *tally = job;
    tally->calls++;
    for (int slice = first; slice < end; slice++)
        tally->done[slice]++;
}

/* The owner stays in its first call until a helper has begun, and that helper finishes late. */
static void count_with_a_late_helper(void *job, int first, int end)
{
    tally_t *tally = job;
    if (pthread_equal(pthread_self(), tally->owner)) {
        while (!tally->helped)
            sched_yield();
    } else if (tally->helped++ == 0) {
        usleep(500);
    }
    count_slices(job, first, end);
}

static void check_each_once(const tally_t *tally, int count)
{
    for (int slice = 0; slice < MOST_SLICES; slice++)
        assert_int_equal(tally->done[slice], slice < count);
}

static void alone_the_owner_makes_few_calls(void **state)
{
    (void)state;
    tally_t tally = {0};
    stealing_offer(OWNER, 31, count_slices, &tally);
    check_each_once(&tally, 31);
    assert_int_equal(tally.calls, 5);
    assert_false(stealing_help(OWNER));
}

static void the_owner_waits_for_its_helpers(void **state)
{
    (void)state;
    pthread_t helpers[HELPERS];
    for (int n = 0; n < HELPERS; n++)
        assert_int_equal(pthread_create(&helpers[n], NULL, keep_helping, NULL), 0);
    for (int count = 2; count <= MOST_SLICES; count++) {
        tally_t tally = {.owner = pthread_self()};
        stealing_offer(OWNER, count, count_with_a_late_helper, &tally);
        check_each_once(&tally, count);
        assert_true(tally.helped > 0);
    }
    dismissed = true;
    for (int n = 0; n < HELPERS; n++)
        pthread_join(helpers[n], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(alone_the_owner_makes_few_calls),
                                       cmocka_unit_test(the_owner_waits_for_its_helpers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
