#include "runtime/io/cf/line.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/units.h"

/* A coordinate in degrees or SI units, and upward if it is a height or a depth. */
typedef struct line {
    const cf_dimension_t *dimension;
    int size;
    double *points;
} line_t;

typedef struct comparison {
    arena_t arena;
    line_t old, new;
    bool angles;
    double period; /* or 0 */
    int *order;
} comparison_t;

static const char *text_of(const cf_variable_t *variable, const char *attribute)
{
    return attributes_text(&variable->attributes, attribute);
}

static int geographic_axis(const cf_variable_t *variable)
{
    return cf_geographic_axis(variable->name, &variable->attributes);
}

/* Longitudes and latitudes are in degrees unless they say otherwise. */
static unit_t unit_of(const cf_variable_t *variable)
{
    unit_t unit = unit_find(text_of(variable, "units"));
    return unit.quantity || geographic_axis(variable) == AXIS_NONE ? unit : unit_find("degrees");
}

bool lines_have_one_quantity(const cf_variable_t *a, const cf_variable_t *b)
{
    return unit_of(a).quantity != QUANTITY_UNKNOWN && unit_of(a).quantity == unit_of(b).quantity;
}

/* 1 if it grows upward, -1 if downward, and 0 if it does not say. */
static int upward(const cf_variable_t *variable)
{
    const char *positive = text_of(variable, "positive"),
               *name = text_of(variable, "standard_name");
    if (positive[0])
        return strcasecmp(positive, "down") == 0 ? -1 : 1;
    return word_is_among(name, "height altitude") - word_is_among(name, "depth");
}

double line_factor(const cf_variable_t *own, const cf_variable_t *other)
{
    if (!lines_have_one_quantity(own, other))
        return 1;
    bool turns = unit_of(own).quantity == QUANTITY_LENGTH && upward(own) < 0 && upward(other) > 0;
    return turns ? -unit_of(own).factor : unit_of(own).factor;
}

static bool is_rotated(const cf_variable_t *variable)
{
    return word_is_among(text_of(variable, "standard_name"), "grid_longitude grid_latitude");
}

static bool is_longitude(const cf_variable_t *variable)
{
    return geographic_axis(variable) == AXIS_I ||
           (unit_of(variable).quantity == QUANTITY_ANGLE &&
            attributes_axis(&variable->attributes) == AXIS_I);
}

/* Whether they cannot be the same, whatever their values. */
static bool are_of_other_kinds(const cf_variable_t *a, const cf_variable_t *b)
{
    int first = geographic_axis(a), second = geographic_axis(b);
    return (unit_of(a).quantity && unit_of(b).quantity && !lines_have_one_quantity(a, b)) ||
           (first != AXIS_NONE && second != AXIS_NONE && first != second) ||
           (first != AXIS_NONE && is_rotated(b)) || (second != AXIS_NONE && is_rotated(a));
}

static bool has_meaning(const cf_variable_t *variable)
{
    return unit_of(variable).quantity != QUANTITY_UNKNOWN;
}

/* Sundog's own output numbers faces from -0.5. */
bool line_is_index(const cf_variable_t *variable)
{
    const double *values = variable->values;
    size_t count = cf_count(variable);
    double least = fmin(values[0], values[count - 1]);
    bool counts = !has_meaning(variable) && cf_is_monotonic(variable) &&
                  (least == 0 || least == 1 || (least == -0.5 && strstr(variable->name, "_face")));
    for (size_t n = 1; n < count; n++)
        counts = counts && fabs(values[n] - values[n - 1]) == 1;
    return counts;
}

static line_t line_make(arena_t *arena, const cf_variable_t *own, const cf_variable_t *other)
{
    line_t line = {own->dimensions.items[0], (int)cf_count(own), NULL};
    double factor = line_factor(own, other);
    line.points = ARENA_NEW(arena, double, line.size);
    for (int n = 0; n < line.size; n++)
        line.points[n] = own->values[n] * factor;
    return line;
}

/* The value that is nearest to `near` among those that stand for the same point. */
static double beside(const comparison_t *comparison, double value, double near)
{
    double period = comparison->period;
    return period > 0 ? value - period * rint((value - near) / period) : value;
}

/* A program's periodic axis closes after its last cell, even in a channel. Only faces need that. */
static comparison_t comparison_make(const cf_variable_t *old, const cf_variable_t *new)
{
    comparison_t made = {.angles = unit_of(old).quantity == QUANTITY_ANGLE};
    made.old = line_make(&made.arena, old, new);
    made.new = line_make(&made.arena, new, old);
    if (is_longitude(old) || is_longitude(new))
        made.period = lines_have_one_quantity(old, new) ? 360 : 360 / unit_of(old).factor;
    double *points = made.old.points;
    int size = made.old.size;
    for (int n = 1; n < size; n++)
        points[n] = beside(&made, points[n], points[n - 1]);
    double span = fabs(points[size - 1] - points[0]) * size / max_int(1, size - 1);
    if (made.old.dimension->periodic &&
        made.old.dimension->on_faces !=
            made.new.dimension->on_faces &&fabs(span - made.period) > span / size / 2)
        made.period = span;
    return made;
}

/* ---- The same points ---- */

static bool is_same(const comparison_t *comparison)
{
    const double *points = comparison->old.points;
    int last = comparison->old.size - 1;
    for (int n = 0; n <= last; n++) {
        double spacing = fmin(n > 0 ? fabs(points[n] - points[n - 1]) : INFINITY,
                              n < last ? fabs(points[n + 1] - points[n]) : INFINITY);
        double tolerance =
            fmin(SAME_SPACINGS * spacing, comparison->angles ? SAME_DEGREES : INFINITY);
        double point = comparison->new.points[comparison->order[n]];
        tolerance = fmax(tolerance, FLT_EPSILON * fmax(fabs(point), fabs(points[n])));
        if (!(fabs(beside(comparison, point, points[n]) - points[n]) <= tolerance) &&
            !(isnan(point) && isnan(points[n])))
            return false;
    }
    return true;
}

void order_make(int *order, int size, int first, bool reversed, bool repeats)
{
    for (int n = 0; n < size; n++)
        order[n] = wrap_index(reversed ? first - n : first + n, size - repeats);
}

static int by_point(const void *a, const void *b, void *points)
{
    double first = ((double *)points)[*(const int *)a],
           second = ((double *)points)[*(const int *)b];
    return isnan(first) || isnan(second) ? !!isnan(first) - !!isnan(second)
                                         : (first > second) - (first < second);
}

static int *sorted(comparison_t *comparison, const line_t *line)
{
    const line_t *old = &comparison->old;
    double middle = (old->points[0] + old->points[old->size - 1]) / 2;
    double *points = ARENA_NEW(&comparison->arena, double, line->size);
    int *order = ARENA_NEW(&comparison->arena, int, line->size);
    for (int n = 0; n < line->size; n++) {
        points[n] = beside(comparison, line->points[n], middle);
        order[n] = n;
    }
    qsort_r(order, (size_t)line->size, sizeof(int), by_point, points);
    return order;
}

static bool try_plain_orders(comparison_t *comparison, bool (*fits)(const comparison_t *))
{
    int size = comparison->new.size;
    for (int reversed = 0; reversed <= 1; reversed++) {
        order_make(comparison->order, size, reversed ? size - 1 : 0, reversed, false);
        if (fits(comparison))
            return true;
    }
    return false;
}

static int nearest(const comparison_t *comparison, double point)
{
    int best = 0;
    const double *points = comparison->new.points;
    for (int n = 1; n < comparison->new.size; n++)
        if (fabs(beside(comparison, points[n], point) - point) <
            fabs(beside(comparison, points[best], point) - point))
            best = n;
    return best;
}

/* Whether its last point is its first again, a period later. */
static bool repeats(const comparison_t *comparison)
{
    const double *points = comparison->new.points;
    double span = fabs(points[comparison->new.size - 1] - points[0]);
    return comparison->period > 0 &&
           fabs(span - comparison->period) < SAME_SPACINGS * span / comparison->new.size;
}

static bool find_same(comparison_t *comparison)
{
    int size = comparison->new.size;
    if (try_plain_orders(comparison, is_same))
        return true;
    for (int reversed = 0; reversed <= 1 && repeats(comparison); reversed++) {
        order_make(comparison->order, size, nearest(comparison, comparison->old.points[0]),
                   reversed, true);
        if (is_same(comparison))
            return true;
    }
    const int *old = sorted(comparison, &comparison->old),
              *new = sorted(comparison, &comparison->new);
    for (int n = 0; n < size; n++)
        comparison->order[old[n]] = new[n];
    return is_same(comparison);
}

/* ---- Staggered points ---- */

/* Whether the points alternate from first[0] on, and halve each other's gaps. On an axis that may
 * be much `stretched`, the cells' centres do so but not their faces. */
static bool alternate(const double *first, const double *second, int count, bool stretched)
{
    double worst[2] = {0}; /* distance from the middle of a gap, for each line */
    for (int n = 1; n + 1 < count; n++) {
        const double *own = n % 2 ? second : first, *other = n % 2 ? first : second;
        double before = other[(n - 1) / 2], after = other[(n + 1) / 2];
        double distance = fabs((own[n / 2] - before) / (after - before) - 0.5);
        if (!(distance < 0.5))
            return false;
        worst[n % 2] = fmax(worst[n % 2], distance);
    }
    return fmin(worst[0], worst[1]) <= 0.06 && (stretched || fmax(worst[0], worst[1]) <= 0.12);
}

/* Face m lies before cell m. Between fields on cells, either may come first. */
static bool is_staggered(const comparison_t *comparison)
{
    const line_t *old = &comparison->old, *new = &comparison->new;
    arena_t scratch = {0};
    double *points = ARENA_NEW(&scratch, double, new->size);
    for (int n = 0; n < new->size; n++)
        points[n] = beside(comparison, new->points[comparison->order[n]],
                           old->points[min_int(n, old->size - 1)]);
    int count = old->size + new->size;
    bool stretched =
        new->dimension->axis == AXIS_K || old->dimension->on_faces != new->dimension->on_faces;
    bool fits = (!old->dimension->on_faces && alternate(points, old->points, count, stretched)) ||
                (!new->dimension->on_faces &&alternate(old->points, points, count, stretched));
    arena_free(&scratch);
    return fits;
}

/* Of the rotations by which `new` is staggered, takes the only one or else a preferred one. */
static bool find_rotation(comparison_t *comparison, const int_list_t *shifts, bool reversed)
{
    int size = comparison->new.size, cycle = size - repeats(comparison), found = 0, chosen = -1;
    int near = nearest(comparison, comparison->old.points[0]), last = 0;
    for (int n = -1; n <= min_int(1, cycle - 2); n++) {
        int first = wrap_index(near + n, cycle);
        order_make(comparison->order, size, first, reversed, cycle < size);
        if (!is_staggered(comparison))
            continue;
        found++;
        last = first;
        if (list_find(shifts, first) >= 0 || (chosen < 0 && 2 * (first + reversed) == size))
            chosen = first;
    }
    order_make(comparison->order, size, found == 1 ? last : chosen, reversed, cycle < size);
    return found == 1 || chosen >= 0;
}

static bool find_staggered(comparison_t *comparison, const int_list_t *shifts)
{
    return try_plain_orders(comparison, is_staggered) ||
           (comparison->period > 0 &&
            (find_rotation(comparison, shifts, false) || find_rotation(comparison, shifts, true)));
}

/* Two sets of levels often interleave by chance. A model that staggers them gives them two names.
 */
static bool may_be_staggered(const cf_variable_t *old, const cf_variable_t *new)
{
    const cf_dimension_t *a = old->dimensions.items[0], *b = new->dimensions.items[0];
    if (a->on_faces || b->on_faces)
        return a->on_faces != b->on_faces;
    return b->axis < AXIS_K || strcmp(old->name, new->name) != 0;
}

relation_t line_compare(const cf_variable_t *old, const cf_variable_t *new,
                        const int_list_t *shifts, int *order)
{
    if (cf_count(old) < 2 || cf_count(new) < 2 || (line_is_index(old) && has_meaning(new)) ||
        (line_is_index(new) && has_meaning(old)))
        return RELATION_UNKNOWN;
    if (are_of_other_kinds(old, new))
        return RELATION_OTHER;
    comparison_t comparison = comparison_make(old, new);
    comparison.order = order;
    bool old_faces = comparison.old.dimension->on_faces, faces = comparison.new.dimension->on_faces;
    bool numbered = line_is_index(old) || line_is_index(new);
    relation_t relation = RELATION_OTHER;
    if (old_faces == faces && find_same(&comparison))
        relation = RELATION_SAME;
    else if (may_be_staggered(old, new) && find_staggered(&comparison, shifts))
        relation = RELATION_STAGGERED;
    arena_free(&comparison.arena);

    /* Indices say nothing of where points are, unless they are set against a namesake. */
    bool namesakes = strcmp(old->name, new->name) == 0 && line_is_index(old) != line_is_index(new);
    return relation == RELATION_OTHER && numbered && !namesakes ? RELATION_UNKNOWN : relation;
}

void line_unwrap(const cf_variable_t *old, cf_variable_t *new)
{
    comparison_t comparison = comparison_make(old, new);
    const cf_variable_t *bounds = cf_referred(new, "bounds");
    int size = comparison.new.size, corners = bounds ? (int)(cf_count(bounds) / (size_t)size) : 0;
    double factor = line_factor(new, old);
    for (int n = 0; n < size; n++) {
        double point = comparison.new.points[n];
        double near = comparison.old.points[min_int(n, comparison.old.size - 1)];
        double change = (beside(&comparison, point, near) - point) / factor;
        new->values[n] += change;
        for (int corner = 0; corner < corners; corner++)
            bounds->values[n * corners + corner] += change;
    }
    arena_free(&comparison.arena);
}
