/* The programs of tests/programs/optimised.txt, on the layouts that it gives them, reach every
 * optimisation on the CPU and on the GPU; those of long_rows.h reach the ones for a host's arrays.
 * They are planned and generated, but not compiled.
 *
 * To choose seeds, `test_extent RANKS BLOCKS SERIES` prints what each program reaches. */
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

typedef struct survey {
    goal_t goals[MOST_GOALS];
    int goal_count;
    int target;
    const plan_t *plan;
} survey_t;

/* A goal counts from the first time that it is asked about, whatever the answer. */
static void note(survey_t *survey, int targets, const char *name, bool reached)
{
    int n = 0;
    while (n < survey->goal_count && strcmp(survey->goals[n].name, name) != 0)
        n++;
    assert_true(n < MOST_GOALS);
    if (n == survey->goal_count)
        survey->goals[survey->goal_count++] = (goal_t){name, targets, 0};
    survey->goals[n].reached |= reached ? survey->target & targets : 0;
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

static void survey_time_block(survey_t *survey, const node_t *node)
{
    const graph_t *graph = survey->plan->graph;
    const kernel_t *kernel = &node->kernel;
    bool time_blocks = node->section == SECTION_TIME_BLOCK, swaps = false, temps = false,
         regions = false;
    FOR_EACH (statement, graph->program->sections[SECTION_STEP]) {
        swaps |= statement->kind == STATEMENT_SWAP;
        temps |= graph->fields.items[statement->target].temporary;
        regions |=
            statement->kind == STATEMENT_ASSIGN &&
            !region_covers(statement->region, domain_points(&graph->program->domain, kernel->axes));
    }
    note(survey, BOTH, "leap of three steps or more", time_blocks && graph->time_block_steps > 2);
    note(survey, BOTH, "leap that skips stores", time_blocks && graph->time_block_skips);
    note(survey, BOTH, "leap over swaps", time_blocks && swaps);
    note(survey, BOTH, "leap over temps", time_blocks && temps);
    note(survey, BOTH, "leap over regions", time_blocks && regions);
    note(survey, BOTH, "leap over rules",
         time_blocks && substitutes_past_edge(graph, kernel, false));
    note(survey, BOTH, "periodic leap", time_blocks && substitutes_past_edge(graph, kernel, true));
    note(survey, BOTH, "leap with step_number",
         time_blocks && list_find(&node->accesses.scalars, SCALAR_STEP_NUMBER) >= 0);
    note(survey, BOTH, "leap in f32", time_blocks && writes_type(graph, node, SUNDOG_F32));
    note(survey, BOTH, "leap in i32", time_blocks && writes_type(graph, node, SUNDOG_I32));
    note(survey, BOTH, "leap in 3-D", time_blocks && kernel->axes == AXES_ALL);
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

static void survey_node(survey_t *survey, const node_t *node)
{
    const graph_t *graph = survey->plan->graph;
    const kernel_t *kernel = &node->kernel;
    bool sweeps = kernel_is_sweep(kernel);
    FOR_EACH (extent, node->extents) {
        const field_t *field = &graph->fields.items[extent->field];
        bool derived = is_derived(graph, extent->field);
        note(survey, BOTH, "derived field at a shift",
             derived && (extent->offset[AXIS_I] || extent->offset[AXIS_J]));
        note(survey, BOTH, "derived field in a sweep", derived && sweeps);
        note(survey, BOTH, "derived field with all axes", derived && field->axes == kernel->axes);
        note(survey, BOTH, "derived field with fewer axes", derived && field->axes != kernel->axes);
        note(survey, BOTH, "stored link of a chain", strcmp(field->name, "shared") == 0);
        note(survey, BOTH, "partial sum", !sweeps && strcmp(field->name, "total") == 0);
        note(survey, BOTH, "partial sum in a sweep", sweeps && strcmp(field->name, "total") == 0);
        note(survey, BOTH, "packed table", !sweeps && field->packs);
        note(survey, BOTH, "packed table in a sweep", sweeps && field->packs);
        note(survey, BOTH, "load that wraps along k",
             graph->program->domain.periodic[AXIS_K] && !sweeps && !extent->fixed_level &&
                 leaves_grid(graph, extent, AXIS_K));
    }
    note(survey, BOTH, "copy as a swap", swaps_for_copy(graph, node));
    note(survey, BOTH, "core", kernel->has_fast_region);
    note(survey, BOTH, "guess", kernel->fast.guard && kernel->fast.stores.count);
    note(survey, BOTH, "guard in a derived field", kernel->fast.guard && reads_flag(graph, node));
    note(survey, BOTH, "guess that nothing changes",
         kernel->fast.guard && !kernel->fast.stores.count);
    note(survey, BOTH, "temporaries out of memory", kernel->columns.count);
    note(survey, BOTH, "member's temporaries out of memory",
         kernel->columns.count && kernel->statements.items[0]->component);
    note(survey, BOTH, "sweeps in both directions",
         sweeps &&
             kernel->nests.items[0].order != kernel->nests.items[kernel->nests.count - 1].order);
    survey_time_block(survey, node);
}

/* ---- The code ---- */

/* How many points of the kernel's bulk some block has along an axis. */
static int block_share(const survey_t *survey, const kernel_t *kernel, int axis)
{
    box_t box = kernel_is_sweep(kernel) ? kernel->box : kernel_main_nest(kernel)->box;
    int cuts = axis == AXIS_K || survey->plan->decomp->domain->indirect
                   ? 1
                   : cartesian_cut_count(plan_cartesian(survey->plan), axis);
    return range_count(box.along[axis]) / cuts;
}

static void survey_code(survey_t *survey, const generator_t *generator)
{
    static const struct {
        int targets;
        bool sweeps;
        const char *name, *marks[2];
    } marked[] = {
        {BOTH, false, "layers", {"reuse0", ""}},
        {BOTH, false, "layer of a layer", {"reuse1", ""}},
        {BOTH, false, "branch", {"yes", "= {0};"}},
        {BOTH, true, "branch in a sweep", {"yes", "= {0};"}},
        {BOTH, false, "prefetch", {"_prefetch(", ""}},
        {BOTH, true, "prefetch in a sweep", {"_prefetch(", ""}},
        {CPU, false, "branch for a vector", {"sd_any(", ""}},
        {CPU, false, "streamed f64", {"sd_stream_double(", ""}},
        {CPU, false, "streamed f32", {"sd_stream_float(", ""}},
        {CPU, false, "buffered loads of f64", {"sd_stage_double(", ""}},
        {CPU, false, "buffered loads of f32", {"sd_stage_float(", ""}},
        {CPU, false, "buffered stores of f64", {"sd_flush_double(", ""}},
        {CPU, false, "buffered stores of f32", {"sd_flush_float(", ""}},
        {CPU, false, "buffered stores under a guard", {"sd_copy_double(", "+ LINE, end) - i);"}},
        {CPU, false, "buffered stores that may go direct", {"if (direct) {", ""}},
        {CPU, false, "ends of a host's streamed f64", {"sd_store_lanes_double(", ""}},
        {CPU, false, "ends of a host's streamed f32", {"sd_store_lanes_float(", ""}},
        {CPU, false, "buffered stores with layers", {"sd_flush_double(", "reuse0"}},
        {CPU, false, "a host's late f64", {"sd_stream_late_double(", ""}},
        {CPU, false, "a host's late f32", {"sd_stream_late_float(", ""}},
        {GPU, false, "streamed store", {"sd_store_once(", ""}},
        {GPU, false, "shuffle", {"sd_from_neighbour(", ""}},
        {GPU, false, "quick division", {"sd_divide(", ""}},
        {GPU, false, "quick division in a warp", {"sd_divide(", "sd_any_in_warp("}},
        {GPU, true, "quick division in a sweep", {"sd_divide(", ""}},
        {GPU, true, "quick division by a constant", {"sd_divide_by(", ""}},
        {GPU, false, "sliding window", {"window0[", ""}},
        {GPU, false, "pairs", {"sd_load_pair(", "sd_store_pair("}},
        {GPU, false, "pairs with quick division", {"sd_store_pair(", "sd_divide("}},
        {CPU, false, "layer in the main loop", {"&& j < j_begin) {", ""}},
        {GPU, false, "planes", {"sd_copy_in(", ""}},
        {GPU, true, "window", {"now0[", ""}},
        {GPU, true, "streamed load", {"sd_load_once(", ""}},
    };
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    const char *code = text_string(&generator->code);
    bool sweeps = kernel_is_sweep(kernel);

    /* The bulk's code runs only on whole groups of rows, and streams only whole lines. */
    bool runs = block_share(survey, kernel, AXIS_J) >= 2 * variant->rows - 1 &&
                block_share(survey, kernel, AXIS_I) >= 2 * ROW_ALIGNMENT;
    for (int n = 0; n < COUNT_OF(marked); n++)
        note(survey, marked[n].targets, marked[n].name,
             runs && sweeps == marked[n].sweeps && strstr(code, marked[n].marks[0]) &&
                 strstr(code, marked[n].marks[1]));
    bool strips = runs && block_share(survey, kernel, AXIS_I) > variant->columns;
    note(survey, CPU, "prefetch along the row", runs && variant->prefetches_in_row);
    note(survey, BOTH, "several rows", runs && variant->rows > 1);
    note(survey, BOTH, "layers in several strips", strips && strstr(code, "reuse0"));
    note(survey, BOTH, "columns in several strips", strips && kernel->columns.count);
    note(survey, GPU, "several levels",
         runs && variant->levels > 1 && block_share(survey, kernel, AXIS_K) > variant->levels);

    /* The plain loop that follows a pass's windows starts short of its end. */
    bool left_over = false;
    for (const char *loop = code; (loop = strstr(loop, "k = unusual ? ")); loop++) {
        const char *rest = strstr(loop, " : "), *end = strstr(loop, " != ");
        left_over |= strtol(rest + 3, NULL, 10) != strtol(end + 4, NULL, 10);
    }
    note(survey, GPU, "levels left over from windows", left_over);
}

static void survey_variants(survey_t *survey, const node_t *node, bool tuned)
{
    arena_t arena = {0};
    const plan_t *plan = survey->plan;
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
        survey_code(survey, &generator);
    }
    arena_free(&arena);
}

/* ---- Programs ---- */

static void survey_plan(survey_t *survey, const plan_t *plan, bool tuned)
{
    survey->plan = plan;
    FOR_EACH (node, plan->graph->nodes) {
        if ((*node)->kind == NODE_KERNEL &&
            ((*node)->section == SECTION_STEP || (*node)->section == SECTION_TIME_BLOCK)) {
            survey_node(survey, *node);
            survey_variants(survey, *node, tuned);
        }
    }
    survey->plan = NULL;
}

static void survey_program(survey_t *survey, const char *ranks, const char *decomp,
                           random_family_t family, int seed)
{
    char *end;
    int blocks[2] = {(int)strtol(decomp, &end, 10)};
    assert_int_equal(*end, 'x');
    blocks[1] = (int)strtol(end + 1, &end, 10);
    assert_true(!*end || strcmp(end, "/tune") == 0);

    test_case_t test = {0};
    char *text = random_program(family, seed, 1, &test);
    for (survey->target = CPU; survey->target <= GPU; survey->target++) {
        planned_t planned = {
            .plan.target = {.gpu = survey->target == GPU, .steps_per_pass = test.steps_per_pass}};
        planned_make(&planned, text, (int)strtol(ranks, NULL, 10), blocks[0], blocks[1]);
        survey_plan(survey, &planned.plan, *end);
        planned_free(&planned);
    }
    free(text);
}

static void survey_line(survey_t *survey, char *line)
{
    char *rest = NULL;
    const char *ranks = strtok_r(line, " \n", &rest), *decomp = strtok_r(NULL, " \n", &rest);
    for (const char *word; ranks && ranks[0] != '#' && (word = strtok_r(NULL, " \n", &rest));) {
        series_t series;
        assert_true(series_read(word, &series));
        for (int seed = series.first; seed < series.first + series.count; seed++)
            survey_program(survey, ranks, decomp, series.family, seed);
    }
}

/* They count only for what needs a host's arrays, so the random programs must reach the rest. */
static void survey_long_rows(survey_t *survey)
{
    survey_t wrapped = {.target = CPU};
    for (int n = 0; n < COUNT_OF(long_rows); n++) {
        planned_t planned = {.plan.target = {.host_arrays = true, .steps_per_pass = 1}};
        planned_make(&planned, long_rows[n], 1, 1, 1);
        survey_plan(&wrapped, &planned.plan, true);
        planned_free(&planned);
    }
    survey->target = CPU;
    for (const goal_t *goal = wrapped.goals; goal < wrapped.goals + wrapped.goal_count; goal++)
        if (strstr(goal->name, "buffered") || strstr(goal->name, "a host's"))
            note(survey, goal->targets, goal->name, goal->reached);
}

static void every_optimisation_is_reached(void **state)
{
    (void)state;
    const char *root = getenv("srcdir");
    char line[4096];
    snprintf(line, sizeof line, "%s/tests/programs/optimised.txt", root ? root : ".");
    FILE *list = fopen(line, "r");
    assert_non_null(list);
    survey_t survey = {0};
    while (fgets(line, sizeof line, list))
        survey_line(&survey, line);
    fclose(list);
    survey_long_rows(&survey);

    int missed = 0;
    for (const goal_t *goal = survey.goals; goal < survey.goals + survey.goal_count; goal++) {
        int lacking = goal->targets & ~goal->reached;
        if (lacking)
            print_error("no program reaches: %s%s%s\n", goal->name, lacking & CPU ? " (CPU)" : "",
                        lacking & GPU ? " (GPU)" : "");
        missed += lacking != 0;
    }
    assert_true(survey.goal_count > 0);
    assert_int_equal(missed, 0);
}

static int print_reached(const char *ranks, const char *decomp, series_t series)
{
    for (int seed = series.first; seed < series.first + series.count; seed++) {
        survey_t survey = {0};
        survey_program(&survey, ranks, decomp, series.family, seed);
        printf("%s:%d", family_name(series.family), seed);
        for (const goal_t *goal = survey.goals; goal < survey.goals + survey.goal_count; goal++)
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
