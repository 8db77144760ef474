/* When a run says that subnormal numbers have slowed it. The times are made up. */
#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/tasks/stages/subnormals.h"

static void note_calls(pace_t *pace, int count, double seconds, bool underflowed)
{
    for (int n = 0; n < count; n++)
        pace_note(pace, seconds, underflowed);
}

/* `words` is NULL for no warning. */
static void assert_warning(const pace_t *paces, int count, const char *words)
{
    arena_t arena = {0};
    text_t warnings = {.arena = &arena};
    pace_warn(paces, count, &warnings);
    if (words) {
        assert_non_null(strstr(text_string(&warnings), words));
        assert_non_null(strstr(text_string(&warnings), "--fast-math"));
    } else {
        assert_string_equal(text_string(&warnings), "");
    }
    arena_free(&arena);
}

static void slow_calls_that_underflow_are_blamed(void **state)
{
    (void)state;
    pace_t pace = {0};
    assert_warning(&pace, 1, NULL);
    note_calls(&pace, 10, 0.1, false);
    note_calls(&pace, 10, 0.9, true);
    assert_warning(&pace, 1, " 80%");
}

static void other_calls_are_not(void **state)
{
    (void)state;
    pace_t paces[3] = {0};
    note_calls(&paces[0], 1, 0.1, false);
    note_calls(&paces[0], 100, 0.9, false);
    note_calls(&paces[1], 1, 0.1, false);
    note_calls(&paces[1], 100, 0.19, true);
    note_calls(&paces[2], 100, 0.9, true);
    for (int n = 0; n < 3; n++)
        assert_warning(&paces[n], 1, NULL);
}

static void a_small_loss_is_not_worth_a_warning(void **state)
{
    (void)state;
    pace_t paces[2] = {0};
    note_calls(&paces[0], 1, 0.001, false);
    note_calls(&paces[0], 4, 0.1, true);
    assert_warning(paces, 2, NULL);
    note_calls(&paces[0], 6, 0.1, true);
    assert_warning(paces, 2, " 99%");
    note_calls(&paces[1], 40, 0.1, false);
    assert_warning(paces, 2, NULL);
}

static void an_underflow_is_remembered_until_it_is_forgotten(void **state)
{
    (void)state;
    volatile double tiny = DBL_MIN, result;
    subnormals_forget();
    result = tiny * 3;
    assert_false(subnormals_met());
    result = tiny / 3;
    assert_true(result > 0);
    result = tiny * 3;
    assert_true(subnormals_met());
    subnormals_forget();
    assert_false(subnormals_met());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_calls_that_underflow_are_blamed),
        cmocka_unit_test(other_calls_are_not),
        cmocka_unit_test(a_small_loss_is_not_worth_a_warning),
        cmocka_unit_test(an_underflow_is_remembered_until_it_is_forgotten)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
