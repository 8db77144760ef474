/* A routine is a program whose step is called like a subroutine, on other arrays each time.
 *
 * Such calls are often short, and come from many threads at once, each with a block of its own. So
 * they use no tasks and no MPI: the calling thread goes through the nodes of a plan for one block.
 * Its kernels are of the kind that is compiled ahead of time (runtime/jit/aot.h), so they serve any
 * strides and other horizontal sizes. A routine does not change once it is compiled. */
#ifndef SUNDOG_RUNTIME_CALLS_ROUTINE_H
#define SUNDOG_RUNTIME_CALLS_ROUTINE_H

#include "halo/reduction.h"
#include "runtime/calls/footprint.h"
#include "runtime/tasks/modules.h"
#include "stencils/components.h"

/* What decides on the code of kernels besides the program. A routine keeps that of its first sizes
 * for all others, so that those need no compilation. */
typedef struct code_form {
    bool is_chosen;
    bool large;   /* as in target_t */
    bool one_row; /* there are too few rows to compute several together */
} code_form_t;

typedef struct prepared_node {
    loaded_kernel_t code;
    message_list_t halos, spread; /* within the block, before the node and as the node */
    box_t box;                    /* that a kernel computes */
    double bytes;
} prepared_node_t;

typedef struct routine {
    program_t *program;
    int *scalars;         /* the number of each of the caller's */
    components_t *arrays; /* for each of the caller's */
    box_t *assigned;      /* for each of the program's fields; see footprint.h */

    /* Only for calls on the CPU. */
    plan_t plan;
    box_t block;
    footprint_t *footprints; /* for each of the plan's fields */
    prepared_node_t *nodes;
    sd_lines_function *reduce_lines;
    LIST(void *) libraries;
} routine_t;

/* Takes a checked program that `is_routine`, leaves it only its step, and finds the arguments'
 * names in it. Destroy the routine even if this fails. */
bool routine_create(routine_t *routine, program_t *program, const sundog_call_arguments *arguments);

/* Plans it for the CPU and loads its kernels. It chooses the form if that is still open. */
bool routine_compile(routine_t *routine, code_form_t *form);

void routine_destroy(routine_t *routine);

#endif
