/* The compulsory memory traffic of a kernel or a hand-written stage, as in a roofline model. */
#ifndef SUNDOG_GRAPH_BYTES_H
#define SUNDOG_GRAPH_BYTES_H

#include "graph/graph.h"

/* Over these points, each array counts once if it is read and once if it is written. */
double node_bytes(const graph_t *graph, const node_t *node, box_t points);

#endif
