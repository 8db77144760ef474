/* What a description of a plan says differently for each kind of domain; see stencils/domain.h. */
#ifndef SUNDOG_EXPLAIN_DOMAINS_H
#define SUNDOG_EXPLAIN_DOMAINS_H

#include <jansson.h>

#include "explain/traffic.h"

typedef struct explainer {
    /* A new object with the domain and its decomposition; docs/plan.md lists the members. */
    json_t *(*to_json)(const plan_t *plan);
    /* Such as "4 ranks as 2x2, each with 1x8 blocks on `workers`". */
    const char *(*in_words)(arena_t *arena, const plan_t *plan, const char *workers);
    /* NULL if no two ranks are alike. */
    void (*find_classes)(arena_t *arena, rank_classes_t *classes);
} explainer_t;

const explainer_t *explainer_of(const plan_t *plan);

#endif
