#include "graph/bytes.h"

double node_bytes(const graph_t *graph, const node_t *node, box_t points)
{
    double total = 0;
    for (int writes = 0; writes <= 1; writes++) {
        FOR_EACH (number, *(writes ? &node->accesses.writes : &node->accesses.reads)) {
            const field_t *field = &graph->fields.items[*number];
            int size = graph->buffer_of[*number] < 0 ? 0 : type_size(field->type);
            total += size * (double)region_count(region_project(points, field->axes));
        }
    }
    return total;
}
