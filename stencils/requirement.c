#include "stencils/requirement.h"

#include <math.h>
#include <stdio.h>

bool requirements_hold(const requirements_t *requirements,
                       double (*scalar)(void *context, int number), void *context)
{
    int failed = requirements->failed ? (int)scalar(context, requirements->failed) : 0;
    if (!failed)
        return true;
    const assertion_t *requirement = &requirements->list.items[failed - 1];
    arena_t arena = {0};
    text_t message = {.arena = &arena}, whole = {.arena = &arena};
    double step = scalar(context, requirements->step);
    text_add(&message, "%s (%s", requirement->text,
             step != 0 ? arena_format(&arena, "in step %.0f", step) : "before the first step");
    for (int n = 0; n < MOST_VALUES_SHOWN && requirement->shown[n]; n++) {
        double value = scalar(context, requirements->values[n]);
        text_add(&message, "%s %s = %s", n ? "," : ", with", requirement->shown[n],
                 isnan(value) ? "nan" : number_in_words(&arena, value, false));
    }
    text_add(&message, ")");
    location_describe(&whole, requirement->at, "error", text_string(&message));
    text_add(&whole, "%s", requirement->callers);
    failure_t *failure = failure_last();
    failure->wrong_call = false;
    snprintf(failure->message, sizeof(failure->message), "%.*s", (int)whole.length - 1, whole.data);
    arena_free(&arena);
    return false;
}
