/* The queue of launches, with a driver that only lists what would run: all of it runs, in order,
 * and what repeats runs from few graphs. */
#include <stdlib.h>
#include <string.h>

#include "runtime/gpu/launch_queue.h"
#include "tests/unit/planning.h"

enum { LAUNCHES = 2005 };

static struct {
    int values[LAUNCHES], count;
    int direct, graphs;
} ran;

static int value_of(const gpu_argument_t *argument)
{
    int value;
    memcpy(&value, argument->value, sizeof(value));
    return value;
}

static bool launch(const gpu_launch_t *launch, void *stream)
{
    (void)stream;
    ran.values[ran.count++] = value_of(launch->arguments);
    ran.direct++;
    return true;
}

static void *record(const gpu_launch_t *launches, int count)
{
    int *values = calloc((size_t)count, sizeof(int));
    for (int n = 0; n < count && values; n++)
        values[n] = value_of(launches[n].arguments);
    ran.graphs++;
    return values;
}

static bool replay(void *graph, void *stream)
{
    (void)stream;
    memcpy(&ran.values[ran.count], graph, sizeof(int) * GPU_GROUP_LENGTH);
    ran.count += GPU_GROUP_LENGTH;
    return true;
}

static void run_with_period(int period)
{
    static const gpu_driver_t driver = {
        .launch = launch, .record = record, .replay = replay, .forget = free};
    launch_queue_t *queue = launch_queue_create(&driver);
    memset(&ran, 0, sizeof(ran));
    for (int n = 0; n < LAUNCHES; n++) {
        int value = n % period;
        assert_true(launch_queue_add(
            queue, &(gpu_launch_t){.arguments = &GPU_VALUE(value), .count = 1}, NULL));
    }
    assert_true(launch_queue_flush(queue, NULL));
    gpu_queue_destroy(queue);
    assert_int_equal(ran.count, LAUNCHES);
    for (int n = 0; n < LAUNCHES; n++)
        assert_int_equal(ran.values[n], n % period);
}

static void launches_that_repeat_are_replayed(void **state)
{
    (void)state;
    for (int period = 1; period <= 7; period++) {
        run_with_period(period);
        assert_in_range(ran.graphs, 1, period);
        assert_in_range(ran.direct, 1, LAUNCHES / 5);
    }
}

static void others_are_not_recorded(void **state)
{
    (void)state;
    run_with_period(LAUNCHES);
    assert_int_equal(ran.graphs, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(launches_that_repeat_are_replayed),
                                       cmocka_unit_test(others_are_not_recorded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
