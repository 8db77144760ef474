#include "runtime/io/cf/staggering.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "support/units.h"

static bool has_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strcasestr(text, *parts))
            return true;
    return false;
}

/* Such as uo, vozocrtx, e1u or hv. */
static bool is_named_for(const char *name, int axis)
{
    size_t length = strlen(name);
    int letter = 'u' + axis;
    return length && (tolower((unsigned char)name[0]) == letter ||
                      tolower((unsigned char)name[length - 1]) == letter);
}

static bool seems_staggered_along(const site_t *site, const cf_dimension_t *dimension)
{
    static const char *const of_dimensions[] = {"face", "edge", "stag", NULL};
    static const char *const of_components[AXIS_COUNT][9] = {
        {"eastward", "zonal", "_x_", "taux", "along i", "u point", "u-point", "corner"},
        {"northward", "meridional", "_y_", "tauy", "along j", "v point", "v-point", "corner"},
        {"upward", "w point", "w-point"}};
    const attributes_t *attributes = &site->variable.attributes;
    const char *const names[] = {site->field, site->variable.name,
                                 attributes_text(attributes, "standard_name"),
                                 attributes_text(attributes, "long_name")};
    for (int n = 0; n < COUNT_OF(names); n++)
        if ((n < 2 && is_named_for(names[n], dimension->axis)) ||
            has_any(names[n], of_components[dimension->axis]))
            return true;
    return has_any(dimension->name, of_dimensions) ||
           (dimension->coordinate &&
            attributes_find(&dimension->coordinate->attributes, "c_grid_axis_shift"));
}

bool site_seems_staggered(const site_t *site, axes_t axes)
{
    FOR_EACH (dimension, site->variable.dimensions)
        if (axes_have(axes & AXES_ALL, (*dimension)->axis) &&
            seems_staggered_along(site, *dimension))
            return true;
    return false;
}

static bool may_be_off_centre(const site_t *site)
{
    FOR_EACH (dimension, site->variable.dimensions)
        if ((*dimension)->on_faces && (*dimension)->axis < AXIS_K)
            return true;
    return site_seems_staggered(site, AXES_HORIZONTAL) ||
           unit_find(attributes_text(&site->variable.attributes, "units")).quantity ==
               QUANTITY_SPEED;
}

/* Tools add numbers to such names, as in lon_0 or LON1_360. */
static bool has_plain_name(const cf_variable_t *coordinate)
{
    char stem[16];
    size_t length = strcspn(coordinate->name, "0123456789");
    length -= length && coordinate->name[length - 1] == '_';
    snprintf(stem, sizeof(stem), "%.*s", (int)length, coordinate->name);
    return word_is_among(stem, "x y lon lat long lons lats longitude latitude nav_lon nav_lat");
}

/* A model that staggers its variables tells their coordinates apart, as lon from lon_u. */
static bool have_telling_names(const cf_variable_t *a, const cf_variable_t *b)
{
    return strcasecmp(a->name, b->name) != 0 && !(has_plain_name(a) && has_plain_name(b));
}

bool sites_may_be_staggered(const site_t *a, const site_t *b,
                            const cf_variable_t *const coordinates[2])
{
    return strcmp(a->path, b->path) == 0 || have_telling_names(coordinates[0], coordinates[1]) ||
           may_be_off_centre(a) || may_be_off_centre(b);
}
