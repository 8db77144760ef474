#include "halo/plan.h"

#include <math.h>

#include "halo/reduction.h"

/* Bounds the size of a message, and the time that it takes to merge an exchange's requirements. */
enum { MOST_TAKEN_ALONG = 1024 };

/* A node that reads the halo of a field which has changed since the last exchange is a leader: it
 * starts the next exchange. The nodes from there to the next leader share its list of what is due.
 */
typedef struct leaders {
    plan_t *plan;
    LIST(requirement_list_t *) due; /* of each leader so far */
    int *since;                     /* for each field, the first leader after its last write */
    int barrier;                    /* the first leader that a later requirement may go to */
    int *of_node;
} leaders_t;

/* Each requirement is due at the first exchange that can bring it, and at the last. */
static void add_due(leaders_t *leaders, const node_t *node)
{
    plan_t *plan = leaders->plan;
    int count = leaders->due.count;
    if (count && leaders->due.items[count - 1]->count >= MOST_TAKEN_ALONG)
        leaders->barrier = count;
    bool leads = false;
    FOR_EACH (requirement, plan->requirements[node->number])
        leads |= max_int(leaders->since[requirement->field], leaders->barrier) == count;
    if (leads)
        LIST_PUSH(&plan->arena, leaders->due, &plan->due[node->number]);
    int last = leaders->of_node[node->number] = leaders->due.count - 1;
    FOR_EACH (requirement, plan->requirements[node->number]) {
        requirement->last_node = node->number;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first to require any leads. */
        requirements_add(&plan->arena, leaders->due.items[last], requirement);
        int first = max_int(leaders->since[requirement->field], leaders->barrier);
        if (first < last && leaders->due.items[first]->count < MOST_TAKEN_ALONG)
            requirements_add(&plan->arena, leaders->due.items[first], requirement);
    }
}

static void find_leaders(leaders_t *leaders, const node_list_t *nodes)
{
    leaders->barrier = leaders->due.count;
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        FOR_EACH (extent, node->extents)
            leaders->plan->decomp->functions->require(leaders->plan, node, extent);
        add_due(leaders, node);
        FOR_EACH (field, node->accesses.writes)
            leaders->since[*field] = leaders->due.count;
        if (node_is_control(node)) {
            find_leaders(leaders, &node->prelude);
            find_leaders(leaders, &node->body);
            find_leaders(leaders, &node->otherwise);
        }
    }
    leaders->barrier = leaders->due.count;
}

static void find_requirements(plan_t *plan)
{
    const graph_t *graph = plan->graph;
    plan->requirements = ARENA_NEW(&plan->arena, requirement_list_t, graph->nodes.count);
    plan->due = ARENA_NEW(&plan->arena, requirement_list_t, graph->nodes.count);
    leaders_t leaders = {plan, .since = ARENA_NEW(&plan->arena, int, graph->fields.count),
                         .of_node = ARENA_NEW(&plan->arena, int, graph->nodes.count)};
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        find_leaders(&leaders, &graph->sections[section]);
    for (int node = 0; node < graph->nodes.count; node++)
        if (plan->requirements[node].count)
            plan->due[node] = *leaders.due.items[leaders.of_node[node]];
}

static void find_changes(plan_t *plan, const node_list_t *nodes)
{
    FOR_EACH (node, *nodes) {
        FOR_EACH (field, (*node)->accesses.writes)
            plan->changes[*field] = true;
        find_changes(plan, &(*node)->prelude);
        find_changes(plan, &(*node)->body);
        find_changes(plan, &(*node)->otherwise);
    }
}

static int find_set(const int *sets, int buffer)
{
    while (sets[buffer] != buffer)
        buffer = sets[buffer];
    return buffer;
}

static int *find_swap_sets(arena_t *arena, const graph_t *graph)
{
    int *sets = ARENA_NEW(arena, int, graph->buffers.count);
    for (int buffer = 0; buffer < graph->buffers.count; buffer++)
        sets[buffer] = buffer;
    FOR_EACH (node, graph->nodes) {
        if ((*node)->kind != NODE_SWAP)
            continue;
        const int *fields = (*node)->accesses.writes.items;
        int a = find_set(sets, graph->buffer_of[fields[0]]);
        int b = find_set(sets, graph->buffer_of[fields[1]]);
        sets[max_int(a, b)] = min_int(a, b);
    }
    for (int buffer = 0; buffer < graph->buffers.count; buffer++)
        sets[buffer] = sets[sets[buffer]];
    return sets;
}

static bool outgrows_caches(const program_t *program, int ranks, int workers)
{
    enum { SHARED_CACHE = 36 << 20, CACHE_PER_CORE = 2 << 20 };
    double bytes = 0;
    FOR_EACH (field, program->fields)
        if (!field->temporary)
            bytes += (double)region_count(domain_points(&program->domain, field->axes)) *
                     type_size(field->type);
    return bytes / ranks > SHARED_CACHE + (double)CACHE_PER_CORE * workers;
}

/* A team cuts kernels along j. It cannot cut hand-written stages, or the kernels of a mesh. */
static bool suits_a_team(const plan_t *plan, const program_t *program, int ranks, int workers)
{
    enum { FEWEST_ROWS = 2 }; /* for each worker */
    return workers > 1 && !plan->target.gpu && !plan->target.host_arrays &&
           !program->stages.count && !program->domain.indirect &&
           program->domain.size[AXIS_J] / ranks >= FEWEST_ROWS * workers &&
           !outgrows_caches(program, ranks, workers);
}

/* All that follows the decomposition. */
static bool plan_on_blocks(plan_t *plan, program_t *program)
{
    graph_t *graph = plan->graph = graph_build(&plan->arena, program, plan->target, plan->observer);
    if (!graph)
        return false;
    plan->swap_set = find_swap_sets(&plan->arena, graph);
    if (!plan->decomp->functions->shape_arrays(plan))
        return false;
    find_requirements(plan);
    plan->changes = ARENA_NEW(&plan->arena, bool, graph->fields.count);
    find_changes(plan, &graph->sections[SECTION_STEP]);
    find_changes(plan, &graph->sections[SECTION_TIME_BLOCK]);
    return true;
}

bool plan_make(plan_t *plan, program_t *program, int ranks, const int blocks[2], int workers)
{
    if (plan->target.steps_per_pass < 0 || plan->target.steps_per_pass > MOST_STEPS_PER_PASS)
        return fail_call("the steps per pass must be between 1 and %d", MOST_STEPS_PER_PASS);
    static const decomposition_functions_t *const kinds[DOMAIN_KIND_COUNT] = {
        [DOMAIN_GRID] = &grid_decomposition, [DOMAIN_MESH] = &mesh_decomposition};
    const decomposition_functions_t *functions = kinds[program->domain.kind];
    plan->as_team =
        !blocks[AXIS_I] && !blocks[AXIS_J] && suits_a_team(plan, program, ranks, workers);
    plan->decomp =
        functions->create(plan, &program->domain, ranks, blocks, plan->as_team ? 1 : workers);
    if (!plan->decomp)
        return false;
    bool has_one_form = plan->target.aot && plan->target.gpu;
    plan->target.large = !has_one_form && outgrows_caches(program, ranks, workers);
    plan->target.one_block = !plan->target.aot && ranks * plan->decomp->blocks_per_rank == 1;
    return plan_on_blocks(plan, program);
}

/* Of a rank, along i and j. Blocks that are not told apart by their rows count as one row. */
static void count_blocks(const decomposition_t *decomp, int blocks[2])
{
    int first_row = decomp->functions->block_box(decomp, 0).along[AXIS_J].begin;
    blocks[AXIS_I] = 0;
    for (int block = 0; block < decomp->blocks_per_rank; block++)
        blocks[AXIS_I] +=
            decomp->functions->block_box(decomp, block).along[AXIS_J].begin == first_row;
    blocks[AXIS_J] = decomp->blocks_per_rank / max_int(blocks[AXIS_I], 1);
}

static bool same_blocks(const decomposition_t *a, const decomposition_t *b)
{
    bool same = a->blocks_per_rank == b->blocks_per_rank;
    for (int block = 0; same && block < a->rank_count * a->blocks_per_rank; block++) {
        box_t x = a->functions->block_box(a, block), y = b->functions->block_box(b, block);
        same = region_covers(x, y) && region_covers(y, x);
    }
    return same;
}

bool plan_vary(plan_t *plan, const plan_t *model, plan_choice_t choice)
{
    const decomposition_t *decomp = model->decomp;
    *plan = (plan_t){.target = model->target,
                     .subdomains = model->subdomains,
                     .cell_ranks = model->cell_ranks,
                     .as_team = model->as_team};
    plan_choose(plan, choice);
    int blocks[2];
    count_blocks(decomp, blocks);
    plan->decomp = decomp->functions->create(plan, decomp->domain, decomp->rank_count, blocks, 1);
    return plan->decomp &&
           (same_blocks(plan->decomp, decomp) || fail("the plan would have other blocks")) &&
           plan_on_blocks(plan, model->graph->program);
}

extent_list_t plan_loads(arena_t *arena, const plan_t *plan)
{
    extent_list_t loads = {0};
    FOR_EACH (node, plan->graph->nodes) {
        FOR_EACH (read, (*node)->extents)
            LIST_PUSH(arena, loads, *read);
        FOR_EACH (nest, (*node)->kernel.nests) {
            arena_t scratch = {0};
            dag_t dag = stores_dag(&scratch, &plan->graph->program->pool, &nest->stores);
            FOR_EACH (term, dag.terms) {
                const int *offset = term->expr->offset;
                if (term->expr->op == OP_READ || term->expr->path)
                    LIST_PUSH(arena, loads,
                              {term->expr->op == OP_READ ? term->expr->symbol : -1,
                               {offset[AXIS_I], offset[AXIS_J]},
                               .box = (*node)->kernel.box,
                               .path = term->expr->path});
            }
            arena_free(&scratch);
        }
    }
    return loads;
}

/* ---- Blocks ---- */

box_t plan_points(const plan_t *plan, const node_t *node, int block, const box_t *piece)
{
    box_t points = region_intersect(
        node_box(node), plan_part(plan, block, node_axes(node), kernel_reduces(&node->kernel)));
    return piece ? region_intersect(points, region_project(*piece, node_axes(node))) : points;
}

split_t plan_split(const plan_t *plan, const node_t *node, const exchange_t *exchange, int block,
                   overlap_t choice)
{
    const decomposition_functions_t *functions = plan->decomp->functions;
    split_t split = {region_nothing(), {functions->block_box(plan->decomp, block)}, 1};

    bool divisible = (node->kind == NODE_KERNEL || node->kind == NODE_CALL) &&
                     (node_axes(node) & AXES_HORIZONTAL) == AXES_HORIZONTAL;
    if (divisible && functions->split && choice != OVERLAP_NEVER && !exchange->spread)
        functions->split(plan, node, exchange, block, choice, &split);
    return split;
}

/* ---- Sizes ---- */

size_t plan_array_bytes(const plan_t *plan, int field)
{
    const field_t *declared = &plan->graph->fields.items[field];
    int64_t elements = plan_shape(plan, field)->elements;
    elements += declared->packs ? field_entries(&plan->graph->program->domain, declared) : 0;
    return (size_t)elements * (size_t)type_size(declared->type);
}

static double requirements_bytes(const plan_t *plan, const requirement_list_t *requirements)
{
    double bytes = 0;
    FOR_EACH (requirement, *requirements)
        bytes += plan->decomp->functions->halo_points(plan, requirement) *
                 type_size(plan->graph->fields.items[requirement->field].type);
    return bytes;
}

/* Of the partial results of a reduction along horizontal axes, in the last block, which is among
 * the largest. Any other node has none. */
static double partial_bytes(const plan_t *plan, const node_t *node)
{
    const statement_t *spread = node->statement;
    int blocks = plan->decomp->rank_count * plan->decomp->blocks_per_rank;
    if (node->kind != NODE_SPREAD || !spread->axes || blocks == 1)
        return 0;
    axes_t axes = plan->graph->fields.items[spread->target].axes;
    return (double)reduction_partial_bytes(spread, plan_part(plan, blocks - 1, axes, false));
}

double plan_rank_bytes(const plan_t *plan)
{
    double bytes = 0;
    FOR_EACH (field, plan->graph->buffers)
        bytes += (double)plan_array_bytes(plan, *field);
    /* A message has two buffers at each end. */
    for (int node = 0; node < plan->graph->nodes.count; node++)
        bytes += 4 * requirements_bytes(plan, &plan->requirements[node]);
    /* Only the partial results that travel are written in full. */
    double travelling = 0;
    FOR_EACH (node, plan->graph->nodes)
        travelling += partial_bytes(plan, *node) * ceil(log2(plan->decomp->rank_count));
    return bytes * plan->decomp->blocks_per_rank + travelling;
}

double plan_message_bytes(const plan_t *plan)
{
    double bytes = 0;
    for (int node = 0; node < plan->graph->nodes.count; node++)
        bytes = fmax(bytes, requirements_bytes(plan, &plan->due[node]) +
                                partial_bytes(plan, plan->graph->nodes.items[node]));
    return bytes;
}
