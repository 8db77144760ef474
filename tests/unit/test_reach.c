/* Coverage of the optimisations. The programs of tests/programs/optimised.txt, on the ranks and
 * blocks that it gives them, reach every one on the CPU and on the GPU; those of long_rows.h reach
 * the ones for host arrays. They are planned and generated, but not compiled.
 *
 * To choose seeds, `test_reach RANKS BLOCKS SERIES` prints what each program reaches. */
#include <stdlib.h>
#include <string.h>

#include "graph/access.h"
#include "halo/grid/cartesian.h"
#include "halo/plan.h"
#include "stencils/generator/generator.h"
#include "tests/api/long_rows.h"
#include "tests/driver/checker.h"
#include "tests/driver/random_program.h"
#include "tests/unit/planning.h"

enum { CPU = 1, GPU = 2, BOTH = CPU | GPU, MOST_GOALS = 80 };

typedef struct goal {
    const char *name;
    int targets, reached;
} goal_t;

typedef struct coverage {
    goal_t goals[MOST_GOALS];
    int goal_count;
    int target;
    const plan_t *plan;
} coverage_t;

/* A goal counts from the first time that it is asked about, whatever the answer. */
static void record(coverage_t *coverage, int targets, const char *name, bool reached)
{
    int n = 0;
    while (n < coverage->goal_count && strcmp(coverage->goals[n].name, name) != 0)
        n++;
    assert_true(n < MOST_GOALS);
    if (n == coverage->goal_count)
        coverage->goals[coverage->goal_count++] = (goal_t){name, targets, 0};
    coverage->goals[n].reached |= reached ? coverage->target & targets : 0;
}

/* ---- The graph ---- */

static bool is_derived(const graph_t *graph, int field)
{
    return field >= graph->program->fields.count && !graph->fields.items[field].temporary;
}

static bool leaves_grid(const graph_t *graph, const extent_t *extent, int axis)
{
    return !range_covers(range_make(0, graph->program->domain.size[axis], 1),
                         range_shift(extent->box.along[axis], extent->offset[axis]));
}

/* Whether a statement reads what an earlier one of the kernel wrote, past an edge of this kind. */
static bool substitutes_past_edge(const graph_t *graph, const kernel_t *kernel, bool periodic)
{
    arena_t arena = {0};
    int_list_t written = {0};
    bool found = false;
    FOR_EACH (statement, kernel->statements) {
        extent_list_t extents = statement_extents(&arena, &graph->program->pool, *statement);
        FOR_EACH (extent, extents)
            for (int axis = AXIS_I; axis <= AXIS_J; axis++)
                found |= list_find(&written, extent->field) >= 0 &&
                         graph->program->domain.periodic[axis] == periodic &&
                         leaves_grid(graph, extent, axis);
        list_include(&arena, &written, (*statement)->target);
    }
    arena_free(&arena);
    return found && !kernel_is_sweep(kernel);
}

static bool writes_type(const graph_t *graph, const node_t *node, sundog_type type)
{
    FOR_EACH (field, node->accesses.writes)
        if (graph->fields.items[*field].type == type)
            return true;
    return false;
}

static bool has_source(const kernel_t *kernel)
{
    FOR_EACH (statement, kernel->statements)
        if (strstr((*statement)->stage, " at "))
            return true;
    return false;
}

static void cover_time_block(coverage_t *coverage, const node_t *node)
{
    const graph_t *graph = coverage->plan->graph;
    const kernel_t *kernel = &node->kernel;
    bool time_blocks = node->section == SECTION_TIME_BLOCK, swaps = false, temps = false,
         regions = false;
    FOR_EACH (statement, graph->program->sections[SECTION_STEP]) {
        swaps |= statement->kind == STATEMENT_SWAP;
        temps |=
            statement->kind == STATEMENT_ASSIGN && graph->fields.items[statement->target].temporary;
        regions |=
            statement->kind == STATEMENT_ASSIGN &&
            !region_covers(statement->region, domain_points(&graph->program->domain, kernel->axes));
    }
    record(coverage, BOTH, "time block of three steps or more",
           time_blocks && graph->time_block_steps > 2);
    record(coverage, BOTH, "time block that skips stores", time_blocks && graph->time_block_skips);
    record(coverage, BOTH, "time block over swaps", time_blocks && swaps);
    record(coverage, BOTH, "time block over temps", time_blocks && temps);
    record(coverage, BOTH, "time block over regions", time_blocks && regions);
    record(coverage, BOTH, "time block over rules",
           time_blocks && substitutes_past_edge(graph, kernel, false));
    record(coverage, BOTH, "periodic time block",
           time_blocks && substitutes_past_edge(graph, kernel, true));
    record(coverage, BOTH, "time block with step_number",
           time_blocks && list_find(&node->accesses.scalars, SCALAR_STEP_NUMBER) >= 0);
    record(coverage, BOTH, "time block in f32",
           time_blocks && writes_type(graph, node, SUNDOG_F32));
    record(coverage, BOTH, "time block in i32",
           time_blocks && writes_type(graph, node, SUNDOG_I32));
    bool samples = false;
    FOR_EACH (other, graph->nodes)
        samples |= (*other)->steps_ahead > 0;
    record(coverage, BOTH, "time block with records", time_blocks && samples);
    record(coverage, BOTH, "time block with a patch",
           time_blocks && !kernel->has_fast_region && has_source(kernel));
    record(coverage, BOTH, "time block without a rare branch",
           time_blocks && graph->time_block_test);
    record(coverage, BOTH, "time block of a repeat", graph->repeat_block_turns);
    record(coverage, BOTH, "time block in 3-D", time_blocks && kernel->axes == AXES_ALL);
}

/* After a kernel, two swaps with one second buffer stand for a copy. */
static bool swaps_for_copy(const graph_t *graph, const node_t *node)
{
    node_t *const *next = &graph->nodes.items[node->number + 1];
    return node->number + 2 < graph->nodes.count && next[0]->kind == NODE_SWAP &&
           next[1]->kind == NODE_SWAP &&
           next[0]->accesses.writes.items[1] >= graph->program->fields.count &&
           next[0]->accesses.writes.items[1] == next[1]->accesses.writes.items[1];
}

static bool reads_flag(const graph_t *graph, const node_t *node)
{
    FOR_EACH (extent, node->extents)
        if (is_derived(graph, extent->field) &&
            strncmp(graph->fields.items[extent->field].name, "usual", strlen("usual")) == 0)
            return true;
    return false;
}

static void cover_node(coverage_t *coverage, const node_t *node)
{
    const graph_t *graph = coverage->plan->graph;
    const kernel_t *kernel = &node->kernel;
    bool sweeps = kernel_is_sweep(kernel);
    FOR_EACH (extent, node->extents) {
        const field_t *field = &graph->fields.items[extent->field];
        bool derived = is_derived(graph, extent->field);
        record(coverage, BOTH, "derived field at a shift",
               derived && (extent->offset[AXIS_I] || extent->offset[AXIS_J]));
        record(coverage, BOTH, "derived field in a sweep", derived && sweeps);
        record(coverage, BOTH, "derived field with all axes",
               derived && field->axes == kernel->axes);
        record(coverage, BOTH, "derived field with fewer axes",
               derived && field->axes != kernel->axes);
        record(coverage, BOTH, "stored link of a chain", strcmp(field->name, "shared") == 0);
        record(coverage, BOTH, "partial sum", !sweeps && strcmp(field->name, "total") == 0);
        record(coverage, BOTH, "partial sum in a sweep",
               sweeps && strcmp(field->name, "total") == 0);
        record(coverage, BOTH, "packed table", !sweeps && field->packs);
        record(coverage, BOTH, "packed table in a sweep", sweeps && field->packs);
        record(coverage, BOTH, "load that wraps along k",
               graph->program->domain.periodic[AXIS_K] && !sweeps && !extent->fixed_level &&
                   leaves_grid(graph, extent, AXIS_K));
    }
    record(coverage, BOTH, "copy as a swap", swaps_for_copy(graph, node));
    record(coverage, BOTH, "fast region", kernel->has_fast_region);
    record(coverage, BOTH, "speculation", kernel->fast.guard && kernel->fast.stores.count);
    record(coverage, BOTH, "guard in a derived field",
           kernel->fast.guard && reads_flag(graph, node));
    record(coverage, BOTH, "speculation that nothing changes",
           kernel->fast.guard && !kernel->fast.stores.count);
    record(coverage, BOTH, "carried temporaries", kernel->carried);
    record(coverage, BOTH, "temporaries out of memory", kernel->columns.count);
    record(coverage, BOTH, "component's temporaries out of memory",
           kernel->columns.count && kernel->statements.items[0]->component);
    record(coverage, BOTH, "sweeps in both directions",
           sweeps &&
               kernel->nests.items[0].order != kernel->nests.items[kernel->nests.count - 1].order);
    cover_time_block(coverage, node);
}

/* ---- The code ---- */

/* How many points of the kernel's fast region some block has along an axis. */
static int points_in_block(const coverage_t *coverage, const kernel_t *kernel, int axis)
{
    box_t box = kernel_is_sweep(kernel) ? kernel->box : kernel_main_nest(kernel)->box;
    int cuts = axis == AXIS_K || coverage->plan->decomp->domain->indirect
                   ? 1
                   : cartesian_cut_count(plan_cartesian(coverage->plan), axis);
    return range_count(box.along[axis]) / cuts;
}

static void cover_code(coverage_t *coverage, const generator_t *generator)
{
    static const struct {
        int targets;
        bool sweeps;
        const char *name, *marks[2];
    } marked[] = {
        {BOTH, false, "reuse buffers", {"reuse0", ""}},
        {BOTH, false, "reuse buffer of another", {"reuse1", ""}},
        {BOTH, false, "branch", {"yes", "= {0};"}},
        {BOTH, true, "branch in a sweep", {"yes", "= {0};"}},
        {BOTH, false, "prefetch", {"_prefetch(", ""}},
        {BOTH, true, "prefetch in a sweep", {"_prefetch(", ""}},
        {CPU, false, "branch for a vector", {"sd_any(", ""}},
        {CPU, false, "streamed f64", {"sd_stream_double(", ""}},
        {CPU, false, "streamed f32", {"sd_stream_float(", ""}},
        {CPU, false, "staged loads of f64", {"sd_stage_double(", ""}},
        {CPU, false, "staged loads of f32", {"sd_stage_float(", ""}},
        {CPU, false, "staged stores of f64", {"sd_flush_double(", ""}},
        {CPU, false, "staged stores of f32", {"sd_flush_float(", ""}},
        {CPU, false, "staged stores under a guard", {"sd_copy_double(", "+ LINE, end) - i);"}},
        {CPU, false, "staged stores that may go direct", {"if (direct) {", ""}},
        {CPU, false, "ends of a host array's streamed f64", {"sd_store_lanes_double(", ""}},
        {CPU, false, "ends of a host array's streamed f32", {"sd_store_lanes_float(", ""}},
        {CPU, false, "staged stores with reuse buffers", {"sd_flush_double(", "reuse0"}},
        {CPU, false, "a host array's late f64", {"sd_stream_late_double(", ""}},
        {CPU, false, "a host array's late f32", {"sd_stream_late_float(", ""}},
        {GPU, false, "streamed store", {"sd_store_once(", ""}},
        {GPU, false, "shuffle", {"sd_from_neighbour(", ""}},
        {GPU, false, "quick division", {"sd_quotient(", ""}},
        {GPU, false, "quick division in a march", {"sd_quotient(", "own_begin"}},
        {GPU, true, "quick division in a sweep", {"sd_quotient(", ""}},
        {GPU, true, "quick division by a constant", {"sd_quotient_by(", ""}},
        {GPU, false, "march along j", {"const int j = at;", "reuse0"}},
        {GPU, false, "march along k", {"k = at;", "reuse0"}},
        {GPU, false, "march in three parts", {"is_fast", "reuse0"}},
        {GPU, false, "march with vectors", {"own_begin", "sd_store_vector("}},
        {GPU, false, "pairs", {"_pair = sd_load_vector(", ""}},
        {GPU, false, "pairs with quick division", {"_pair = sd_load_vector(", "sd_quotient("}},
        {CPU, false, "line buffer in the main loop", {"&& j < j_begin) {", ""}},
        {GPU, false, "planes", {"sd_copy_in(", ""}},
        {GPU, true, "chunks", {"now0[", ""}},
        {GPU, true, "streamed load", {"sd_load_once(", ""}},
    };
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    const char *code = text_string(&generator->code);
    bool sweeps = kernel_is_sweep(kernel);

    /* The fast region's code runs only on whole groups of rows, and streams only whole lines. */
    bool runs = points_in_block(coverage, kernel, AXIS_J) >= 2 * variant->rows - 1 &&
                points_in_block(coverage, kernel, AXIS_I) >= 2 * ROW_ALIGNMENT;
    for (int n = 0; n < COUNT_OF(marked); n++)
        record(coverage, marked[n].targets, marked[n].name,
               runs && sweeps == marked[n].sweeps && strstr(code, marked[n].marks[0]) &&
                   strstr(code, marked[n].marks[1]));
    bool strips = runs && points_in_block(coverage, kernel, AXIS_I) > variant->columns;
    record(coverage, CPU, "prefetch along the row", runs && variant->prefetches_in_row);
    record(coverage, BOTH, "several rows", runs && variant->rows > 1);
    record(coverage, BOTH, "reuse buffers in several strips", strips && strstr(code, "reuse0"));
    record(coverage, BOTH, "columns in several strips", strips && kernel->columns.count);
    record(coverage, GPU, "several levels",
           runs && variant->levels > 1 &&
               points_in_block(coverage, kernel, AXIS_K) > variant->levels);

    /* The plain loop that follows a sweep's chunks starts short of its end. */
    bool left_over = false;
    for (const char *loop = code; (loop = strstr(loop, "k = sd_opaque(unusual ? ")); loop++) {
        const char *rest = strstr(loop, " : "), *end = strstr(loop, " != ");
        left_over |= strtol(rest + 3, NULL, 10) != strtol(end + 4, NULL, 10);
    }
    record(coverage, GPU, "levels left over from chunks", left_over);
}

static void cover_variants(coverage_t *coverage, const node_t *node, bool tuned)
{
    arena_t arena = {0};
    const plan_t *plan = coverage->plan;
    generator_t generator = {.code.arena = &arena,
                             .pool = &plan->graph->program->pool,
                             .fields = plan->graph->fields.items,
                             .storage = &plan->storage,
                             .target = plan->target,
                             .name = "kernel"};
    generator_select(&generator, &node->kernel);
    variant_list_t variants = generator_variants(&arena, &generator);
    assert_in_range(variants.count, 1, TUNED_ROUNDS);
    for (int n = 0; n < (tuned ? variants.count : 1); n++) {
        generator.code = (text_t){.arena = &arena};
        generator.variant = variants.items[n];
        generate_kernel(&generator);
        cover_code(coverage, &generator);
    }
    arena_free(&arena);
}

/* ---- Programs ---- */

static void cover_plan(coverage_t *coverage, const plan_t *plan, bool tuned)
{
    coverage->plan = plan;
    FOR_EACH (node, plan->graph->nodes) {
        if ((*node)->kind == NODE_KERNEL &&
            ((*node)->section == SECTION_STEP || (*node)->section == SECTION_TIME_BLOCK)) {
            cover_node(coverage, *node);
            cover_variants(coverage, *node, tuned);
        }
    }
    coverage->plan = NULL;
}

static void cover_program(coverage_t *coverage, const char *ranks, const char *cut,
                          random_family_t family, int seed)
{
    char *end;
    int blocks[2] = {(int)strtol(cut, &end, 10)};
    assert_int_equal(*end, 'x');
    blocks[1] = (int)strtol(end + 1, &end, 10);
    assert_true(!*end || strcmp(end, "/tune") == 0);

    test_case_t test = {0};
    char *text = random_program(family, seed, 1, &test);
    for (coverage->target = CPU; coverage->target <= GPU; coverage->target++) {
        planned_t planned = {
            .plan.target = {.gpu = coverage->target == GPU, .steps_per_pass = test.steps_per_pass}};
        planned_make(&planned, text, (int)strtol(ranks, NULL, 10), blocks[0], blocks[1]);
        cover_plan(coverage, &planned.plan, *end);
        planned_free(&planned);
    }
    free(text);
}

static void cover_line(coverage_t *coverage, char *line)
{
    char *rest = NULL;
    const char *ranks = strtok_r(line, " \n", &rest), *cut = strtok_r(NULL, " \n", &rest);
    for (const char *word; ranks && ranks[0] != '#' && (word = strtok_r(NULL, " \n", &rest));) {
        series_t series;
        assert_true(series_read(word, &series));
        for (int seed = series.first; seed < series.first + series.count; seed++)
            cover_program(coverage, ranks, cut, series.family, seed);
    }
}

/* They count only for what needs host arrays, so the random programs must reach the rest. */
static void cover_long_rows(coverage_t *coverage)
{
    coverage_t of_host_arrays = {.target = CPU};
    for (int n = 0; n < COUNT_OF(long_rows); n++) {
        planned_t planned = {.plan.target = {.host_arrays = true, .steps_per_pass = 1}};
        planned_make(&planned, long_rows[n], 1, 1, 1);
        cover_plan(&of_host_arrays, &planned.plan, true);
        planned_free(&planned);
    }
    coverage->target = CPU;
    for (const goal_t *goal = of_host_arrays.goals;
         goal < of_host_arrays.goals + of_host_arrays.goal_count; goal++)
        if (strstr(goal->name, "staged") || strstr(goal->name, "a host array's"))
            record(coverage, goal->targets, goal->name, goal->reached);
}

static void every_optimisation_is_reached(void **state)
{
    (void)state;
    const char *root = getenv("srcdir");
    char line[4096];
    snprintf(line, sizeof line, "%s/tests/programs/optimised.txt", root ? root : ".");
    FILE *list = fopen(line, "r");
    assert_non_null(list);
    coverage_t coverage = {0};
    while (fgets(line, sizeof line, list))
        cover_line(&coverage, line);
    fclose(list);
    cover_long_rows(&coverage);

    int missed = 0;
    for (const goal_t *goal = coverage.goals; goal < coverage.goals + coverage.goal_count; goal++) {
        int lacking = goal->targets & ~goal->reached;
        if (lacking)
            print_error("no program reaches: %s%s%s\n", goal->name, lacking & CPU ? " (CPU)" : "",
                        lacking & GPU ? " (GPU)" : "");
        missed += lacking != 0;
    }
    assert_true(coverage.goal_count > 0);
    assert_int_equal(missed, 0);
}

static int print_reached(const char *ranks, const char *cut, series_t series)
{
    for (int seed = series.first; seed < series.first + series.count; seed++) {
        coverage_t coverage = {0};
        cover_program(&coverage, ranks, cut, series.family, seed);
        printf("%s:%d", family_name(series.family), seed);
        for (const goal_t *goal = coverage.goals; goal < coverage.goals + coverage.goal_count;
             goal++)
            if (goal->reached == goal->targets)
                printf("; %s", goal->name);
        printf("\n");
    }
    return EXIT_SUCCESS;
}

int main(int count, char **arguments)
{
    series_t series;
    if (count == 4 && series_read(arguments[3], &series))
        return print_reached(arguments[1], arguments[2], series);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_optimisation_is_reached)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
