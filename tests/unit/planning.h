/* For the tests of the planner: a program given as text, checked and planned. */
#ifndef SUNDOG_TESTS_UNIT_PLANNING_H
#define SUNDOG_TESTS_UNIT_PLANNING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "explain/plan_json.h"
#include "stencils/language/load.h"
#include "tests/unit/doubles.h"

/* After the project's headers, as cmocka has a macro called fail. */
#include <cmocka.h>
#include <jansson.h>

/* cmocka 2 has one called stop too, which no test needs. */
#undef stop

/* Starts as {0}, to which a test may add hand-written stages. */
typedef struct planned {
    program_t program;
    plan_t plan;
} planned_t;

static inline void planned_make(planned_t *planned, const char *text, int ranks, int along_i,
                                int along_j)
{
    if (!program_check(&planned->program, "test.stencil", text) ||
        !plan_make(&planned->plan, &planned->program, ranks, (const int[]){along_i, along_j}, 1))
        fail_msg("%s\nin\n%s", failure_last()->message, text);
}

static inline void planned_free(planned_t *planned)
{
    arena_free(&planned->plan.arena);
    arena_free(&planned->program.arena);
    *planned = (planned_t){0};
}

/* What `sundog plan --format json` prints, parsed again. */
static inline json_t *planned_describe(planned_t *planned)
{
    text_t text = {.arena = &planned->plan.arena};
    assert_true(plan_describe(&planned->plan, (speeds_t){0}, SUNDOG_JSON, &text));
    json_t *description = json_loads(text_string(&text), 0, NULL);
    assert_non_null(description);
    return description;
}

/* From `low` to `high`, both included. */
static inline int random_between(uint64_t *seed, int low, int high)
{
    return low + (int)(random_bits(seed) % (uint64_t)(high - low + 1));
}

#endif
