/* What is fused, what is stored and what must wait for what; and the IR's printer and verifier. */
#include <stdlib.h>
#include <string.h>

#include "explain/ir.h"
#include "explain/ir_expr.h"
#include "graph/access.h"
#include "graph/fusion_group.h"
#include "graph/verify.h"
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

static int count_reuse_buffers(planned_t *planned, const char *text)
{
    node_list_t nodes = plan_step(planned, text);
    int count = reuse_find(&planned->plan.arena, &planned->program.pool,
                           kernel_main_nest(&nodes.items[0]->kernel), REUSE_PRICE)
                    .buffers.count;
    planned_free(planned);
    return count;
}

/* Its rows would overflow a worker's stack. */
static void a_let_that_is_read_far_apart_gets_no_reuse_buffer(void **state)
{
    assert_int_equal(
        count_reuse_buffers(*state, PLANE "step { let x = exp(a); a = x[j-4] + x[j+4] }"), 1);
    assert_int_equal(
        count_reuse_buffers(*state, PLANE "step { let x = exp(a); a = x[j-4000] + x }"), 0);
    assert_int_equal(
        count_reuse_buffers(*state, PLANE "step { let x = exp(a); a = x[i-4000] + x }"), 0);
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

static void independent_kernels_do_not_wait(void **state)
{
    node_list_t nodes =
        plan_step(*state, COLUMNS "step { b = a[i+1]; forward { on k[1:] { d = d[k-1] + c } } }");
    assert_int_equal(nodes.count, 2);
    FOR_EACH (node, nodes)
        assert_int_equal((*node)->after.count, 0);
}

static void independent_kernels_do_not_share_a_temporary(void **state)
{
    planned_t *planned = *state;
    node_list_t nodes =
        plan_step(planned, COLUMNS "stage sum_up(f) { temp t\n"
                                   "forward { on k[0] { t = f }; on k[1:] { t = t[k-1] + f } }\n"
                                   "backward { f = t[i+1] } }\n"
                                   "step { sum_up(a); sum_up(b) }");
    const graph_t *graph = planned->plan.graph;
    assert_false(follows(graph, nodes.items[nodes.count - 1], nodes.items[0]));
    assert_int_equal(graph->buffers.count, 6);
}

static void a_scalar_orders_its_users(void **state)
{
    planned_t *planned = *state;
    node_list_t nodes = plan_step(planned, PLANE "step { s = sum(a); b = c * s }");
    assert_true(kernel_reduces(&nodes.items[0]->kernel));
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

/* ---- The printer ---- */

static void load(planned_t *planned, const char *text)
{
    if (!program_check(&planned->program, "test.stencil", text))
        fail_msg("%s", failure_last()->message);
}

static const char *print_ir(planned_t *planned, const char *text)
{
    text_t *ir = ARENA_NEW(&planned->plan.arena, text_t, 1);
    ir->arena = &planned->plan.arena;
    load(planned, text);
    assert_non_null(
        graph_build(ir->arena, &planned->program, (target_t){0}, ir_printer_create(ir)));
    return text_string(ir);
}

/* Each is written with just the brackets and digits that it needs. */
static void expressions_are_printed_as_they_were_written(void **state)
{
    static const char *const values[] = {"a - (b - c) - d",
                                         "a + (b + c)",
                                         "a * (b + c) / (d * s)",
                                         "-(a + b) * -c",
                                         "(-a)^b^-c",
                                         "(a^b)^c",
                                         "-a^b",
                                         "(a || b) && !(c < d) || a == b > c",
                                         "(a ? b : c) ? d : s ? 1 : 2",
                                         "min(a[i+1, j-2], -0) % 3",
                                         "0.1 * a + 0.30000000000000004 * b - 1e-300 * i[i+1]"};
    planned_t *planned = *state;
    for (int n = 0; n < COUNT_OF(values); n++) {
        arena_t *arena = &planned->plan.arena;
        const char *ir = print_ir(planned, arena_format(arena, PLANE "step { d = %s }", values[n]));
        if (!strstr(ir, arena_format(arena, "    d = %s\n", values[n])))
            fail_msg("no %s in\n%s", values[n], ir);
        planned_free(planned);
    }
}

/* As a tree it would have 2^100000 leaves. */
static void the_text_is_linear_in_the_dag(void **state)
{
    enum { DEPTH = 100000 };
    planned_t *planned = *state;
    plan_step(planned, PLANE);
    expr_pool_t *pool = &planned->program.pool;
    const expr_t *roots[2] = {expr_index(pool, AXIS_I), expr_index(pool, AXIS_J)};
    for (int n = 0; n < DEPTH; n++) {
        roots[0] = expr_apply(pool, OP_ADD, false, roots[0], roots[0], NULL);
        roots[1] = expr_apply(pool, OP_SQRT, false, roots[1], NULL, NULL);
    }
    text_t text = {.arena = &planned->plan.arena};
    dag_t dag = dag_make(text.arena, pool, roots, 2);
    const char **values =
        ir_expressions(&(ir_scope_t){text.arena, planned->plan.graph, .text = &text}, &dag);
    assert_in_range(text.length, DEPTH, 50 * DEPTH);
    assert_in_range(strlen(values[1]), 1, 100);
}

/* ---- The verifier ---- */

/* Its statements are on the lines 7 to 10. */
#define VERIFIED                                                                                   \
    COLUMNS "scalar s\nfield top[i, j]: f32\nstep {\n"                                             \
            "temp t, u; t = exp(a[i+1]) * s; s = sum(t); on i[1:-1] { b = t * s + 1 }\n"           \
            "s = sum(b); u = exp(b[j+1]) * s; s = sum(u); c = u * s\n"                             \
            "forward { on k[1:] { d = d[k-1] + c } }\n"                                            \
            "repeat 2 { swap a, d } }"

enum { TOP = D + 1 };

static statement_t *statement_of_kind(const graph_t *graph, statement_kind_t kind)
{
    statement_t *statement = graph->statements[SECTION_STEP].items;
    while (statement->kind != kind)
        statement++;
    return statement;
}

static node_t *writer_of(const graph_t *graph, int field)
{
    node_t **node = graph->sections[SECTION_STEP].items;
    while (list_find(&(*node)->accesses.writes, field) < 0)
        node++;
    return *node;
}

static const expr_t *read_of(const graph_t *graph, int field, int shift)
{
    expr_pool_t *pool = &graph->program->pool;
    return expr_shift(pool, expr_read(pool, field, &graph->fields.items[field]),
                      (int[]){shift, 0, 0});
}

typedef struct corruption {
    const char *pass, *invariant;
    int line, number;
} corruption_t;

static void corrupt_statements(const graph_t *graph, int number)
{
    expr_pool_t *pool = &graph->program->pool;
    statement_t *first = statement_of_kind(graph, STATEMENT_ASSIGN);
    statement_t *inner = statement_of_kind(graph, STATEMENT_SWEEP)->body.items;
    statement_t *repeat = statement_of_kind(graph, STATEMENT_REPEAT);
    const expr_t *a = read_of(graph, A, 0);
    expr_t leaf = *a;
    switch (number) {
    case 0: first->target = graph->fields.count; return;
    case 1: first->region.along[AXIS_I].end++; return;
    case 2: first->region.along[AXIS_J] = range_make(0, 0, 1); return;
    case 3: first->value = read_of(graph, first->target, 0); return;
    case 4: first->value = expr_scalar(pool, 1000); return;
    case 5: first->value = expr_apply(pool, OP_ADD, true, a, a, NULL); return;
    case 6: first->target = TOP; return;
    case 7: statement_of_kind(graph, STATEMENT_SCALAR)->value = a; return;
    case 8: inner->value = read_of(graph, D, 1); return;
    case 9: inner->kind = STATEMENT_SWAP; return;
    case 10: repeat->count = 0; return;
    case 11: repeat->body.items->source = TOP; return;
    case 12: leaf.symbol = -1; break;
    case 13: leaf.single = true; break;
    case 14: leaf.axes |= AXES_SETS; break;
    case 15: leaf.axes = AXES_K; break;
    default: leaf.path = 1; break;
    }
    first->value = expr_leaf(pool, leaf);
}

static void corrupt_nodes(const graph_t *graph, int number)
{
    node_t *node = writer_of(graph, B), *first = graph->sections[SECTION_STEP].items[0];
    kernel_t *kernel = &node->kernel;
    switch (number) {
    case 0: node->group->phases.items->outputs.items->field = 1000; break;
    case 1: ((bool *)first->group->kept)[first->statement->target] = false; break;
    case 2: kernel->nests.items->stores.items->value = read_of(graph, B, 1); break;
    case 3: kernel->fields.count--; break;
    case 4: node->accesses.reads.count = 0; break;
    case 5: kernel->uniforms.count = 0; break;
    case 6: kernel->box.along[AXIS_J].end--; break;
    case 7:
        kernel->has_fast_region = true;
        kernel->fast = kernel->nests.items[0];
        kernel->nests.items->box.along[AXIS_I].begin++;
        break;
    case 8: node->after.count = 0; break;
    case 9: node->after.items[0] = node->number; break;
    case 10: graph->buffer_of[first->statement->target] = -1; break;
    default: graph->buffer_of[first->statement->target] = graph->buffer_of[C]; break;
    }
}

static void corrupt(const graph_t *graph, const char *pass, void *data)
{
    const corruption_t *corruption = data;
    if (strcmp(pass, corruption->pass) == 0)
        (graph->fused[SECTION_STEP] ? corrupt_nodes : corrupt_statements)(graph,
                                                                          corruption->number);
}

static graph_t *build_corrupted(planned_t *planned, corruption_t corruption)
{
    planned_free(planned);
    load(planned, VERIFIED);
    return graph_build(&planned->plan.arena, &planned->program, (target_t){0},
                       &(struct pass_observer){corrupt, &corruption});
}

static void the_verifier_names_the_pass_the_invariant_and_the_line(void **state)
{
    static const corruption_t corruptions[] = {
        {FRONT_END, "a target exists", 7, 0},
        {"lookup tables", "a region lies within the domain", 7, 1},
        {"component order", "a region is not empty", 7, 2},
        {"hoisting", "a temporary is written before it is read", 7, 3},
        {"materialisation", "a scalar or uniform exists", 7, 4},
        {FRONT_END, "an f32 operation has f32 operands", 7, 5},
        {FRONT_END, "a value has the type of its target", 7, 6},
        {FRONT_END, "a value has only the axes of its target", 7, 7},
        {FRONT_END, "a sweep reads its targets only in their own column", 9, 8},
        {FRONT_END, "a sweep has only assignments", 9, 9},
        {FRONT_END, "a repeat runs at least once", 10, 10},
        {FRONT_END, "a swap is of two fields with the same axes and type", 10, 11},
        {FRONT_END, "a read is of a field that exists", 7, 12},
        {FRONT_END, "a read has the precision of its field", 7, 13},
        {FRONT_END, "no extra dimension is left", 7, 14},
        {FRONT_END, "a read has the axes of its field", 7, 15},
        {FRONT_END, "a path exists", 7, 16},
        {"fusion", "a target exists", 7, 0},
        {"kernels", "a parallel nest reads no point that another point changes", 7, 2},
        {"kernels", "a kernel's arguments have all its fields", 7, 3},
        {"prepare section", "the read and write sets match the expressions", 7, 4},
        {"kernels", "a scalar or uniform exists", 7, 5},
        {"column temporaries", "a kernel's box holds its nests", 7, 6},
        {"kernels", "a fast region lies within a parallel nest", 7, 7},
        {"dependencies", "the dependencies cover every conflict", 7, 8},
        {"dependencies", "a dependency points backwards", 7, 9},
        {"buffer reuse", "a field in memory has a buffer", 7, 10},
        {"buffer reuse", "only temporaries share a buffer", 7, 11}};
    planned_t *planned = *state;
    assert_non_null(build_corrupted(planned, (corruption_t){.pass = "none"}));
    for (int n = 0; n < COUNT_OF(corruptions); n++) {
        const corruption_t *c = &corruptions[n];
        if (build_corrupted(planned, *c))
            fail_msg("it passed, though not %s", c->invariant);
        const char *message = failure_last()->message;
        if (!strstr(message, c->invariant) || !strstr(message, c->pass) ||
            !strstr(message, arena_format(&planned->plan.arena, "test.stencil:%d:", c->line)))
            fail_msg("%s\nis not about: %s", message, c->invariant);
    }
}

/* A wrong choice in one pass may show only after a later one. */
static void the_verifier_finds_a_store_that_was_not_dead(void **state)
{
    assert_null(build_corrupted(*state, (corruption_t){"dead stores", .number = 1}));
    assert_non_null(strstr(failure_last()->message, "a temporary is written before it is read"));
}

/* In the second program, `t` is needed again on the loop's next turn. */
static void the_verifier_finds_live_temporaries_in_one_buffer(void **state)
{
    static const char *const steps[] = {
        "temp t, u; t = exp(a); s = sum(t); u = exp(b) * s; s = sum(u); c = t * u * s",
        "temp t, u; t = exp(a); repeat 2 { s = sum(t); u = exp(b) * s; s = sum(u); b = u * s }"};
    planned_t *planned = *state;
    for (int n = 0; n < COUNT_OF(steps); n++) {
        plan_step(planned, arena_format(&planned->plan.arena, PLANE "step { %s }", steps[n]));
        graph_t *graph = planned->plan.graph;
        graph->buffer_of[D + 2] = graph->buffer_of[D + 1];
        assert_false(graph_verify(graph, "buffer reuse"));
        assert_non_null(strstr(failure_last()->message, "never alive together"));
        planned_free(planned);
    }
}

static void the_verifier_is_off_by_default(void **state)
{
    unsetenv("SUNDOG_VERIFY_IR");
    const graph_t *graph = build_corrupted(*state, (corruption_t){"buffer reuse", .number = 10});
    setenv("SUNDOG_VERIFY_IR", "1", 1);
    assert_non_null(graph);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_chain_of_lets_is_one_kernel),
        TEST(a_let_that_is_read_far_apart_gets_no_reuse_buffer),
        TEST(a_fused_temporary_is_not_stored),
        TEST(a_temporary_that_nothing_reads_is_not_computed),
        TEST(temporaries_share_an_array_in_turn),
        TEST(stages_that_share_inputs_are_fused),
        TEST(no_kernel_stores_what_it_reads_elsewhere),
        TEST(sweeps_over_the_same_columns_are_one_kernel),
        TEST(a_sweep_waits_for_other_columns),
        TEST(independent_kernels_do_not_wait),
        TEST(independent_kernels_do_not_share_a_temporary),
        TEST(a_scalar_orders_its_users),
        TEST(only_conflicts_order_nodes),
        TEST(a_hand_written_stage_is_described_by_its_extents),
        TEST(three_hundred_stages_give_a_linear_plan),
        TEST(expressions_are_printed_as_they_were_written),
        TEST(the_text_is_linear_in_the_dag),
        TEST(the_verifier_names_the_pass_the_invariant_and_the_line),
        TEST(the_verifier_finds_a_store_that_was_not_dead),
        TEST(the_verifier_finds_live_temporaries_in_one_buffer),
        TEST(the_verifier_is_off_by_default),
    };
    setenv("SUNDOG_VERIFY_IR", "1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
