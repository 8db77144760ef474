/* The words of a request that follow the variable's name; see selector.h. */
#include <string.h>

#include "runtime/io/collection/selector.h"

/* ---- Dimensions ---- */

static bool take_axis(const selector_t *selector, choice_t *choice, const char *value)
{
    const ncvar_t *stored = selector->stored;
    choice->reversed = value[0] == '-';
    const dimension_t *own = find_own(stored, value + choice->reversed, AXIS_NONE);
    if (!own)
        return fail_call("in '%s=%s', '%s' is neither an index nor an axis of field '%s', nor a "
                         "range of indices such as 10:20 or ::2",
                         choice->name, value, value, stored->name);
    if (choice->reversed && !dimension_is_free(stored, own))
        return fail_call("a mesh has its own order of '%s', which cannot be reversed", own->name);
    if (choice_along(selector->selection, own->axis))
        return fail_call("two dimensions of '%s' are to be the axis %s", selector->selection->name,
                         value);
    choice->settled = true;
    choice->axis = own->axis;
    choice->overridden = choice->meaning != AXIS_NONE && choice->meaning != own->axis;
    return true;
}

/* A dimension may have both a range and an axis. A variable may have one dimension twice. */
static bool take_dimension(const selector_t *selector, const char *name, const char *value)
{
    slice_t slice;
    bool slices = slice_parse(value, &slice);
    FOR_EACH (choice, selector->selection->choices) {
        bool taken =
            !slices ? choice->settled : choice->slice.text || (choice->settled && !slice.is_range);
        if (taken || strcmp(choice->name, name) != 0)
            continue;
        if (!slices)
            return take_axis(selector, choice, value);
        choice->slice = slice;
        choice->settled |= !slice.is_range;
        return true;
    }
    return fail_call("the dimension '%s' of '%s' is chosen twice", name, selector->selection->name);
}

/* ---- Other words ---- */

static bool parse_integer(const char *text, int64_t *value)
{
    slice_t slice;
    bool is_integer = slice_parse(text, &slice) && !slice.is_range;
    *value = slice.begin;
    return is_integer;
}

static bool take_missing(const selector_t *selector, const char *value)
{
    number_list_t numbers;
    if (!numbers_parse(selector->arena, value, &numbers) || numbers.count != 1)
        return fail_call("missing= takes a number, not '%s'", value);
    LIST_PUSH(selector->arena, selector->selection->missing, numbers.items[0]);
    return true;
}

static bool refuse_word(const selector_t *selector, const char *key, const char *value)
{
    return fail_call(
        "%s, so '%s%s%s' is none of DIMENSION=INDEX, DIMENSION=BEGIN:END, "
        "DIMENSION=AXIS, missing=VALUE, as_stored, truncate, every=N, by=date, linear, "
        "gap=DURATION, after=N and cyclic",
        shape_in_words(selector), key, value ? "=" : "", value ? value : "");
}

static bool take_switch(const selector_t *selector, const char *word)
{
    selection_t *selection = selector->selection;
    if (strcmp(word, "cyclic") == 0)
        return selection->pacing.cyclic = true;
    if (strcmp(word, "linear") == 0)
        return selection->pacing.linear = true;
    if (strcmp(word, "as_stored") == 0)
        return selection->as_stored = true;
    if (strcmp(word, "truncate") == 0)
        return selection->truncates = true;
    return refuse_word(selector, word, NULL);
}

static bool take_setting(const selector_t *selector, const char *key, const char *value)
{
    pacing_t *pacing = &selector->selection->pacing;
    FOR_EACH (choice, selector->selection->choices)
        if (strcmp(choice->name, key) == 0)
            return take_dimension(selector, key, value);
    if (strcmp(key, "missing") == 0)
        return take_missing(selector, value);
    if (strcmp(key, "every") == 0)
        return (parse_integer(value, &pacing->every) && pacing->every > 0) ||
               fail_call("every= takes a number of steps, 1 or more, not '%s'; to follow the "
                         "records' own times, use by=date",
                         value);
    if (strcmp(key, "after") == 0)
        return (parse_integer(value, &pacing->after) && pacing->after >= 0) ||
               fail_call("after= takes a number of steps, 0 or more, not '%s'", value);
    if (strcmp(key, "by") == 0)
        return (pacing->by_date = strcmp(value, "date") == 0) ||
               fail_call("by= takes the word date, not '%s'", value);
    if (strcmp(key, "gap") == 0)
        return duration_parse(value, &pacing->gap);
    if (strcmp(key, "cyclic") == 0)
        return pacing->cyclic = duration_parse(value, &pacing->cycle);
    return refuse_word(selector, key, value);
}

static bool is_given(duration_t duration)
{
    return duration.seconds > 0 || duration.months > 0;
}

static bool check_pacing(const selector_t *selector)
{
    const pacing_t *pacing = &selector->selection->pacing;
    if (pacing->every && pacing->by_date)
        return fail_call("forcing goes either by every=N or by=date, not by both");
    if (!pacing->by_date && (pacing->linear || is_given(pacing->gap) || is_given(pacing->cycle)))
        return fail_call("'linear', gap= and cyclic= need by=date");
    if (!pacing_forces(pacing) && (pacing->cyclic || pacing->after))
        return fail_call("'cyclic' and after=N are for forcing, and need every=N or by=date");
    return !pacing->linear || selector->stored->type != SUNDOG_I32 ||
           fail_call("the i32 field '%s' cannot hold a linear blend", selector->stored->name);
}

bool request_take(const selector_t *selector, char *words)
{
    while (words) {
        char *value = strsep(&words, ",");
        const char *key = strsep(&value, "=");
        if (!(value ? take_setting(selector, key, value) : take_switch(selector, key)))
            return false;
    }
    return check_pacing(selector);
}
