/* What is fused, what is stored, and what must wait for what. */
#include <string.h>

#include "graph/access.h"
#include "stencils/generator/reuse.h"
#include "stencils/language/load.h"
#include "tests/unit/planning.h"

#define PLANE "grid 64, 64\nperiodic i, j\nfield a, b, c, d\nscalar s\n"
#define COLUMNS "grid 16, 16, 20\nperiodic i, j\nfield a, b, c, d\n"

enum { A, B, C, D };

static int start(void **state)
{
    *state = test_calloc(1, sizeof(planned_t));
    return 0;
}

static int stop(void **state)
{
    planned_free(*state);
    test_free(*state);
    return 0;
}

/* The nodes of the step. */
static node_list_t plan_step(planned_t *planned, const char *text)
{
    planned_make(planned, text, 4, 1, 1);
    return planned->plan.graph->sections[SECTION_STEP];
}

static bool follows(const graph_t *graph, const node_t *node, const node_t *earlier)
{
    FOR_EACH (number, node->after)
        if (*number == earlier->number || follows(graph, graph->nodes.items[*number], earlier))
            return true;
    return false;
}

static void assert_only(const int_list_t *list, int item)
{
    assert_int_equal(list->count, 1);
    assert_int_equal(list->items[0], item);
}

/* ---- Fusion ---- */

static void a_chain_of_lets_is_one_kernel(void **state)
{
    planned_t *planned = *state;
    node_list_t nodes =
        plan_step(planned, PLANE "step {\n"
                                 "let lap = 4 * a - a[i-1] - a[i+1] - a[j-1] - a[j+1]\n"
                                 "let x = lap[i+1] - lap; let y = lap[j+1] - lap\n"
                                 "b = a - (x - x[i-1] + y - y[j-1]) }");
    assert_int_equal(nodes.count, 1);
    assert_only(&nodes.items[0]->accesses.reads, A);
    assert_only(&nodes.items[0]->accesses.writes, B);
    assert_int_equal(planned->plan.graph->buffers.count, 4);
    assert_int_equal(planned->plan.halo[AXIS_I], 2);
    assert_int_equal(planned->plan.halo[AXIS_J], 2);
}

static int count_buffers(planned_t *planned, const char *text)
{
    node_list_t nodes = plan_step(planned, text);
    int count = reuse_find(&planned->plan.arena, &planned->program.pool,
                           kernel_main_nest(&nodes.items[0]->kernel), REUSE_PRICE)
                    .buffers.count;
    planned_free(planned);
    return count;
}

/* Its rows would overflow a worker's stack. */
static void a_let_that_is_read_far_apart_is_no_buffer(void **state)
{
    assert_int_equal(count_buffers(*state, PLANE "step { let x = exp(a); a = x[j-4] + x[j+4] }"),
                     1);
    assert_int_equal(count_buffers(*state, PLANE "step { let x = exp(a); a = x[j-4000] + x }"), 0);
    assert_int_equal(count_buffers(*state, PLANE "step { let x = exp(a); a = x[i-4000] + x }"), 0);
}

static void a_fused_temporary_is_not_stored(void **state)
{
    planned_t *planned = *state;
    node_list_t nodes =
        plan_step(planned, PLANE "step { temp t, u; t = a[i+1] - a; u = t - t[i-1]; b = u * u }");
    assert_int_equal(nodes.count, 1);
    assert_only(&nodes.items[0]->accesses.writes, B);
    assert_int_equal(planned->plan.graph->buffers.count, 4);
}

static void a_temporary_that_nothing_reads_is_not_computed(void **state)
{
    assert_int_equal(plan_step(*state, PLANE "step { temp t; t = a[i+1] }").count, 0);
}

static void temporaries_share_an_array_in_turn(void **state)
{
    planned_t *planned = *state;
    plan_step(planned, PLANE "stage scale { temp t; t = a * a; s = sum(t); a = t / s }\n"
                             "step { scale; scale; scale; scale; scale; scale }");
    assert_in_range(planned->plan.graph->buffers.count, 5, 6);
}

static void stages_that_share_inputs_are_fused(void **state)
{
    node_list_t nodes =
        plan_step(*state, PLANE "stage one { b = a[i+1] }\nstage two { c = a[j+1] + b }\n"
                                "step { one; two }");
    assert_int_equal(nodes.count, 1);
    assert_string_equal(nodes.items[0]->name, "one+two");
    assert_only(&nodes.items[0]->accesses.reads, A);
}

/* Other points would see the new value or the old, by chance. */
static void no_kernel_stores_what_it_reads_elsewhere(void **state)
{
    static const char *const steps[] = {"a = a[i+1]", "b = a[i+1]; a = c", "a = b; b = a[j-1] + b",
                                        "on k[1:] { b = a[k-1] }; a = 2 * b", "a = a - a[k=0]"};
    planned_t *planned = *state;
    for (int n = 0; n < COUNT_OF(steps); n++) {
        node_list_t nodes =
            plan_step(planned, arena_format(&planned->plan.arena, COLUMNS "step { %s }", steps[n]));
        int shifted = 0;
        FOR_EACH (node, nodes) {
            FOR_EACH (extent, (*node)->extents) {
                if (extent->fixed_level || extent->offset[AXIS_I] || extent->offset[AXIS_J] ||
                    extent->offset[AXIS_K]) {
                    assert_int_equal(list_find(&(*node)->accesses.writes, extent->field), -1);
                    shifted++;
                }
            }
        }
        assert_true(shifted > 0);
        planned_free(planned);
    }
}

static void sweeps_over_the_same_columns_are_one_kernel(void **state)
{
    node_list_t nodes = plan_step(*state, COLUMNS "step { forward { on k[1:] { b = b[k-1] + a } }\n"
                                                  "backward { on k[:-1] { c = c[k+1] + b } } }");
    assert_int_equal(nodes.count, 1);
    const kernel_t *kernel = &nodes.items[0]->kernel;
    assert_int_equal(kernel->nests.count, 2);
    assert_int_equal(kernel->nests.items[0].order, ORDER_FORWARD);
    assert_int_equal(kernel->nests.items[0].box.along[AXIS_K].begin, 1);
    assert_int_equal(kernel->nests.items[1].order, ORDER_BACKWARD);
    assert_int_equal(kernel->nests.items[1].box.along[AXIS_K].end, 19);
}

static void a_sweep_waits_for_other_columns(void **state)
{
    planned_t *planned = *state;
    node_list_t nodes =
        plan_step(planned, COLUMNS "step { forward { on k[1:] { b = b[k-1] + a } }\n"
                                   "backward { on k[:-1] { c = c[k+1] + b[i+1] } } }");
    assert_int_equal(nodes.count, 2);
    assert_only(&nodes.items[1]->after, nodes.items[0]->number);
    assert_int_equal(planned->plan.requirements[nodes.items[1]->number].count, 1);
}

/* ---- Dependencies ---- */

static void independent_stages_do_not_wait(void **state)
{
    node_list_t nodes = plan_step(*state, PLANE "step { b = a[i+1]; d = c[j+1] }");
    assert_int_equal(nodes.count, 2);
    FOR_EACH (node, nodes)
        assert_int_equal((*node)->after.count, 0);
}

static void independent_stages_do_not_share_a_temporary(void **state)
{
    planned_t *planned = *state;
    node_list_t nodes =
        plan_step(planned, PLANE "stage scale(f) { temp t; t = f * f; f = t / sum(t) }\n"
                                 "step { scale(a); scale(b) }");
    const graph_t *graph = planned->plan.graph;
    assert_false(follows(graph, nodes.items[nodes.count - 1], nodes.items[0]));
    assert_int_equal(graph->buffers.count, 6);
}

static void a_scalar_orders_its_users(void **state)
{
    planned_t *planned = *state;
    node_list_t nodes = plan_step(planned, PLANE "step { s = sum(a); b = c * s }");
    assert_true(nodes.items[0]->kernel.reduces);
    assert_true(follows(planned->plan.graph, nodes.items[nodes.count - 1], nodes.items[0]));
}

static int do_nothing(const sundog_block *block)
{
    (void)block;
    return 0;
}

/* Hand-written stages are never fused, so each call is one node. */
static void add_shift(planned_t *planned)
{
    const sundog_access accesses[] = {{.field = "a",
                                       .mode = SUNDOG_READ,
                                       .before = {2, 0, 0},
                                       .after = {0, 1, 0},
                                       .no_corners = true},
                                      {.field = "b", .mode = SUNDOG_WRITE}};
    const sundog_stage stage = {
        .name = "shift", .accesses = accesses, .access_count = 2, .cpu = do_nothing};
    assert_true(program_add_stage(&planned->program, &stage));
}

static void only_conflicts_order_nodes(void **state)
{
    planned_t *planned = *state;
    add_shift(planned);
    node_list_t nodes = plan_step(
        planned, PLANE "step { shift(a, b); shift(a, c); shift(b, d); shift(c, a); shift(c, d) }");
    const graph_t *graph = planned->plan.graph;
    assert_int_equal(nodes.count, 5);
    assert_int_equal(nodes.items[1]->after.count, 0);            /* both only read a */
    assert_only(&nodes.items[2]->after, 0);                      /* it reads b */
    assert_true(follows(graph, nodes.items[3], nodes.items[0])); /* it overwrites a */
    assert_false(follows(graph, nodes.items[3], nodes.items[2]));
    assert_true(follows(graph, nodes.items[4], nodes.items[2])); /* both write d */
    assert_false(follows(graph, nodes.items[4], nodes.items[3]));
}

static void a_hand_written_stage_is_described_by_its_extents(void **state)
{
    planned_t *planned = *state;
    add_shift(planned);
    plan_step(planned, PLANE "step { shift }");
    json_t *description = planned_describe(planned);
    const char *name, *extent, *written, *reads[2];
    int hand_written;
    assert_int_equal(json_unpack(description,
                                 "{s{s[{ss sb s[{ss}!] s[s!]}] s[{s{s[{s{ss}} {s{ss}}!]}}]}}",
                                 "step", "stages", "name", &name, "hand_written", &hand_written,
                                 "reads", "text", &extent, "writes", &written, "nodes", "exchange",
                                 "parts", "cause", "read", &reads[0], "cause", "read", &reads[1]),
                     0);
    assert_string_equal(name, "shift");
    assert_true(hand_written);
    assert_string_equal(extent, "a[i-2..i, j..j+1]");
    assert_string_equal(written, "b");
    assert_string_equal(reads[0], "a[i-2]");
    assert_string_equal(reads[1], "a[j+1]");
    json_decref(description);
}

/* ---- Size ---- */

static const graph_t *plan_stages(planned_t *planned, int count)
{
    text_t text = {.arena = &planned->plan.arena};
    text_add(&text, PLANE);
    for (int n = 0; n < count; n++)
        text_add(&text, "stage s%d { %c = %c[i+1] - %c[j-1] * %d }\n", n, 'a' + n % 4,
                 'a' + (n + 3) % 4, 'a' + (n + 2) % 4, n + 2);
    text_add(&text, "step {\n");
    for (int n = 0; n < count; n++)
        text_add(&text, "s%d\n", n);
    text_add(&text, "}");
    plan_step(planned, text_string(&text));
    return planned->plan.graph;
}

typedef struct sizes {
    int nodes, edges, terms, expressions, arrays, halo;
} sizes_t;

static sizes_t measure(planned_t *planned, int stages)
{
    const graph_t *graph = plan_stages(planned, stages);
    sizes_t sizes = {.nodes = graph->nodes.count,
                     .expressions = planned->program.pool.count,
                     .arrays = graph->buffers.count,
                     .halo = planned->plan.halo[AXIS_I]};
    int statements = 0;
    FOR_EACH (node, graph->nodes) {
        statements += (*node)->kernel.statements.count;
        sizes.edges += (*node)->after.count;
        FOR_EACH (nest, (*node)->kernel.nests)
            sizes.terms +=
                stores_dag(&planned->plan.arena, &planned->program.pool, &nest->stores).terms.count;
    }
    assert_int_equal(statements, stages);
    planned_free(planned);
    return sizes;
}

/* Fusing a chain of shifted reads without a limit would make expressions and halos explode. Three
 * times the stages may take four times as much, where a square law would take nine. */
static void three_hundred_stages_give_a_linear_plan(void **state)
{
    sizes_t small = measure(*state, 100), large = measure(*state, 300);
    assert_in_range(large.nodes, 1, min_int(2 * 300, 4 * small.nodes));
    assert_in_range(large.edges, 1, 4 * small.edges);
    assert_in_range(large.terms, 300, 4 * small.terms);
    assert_in_range(large.expressions, 300, 4 * small.expressions);
    assert_in_range(large.arrays, 4, small.arrays + 1);
    assert_in_range(large.halo, 1, small.halo + 1);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_chain_of_lets_is_one_kernel),
        TEST(a_let_that_is_read_far_apart_is_no_buffer),
        TEST(a_fused_temporary_is_not_stored),
        TEST(a_temporary_that_nothing_reads_is_not_computed),
        TEST(temporaries_share_an_array_in_turn),
        TEST(stages_that_share_inputs_are_fused),
        TEST(no_kernel_stores_what_it_reads_elsewhere),
        TEST(sweeps_over_the_same_columns_are_one_kernel),
        TEST(a_sweep_waits_for_other_columns),
        TEST(independent_stages_do_not_wait),
        TEST(independent_stages_do_not_share_a_temporary),
        TEST(a_scalar_orders_its_users),
        TEST(only_conflicts_order_nodes),
        TEST(a_hand_written_stage_is_described_by_its_extents),
        TEST(three_hundred_stages_give_a_linear_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
