#include "runtime/io/cf/surface.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "support/units.h"

enum { SAMPLES = 24 }; /* along each axis, in the test for staggering */

typedef struct vector {
    double x, y, z;
} vector_t;

static vector_t minus(const surface_t *surface, vector_t a, vector_t b)
{
    return (vector_t){surface->flattened ? remainder(a.x - b.x, 2 * M_PI) : a.x - b.x, a.y - b.y,
                      a.z - b.z};
}

static double dot(vector_t a, vector_t b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static double length(vector_t a)
{
    return sqrt(dot(a, a));
}

/* ---- Finding the coordinates ---- */

static void consider(surface_t *surface, const cf_variable_t *variable)
{
    if (!variable || !variable->dimensions.count || variable->type == NC_CHAR)
        return;
    unit_t unit = unit_find(attributes_text(&variable->attributes, "units"));
    int axis = surface->on_sphere ? cf_geographic_axis(variable->name, &variable->attributes)
               : unit.quantity == QUANTITY_ANGLE    ? AXIS_NONE
               : word_is_among(variable->name, "x") ? AXIS_I
               : word_is_among(variable->name, "y") ? AXIS_J
                                                    : attributes_axis(&variable->attributes);
    if (axis != AXIS_I && axis != AXIS_J)
        return;
    size_t strides[2] = {0}, stride = 1;
    for (int n = variable->dimensions.count - 1; n >= 0; n--) {
        const cf_dimension_t *dimension = variable->dimensions.items[n];
        if (dimension->axis != AXIS_I && dimension->axis != AXIS_J)
            return;
        strides[dimension->axis] = stride;
        stride *= (size_t)dimension->size;
    }
    surface->coordinates[axis] = variable;
    surface->factors[axis] = unit.factor * (surface->on_sphere ? M_PI / 180 : 1);
    surface->strides[axis][AXIS_I] = strides[AXIS_I];
    surface->strides[axis][AXIS_J] = strides[AXIS_J];
}

bool surface_find(const cf_variable_t *field, surface_t *surface)
{
    const cf_dimension_t *i = cf_dimension_along(field, AXIS_I),
                         *j = cf_dimension_along(field, AXIS_J);
    for (int sphere = 1; sphere >= 0 && i && j; sphere--) {
        *surface = (surface_t){.dimensions = {i, j}, .on_sphere = sphere};
        consider(surface, i->coordinate);
        consider(surface, j->coordinate);
        FOR_EACH (reference, field->references)
            if (word_is_among(reference->attribute, "coordinates"))
                consider(surface, reference->variable);
        if (surface->coordinates[0] && surface->coordinates[1]) {
            surface->curvilinear = surface->coordinates[0]->dimensions.count == 2 ||
                                   surface->coordinates[1]->dimensions.count == 2;
            return true;
        }
    }
    return false;
}

/* ---- Points ---- */

static int size_along(const surface_t *surface, int axis)
{
    return surface->dimensions[axis]->size;
}

/* NaN where it is missing. NEMO leaves 0 or -1 in both where it has not computed the land. */
static vector_t position(const surface_t *surface, int i, int j)
{
    double values[2];
    for (int n = 0; n < 2; n++)
        values[n] = surface->coordinates[n]->values[(size_t)i * surface->strides[n][AXIS_I] +
                                                    (size_t)j * surface->strides[n][AXIS_J]];
    double x = values[0] * surface->factors[0], y = values[1] * surface->factors[1];
    if (surface->on_sphere && surface->curvilinear && values[0] == values[1] &&
        (values[0] == 0 || values[0] == -1))
        return (vector_t){NAN, NAN, NAN};
    if (!surface->on_sphere || surface->flattened)
        return (vector_t){x, y, 0};
    return (vector_t){cos(y) * cos(x), cos(y) * sin(x), sin(y)};
}

/* From a point to the next along an axis; at the last, from the one before. */
static vector_t step_along(const surface_t *surface, int axis, int i, int j)
{
    int index[2] = {i, j};
    if (size_along(surface, axis) == 1)
        return (vector_t){0};
    index[axis] -= index[axis] + 1 == size_along(surface, axis);
    return minus(surface,
                 position(surface, index[0] + (axis == AXIS_I), index[1] + (axis == AXIS_J)),
                 position(surface, index[0], index[1]));
}

/* ---- Comparing ---- */

typedef struct comparison {
    const surface_t *old, *new;
    int *const *orders;
} comparison_t;

static vector_t displacement(const comparison_t *comparison, int i, int j)
{
    return minus(
        comparison->old,
        position(comparison->new, comparison->orders[AXIS_I][i], comparison->orders[AXIS_J][j]),
        position(comparison->old, i, j));
}

static bool is_same(const comparison_t *comparison)
{
    const surface_t *old = comparison->old;
    for (int j = 0; j < size_along(old, AXIS_J); j++) {
        for (int i = 0; i < size_along(old, AXIS_I); i++) {
            double distance = length(displacement(comparison, i, j));
            double scale = old->on_sphere ? 2 * M_PI : length(position(old, i, j));
            if (!(distance > FLT_EPSILON * scale))
                continue;
            double spacing =
                fmax(length(step_along(old, AXIS_I, i, j)), length(step_along(old, AXIS_J, i, j)));
            if (distance > SAME_SPACINGS * spacing ||
                (old->on_sphere && distance > SAME_DEGREES * M_PI / 180))
                return false;
        }
    }
    return true;
}

/* Gives the displacement of a point in half steps along i and j, which are -1, 0 or 1, as a number
 * from 0 to 8; or 9 if it is none of those, and -1 if the point cannot tell. */
static int half_steps(const comparison_t *comparison, int i, int j)
{
    vector_t a = step_along(comparison->old, AXIS_I, i, j),
             b = step_along(comparison->old, AXIS_J, i, j);
    vector_t move = displacement(comparison, i, j);
    double determinant = dot(a, a) * dot(b, b) - dot(a, b) * dot(a, b);
    if (!(determinant > 0) || isnan(move.x))
        return -1;
    double halves[2] = {2 * (dot(move, a) * dot(b, b) - dot(move, b) * dot(a, b)) / determinant,
                        2 * (dot(move, b) * dot(a, a) - dot(move, a) * dot(a, b)) / determinant};
    bool near = length(move) < 0.6 * (length(a) + length(b));
    for (int axis = 0; axis < 2; axis++)
        near = near && fabs(halves[axis]) < 1.5 && fabs(halves[axis] - round(halves[axis])) < 0.2;
    return near ? (int)round(halves[0]) + 1 + 3 * ((int)round(halves[1]) + 1) : 9;
}

/* Face m lies before cell m. Between fields on cells, any half step will do. */
static bool suits_faces(const comparison_t *comparison, int axis, int half_step)
{
    int old = comparison->old->dimensions[axis]->on_faces;
    int new = comparison->new->dimensions[axis]->on_faces;
    return (!old && !new) || half_step == old - new;
}

/* A sample of the points votes, since folds and poles have no regular steps. */
static bool vote_for_staggered(const comparison_t *comparison)
{
    int sizes[2], votes[10] = {0}, voters = 0;
    for (int axis = 0; axis < 2; axis++)
        sizes[axis] = min_int(size_along(comparison->old, axis), size_along(comparison->new, axis));
    for (int j = 0; j < sizes[AXIS_J]; j += 1 + sizes[AXIS_J] / SAMPLES) {
        for (int i = 0; i < sizes[AXIS_I]; i += 1 + sizes[AXIS_I] / SAMPLES) {
            int vote = half_steps(comparison, i, j);
            voters += vote >= 0;
            if (vote >= 0)
                votes[vote]++;
        }
    }
    for (int vote = 0; vote < 9; vote++)
        if (vote != 4 && votes[vote] > 0.8 * voters &&
            suits_faces(comparison, AXIS_I, vote % 3 - 1) &&
            suits_faces(comparison, AXIS_J, vote / 3 - 1))
            return true;
    return false;
}

/* Over a large cell, a grid line that follows a parallel is straight only on the flattened sphere.
 */
static bool is_staggered(const comparison_t *comparison)
{
    surface_t old = *comparison->old, new = *comparison->new;
    old.flattened = new.flattened = old.on_sphere;
    return vote_for_staggered(comparison) ||
           vote_for_staggered(&(comparison_t){&old, &new, comparison->orders});
}

/* The index along i in `new` that matches the first of `old`, judged by a point of a middle row. */
static int guess_first(const comparison_t *comparison, bool reversed)
{
    int size = size_along(comparison->new, AXIS_I), best = 0, from = 0;
    int j = min_int(size_along(comparison->old, AXIS_J), size_along(comparison->new, AXIS_J)) / 2;
    while (from + 1 < size_along(comparison->old, AXIS_I) &&
           isnan(position(comparison->old, from, j).x))
        from++;
    vector_t point = position(comparison->old, from, j);
    double least = INFINITY;
    for (int i = 0; i < size; i++) {
        double distance = length(minus(
            comparison->old, position(comparison->new, i, comparison->orders[AXIS_J][j]), point));
        best = distance < least ? i : best;
        least = fmin(least, distance);
    }
    return wrap_index(reversed ? best + from : best - from, size);
}

/* Tries the four ways to reverse the axes, first as they are and then with rotations along i. */
static bool find_orders(const comparison_t *comparison, const int_list_t *shifts,
                        bool (*fits)(const comparison_t *))
{
    int nx = size_along(comparison->new, AXIS_I), ny = size_along(comparison->new, AXIS_J);
    int rotations = comparison->old->on_sphere ? shifts->count + 1 : 0;
    for (int n = -1; n < rotations; n++) {
        for (int flips = 0; flips < 4; flips++) {
            bool reversed = flips & 2;
            order_make(comparison->orders[AXIS_J], ny, flips & 1 ? ny - 1 : 0, flips & 1, false);
            int first = n < 0               ? (reversed ? nx - 1 : 0)
                        : n < shifts->count ? shifts->items[n]
                        : fits == is_same   ? guess_first(comparison, reversed)
                                            : nx / 2 - reversed;
            order_make(comparison->orders[AXIS_I], nx, first, reversed, false);
            if (fits(comparison))
                return true;
        }
    }
    return false;
}

/* Most inputs of a run have copies of one grid, which need no trigonometry. */
static bool is_copy(const surface_t *old, const surface_t *new, int *const orders[2])
{
    bool same = memcmp(old->strides, new->strides, sizeof(old->strides)) == 0;
    for (int n = 0; n < 2; n++) {
        size_t count = cf_count(old->coordinates[n]);
        same = same && old->factors[n] == new->factors[n] &&
               count == cf_count(new->coordinates[n]) &&
               memcmp(old->coordinates[n]->values, new->coordinates[n]->values,
                      count * sizeof(double)) == 0;
        order_make(orders[n], size_along(new, n), 0, false, false);
    }
    return same;
}

relation_t surface_compare(const surface_t *old, const surface_t *new, const int_list_t *shifts,
                           int *const orders[2])
{
    if (old->on_sphere != new->on_sphere || (!old->curvilinear && !new->curvilinear))
        return RELATION_UNKNOWN;
    const comparison_t comparison = {old, new, orders};
    bool alike = old->dimensions[0]->on_faces == new->dimensions[0]->on_faces &&
                 old->dimensions[1]->on_faces == new->dimensions[1]->on_faces;
    if (alike && (is_copy(old, new, orders) || find_orders(&comparison, shifts, is_same)))
        return RELATION_SAME;
    return find_orders(&comparison, shifts, is_staggered) ? RELATION_STAGGERED : RELATION_OTHER;
}
