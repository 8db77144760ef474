#include "graph/bytes.h"

static double fields_bytes(const graph_t *graph, const int_list_t *fields, box_t points)
{
    double total = 0;
    FOR_EACH (number, *fields) {
        const field_t *field = &graph->fields.items[*number];
        double bytes = graph->buffer_of[*number] < 0 ? 0 : type_size(field->type);
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (axes_have(field->axes, axis))
                bytes *= range_count(points.along[axis]);
        total += bytes;
    }
    return total;
}

double node_bytes(const graph_t *graph, const node_t *node, box_t points)
{
    return fields_bytes(graph, &node->accesses.reads, points) +
           fields_bytes(graph, &node->accesses.writes, points);
}
