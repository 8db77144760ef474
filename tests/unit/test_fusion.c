/* The plan does not depend on how a program is spelled, suits its device, and grows with it. */
#include <string.h>

#include "graph/access.h"
#include "graph/bytes.h"
#include "tests/unit/planning.h"

#define PLANE "grid 4096, 4096\nperiodic i, j\nfield a, b, c, d\nscalar s\n"
#define VOLUME "grid 512, 512, 40\nperiodic i, j\nfield a, b, c, d\n"
#define SOLVE                                                                                      \
    "stage solve(x, lower, diagonal) { temp c, r\n"                                                \
    "forward { on k[0] { c = lower / diagonal; r = x / diagonal }\n"                               \
    "on k[1:] { let e = 1 / (diagonal - lower * c[k-1]); c = lower * e\n"                          \
    "r = (x - lower * r[k-1]) * e } }\n"                                                           \
    "backward { on k[-1] { x = r }; on k[:-1] { x = r - c * x[k+1] } } }\n"

/* What the step of a plan comes to. */
typedef struct outcome {
    int kernels;
    double bytes;          /* for each point of the grid */
    int divisions, powers; /* at a point of the kernels' main nests, or a sweep's longest */
    int time_block_steps, repeat_block_turns;
    int guards;
} outcome_t;

static const loop_nest_t *largest_nest(const kernel_t *kernel)
{
    const loop_nest_t *largest = kernel_main_nest(kernel);
    for (int n = 0; kernel_is_sweep(kernel) && n < kernel->nests.count; n++)
        if (region_count(kernel->nests.items[n].box) > region_count(largest->box))
            largest = &kernel->nests.items[n];
    return largest;
}

static outcome_t plan_for(target_t target, const char *text)
{
    planned_t planned = {.plan.target = target};
    planned_make(&planned, text, 1, 1, 1);
    const graph_t *graph = planned.plan.graph;
    const domain_t *domain = &planned.program.domain;
    outcome_t outcome = {.time_block_steps = graph->time_block_steps,
                         .repeat_block_turns = graph->repeat_block_turns};
    node_list_t nodes = section_nodes(&planned.plan.arena, graph, SECTION_STEP);
    FOR_EACH (node, nodes) {
        if ((*node)->kind != NODE_KERNEL)
            continue;
        outcome.kernels++;
        outcome.guards += (*node)->kernel.fast.guard != NULL;
        outcome.bytes += node_bytes(graph, *node, node_box(*node)) /
                         (double)region_count(domain_points(domain, domain->axes));
        dag_t dag = stores_dag(&planned.plan.arena, &planned.program.pool,
                               &largest_nest(&(*node)->kernel)->stores);
        FOR_EACH (term, dag.terms) {
            outcome.divisions += term->expr->op == OP_DIVIDE;
            outcome.powers += term->expr->op == OP_POWER;
        }
    }
    planned_free(&planned);
    return outcome;
}

/* Checks the kernels and their bytes on a CPU and on a GPU, and gives the GPU's outcome. */
static outcome_t expect(int kernels, int bytes, const char *text)
{
    outcome_t outcome = {0};
    for (int gpu = 0; gpu <= 1; gpu++) {
        outcome = plan_for((target_t){.gpu = gpu, .shared_bytes = 227 << 10}, text);
        if (outcome.kernels != kernels || (int)(outcome.bytes + 0.5) != bytes)
            fail_msg("%d kernels move %.1f bytes on a %s in\n%s", outcome.kernels, outcome.bytes,
                     gpu ? "GPU" : "CPU", text);
    }
    return outcome;
}

/* ---- Spellings ---- */

static void coupled_updates_need_no_copies(void **state)
{
    (void)state;
    expect(1, 48,
           PLANE "step { let x = a[i+1] + b * c; let y = b[j+1] + a * c; let z = c[i-1] + a[j-1]\n"
                 "a = x; b = y; c = z }");
    expect(1, 48,
           PLANE "step { temp x, y, z; x = a[i+1] + b * c; y = b[j+1] + a * c\n"
                 "z = c[i-1] + a[j-1]; a = x; b = y; c = z }");
    expect(1, 48,
           PLANE "step { temp x, y; x = a; y = b\n"
                 "a = x[i+1] + y * c; b = y[j+1] + x * c; c = c[i-1] + x[j-1] }");
}

static void a_saved_input_is_a_swap_even_across_kernels(void **state)
{
    (void)state;
    expect(2, 16 + 24,
           PLANE
           "step { let x = a[i+1]; let y = a[j+1]; a = 2 * a; s = sum(a); b = (x + y + a) * s }");
}

static void coupled_components_are_one_kernel(void **state)
{
    (void)state;
    expect(1, 16 * 19, PLANE "axis q = 19\nfield f[i, j, q]\nstep { f = f[i+1] / sum(f, q) }");
    expect(1, 16 * 27,
           PLANE "axis q = 27\nfield f[i, j, q]\n"
                 "step { temp g[i, j, q], all; g = f[i+1]; all = sum(g, q); f = g / all }");
}

static void components_read_a_shared_field_once(void **state)
{
    (void)state;
    expect(1, 10 * 16 + 16, PLANE "axis m = 10\nfield q[i, j, m]\nstep { q = a * q[i+1] + b * q }");
}

static void a_temp_that_is_used_again_is_not_stored(void **state)
{
    (void)state;
    expect(2, 16 + 24, PLANE "step { temp t; t = a * a; b = t; s = sum(b); t = b * s; c = t + d }");
}

static void pieces_are_not_loaded(void **state)
{
    (void)state;
    expect(1, 16,
           PLANE "step { temp t; if a > 0 { t = 1 } else if a > -1 { t = 2 } else { t = 3 }\n"
                 "b = t[i+1] }");
    expect(1, 16, PLANE "step { if a > 0 { b = 1 } else if a > -1 { b = a } else { b = 3 } }");
}

static void independent_statements_share_a_kernel(void **state)
{
    (void)state;
    expect(1, 48, PLANE "step { a = a + s * b; c = c - s * d }");
}

static void the_edges_of_many_fields_take_a_kernel_each(void **state)
{
    (void)state;
    expect(
        4, 0,
        "grid 4096, 4096\nfield a, b, c, d\n"
        "stage walls(f) { on i[0] { f = f[i+3] }; on i[1] { f = f[i+1] }; on i[-1] { f = f[i-1] }\n"
        "on j[0] { f = f[j+1] }; on j[-1] { f = -f[j-1] } }\n"
        "step { walls(a); walls(b); walls(c); walls(d) }");
}

static void an_upwind_choice_is_computed_once(void **state)
{
    (void)state;
#define SIDE PLANE "func side(x, y) = (x - y) / (1 + x * x) + y / (2 + y * y)\n"
    assert_int_equal(
        expect(1, 24, SIDE "step { c = b > 0 ? side(a[i-1], a) : side(a[i+2], a[i+1]) }").divisions,
        2);
    assert_int_equal(
        expect(1, 24,
               SIDE "step { if b > 0 { c = side(a[i-1], a) } else { c = side(a[i+2], a[i+1]) } }")
            .divisions,
        2);
}

static void a_heavy_let_is_stored_like_a_temp(void **state)
{
    (void)state;
    static const char *const texts[] = {
        VOLUME "step { let p = a^b; on k[2:-2] { a = p[k-2] + p[k-1] + p[k+1] + p[k+2] } }",
        VOLUME "step { temp p; p = a^b; on k[2:-2] { a = p[k-2] + p[k-1] + p[k+1] + p[k+2] } }"};
    for (int n = 0; n < COUNT_OF(texts); n++)
        assert_int_equal(plan_for((target_t){0}, texts[n]).powers, 1);
}

static void pointwise_work_goes_into_sweeps(void **state)
{
    (void)state;
    expect(1, 24,
           VOLUME "step { temp t; t = a * b\n"
                  "forward { on k[0] { c = t }; on k[1:] { c = 0.5 * (t + t[k-1]) } } }");
    expect(1, 24,
           VOLUME "step { temp p; backward { on k[-1] { p = a }; on k[:-1] { p = p[k+1] + a } }\n"
                  "b = b + p }");
}

static void two_solves_share_their_factors(void **state)
{
    (void)state;
    outcome_t outcome = expect(1, 40,
                               VOLUME SOLVE "step { temp l, m; l = -c; m = 1 - 2 * l\n"
                                            "solve(a, l, m); solve(b, l, m) }");
    assert_int_equal(outcome.divisions, 1);
}

/* ---- Devices ---- */

static void only_light_steps_are_blocked_in_time(void **state)
{
    (void)state;
    for (int gpu = 0; gpu <= 1; gpu++) {
        const char *light = PLANE "step { a = a[i-1] + a[i+1] + a[j-1] + a[j+1] }";
        const char *heavy = PLANE "step { a = exp(a[i-1]) / a[i+1] + sin(a[j-1] * a[j+1]) }";
        assert_true(plan_for((target_t){.gpu = gpu}, light).time_block_steps >= 4);
        assert_int_equal(plan_for((target_t){.gpu = gpu}, heavy).time_block_steps, 0);
    }
}

#define POND "grid 4096, 4096\nfield p, next, wet\nboundary p: 0\nscalar t, peak\n"
#define SMOOTH "next = 0.25 * (p[i-1] + p[i+1] + p[j-1] + p[j+1]); swap p, next\n"

static void small_work_does_not_stop_temporal_blocking(void **state)
{
    (void)state;
    static const char *const texts[] = {
        POND "points shot = (2000, 50.5)\npoints line = (9, 2), (4000, 2)\n"
             "step { t = t + 1; if t < 9 { at shot { p = p + sin(t) } }\n" SMOOTH
             "at line { record p } }",
        POND "step { on i[2000], j[2000] { p = step_number }\n" SMOOTH "}",
        POND "step { if step_number == 1 { p = 1 } else {" SMOOTH "}\n"
             "if step_number % 100 == 0 { peak = maxval(p) } }",
        POND "init { wet = (i - 99)^2 + (j - 99)^2 > 9 }\n"
             "step { if wet == 1 { p = p[i-1] + p[i+1] + p[j-1] + p[j+1] } }"};
    for (int gpu = 0; gpu <= 1; gpu++) {
        target_t target = {.gpu = gpu};
        for (int n = 0; n < COUNT_OF(texts); n++)
            if (plan_for(target, texts[n]).time_block_steps < 3)
                fail_msg("there is no deep time block on a %s in\n%s", gpu ? "GPU" : "CPU",
                         texts[n]);
        const char *loop = POND "step { repeat 24 {" SMOOTH "}; peak = maxval(p) }";
        assert_true(plan_for(target, loop).repeat_block_turns >= 3);
    }
}

static void only_rare_features_of_an_unknown_mask_are_assumed_away(void **state)
{
    (void)state;
#define COSTLY_IF(test) PLANE "step { a = " test " ? exp(b * a) * sin(c * a) : 2 * a }"
    for (int gpu = 0; gpu <= 1; gpu++) {
        target_t target = {.gpu = gpu, .steps_per_pass = 1};
        assert_int_equal(plan_for(target, COSTLY_IF("d * d[i+1] == -1 && d != 0")).guards, 1);
        assert_int_equal(plan_for(target, COSTLY_IF("d != d[i+1]")).guards, 0);
        assert_int_equal(plan_for(target, COSTLY_IF("d == 7")).guards, 0);
        assert_int_equal(plan_for(target, COSTLY_IF("d / 50 > 80")).guards, 0);
    }
}

static void only_the_last_step_stores_a_work_field(void **state)
{
    (void)state;
    target_t cpu = {0};
    const char *text = VOLUME "step { b = a[i+3] - a; c = a[j-3] * b; a = b + c }";
    assert_int_equal(plan_for(cpu, text).time_block_steps, 1);
    assert_int_equal(plan_for(cpu, VOLUME "step { b = a[i+1] - a; c = a[j+1] }").time_block_steps,
                     0);
}

static void two_heavy_steps_store_an_accumulator_once(void **state)
{
    (void)state;
    const char *text = VOLUME "step { a = a[i+5] - a[j-5]; b = b + a * step_number }";
    for (int gpu = 0; gpu <= 1; gpu++)
        assert_int_equal(plan_for((target_t){.gpu = gpu}, text).time_block_steps, 2);
}

static void a_slow_device_repeats_less_arithmetic(void **state)
{
    (void)state;
    const char *text =
        VOLUME "step { temp t; t = a / b + b / a; on k[1:-1] { c = t[k+1] + t[k-1] + t } }";
    assert_int_equal(plan_for((target_t){.balance = 10}, text).kernels, 1);
    assert_int_equal(plan_for((target_t){.balance = 0.2}, text).kernels, 2);
    assert_int_equal(plan_for((target_t){.balance = 10, .fusion = -6}, text).kernels, 2);
}

/* ---- Size ---- */

/* The expressions that planning makes, and the halos that it lists as due. */
static int planning_size(int members)
{
    planned_t planned = {0};
    planned_make(&planned,
                 arena_format(&planned.plan.arena,
                              "grid 16, 16, 4\nperiodic i, j\naxis g = %d\nfield q[i, j, k, g]\n"
                              "step { q = q[i-1] + q[j+1] }",
                              members),
                 1, 1, 1);
    int size = planned.program.pool.count;
    const requirement_t *last = NULL;
    for (int node = 0; node < planned.plan.graph->nodes.count; node++) {
        const requirement_list_t *due = &planned.plan.due[node];
        size += due->items == last ? 0 : due->count;
        last = due->count ? due->items : last;
    }
    planned_free(&planned);
    return size;
}

static void planning_grows_with_the_fields(void **state)
{
    (void)state;
    assert_in_range(planning_size(1600), 1600, 5 * planning_size(400));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coupled_updates_need_no_copies),
        cmocka_unit_test(a_saved_input_is_a_swap_even_across_kernels),
        cmocka_unit_test(coupled_components_are_one_kernel),
        cmocka_unit_test(components_read_a_shared_field_once),
        cmocka_unit_test(a_temp_that_is_used_again_is_not_stored),
        cmocka_unit_test(pieces_are_not_loaded),
        cmocka_unit_test(independent_statements_share_a_kernel),
        cmocka_unit_test(the_edges_of_many_fields_take_a_kernel_each),
        cmocka_unit_test(an_upwind_choice_is_computed_once),
        cmocka_unit_test(a_heavy_let_is_stored_like_a_temp),
        cmocka_unit_test(pointwise_work_goes_into_sweeps),
        cmocka_unit_test(two_solves_share_their_factors),
        cmocka_unit_test(only_light_steps_are_blocked_in_time),
        cmocka_unit_test(small_work_does_not_stop_temporal_blocking),
        cmocka_unit_test(only_rare_features_of_an_unknown_mask_are_assumed_away),
        cmocka_unit_test(only_the_last_step_stores_a_work_field),
        cmocka_unit_test(two_heavy_steps_store_an_accumulator_once),
        cmocka_unit_test(a_slow_device_repeats_less_arithmetic),
        cmocka_unit_test(planning_grows_with_the_fields)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
