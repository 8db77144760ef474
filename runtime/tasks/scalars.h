/* Scalars. The submitting thread knows most of them, and passes them by value. Those that a section
 * computes by tasks (graph/passes/predication.c) are stored in one buffer, which StarPU moves like
 * any other. On a GPU that has the job's only block, it stays there from step to step. */
#ifndef SUNDOG_RUNTIME_TASKS_SCALARS_H
#define SUNDOG_RUNTIME_TASKS_SCALARS_H

#include "runtime/tasks/batch.h"

void scalars_create(tasks_t *tasks);

/* As in engine_functions_t. Getting a computed scalar waits for it. */
double scalars_get(engine_t *engine, int scalar);
void scalars_set(engine_t *engine, int scalar, double value);

/* Comes before a section's nodes. It brings each scalar to where the section expects it. */
void scalars_enter(tasks_t *tasks, int section);

/* Waits until the submitting thread knows the node's scalars. False if none of them is computed. */
bool scalars_wait(tasks_t *tasks, const node_t *node);

/* The value of the node's formula, after such a wait. */
double scalars_evaluate(tasks_t *tasks, const node_t *node);

/* Gives the block's latest call the node's scalars; and as its last buffer, that of all scalars, if
 * the node has scalar code. */
void scalars_pass(tasks_t *tasks, block_t *block, const node_t *node);

/* On a worker: whether the node's kernel, on a CPU, is to be skipped. */
bool scalars_skip(const work_t *work, const node_t *node);

/* The block whose calls compute the rank's scalars. */
block_t *scalars_home(tasks_t *tasks);

/* Lets the home's latest call compute a scalar; and on a worker, where that call leaves it. */
void scalars_expect(tasks_t *tasks, int scalar);
double *scalars_place(const work_t *work, int scalar);

/* Assigns the scalars of a node, if it is no kernel, and of its epilogue. */
void scalars_submit(tasks_t *tasks, const node_t *node);

#endif
