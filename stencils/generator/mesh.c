#include "stencils/generator/mesh.h"

enum { COLUMN_ALIGNMENT = 4 };

storage_t mesh_storage(const domain_t *domain, const int held[LOCATION_COUNT], int64_t entries)
{
    /* Vectors load levels past both ends of a column. */
    int64_t levels = domain_size(domain, AXES_K, AXIS_K), column = levels;
    if (levels >= PADDED_FROM)
        column += -levels & (COLUMN_ALIGNMENT - 1);
    int64_t margin = ARRAY_MARGIN * (1 + (2 * column) / ARRAY_MARGIN);
    storage_t storage = storage_make(domain, (const int[]){1, 1}, (const int[]){0, 0}, false);
    storage.of[AXES_K] = (array_shape_t){{0, 0, 1}, margin, .elements = column + 2 * margin};
    storage.of[AXES_TABLES].elements = entries;
    for (int location = 0; location < LOCATION_COUNT; location++) {
        storage.of[location_axes(location)] = (array_shape_t){
            {1, 0, 0}, ARRAY_MARGIN, .elements = held[location] + 2L * ARRAY_MARGIN};
        storage.of[location_axes(location) | AXES_K] = (array_shape_t){
            {column, 0, 1}, margin, .elements = column * held[location] + 2 * margin};
    }
    return storage;
}
