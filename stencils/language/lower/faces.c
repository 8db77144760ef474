#include "stencils/language/faces.h"

#include "stencils/language/extra_dims.h"

static staggering_t staggering_now(const checker_t *checker)
{
    if (checker->context.staggering)
        return *checker->context.staggering;
    staggering_t whole = {0};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        whole.along[axis][ON_CELLS] = range_make(0, domain_cells(checker->domain, axis), 1);
        whole.along[axis][ON_FACES] = range_make(0, checker->domain->size[axis], 1);
    }
    return whole;
}

static void set_staggering(checker_t *checker, staggering_t staggering)
{
    checker->context.staggering = arena_copy(&checker->arena, &staggering, sizeof(staggering));
}

void faces_narrow(checker_t *checker, int axis, const range_t ranges[2], const ast_t *beyond_cells,
                  int index)
{
    range_t *region = &checker->context.region.along[axis];
    if (!axes_have(checker->domain->staggered, axis)) {
        *region = range_intersect(*region, ranges[ON_CELLS]);
        return;
    }
    staggering_t now = staggering_now(checker);
    range_t cells = now.along[axis][ON_CELLS] =
        range_intersect(now.along[axis][ON_CELLS], ranges[ON_CELLS]);
    range_t faces = now.along[axis][ON_FACES] =
        range_intersect(now.along[axis][ON_FACES], ranges[ON_FACES]);
    if (beyond_cells) {
        now.beyond_cells[axis] = beyond_cells;
        now.beyond_index[axis] = index;
    }
    set_staggering(checker, now);
    *region =
        range_intersect(*region, range_covers(faces, cells) ? faces : range_hull(cells, faces));
}

void faces_expect(checker_t *checker, axes_t target)
{
    staggering_t now = staggering_now(checker);
    now.target = target;
    set_staggering(checker, now);
}

axes_t faces_expected(const checker_t *checker)
{
    return staggering_now(checker).target;
}

/* ---- Choosing ---- */

/* The axes along which some fields are on faces, and those along which some are on cells. */
typedef struct census {
    axes_t on[2];
} census_t;

static void count_field(const checker_t *checker, census_t *census, int field, axes_t along)
{
    axes_t axes = checker_field(checker, field)->axes;
    census->on[ON_FACES] |= along & axes_on_faces(axes);
    census->on[ON_CELLS] |= axes & AXES_PLACED ? along & axes & ~axes_on_faces(axes) : 0;
}

static void count_reads(checker_t *checker, location_t at, census_t *census, const expr_t *value)
{
    expr_list_t leaves = value ? checker_leaves(checker, at, value) : (expr_list_t){0};
    FOR_EACH (leaf, leaves)
        if ((*leaf)->op == OP_READ)
            count_field(checker, census, (*leaf)->symbol, (*leaf)->axes & AXES_ALL);
}

static axes_t all_on_faces(census_t census)
{
    return census.on[ON_FACES] & ~census.on[ON_CELLS];
}

static void choose(checker_t *checker, axes_t axes, axes_t faces)
{
    staggering_t now = staggering_now(checker);
    FOR_EACH_AXIS (axis, axes & checker->domain->staggered) {
        int side = axes_have(faces, axis) ? ON_FACES : ON_CELLS;
        if (side == ON_CELLS && now.beyond_cells[axis])
            refuse(checker, now.beyond_cells[axis]->at,
                   "the index %d is out of range for what is on cells here: those run from 0 to %d "
                   "along %c",
                   now.beyond_index[axis], domain_cells(checker->domain, axis) - 1,
                   axis_letter(axis));
        range_t *region = &checker->context.region.along[axis];
        *region = range_intersect(*region, now.along[axis][side]);
    }
}

axes_t faces_choose(checker_t *checker, location_t at, axes_t target, axes_t more,
                    const expr_t *value, const expr_t *condition)
{
    if (!checker->domain->staggered)
        return 0;
    census_t census = {0};
    count_reads(checker, at, &census, value);
    count_reads(checker, at, &census, condition);
    axes_t faces = axes_on_faces(target) | (all_on_faces(census) & ~target);
    more |= checker->context.in_sweep ? AXES_K : 0;
    choose(checker, target | more | value->axes | (condition ? condition->axes : 0), faces);
    return faces;
}

void faces_choose_for_call(checker_t *checker, location_t at, const call_t *call)
{
    census_t written = {0}, read = {0};
    for (int n = 0; n < call->stage->access_count; n++)
        count_field(checker, call->stage->accesses[n].mode == SUNDOG_READ ? &read : &written,
                    call->fields[n], AXES_ALL);
    checker_spend(checker, at, 1);
    axes_t decided = written.on[ON_CELLS] | written.on[ON_FACES];
    choose(checker, AXES_ALL, all_on_faces(written) | (all_on_faces(read) & ~decided));
}

void faces_confine_condition(checker_t *checker, lowered_t *lowered)
{
    staggering_t now = staggering_now(checker);
    region_t both = lowered->region;
    FOR_EACH_AXIS (axis, checker->domain->staggered)
        both.along[axis] =
            range_intersect(both.along[axis],
                            range_intersect(now.along[axis][ON_CELLS], now.along[axis][ON_FACES]));
    if (!region_is_empty(both))
        lowered->region = both;
    else if (lowered->kind == LOWERED_MASKED || region_is_empty(lowered->region))
        lowered->inputs.count = 0; /* there is no point at which to read them */
}

/* ---- Indices ---- */

int faces_axis_size(checker_t *checker, location_t at, const expr_t *value, int axis)
{
    if (axis >= AXIS_COUNT || !axes_have(checker->domain->staggered, axis))
        return axis_size(checker, axis);
    census_t census = {0};
    count_reads(checker, at, &census, value);
    return domain_cells(checker->domain, axis) + axes_have(all_on_faces(census), axis);
}

int index_among(checker_t *checker, location_t at, double index, int axis, int size)
{
    if (index < -size || index >= size)
        refuse(checker, at, "the index %.17g is out of range: %s runs from 0 to %d", index,
               axis_name(checker, axis), size - 1);
    return wrap_index((int)index, size);
}
