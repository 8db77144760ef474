/* Lowering the point statements `at` and `record`. What stands in an `at` block is checked as if it
 * covered the box around the points, and in the end becomes a STATEMENT_POINTS. */
#include <stdlib.h>
#include <string.h>

#include "stencils/language/declare.h"

enum { LIMIT_SERIES = 100 };

/* ---- Series ---- */

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void require_distinct_names(checker_t *checker, const ast_t *node, const point_list_t *list)
{
    const char **names = ARENA_NEW(&checker->arena, const char *, list->points.count);
    for (int n = 0; n < list->points.count; n++)
        names[n] = list->points.items[n].name;
    qsort((void *)names, (size_t)list->points.count, sizeof(*names), compare_names);
    for (int n = 1; n < list->points.count; n++)
        if (!strcmp(names[n - 1], names[n]))
            refuse(checker, node->at,
                   "two points of '%s' are called '%s', so their series could not be told apart",
                   list->name, names[n]);
}

/* Series and columns become variables of one file, beside these. */
static void require_free_name(checker_t *checker, const ast_t *node, const point_list_t *list,
                              const char *name)
{
    static const char *const taken[] = {
        "i", "j", "k", "step", "time", "station", "station_name", "name_length"};
    if (find_word(name, taken, COUNT_OF(taken)) >= 0 ||
        (list->form != BY_INDICES && !strcmp(name, "cell")))
        refuse(checker, node->at,
               "a file of series has a '%s' of its own, so neither a series nor a column of "
               "its points can have that name",
               name);
}

static int find_series(checker_t *checker, point_list_t *list, const ast_t *node)
{
    int found = find_word(node->name, list->series.items, list->series.count);
    if (found >= 0)
        return found;
    if (list->series.count == LIMIT_SERIES)
        refuse(checker, node->at, "too many series at '%s': the limit is %d", list->name,
               LIMIT_SERIES);
    if (!list->series.count)
        require_distinct_names(checker, node, list);
    require_free_name(checker, node, list, node->name);
    FOR_EACH (column, list->columns) {
        require_free_name(checker, node, list, *column);
        if (!strcmp(*column, node->name))
            refuse(checker, node->at,
                   "'%s' is a column of '%s', which its file of series holds already", node->name,
                   list->name);
    }
    LIST_PUSH(&checker->program->arena, list->series, node->name);
    return list->series.count - 1;
}

/* To the checks, a sample is a reduction into a scalar that nothing reads. */
void lower_record(checker_t *checker, const ast_t *node)
{
    point_list_t *list = checker->context.points;
    if (!list)
        refuse(checker, node->at,
               "'record' takes samples at listed points, as in 'at stations { record %s }'",
               node->items.items[0]->name);
    const point_list_t *sampled = spread_points(checker, list, true);
    checker_spend(checker, node->at, sampled->points.count / 16);
    FOR_EACH (point, sampled->points)
        if (!point_is_in(point, checker->context.region))
            refuse(checker, node->at,
                   "'record' samples every point of '%s', but '%s' is outside the region around it",
                   list->name, point->name);
    FOR_EACH (series, node->items) {
        find_series(checker, list, *series);
        const expr_t *value = extra_dims_bind_single(checker, (*series)->at,
                                                     lower_expression(checker, (*series)->value));
        if (value->axes & AXES_EXTRA)
            refuse(checker, (*series)->value->at,
                   "a series has one value at a point, but this varies along an extra dimension. "
                   "Choose one index of it, or sum along it");
        require_one_location(checker, (*series)->at, value,
                             checker_format(checker, "the list '%s'", list->name), list->axes);
        lowered_add(checker, *series,
                    (lowered_t){.kind = LOWERED_REDUCE,
                                .target = checker_add_scalar(checker, (*series)->name),
                                .value = interpolate_at_points(checker, *series, list, value)});
    }
}

/* ---- Blocks ---- */

static box_t box_around(const point_list_t *list, region_t region)
{
    box_t box = region_nothing();
    FOR_EACH (point, list->points) {
        box_t own;
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            own.along[axis] = range_make(point->index[axis], point->index[axis] + 1, 1);
        if (point_is_in(point, region))
            box = region_hull(box, own);
    }
    return box;
}

static void check_target(checker_t *checker, lowered_t *lowered)
{
    const point_list_t *list = lowered->points;
    const field_t *target = checker_field(checker, lowered->target);
    if (list->axes & ~target->axes & ~(axes_t)AXES_K)
        refuse(checker, lowered->node->at, "'%s' is assigned at listed points, so it must %s",
               target->name,
               list->form == BY_INDICES ? "have the axes i and j" : "be on cells, as they are");

    /* The points between those listed keep their values, so a temp must have some there. */
    lowered->mask =
        use_site_add(checker, expr_read(checker->pool, lowered->target, target),
                     lowered->node->items.count ? lowered->node->items.items[0] : lowered->node);
    if (list->between)
        lowered->value =
            weigh_at_points(checker, lowered->node, list, lowered->value, lowered->mask);
    lowered_find_inputs(checker, lowered);
}

/* A list may have a point on the last face, which a field on cells lacks. */
static void require_points_of_target(checker_t *checker, const point_list_t *list,
                                     const lowered_t *lowered)
{
    const field_t *target = checker_field(checker, lowered->target);
    FOR_EACH_AXIS (axis, target->axes & checker->domain->staggered) {
        int size = domain_size(checker->domain, target->axes, axis);
        FOR_EACH (point, list->points)
            if (point->index[axis] >= size && lowered->region.along[axis].end == size)
                refuse(checker, lowered->node->at,
                       "the point '%s' of '%s' is on or beside the last face along %c, but '%s' is "
                       "on cells",
                       point->name, list->name, axis_letter(axis), target->name);
    }
}

/* An assignment that has nothing to do with levels is not spread over them. */
static const point_list_t *points_of_assignment(checker_t *checker, point_list_t *list,
                                                const lowered_t *lowered)
{
    axes_t axes = checker_field(checker, lowered->target)->axes | lowered->value->axes;
    bool some_levels = range_count(lowered->region.along[AXIS_K]) < checker->domain->size[AXIS_K];
    return spread_points(checker, list, axes & AXES_K || some_levels);
}

/* False if none of the points is in the statement's region. */
static bool confine_to_points(checker_t *checker, point_list_t *list, lowered_t *lowered)
{
    bool records = lowered->node->kind == AST_RECORD;
    checker->caller = lowered->caller;
    if (!records && (lowered->kind != LOWERED_ASSIGN || lowered->mask || lowered->axes))
        refuse(checker, lowered->node->at,
               "this cannot stand in an 'at' block, which holds assignments to fields, lets and "
               "'record'. Move it out; a choice between values is written 'condition ? a : b'");
    lowered->points = records ? list : points_of_assignment(checker, list, lowered);
    lowered->point_region = lowered->region;
    lowered->series = records ? find_series(checker, list, lowered->node) : -1;
    checker_spend(checker, lowered->node->at, lowered->points->points.count / 4);
    if (!records)
        require_points_of_target(checker, lowered->points, lowered);
    lowered->region = box_around(lowered->points, lowered->region);
    if (!records)
        check_target(checker, lowered);
    return !region_is_empty(lowered->region);
}

void lower_at(checker_t *checker, const ast_t *node)
{
    context_t outer = checker->context;
    const call_site_t *caller = checker->caller;
    if (outer.points || outer.mask || outer.in_sweep)
        refuse(checker, node->at, "'at' cannot stand %s",
               outer.points     ? "in another 'at'"
               : outer.in_sweep ? "in a sweep"
                                : "under a pointwise 'if'; write 'condition ? a : b' inside it");
    if (outer.bound)
        refuse(checker, node->at,
               "'at' cannot stand under a computed bound; write 'condition ? a : b' inside it");
    point_list_t *const *list = checker->program->point_lists.items;
    while (strcmp((*list)->name, node->name) != 0)
        list++;
    for (int n = 0; n < node->items.count; n++)
        node->items.items[n]->symbol->value = use_site_add(
            checker, expr_scalar(checker->pool, (*list)->first_scalar + n), node->items.items[n]);

    lowered_list_t output = {0};
    checker->context.output = &output;
    checker->context.points = *list;
    lower_block(checker, node->body);
    checker->context = outer;
    FOR_EACH (lowered, output)
        if ((*lowered)->kind == LOWERED_SAVE_POINT || confine_to_points(checker, *list, *lowered))
            LIST_PUSH(&checker->arena, *outer.output, *lowered);
    checker->caller = caller;
}
