#include "stencils/language/checks/written.h"

static int length_of(const written_t *written)
{
    return written ? written->length : 0;
}

static bool covers_from_axis(const region_t *outer, const region_t *inner, int first_axis)
{
    for (int axis = first_axis; axis < AXIS_COUNT; axis++) {
        range_t a = outer->along[axis], b = inner->along[axis];
        if (b.end > a.end || !range_has(a, b.begin) ||
            (b.end - b.begin > 1 && b.stride % a.stride != 0))
            return false;
    }
    return true;
}

const written_t *written_add(account_t account, const written_t *written, region_t region,
                             axes_t kept, axes_t mask_axes)
{
    checker_t *checker = account.checker;
    checker_spend(checker, account.at, 1 + length_of(written) / 4);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!axes_have(kept, axis))
            region.along[axis] = range_make(0, checker->domain->size[axis], 1);
    for (const written_t *entry = written; entry; entry = entry->next)
        if (!(entry->mask_axes & ~mask_axes) && covers_from_axis(&entry->region, &region, AXIS_I))
            return written;
    written_t entry = {region, mask_axes, length_of(written) + 1, written};
    return arena_copy(&checker->arena, &entry, sizeof(entry));
}

static const written_t *common_tail(const written_t *a, const written_t *b)
{
    while (a && b && a != b) {
        if (a->length > b->length)
            a = a->next;
        else
            b = b->next;
    }
    return a == b ? a : NULL;
}

const written_t *written_meet(account_t account, const written_t *a, const written_t *b,
                              axes_t kept, axes_t mask_axes)
{
    const written_t *tail = common_tail(a, b), *both = tail;
    for (const written_t *x = a; x && x != tail; x = x->next) {
        for (const written_t *y = b; y && y != tail; y = y->next) {
            for (int axis = 0; axis < AXIS_COUNT; axis++)
                checker_spend(account.checker, account.at,
                              min_int(x->region.along[axis].stride, y->region.along[axis].stride));
            region_t region = region_intersect(x->region, y->region);
            if (!region_is_empty(region))
                both = written_add(account, both, region, kept,
                                   (x->mask_axes | y->mask_axes) & mask_axes);
        }
    }
    return both;
}

/* The search for a point of `wanted` that no candidate holds. */
typedef struct search {
    account_t account;
    region_t wanted;
    int *gap;
    /* Those that hold the indices chosen along the axes before each. */
    const region_t **candidates[AXIS_COUNT + 1];
} search_t;

/* From `index` until some candidate begins or ends, which is returned, the candidates that hold an
 * index repeat with the `period`. */
static int64_t end_of_pattern(const search_t *search, int axis, int count, int64_t index,
                              int64_t *period)
{
    int64_t end = search->wanted.along[axis].end;
    *period = search->wanted.along[axis].stride;
    for (int n = 0; n < count; n++) {
        range_t range = search->candidates[axis][n]->along[axis];
        if (range.end <= index)
            continue;
        int64_t change = range.begin > index ? range.begin : range.end;
        end = change < end ? change : end;
        if (range.begin <= index && *period < end)
            *period *= range.stride / greatest_common_divisor((int)*period, range.stride);
    }
    return end;
}

static bool find_gap(search_t *search, int axis, int count);

static bool find_gap_at(search_t *search, int axis, int count, int index)
{
    int holding = 0;
    for (int n = 0; n < count; n++)
        if (range_has(search->candidates[axis][n]->along[axis], index))
            search->candidates[axis + 1][holding++] = search->candidates[axis][n];
    search->gap[axis] = index;
    checker_spend(search->account.checker, search->account.at, 1 + count / 4);
    return find_gap(search, axis + 1, holding);
}

static bool find_gap(search_t *search, int axis, int count)
{
    for (int n = 0; n < count; n++)
        if (covers_from_axis(search->candidates[axis][n], &search->wanted, axis))
            return false;
    if (axis == AXIS_COUNT)
        return true;
    range_t wanted = search->wanted.along[axis];
    for (int64_t start = wanted.begin; start < wanted.end;) {
        int64_t period = 0, end = end_of_pattern(search, axis, count, start, &period);
        for (int64_t index = start; index < end && index < start + period; index += wanted.stride)
            if (find_gap_at(search, axis, count, (int)index))
                return true;
        start += (end - start + wanted.stride - 1) / wanted.stride * wanted.stride;
    }
    return false;
}

bool written_covers(account_t account, const written_t *written, region_t region, axes_t shifted,
                    int gap[AXIS_COUNT])
{
    checker_spend(account.checker, account.at, 1 + length_of(written));
    for (const written_t *entry = written; entry; entry = entry->next)
        if (!(entry->mask_axes & shifted) && covers_from_axis(&entry->region, &region, AXIS_I))
            return true;

    search_t search = {.account = account, .wanted = region, .gap = gap};
    for (int axis = 0; axis <= AXIS_COUNT; axis++)
        search.candidates[axis] =
            ARENA_NEW(&account.checker->scratch, const region_t *, length_of(written));
    int count = 0;
    for (const written_t *entry = written; entry; entry = entry->next)
        if (!(entry->mask_axes & shifted))
            search.candidates[AXIS_I][count++] = &entry->region;
    return !find_gap(&search, AXIS_I, count);
}

bool written_implies(account_t account, const written_t *written, const written_t *others)
{
    const written_t *tail = common_tail(written, others);
    int gap[AXIS_COUNT];
    for (const written_t *other = others; other && other != tail; other = other->next)
        if (!written_covers(account, written, other->region,
                            (AXES_ALL | AXES_EXTRA) & ~other->mask_axes, gap))
            return false;
    return true;
}
