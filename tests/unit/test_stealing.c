/* Work stealing: each slice of a call is done once, by any thread, before the owner goes on. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/starpu/stealing.h"
#include "tests/unit/planning.h"

enum { OWNER = 1, THIEVES = 3, MOST_SLICES = 40 };

typedef struct tally {
    pthread_t owner;
    int done[MOST_SLICES];
    atomic_int calls, stolen;
} tally_t;

static atomic_bool stopping;

static void *keep_stealing(void *unused)
{
    while (!stopping)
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

/* The owner stays in its first call until a thief has begun, and that thief finishes late. */
static void count_with_a_late_thief(void *job, int first, int end)
{
    tally_t *tally = job;
    if (pthread_equal(pthread_self(), tally->owner)) {
        while (!tally->stolen)
            sched_yield();
    } else if (tally->stolen++ == 0) {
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

static void the_owner_waits_for_thieves(void **state)
{
    (void)state;
    pthread_t thieves[THIEVES];
    for (int n = 0; n < THIEVES; n++)
        assert_int_equal(pthread_create(&thieves[n], NULL, keep_stealing, NULL), 0);
    for (int count = 2; count <= MOST_SLICES; count++) {
        tally_t tally = {.owner = pthread_self()};
        stealing_offer(OWNER, count, count_with_a_late_thief, &tally);
        check_each_once(&tally, count);
        assert_true(tally.stolen > 0);
    }
    stopping = true;
    for (int n = 0; n < THIEVES; n++)
        pthread_join(thieves[n], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(alone_the_owner_makes_few_calls),
                                       cmocka_unit_test(the_owner_waits_for_thieves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
