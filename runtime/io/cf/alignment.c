#include "runtime/io/cf/alignment.h"

#include <math.h>
#include <string.h>

#include "runtime/io/cf/labels.h"
#include "runtime/io/cf/staggering.h"
#include "runtime/io/cf/surface.h"
#include "support/units.h"

typedef struct aligner {
    alignment_t *alignment;
    arena_t *arena;
    cf_variable_t *field;
    int_list_t shifts;  /* of the earlier inputs that were rotated */
    const site_t *last; /* of the same field, from which it may not be staggered; or NULL */
} aligner_t;

/* The variable that a pointer of the graph leads to, so that it can be changed. */
static cf_variable_t *own_variable(const aligner_t *aligner, const cf_variable_t *variable)
{
    FOR_EACH (own, aligner->alignment->coordinates)
        if (*own == variable)
            return *own;
    return NULL;
}

/* ---- Messages ---- */

/* Such as "lat from -30 to 30 degrees_north". */
static const char *extent_in_words(arena_t *arena, const cf_variable_t *variable)
{
    const char *units = attributes_text(&variable->attributes, "units");
    const char *positive = attributes_text(&variable->attributes, "positive");
    return arena_format(arena, "%s from %g to %g%s%s%s%s%s", variable->name, variable->values[0],
                        variable->values[cf_count(variable) - 1], units[0] ? " " : "", units,
                        positive[0] ? ", positive " : "", positive,
                        variable->dimensions.items[0]->on_faces && variable->dimensions.count == 1
                            ? ", for faces that lie before their cells"
                            : "");
}

static bool refuse(const aligner_t *aligner, const site_t *old, const char *own, const char *other)
{
    aligner->alignment->site->apart = true;
    return fail("%s is on other coordinates than %s: it has %s, against %s. Regrid one of them, or "
                "take it as it is stored with --allow other-coordinates",
                aligner->alignment->site->origin, old->origin, own, other);
}

/* Whether the new site must not lie half a cell from an old one. That has been settled for a field
 * that is read again, and a site without a field is only a copy of one. */
static bool needs_same_points(const aligner_t *aligner, const site_t *old,
                              const cf_variable_t *const coordinates[2])
{
    const site_t *site = aligner->alignment->site;
    return !aligner->last && site->field[0] && !sites_may_be_staggered(site, old, coordinates);
}

static bool refuse_half_cell(const aligner_t *aligner, const site_t *old, const char *own,
                             const char *other)
{
    return refuse(aligner, old, own,
                  arena_format(aligner->arena,
                               "%s. That is half a cell away, but neither is read into a field on "
                               "faces, or is named like a velocity",
                               other));
}

/* ---- Putting the coordinates in order ---- */

/* The two bounds of a cell come in the direction of the axis. */
static void turn_bounds(const cf_variable_t *coordinate)
{
    const cf_variable_t *bounds = cf_referred(coordinate, "bounds");
    const cf_dimension_t *ends = bounds ? cf_dimension_along(bounds, AXIS_NONE) : NULL;
    if (!ends || ends->size != 2 || coordinate->dimensions.count != 1)
        return;
    const int swapped[] = {1, 0};
    cf_variable_t copy = *bounds; /* it shares the values */
    cf_permute(&copy, ends, swapped);
    FOR_EACH (term, bounds->references) {
        copy = *term->variable;
        if (term->variable != bounds)
            cf_permute(&copy, ends, swapped);
    }
}

static void permute(const aligner_t *aligner, const cf_dimension_t *dimension, const int *order)
{
    int falls = 0;
    for (int n = 1; n < dimension->size; n++)
        falls += order[n] < order[n - 1];
    FOR_EACH (variable, aligner->alignment->coordinates) {
        cf_permute(*variable, dimension, order);
        if (2 * falls >= dimension->size && cf_dimension_along(*variable, dimension->axis))
            turn_bounds(*variable);
    }
}

static bool is_identity(const int *order, int size)
{
    for (int n = 0; n < size; n++)
        if (order[n] != n)
            return false;
    return true;
}

static bool take_order(const aligner_t *aligner, int axis, const int *order)
{
    alignment_t *alignment = aligner->alignment;
    const cf_dimension_t *dimension = cf_dimension_along(aligner->field, axis);
    if (is_identity(order, dimension->size))
        return true;
    if (alignment->orders[axis]) {
        alignment->site->apart = true;
        return fail(
            "%s would run against the other inputs if %s were reversed; leave out the minus "
            "sign, as it is aligned with them",
            alignment->site->origin, dimension->name);
    }
    permute(aligner, dimension, order);
    alignment->orders[axis] = order;
    if (axis == AXIS_I)
        alignment->site->shift = order[0];
    return true;
}

/* ---- One axis ---- */

/* The coordinate variable of a dimension, or else an auxiliary coordinate along it alone. One that
 * has units comes first. Dates along an axis are not compared. */
static const cf_variable_t *line_along(const cf_variable_t *field, const cf_dimension_t *dimension)
{
    const cf_variable_t *best = dimension->coordinate;
    FOR_EACH (reference, field->references) {
        const cf_variable_t *other = reference->variable;
        if (word_is_among(reference->attribute, "coordinates") && other->dimensions.count == 1 &&
            other->dimensions.items[0] == dimension &&
            (!best || !attributes_text(&best->attributes, "units")[0]) &&
            (attributes_axis(&other->attributes) != AXIS_NONE ||
             cf_geographic_axis(other->name, &other->attributes) != AXIS_NONE))
            best = other;
    }
    return best && attributes_axis(&best->attributes) != AXIS_TIME ? best : NULL;
}

/* What an earlier site has to compare with a line. A program may well compute heights for pressure
 * levels, so its coordinates count only against those of the same quantity. */
static const cf_variable_t *counterpart(const site_t *old, const cf_variable_t *line)
{
    const cf_dimension_t *own = line->dimensions.items[0];
    FOR_EACH (dimension, old->variable.dimensions) {
        if (old->apart ||
            (own->axis < AXIS_COUNT ? (*dimension)->axis != own->axis
                                    : strcmp((*dimension)->own_name, own->own_name) != 0))
            continue;
        const cf_variable_t *other = line_along(&old->variable, *dimension);
        return other && (old->path[0] || lines_have_one_quantity(other, line)) ? other : NULL;
    }
    return NULL;
}

static void note_same(const aligner_t *aligner, const cf_variable_t *own, const cf_variable_t *old)
{
    FOR_EACH (variable, aligner->alignment->coordinates)
        (*variable)->same = *variable == own ? old : (*variable)->same;
    FOR_EACH (dimension, own->dimensions) {
        const cf_dimension_t *other = own->dimensions.count == 1 && old->dimensions.count == 1
                                          ? old->dimensions.items[0]
                                          : cf_dimension_along(old, (*dimension)->axis);
        if (other &&
            (other->coordinate || !(*dimension)->coordinate || (*dimension)->coordinate == own))
            (*dimension)->same = other;
    }
}

static bool refuse_line(const aligner_t *aligner, const site_t *old, const cf_variable_t *line)
{
    return refuse(aligner, old, extent_in_words(aligner->arena, line),
                  extent_in_words(aligner->arena, counterpart(old, line)));
}

static relation_t relation_to(const aligner_t *aligner, const site_t *site,
                              const cf_variable_t *line, int *order)
{
    const cf_variable_t *old = site ? counterpart(site, line) : NULL;
    return old ? line_compare(old, line, &aligner->shifts, order) : RELATION_UNKNOWN;
}

/* `firsts` are the first comparable sites on cells and on faces, of which one may be NULL. A chain
 * of staggered inputs could lead anywhere, so only those count. */
static bool align_staggered(const aligner_t *aligner, const cf_variable_t *line,
                            const site_t *const firsts[2], int *order)
{
    int axis = line->dimensions.items[0]->axis;
    for (int n = 0; n < 2; n++) {
        if (relation_to(aligner, firsts[n], line, order) != RELATION_STAGGERED)
            continue;
        if (!take_order(aligner, axis, order))
            return false;
        if (aligner->alignment->orders[axis])
            line_unwrap(counterpart(firsts[n], line), own_variable(aligner, line));
        return true;
    }
    return refuse_line(aligner, firsts[firsts[0] ? 0 : 1], line);
}

static bool check_half_cells(const aligner_t *aligner, const cf_variable_t *line, int *order)
{
    FOR_EACH (site, aligner->alignment->atlas->sites) {
        const cf_variable_t *const lines[] = {line, counterpart(site, line)};
        if (lines[1] && needs_same_points(aligner, site, lines) &&
            relation_to(aligner, site, line, order) == RELATION_STAGGERED)
            return refuse_half_cell(aligner, site, extent_in_words(aligner->arena, line),
                                    extent_in_words(aligner->arena, lines[1]));
    }
    return true;
}

static bool align_axis(const aligner_t *aligner, const cf_dimension_t *dimension)
{
    const cf_variable_t *line = line_along(aligner->field, dimension);
    if (!line)
        return true;
    const site_t *firsts[2] = {0};
    int *order = ARENA_NEW(aligner->arena, int, dimension->size);
    if (relation_to(aligner, aligner->last, line, order) == RELATION_STAGGERED)
        return refuse_line(aligner, aligner->last, line);
    if (dimension->axis < AXIS_K && !check_half_cells(aligner, line, order))
        return false;
    FOR_EACH (site, aligner->alignment->atlas->sites) {
        relation_t relation = relation_to(aligner, site, line, order);
        if (relation == RELATION_UNKNOWN)
            continue;
        const cf_variable_t *old = counterpart(site, line);
        if (relation == RELATION_SAME) {
            note_same(aligner, line, old);
            return take_order(aligner, dimension->axis, order);
        }
        const site_t **first = &firsts[old->dimensions.items[0]->on_faces];
        *first = *first ? *first : site;
    }
    return (!firsts[0] && !firsts[1]) || align_staggered(aligner, line, firsts, order);
}

/* ---- Labels, such as the names of tracers ---- */

/* Arrays that share an extra dimension may hold different things along it, such as concentrations
 * and their fluxes. So labels only put it in order, and only if they are the same ones. */
static bool align_labels(const aligner_t *aligner, const cf_dimension_t *dimension)
{
    const cf_variable_t *own = labels_along(aligner->field, dimension->own_name), *old = NULL;
    FOR_EACH (site, aligner->alignment->atlas->sites)
        old = old || site->apart ? old : labels_along(&site->variable, dimension->own_name);
    if (!own || !old || dimension->axis < AXIS_COUNT || aligner->alignment->orders[dimension->axis])
        return true;
    const int *order = labels_match(aligner->arena, old, own);
    return !order || take_order(aligner, dimension->axis, order);
}

/* ---- The horizontal as a whole ---- */

static const char *surface_in_words(arena_t *arena, const surface_t *surface)
{
    return arena_format(arena, "%s and %s", extent_in_words(arena, surface->coordinates[0]),
                        extent_in_words(arena, surface->coordinates[1]));
}

/* A regular grid may be given with coordinates of one dimension or of two. A run keeps to one form.
 */
static void note_same_surface(const aligner_t *aligner, const surface_t *own, const surface_t *old)
{
    cf_references_t *references = &aligner->field->references;
    for (int axis = AXIS_I; axis <= AXIS_J && own->curvilinear == old->curvilinear; axis++)
        note_same(aligner, own->coordinates[axis], old->coordinates[axis]);
    for (int axis = AXIS_I; axis <= AXIS_J && own->curvilinear != old->curvilinear; axis++) {
        int kept = 0;
        FOR_EACH (reference, *references)
            if (reference->variable != own->coordinates[axis])
                references->items[kept++] = *reference;
        references->count = kept;
        cf_dimension_along(aligner->field, axis)->same = old->dimensions[axis];
        if (old->coordinates[axis] != old->dimensions[axis]->coordinate)
            LIST_PUSH(aligner->arena, *references, {"coordinates", "", "", old->coordinates[axis]});
    }
}

static bool check_surface_half_cells(const aligner_t *aligner, const surface_t *own,
                                     int *const orders[2])
{
    surface_t old;
    FOR_EACH (site, aligner->alignment->atlas->sites) {
        bool strict = !site->apart && surface_find(&site->variable, &old);
        for (int axis = AXIS_I; axis <= AXIS_J && strict; axis++)
            strict = needs_same_points(
                aligner, site,
                (const cf_variable_t *[]){own->coordinates[axis], old.coordinates[axis]});
        if (strict && surface_compare(&old, own, &aligner->shifts, orders) == RELATION_STAGGERED)
            return refuse_half_cell(aligner, site, surface_in_words(aligner->arena, own),
                                    surface_in_words(aligner->arena, &old));
    }
    return true;
}

/* Clears `*decided` if no earlier site can be compared as a surface. */
static bool align_surface(const aligner_t *aligner, bool *decided)
{
    surface_t own, old, first;
    const site_t *first_site = NULL;
    relation_t relation = RELATION_UNKNOWN;
    *decided =
        !(aligner->alignment->exempt & AXES_HORIZONTAL) && surface_find(aligner->field, &own);
    if (!*decided)
        return true;
    int *const orders[2] = {ARENA_NEW(aligner->arena, int, own.dimensions[0]->size),
                            ARENA_NEW(aligner->arena, int, own.dimensions[1]->size)};
    if (!check_surface_half_cells(aligner, &own, orders))
        return false;
    FOR_EACH (site, aligner->alignment->atlas->sites) {
        if (relation == RELATION_SAME || site->apart || !surface_find(&site->variable, &old))
            continue;
        relation = surface_compare(&old, &own, &aligner->shifts, orders);
        if (relation != RELATION_UNKNOWN && !first_site) {
            first_site = site;
            first = old;
        }
    }
    *decided = first_site;
    if (!first_site)
        return true;
    if (relation == RELATION_SAME) {
        note_same_surface(aligner, &own, &old);
    } else if ((aligner->last && surface_find(&aligner->last->variable, &old)) ||
               surface_compare(&first, &own, &aligner->shifts, orders) != RELATION_STAGGERED) {
        return refuse(aligner, first_site, surface_in_words(aligner->arena, &own),
                      surface_in_words(aligner->arena, &first));
    }
    return take_order(aligner, AXIS_I, orders[AXIS_I]) &&
           take_order(aligner, AXIS_J, orders[AXIS_J]);
}

/* The name of a parameter in which two projections differ, or NULL. The figure of the Earth moves
 * points by much less than a cell, and files seldom agree on it. */
static const char *projections_differ(const cf_variable_t *a, const cf_variable_t *b)
{
    FOR_EACH (own, a->attributes) {
        const attribute_t *other = attributes_find(&b->attributes, own->name);
        if (!other || word_is_among(own->name, "earth_radius semi_major_axis semi_minor_axis "
                                               "inverse_flattening"))
            continue;
        if (word_is_among(own->name, "grid_mapping_name") && own->text && other->text &&
            strcmp(own->text, other->text) != 0)
            return own->name;
        for (int n = 0; n < min_int(own->numbers.count, other->numbers.count); n++) {
            double difference = own->numbers.items[n] - other->numbers.items[n];
            if (fabs(strstr(own->name, "longitude") ? remainder(difference, 360) : difference) >
                1e-4 + 1e-6 * fabs(own->numbers.items[n]))
                return own->name;
        }
    }
    return NULL;
}

static bool check_projection(const aligner_t *aligner)
{
    const cf_variable_t *own = cf_referred(aligner->field, "grid_mapping");
    FOR_EACH (site, aligner->alignment->atlas->sites) {
        const cf_variable_t *old =
            site->apart ? NULL : cf_referred(&site->variable, "grid_mapping");
        const char *name = own && old ? projections_differ(own, old) : NULL;
        if (name)
            return refuse(
                aligner, site,
                arena_format(aligner->arena, "another %s in its grid mapping %s", name, own->name),
                old->name);
    }
    return true;
}

bool align(alignment_t *alignment)
{
    aligner_t aligner = {alignment,
                         alignment->arena,
                         &alignment->site->variable,
                         {0},
                         atlas_find(alignment->atlas, alignment->site->field)};
    aligner.last = aligner.last && !aligner.last->apart ? aligner.last : NULL;
    FOR_EACH (site, alignment->atlas->sites)
        if (site->shift)
            list_include(aligner.arena, &aligner.shifts, site->shift);
    FOR_EACH (dimension, aligner.field->dimensions)
        if (alignment->orders[(*dimension)->axis])
            permute(&aligner, *dimension, alignment->orders[(*dimension)->axis]);
    if (alignment->site->apart)
        return true;

    bool as_surface = false, well = align_surface(&aligner, &as_surface);
    unsigned exempt = alignment->exempt | (as_surface ? AXES_HORIZONTAL : 0);
    FOR_EACH (dimension, aligner.field->dimensions)
        if (!axes_have(exempt, (*dimension)->axis))
            well = align_axis(&aligner, *dimension) && align_labels(&aligner, *dimension) && well;
    return well && (exempt & AXES_HORIZONTAL || check_projection(&aligner));
}
