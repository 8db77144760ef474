/* Scheduling the arithmetic on computed scalars (predication.c). A task or a launch for each
 * assignment would cost far more than its work. So they are gathered into epilogues, each of which
 * goes with a reduction's kernel, or where none is near, with its own first assignment.
 *
 * A GPU keeps these scalars in its own memory, and its kernels compute their uniforms and
 * conditions from there. If it has the job's only block, they also do the epilogues of a step. */
#include <string.h>

#include "graph/passes/finish_kernel.h"
#include "graph/passes/passes.h"

enum { REACH = 16 }; /* nodes that an assignment may move past */

/* ---- Epilogues ---- */

static void find_continued(graph_t *graph, const node_list_t *nodes)
{
    bool *continued = ARENA_NEW(graph->arena, bool, graph->scalars.count);
    for (int n = nodes->count - 1; n >= 0; n--) {
        kernel_t *kernel = &nodes->items[n]->kernel;
        kernel_reduction_t *reduction = kernel->reductions.items;
        FOR_EACH (statement, kernel->statements) {
            if ((*statement)->kind == STATEMENT_REDUCE) {
                reduction++->is_continued = continued[(*statement)->target];
                continued[(*statement)->target] = (*statement)->continues;
            }
        }
    }
}

static bool ends_a_reduction(const node_t *node)
{
    FOR_EACH (reduction, node->kernel.reductions)
        if (!reduction->is_continued)
            return true;
    return false;
}

/* A kernel that is skipped has no epilogue, so the assignment must then do nothing either. */
static bool may_go_with(const node_t *assignment, const node_t *leader)
{
    const expr_t *condition = assignment->only_if;
    while (condition && condition != leader->only_if)
        condition = condition->op == OP_AND ? condition->operands[0] : NULL;
    return leader->kind == NODE_SCALAR || condition == leader->only_if;
}

static bool may_pass(const node_t *assignment, const node_list_t *nodes, int first)
{
    bool may = nodes->count - first <= REACH;
    for (int n = first; n < nodes->count && may; n++)
        may = !node_is_control(nodes->items[n]) &&
              !accesses_conflict(&assignment->accesses, &nodes->items[n]->accesses);
    return may;
}

/* Whether the epilogue that stands alone at this place can wait for the list's last node. */
static bool may_sink(const node_list_t *nodes, int place)
{
    bool may = nodes->items[place]->kind == NODE_SCALAR;
    FOR_EACH (assignment, nodes->items[place]->epilogue)
        may = may && may_go_with(*assignment, nodes->items[nodes->count - 1]) &&
              may_pass(*assignment, nodes, place + 1);
    return may;
}

static void gather_epilogues(graph_t *graph, int section, node_list_t *nodes)
{
    node_list_t leaders = {0}; /* all nodes but those that go with another */
    int latest = -1;           /* that can have an epilogue */
    FOR_EACH (item, *nodes) {
        node_t *node = *item;
        gather_epilogues(graph, section, &node->body);
        gather_epilogues(graph, section, &node->otherwise);
        node->in_epilogue =
            node->kind == NODE_SCALAR && graph_computes(graph, section, node->statement->target);
        if (!node->in_epilogue || latest < 0 || !may_go_with(node, leaders.items[latest]) ||
            !may_pass(node, &leaders, latest + 1)) {
            LIST_PUSH(graph->arena, leaders, node);
            if (ends_a_reduction(node) && latest >= 0 && may_sink(&leaders, latest)) {
                node->epilogue = leaders.items[latest]->epilogue;
                leaders.items[latest]->epilogue = (node_list_t){0};
                memmove(leaders.items + latest, leaders.items + latest + 1,
                        sizeof(node_t *) * (size_t)(--leaders.count - latest));
            }
            latest = node->in_epilogue || ends_a_reduction(node) ? leaders.count - 1 : latest;
        }
        if (node->in_epilogue)
            LIST_PUSH(graph->arena, leaders.items[latest]->epilogue, node);
    }
    nodes->count = 0;
    FOR_EACH (leader, leaders) {
        if (!(*leader)->in_epilogue)
            nodes->items[nodes->count++] = *leader;
        FOR_EACH (assignment, (*leader)->epilogue)
            nodes->items[nodes->count++] = *assignment;
    }
}

/* ---- A GPU's scalar code ---- */

typedef struct coder {
    graph_t *graph;
    int section;
    LIST(const expr_t *) givens;
} coder_t;

static const expr_t *as_given(coder_t *coder, const expr_t *value)
{
    if (value->op == OP_CONSTANT && !value->per_component && !value->parameters)
        return value;
    int n = 0;
    while (n < coder->givens.count && coder->givens.items[n] != value)
        n++;
    if (n == coder->givens.count)
        LIST_PUSH(coder->graph->arena, coder->givens, value);
    return expr_leaf(&coder->graph->program->pool,
                     (expr_t){.op = OP_SCALAR, .single = value->single, .symbol = n});
}

/* The value as scalar code; or NULL if it has no computed scalar, so that the host knows it. */
static const expr_t *as_scalar_code(coder_t *coder, const expr_t *value)
{
    expr_pool_t *pool = &coder->graph->program->pool;
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, pool, &value, 1);
    const expr_t **code = ARENA_NEW(&scratch, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const term_t *term = &dag.terms.items[n];
        const expr_t *expr = term->expr, *operands[3] = {0};
        bool computed = false;
        for (int operand = 0; operand < operations[expr->op].arity; operand++)
            computed |= (operands[operand] = code[term->operands[operand]]) != NULL;
        for (int operand = 0; operand < operations[expr->op].arity && computed; operand++)
            if (!operands[operand])
                operands[operand] = as_given(coder, expr->operands[operand]);
        if (computed)
            code[n] =
                expr_apply(pool, expr->op, expr->single, operands[0], operands[1], operands[2]);
        if (expr->op == OP_SCALAR && graph_computes(coder->graph, coder->section, expr->symbol))
            code[n] = expr_leaf(pool, (expr_t){.op = OP_SCALAR,
                                               .single = expr->single,
                                               .symbol = stored_scalar(expr->symbol)});
    }
    value = code[dag.roots.items[0]];
    arena_free(&scratch);
    return value;
}

static void write_scalar_code(graph_t *graph, int section, node_t *node)
{
    kernel_t *kernel = &node->kernel;
    scalar_code_t *code = &kernel->scalar_code;
    coder_t coder = {graph, section, {0}};
    for (int n = 0; n < kernel->uniforms.count; n++) {
        const expr_t *value = as_scalar_code(&coder, kernel->uniforms.items[n]);
        if (value)
            LIST_PUSH(graph->arena, code->prologue, {n, value});
    }
    if (node->kind == NODE_KERNEL && node->only_if)
        code->condition = as_scalar_code(&coder, node->only_if);
    code->finishes = graph->target.one_block && section == SECTION_STEP &&
                     (ends_a_reduction(node) || node->epilogue.count);
    for (int n = 0; code->finishes && n < node->epilogue.count; n++) {
        const statement_t *statement = node->epilogue.items[n]->statement;
        const expr_t *value = as_scalar_code(&coder, statement->value);
        LIST_PUSH(graph->arena, code->epilogue,
                  {statement->target, value ? value : as_given(&coder, statement->value)});
        if (node->kind == NODE_SCALAR)
            LIST_PUSH(graph->arena, kernel->statements, statement);
    }
    code->is_used = code->prologue.count || code->condition || code->finishes;
    code->given_count = coder.givens.count;
    node->givens = node_formula(graph, node, coder.givens.items, coder.givens.count);
}

void add_scalar_code(graph_t *graph)
{
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++) {
        node_list_t nodes = section_nodes(graph->arena, graph, section);
        find_continued(graph, &nodes);
        gather_epilogues(graph, section, &graph->sections[section]);
        FOR_EACH (node, nodes)
            if (graph->target.gpu)
                write_scalar_code(graph, section, *node);
    }
}
