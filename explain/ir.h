/* What `sundog plan --format ir` prints: the IR as the front end leaves it, and after each pass.
 *
 * The text is close to the stencil language; docs/plan.md says how to read it. After a pass, only
 * the new declarations and the sections that it changed are printed. */
#ifndef SUNDOG_EXPLAIN_IR_H
#define SUNDOG_EXPLAIN_IR_H

#include "graph/graph.h"

/* An observer for graph_build that appends to `text`. It lives in the text's arena. */
const struct pass_observer *ir_printer_create(text_t *text);

#endif
