#include "stencils/components.h"

#include <string.h>

bool components_find(const program_t *program, const char *name, components_t *found)
{
    FOR_EACH (field, program->fields) {
        const field_array_t *whole = field->field_array;
        if (!field_is_declared(field) || !whole || strcmp(whole->name, name) != 0)
            continue;
        *found = (components_t){whole->name, whole->first, whole->count,
                                .dimension_count = whole->axis_count};
        for (int n = 0; n < whole->axis_count; n++)
            found->size[n] = whole->axes[n].size;
        return true;
    }
    *found = (components_t){.first = program_find_field(program, name), .count = 1};
    found->name = found->first < 0 ? NULL : program->fields.items[found->first].name;
    return found->name;
}
