#include "runtime/io/cf/attributes.h"

#include <ctype.h>
#include <string.h>

static const char *trimmed(arena_t *arena, const char *text)
{
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_format(arena, "%.*s", (int)length, text);
}

static const char *read_strings(arena_t *arena, int netcdf, int variable, const char *name,
                                size_t count)
{
    char **strings = ARENA_NEW(arena, char *, count + 1);
    text_t text = {.arena = arena};
    if (nc_get_att_string(netcdf, variable, name, strings) != NC_NOERR)
        return "";
    for (size_t n = 0; n < count; n++)
        text_add(&text, "%s ", strings[n] ? strings[n] : "");
    nc_free_string(count, strings);
    return text_string(&text);
}

attributes_t attributes_read(arena_t *arena, int netcdf, int variable)
{
    attributes_t all = {0};
    char name[NC_MAX_NAME + 1];
    for (int n = 0; nc_inq_attname(netcdf, variable, n, name) == NC_NOERR; n++) {
        attribute_t attribute = {.name = arena_format(arena, "%s", name)};
        size_t count = 0;
        nc_inq_att(netcdf, variable, name, &attribute.type, &count);
        if (attribute.type == NC_STRING) {
            attribute.text = trimmed(arena, read_strings(arena, netcdf, variable, name, count));
        } else if (attribute.type == NC_CHAR) {
            char *text = ARENA_NEW(arena, char, count + 1);
            nc_get_att_text(netcdf, variable, name, text);
            attribute.text = trimmed(arena, text);
        } else if (type_is_numeric(attribute.type) && count && count < INT32_MAX) {
            double *numbers = ARENA_NEW(arena, double, count);
            nc_get_att_double(netcdf, variable, name, numbers);
            attribute.numbers = (number_list_t){numbers, (int)count, (int)count};
        } else {
            continue;
        }
        LIST_PUSH(arena, all, attribute);
    }
    return all;
}

attributes_t attributes_copy(arena_t *arena, const attributes_t *attributes)
{
    attributes_t copy = {0};
    FOR_EACH (attribute, *attributes) {
        attribute_t own = {arena_format(arena, "%s", attribute->name), attribute->type,
                           attribute->text ? arena_format(arena, "%s", attribute->text) : NULL,
                           (number_list_t){0}};
        FOR_EACH (number, attribute->numbers)
            LIST_PUSH(arena, own.numbers, *number);
        LIST_PUSH(arena, copy, own);
    }
    return copy;
}

const attribute_t *attributes_find(const attributes_t *attributes, const char *name)
{
    FOR_EACH (attribute, *attributes)
        if (strcmp(attribute->name, name) == 0)
            return attribute;
    return NULL;
}

const char *attributes_text(const attributes_t *attributes, const char *name)
{
    const attribute_t *attribute = attributes_find(attributes, name);
    return attribute && attribute->text ? attribute->text : "";
}

void attributes_set_text(arena_t *arena, attributes_t *attributes, const char *name,
                         const char *text)
{
    attributes_remove(attributes, name);
    LIST_PUSH(arena, *attributes, {.name = name, .type = NC_CHAR, .text = text});
}

void attributes_remove(attributes_t *attributes, const char *names)
{
    int kept = 0;
    FOR_EACH (attribute, *attributes)
        if (!word_is_among(attribute->name, names))
            attributes->items[kept++] = *attribute;
    attributes->count = kept;
}

int attributes_axis(const attributes_t *attributes)
{
    static const struct {
        const char *attribute, *values;
        int axis;
    } clues[] = {{"axis", "X", AXIS_I},
                 {"axis", "Y", AXIS_J},
                 {"axis", "Z", AXIS_K},
                 {"axis", "T", AXIS_TIME},
                 {"units", DEGREES_EAST, AXIS_I},
                 {"units", DEGREES_NORTH, AXIS_J},
                 {"positive", "up down", AXIS_K},
                 {"standard_name", "longitude grid_longitude projection_x_coordinate", AXIS_I},
                 {"standard_name", "latitude grid_latitude projection_y_coordinate", AXIS_J},
                 {"standard_name", "depth height altitude air_pressure model_level_number", AXIS_K},
                 {"standard_name", "time", AXIS_TIME},
                 {"cartesian_axis", "X", AXIS_I}, /* as GFDL's models write it */
                 {"cartesian_axis", "Y", AXIS_J},
                 {"cartesian_axis", "Z", AXIS_K}};
    for (int n = 0; n < COUNT_OF(clues); n++)
        if (word_is_among(attributes_text(attributes, clues[n].attribute), clues[n].values))
            return clues[n].axis;
    const char *units = attributes_text(attributes, "units");
    return unit_find(units).quantity == QUANTITY_PRESSURE ? AXIS_K
           : strstr(units, " since ")                     ? AXIS_TIME
                                                          : AXIS_NONE;
}
