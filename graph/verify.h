/* The IR verifier. It checks what program.h, expr.h, kernel.h and graph.h promise, so that a faulty
 * pass is named at once, and not found through a wrong result. With SUNDOG_VERIFY_IR=1, which the
 * tests set, graph_build runs it after each pass. Its time is about linear in the IR. */
#ifndef SUNDOG_GRAPH_VERIFY_H
#define SUNDOG_GRAPH_VERIFY_H

#include "graph/graph.h"

/* Fails with a message that names the pass, the broken invariant and the source line. */
bool graph_verify(const graph_t *graph, const char *pass);

/* ---- Between the verifier's files. Each check stops at the first failure. ---- */

typedef struct verifier {
    const graph_t *graph;
    expr_pool_t *pool;
    const char *pass;
    location_t at;   /* of the statement or node that is being checked */
    bool *written;   /* for each field, whether the section has written it so far */
    arena_t scratch; /* lasts for one statement or node */
} verifier_t;

/* Fails unless the invariant holds. */
bool verify_that(const verifier_t *verifier, bool holds, const char *invariant);

/* Returns from a check unless the invariant holds. */
#define REQUIRE(holds, invariant)                                                                  \
    do {                                                                                           \
        if (!(holds))                                                                              \
            return verify_that(verifier, false, invariant);                                        \
    } while (0)

static inline bool in_range(int number, int count)
{
    return number >= 0 && number < count;
}

/* The expressions may vary along `axes`, and use so many scalars. */
bool verify_dag(const verifier_t *verifier, const dag_t *dag, axes_t axes, int scalar_count);
bool verify_region(const verifier_t *verifier, region_t region, axes_t axes);
bool verify_store(const verifier_t *verifier, int field, const expr_t *value);
bool verify_swap(const verifier_t *verifier, int first, int second);

/* Of a loop or an `if`, only the condition. */
bool verify_statement(verifier_t *verifier, const statement_t *statement);

/* A section before fusion. */
bool verify_statements(verifier_t *verifier, const statement_list_t *statements);

/* A node after fusion, without those within it. */
bool verify_node(verifier_t *verifier, const node_t *node);

#endif
