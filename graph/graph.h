/* The graph of a program: its statements fused into kernels, with what each node reads and writes.
 *
 * It is the intermediate representation (IR) on which the passes of graph/passes/ work. A section
 * starts as statements. Fusion makes nodes of those, and later passes give the nodes their kernels,
 * dependencies and buffers. Nodes are listed in an order in which they may run, but only their
 * dependencies really order them. The graph does not depend on ranks or blocks. */
#ifndef SUNDOG_GRAPH_GRAPH_H
#define SUNDOG_GRAPH_GRAPH_H

#include "stencils/access.h"
#include "stencils/kernel.h"
#include "stencils/target.h"

/* An access extent: a read of `field` at `offset` from each point of `box`. */
typedef struct extent {
    int field;
    int offset[AXIS_COUNT];
    bool fixed_level; /* offset[AXIS_K] is the level itself */
    bool any_level;   /* the level is computed; `box` then has all levels */
    box_t box;
    int path; /* on a mesh, in place of a horizontal offset */
} extent_t;

typedef LIST(extent_t) extent_list_t;

typedef enum node_kind {
    NODE_KERNEL,
    NODE_CALL,   /* of a hand-written stage */
    NODE_POINTS, /* a kernel that goes through listed points */
    NODE_SPREAD,
    NODE_SWAP, /* of the two fields that it writes */
    NODE_SCALAR,
    NODE_REPEAT,
    NODE_WHILE,
    NODE_IF
} node_kind_t;

typedef LIST(struct node *) node_list_t;

typedef struct node {
    node_kind_t kind;
    int number; /* its place in graph_t.nodes */
    int section;
    const char *name;             /* its stages, joined by + */
    const statement_t *statement; /* the first, for a kernel */
    kernel_t kernel;
    node_list_t prelude, body, otherwise;

    int steps_ahead; /* of a record in a time block: its own step, less the block's first */

    accesses_t accesses; /* not those of the nodes within it */
    extent_list_t extents;
    int_list_t after; /* the nearest earlier nodes of its section that it must follow */

    /* What it computes from scalars: a kernel's uniforms, a call's scalars, or the statement's
     * value. Here OP_SCALAR number n stands for accesses.scalars.items[n]. */
    dag_t formula;

    /* Set by passes/predication.c and scalar_code.c. A kernel does nothing unless `only_if`, if
     * there is one, holds. `condition` is that as a formula, and `givens` is what its scalar code
     * takes from the host. */
    const expr_t *only_if;
    dag_t condition, givens;
    node_list_t epilogue; /* assignments to computed scalars, which follow it and go with it */
    bool in_epilogue;     /* of itself or of an earlier node */
    int turn_counter;     /* a scalar, if this is a `while` whose body is predicated; or 0 */

    struct fusion_group *group; /* in place of `kernel`, until that is finished */
} node_t;

/* Sections that passes add to the program's; see passes/hoist.c and passes/blocking/. */
enum { SECTION_PREPARE = SECTION_COUNT, SECTION_TIME_BLOCK, GRAPH_SECTION_COUNT };

/* A scalar that stands for one point's value in a column, which forcing may change. */
typedef struct column_scalar {
    int scalar;
    const double *value;
} column_scalar_t;

typedef struct graph {
    arena_t *arena;
    program_t *program;
    target_t target;
    LIST(field_t) fields; /* the program's, derived ones, and second buffers for updates in place */
    LIST(scalar_t) scalars; /* the program's, and then those of the passes */
    LIST(column_scalar_t) column_scalars;
    node_list_t sections[GRAPH_SECTION_COUNT];
    int time_block_steps;  /* that SECTION_TIME_BLOCK stands for, or 0 */
    bool time_block_skips; /* it omits stores that the next step overwrites, so one must follow */
    const node_t *time_block_test; /* NULL; or an `if` around it, unless which steps run singly */
    int repeat_block_turns; /* the most that a time block of a `repeat` in the step has, or 0 */
    int tables;        /* on a mesh, the field of a block's tables; see stencils/generator/mesh.h */
    node_list_t nodes; /* all of them, in the order of the text, each before those within it */

    /* The number of each field's buffer, which temporaries may share; -1 if it never reaches
     * memory. A swap exchanges the arrays behind two buffers. */
    int *buffer_of;
    int_list_t buffers; /* for each, a field that has its axes and type */

    /* A step may leave reductions of these fields for the next, and then sets this scalar. Whatever
     * changes one of them in between must clear it. */
    int_list_t carried_fields;
    int carried_flag;

    /* Only for the passes. A section is its `statements` until it is `fused` into nodes. */
    statement_list_t statements[GRAPH_SECTION_COUNT];
    bool fused[GRAPH_SECTION_COUNT];
    int_list_t components;  /* for each field so far; see passes/order_components.h */
    int_list_t work_fields; /* that the section at hand treats as temporaries */
    struct speculator *speculator;
    bool speculating;
} graph_t;

/* Is shown the graph after each pass, and first under the name FRONT_END. */
struct pass_observer {
    void (*after_pass)(const graph_t *graph, const char *pass, void *data);
    void *data;
};

#define FRONT_END "front end"

/* Runs all the passes. `observer` may be NULL. Fails only if verify.h's checks are on and fail. */
graph_t *graph_build(arena_t *arena, program_t *program, target_t target,
                     const struct pass_observer *observer);

/* Gives the new field's number. */
static inline int graph_add_field(graph_t *graph, field_t field)
{
    LIST_PUSH(graph->arena, graph->fields, field);
    return graph->fields.count - 1;
}

static inline int graph_add_scalar(graph_t *graph, const char *name)
{
    LIST_PUSH(graph->arena, graph->scalars, {.name = name});
    return graph->scalars.count - 1;
}

/* Whether tasks compute a scalar in a section, and not the thread that submits them. */
static inline bool graph_computes(const graph_t *graph, int section, int scalar)
{
    return graph->scalars.items[scalar].computed_in >> section & 1;
}

/* The axes and the box of the points that a kernel or a call computes, or that a spread fills. */
static inline axes_t node_axes(const node_t *node)
{
    return node->kernel.nests.count ? node->kernel.axes : node->statement->axes;
}

static inline box_t node_box(const node_t *node)
{
    return node->kernel.nests.count ? node->kernel.box : node->statement->region;
}

static inline bool node_is_control(const node_t *node)
{
    return node->kind == NODE_REPEAT || node->kind == NODE_WHILE || node->kind == NODE_IF;
}

#endif
