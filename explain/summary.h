/* The summary that opens a plan's text. It fits a screen for any program: what a step consists of,
 * the kernels that move the most bytes, and the predicted time. */
#ifndef SUNDOG_EXPLAIN_SUMMARY_H
#define SUNDOG_EXPLAIN_SUMMARY_H

#include "explain/text.h"

void print_summary(text_t *text, const json_t *description);

#endif
