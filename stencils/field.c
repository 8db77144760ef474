#include "stencils/field.h"

#include <inttypes.h>
#include <math.h>

#include "stencils/device/basic.h"

const char *type_name(sundog_type type)
{
    static const char *const names[] = {"f64", "f32", "i32"};
    return names[type];
}

int field_entries(const domain_t *domain, const field_t *field)
{
    const field_t *component = field->packs;
    return component ? component->field_array->count * domain_size(domain, component->axes, AXIS_K)
                     : domain_size(domain, field->axes | AXES_K, AXIS_K);
}

double type_round(sundog_type type, double value)
{
    return type == SUNDOG_F64 ? value : type == SUNDOG_F32 ? (float)value : sd_truncate(value);
}

double element_load(sundog_type type, const void *data, int64_t position)
{
    if (type == SUNDOG_F64)
        return ((const double *)data)[position];
    if (type == SUNDOG_F32)
        return ((const float *)data)[position];
    return ((const int32_t *)data)[position];
}

void element_store(sundog_type type, void *data, int64_t position, double value)
{
    if (type == SUNDOG_F64)
        ((double *)data)[position] = value;
    else if (type == SUNDOG_F32)
        ((float *)data)[position] = (float)value;
    else
        ((int32_t *)data)[position] = (int32_t)sd_truncate(value);
}

/* ---- Boundary rules ---- */

const char *rule_in_words(arena_t *arena, rule_t rule)
{
    static const char *const words[] = {
        [RULE_NONE] = "none", [RULE_CLAMP] = "clamp",         [RULE_MIRROR] = "mirror",
        [RULE_FOLD] = "fold", [RULE_CELL_FOLD] = "cell_fold", [RULE_POLE] = "pole"};
    if (rule.kind == RULE_FORMULA)
        return arena_format(arena, "formula %016" PRIx64, rule.digest);
    if (rule.kind == RULE_CONSTANT)
        return isnan(rule.value) ? "nan" : number_in_words(arena, rule.value, false);
    return arena_format(arena, "%s%s", rule.negated ? "-" : "", words[rule.kind]);
}

bool rule_equals(rule_t a, rule_t b)
{
    return a.kind == b.kind && a.negated == b.negated && a.parameters == b.parameters &&
           sd_bits(a.value) == sd_bits(b.value) && a.formula == b.formula;
}

bool field_same_rules(const field_t *a, const field_t *b)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        for (int side = SIDE_LOW; side <= SIDE_HIGH; side++)
            if (!rule_equals(a->rules[axis][side], b->rules[axis][side]))
                return false;
    return true;
}

int seam_map_index(const domain_t *domain, seam_map_t map, int index)
{
    index = map.shift + (map.reversed ? -index : index);
    return domain->periodic[AXIS_I] ? wrap_index(index, domain->size[AXIS_I]) : index;
}

range_t seam_map_range(seam_map_t map, range_t range)
{
    if (map.reversed)
        range = range_make(1 - range.end, 1 - range.begin, range.stride);
    return range_shift(range, map.shift);
}

/* In units of cells, face m is at m and cell m at m + 1/2. A reflection about the position p takes
 * x to 2 p - x, so the indices of a point and its image add up to 2 p on faces, and to 1 less on
 * cells. */
static int64_t reflect(const field_t *field, int axis, int64_t twice_pivot, int index)
{
    return twice_pivot - !axes_have(axes_on_faces(field->axes), axis) - index;
}

static seam_map_t cross_seam(const domain_t *domain, const field_t *field, rule_t rule,
                             seam_map_t map)
{
    int cells = domain_cells(domain, AXIS_I);
    int64_t shift = rule.kind == RULE_POLE
                        ? map.shift + cells / 2
                        : reflect(field, AXIS_I, cells + (rule.kind == RULE_CELL_FOLD), map.shift);
    return (seam_map_t){map.reversed != (rule.kind != RULE_POLE),
                        domain->periodic[AXIS_I] ? wrap_index((int)shift, cells) : (int)shift};
}

landing_t field_land(const domain_t *domain, const field_t *field, int axis, int index)
{
    int size = domain_size(domain, field->axes | 1U << axis, axis);
    if (domain->periodic[axis])
        return (landing_t){.kind = LANDS_ON_POINT, .index = wrap_index(index, size)};

    /* On a short axis a reflection can pass the opposite edge. */
    landing_t landing = {.kind = LANDS_ON_POINT, .index = index};
    while (landing.index < 0 || landing.index >= size) {
        bool low = landing.index < 0;
        rule_t rule = field->rules[axis][low ? SIDE_LOW : SIDE_HIGH];
        if (rule.kind == RULE_NONE || rule.kind == RULE_CONSTANT || rule.kind == RULE_FORMULA) {
            landing.kind = rule.kind == RULE_NONE ? LANDS_NOWHERE : LANDS_ON_CONSTANT;
            landing.value = landing.negated ? type_round(field->type, -rule.value) : rule.value;
            landing.parameters = rule.parameters;
            break;
        }
        int inset = rule.kind == RULE_CELL_FOLD;
        int64_t twice_pivot = low ? inset : 2L * domain_cells(domain, axis) - inset;
        landing.index = rule.kind != RULE_CLAMP
                            ? (int)reflect(field, axis, twice_pivot, landing.index)
                        : low ? 0
                              : size - 1;
        landing.negated ^= rule.negated;
        if (rule_is_seam(rule) && axes_have(field->axes, AXIS_I))
            landing.across = cross_seam(domain, field, rule, landing.across);
    }
    return landing;
}

axes_t field_passes_edge(const domain_t *domain, const field_t *field, const int offset[AXIS_COUNT],
                         region_t region)
{
    axes_t passed = 0;
    FOR_EACH_AXIS (axis, field->axes & AXES_ALL & ~domain->indirect)
        if (!domain->periodic[axis] &&
            range_count(range_past_edge(region.along[axis], offset[axis],
                                        domain_size(domain, field->axes, axis))))
            passed |= 1U << axis;
    return passed;
}
