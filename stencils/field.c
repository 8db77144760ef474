#include "stencils/field.h"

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
                     : domain->size[AXIS_K];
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

landing_t field_land(const domain_t *domain, const field_t *field, int axis, int index)
{
    int size = domain_size(domain, field->axes | 1U << axis, axis);
    if (domain->periodic[axis])
        return (landing_t){.kind = LANDS_ON_POINT, .index = wrap_index(index, size)};

    /* On a short axis a reflection can pass the opposite edge. */
    bool negated = false;
    while (index < 0 || index >= size) {
        rule_t rule = field->rules[axis][index < 0 ? SIDE_LOW : SIDE_HIGH];
        if (rule.kind == RULE_NONE)
            return (landing_t){.kind = LANDS_NOWHERE, .index = index};
        if (rule.kind == RULE_CONSTANT)
            return (landing_t){.kind = LANDS_ON_CONSTANT,
                               .value = negated ? type_round(field->type, -rule.value) : rule.value,
                               .parameters = rule.parameters};
        if (rule.kind == RULE_CLAMP)
            index = index < 0 ? 0 : size - 1;
        else
            index = index < 0 ? -1 - index : size - 1 - (index - size);
        negated ^= rule.kind == RULE_NEGATED_MIRROR;
    }
    return (landing_t){.kind = LANDS_ON_POINT, .index = index, .negated = negated};
}

bool field_same_rules(const field_t *a, const field_t *b)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        for (int side = SIDE_LOW; side <= SIDE_HIGH; side++) {
            rule_t x = a->rules[axis][side], y = b->rules[axis][side];
            if (x.kind != y.kind || x.parameters != y.parameters ||
                sd_bits(x.value) != sd_bits(y.value))
                return false;
        }
    }
    return true;
}
