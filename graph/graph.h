/* The graph of a program: its statements fused into kernels, with what each node reads and writes.
 *
 * Nodes are listed in an order in which they may run, but only the fields and scalars that they
 * share really order them. The graph does not depend on ranks or blocks. */
#ifndef SUNDOG_GRAPH_GRAPH_H
#define SUNDOG_GRAPH_GRAPH_H

#include "stencils/access.h"
#include "stencils/kernel.h"
#include "stencils/target.h"

/* A read of `field` at `offset` from each point of `box`. */
typedef struct extent {
    int field;
    int offset[AXIS_COUNT];
    bool fixed_level; /* offset[AXIS_K] is the level itself */
    bool any_level;   /* it is computed; `box` then has all levels */
    box_t box;
    int path; /* on a mesh */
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

    accesses_t accesses; /* not those of the nodes within it */
    extent_list_t extents;
    int_list_t after; /* the nearest earlier nodes of its section that it must follow */

    /* What it computes from scalars: a kernel's uniforms, a call's scalars, or the statement's
     * value. Here OP_SCALAR number n stands for accesses.scalars.items[n]. */
    dag_t formula;

    struct fusion_group *group; /* a kernel that is still being fused */
} node_t;

/* Sections that the planner adds to the program's; see hoist.h and leap.h. */
enum { SECTION_PREPARE = SECTION_COUNT, SECTION_TIME_BLOCK, GRAPH_SECTION_COUNT };

typedef struct graph {
    arena_t *arena;
    program_t *program;
    target_t target;
    LIST(field_t) fields; /* the program's, derived ones, and second buffers for updates in place */
    node_list_t sections[GRAPH_SECTION_COUNT];
    int time_block_steps;  /* that SECTION_TIME_BLOCK stands for, or 0 */
    bool time_block_skips; /* it leaves out stores that the next step overwrites, so one must follow
                            */
    int tables; /* on a mesh, the field of a block's tables; see stencils/generator/mesh.h */
    struct speculator *speculator; /* while the step is being planned */
    node_list_t nodes; /* all of them, in the order of the text, each before those within it */

    /* A field's buffers are found through its slot, which temporaries may share; -1 if it never
     * reaches memory. `swap` exchanges the buffers of two slots. */
    int *buffer_of;
    int_list_t buffers; /* a field that has each slot's axes and type */
} graph_t;

struct pass_observer;
graph_t *graph_build(arena_t *arena, program_t *program, target_t target,
                     const struct pass_observer *observer);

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
