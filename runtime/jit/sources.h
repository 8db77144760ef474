/* All the generated code that a plan needs. It is cut into modules, each a whole translation unit,
 * so that they compile side by side. */
#ifndef SUNDOG_RUNTIME_JIT_SOURCES_H
#define SUNDOG_RUNTIME_JIT_SOURCES_H

#include "halo/plan.h"
#include "stencils/generator/generator.h"

typedef struct function_source {
    variant_t variant;
    int module;
    const char *name;
    launch_t launch;
} function_source_t;

/* Nodes with the same code share their functions. */
typedef struct kernel_source {
    uint64_t hash;     /* of the first variant's code */
    size_t length;     /* of that code */
    int variant_count; /* that there were to choose from */
    LIST(function_source_t) functions;
} kernel_source_t;

typedef LIST(const char *) module_list_t;

typedef struct sources {
    module_list_t modules;    /* for a GPU, the last is the kernel for copies */
    int lines;                /* the one for reductions along horizontal axes, or -1 */
    kernel_source_t *kernels; /* for each node */
    int node_count;
} sources_t;

/* Leaves in `variants` those to generate, which may be none. Without such a function, that is the
 * first. */
typedef void variant_chooser_t(const node_t *node, uint64_t hash, variant_list_t *variants,
                               void *data);

sources_t sources_generate(arena_t *arena, const plan_t *plan, variant_chooser_t *choose,
                           void *data);

/* Only the hashes and sizes of the kernels. */
sources_t sources_survey(arena_t *arena, const plan_t *plan);

#endif
