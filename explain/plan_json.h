/* What `sundog plan` prints: a plan's stages, kernels and exchanges, as text, dot or JSON. */
#ifndef SUNDOG_EXPLAIN_PLAN_JSON_H
#define SUNDOG_EXPLAIN_PLAN_JSON_H

#include "explain/time_model.h"
#include "support/text.h"

/* Appends the description to `text`. Speeds that are 0 get typical values. */
bool plan_describe(const plan_t *plan, speeds_t speeds, sundog_format format, text_t *text);

#endif
