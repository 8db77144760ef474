/* The arithmetic of a kernel, which with its bytes (bytes.h) places it in a roofline model. */
#ifndef SUNDOG_GRAPH_ARITHMETIC_H
#define SUNDOG_GRAPH_ARITHMETIC_H

#include "graph/graph.h"

/* At a mean point of the kernel's box, in additions of doubles at the device model's prices. What
 * neighbouring points of a grid can share counts once. */
double kernel_arithmetic(const graph_t *graph, const kernel_t *kernel);

#endif
