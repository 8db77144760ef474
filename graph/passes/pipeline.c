/* The passes in their order. docs/plan.md has the same list, and `sundog plan --format ir` shows
 * what each does to a program. */
#include <stdlib.h>
#include <string.h>

#include "graph/passes/passes.h"
#include "graph/verify.h"
#include "stencils/gather.h"

/* Finishing the step's kernels may still add speculation's guards to the prepare section. So it
 * stays a list of statements until then, and now catches up with the other sections. */
static void lower_prepare_section(graph_t *graph)
{
    materialise_section(graph, SECTION_PREPARE);
    fuse_section(graph, SECTION_PREPARE);
    eliminate_dead_stores_in(graph, SECTION_PREPARE);
    finish_section(graph, SECTION_PREPARE);
}

/* The graph starts as the front end's fields and statements. */
static void take_program(graph_t *graph)
{
    FOR_EACH (field, graph->program->fields)
        LIST_PUSH(graph->arena, graph->fields, *field);
    FOR_EACH (scalar, graph->program->scalars)
        LIST_PUSH(graph->arena, graph->scalars, *scalar);
    graph->tables = graph->fields.count;
    if (graph->program->domain.indirect)
        graph_add_field(graph, (field_t){"tables", SUNDOG_I32, .axes = AXES_TABLES});
    memcpy(graph->statements, graph->program->sections, sizeof(graph->program->sections));
}

static void make_gathers(graph_t *graph)
{
    for (int section = 0; section < SECTION_COUNT; section++)
        graph->statements[section] =
            gather_reads(graph->arena, graph->program, graph->statements[section]);
}

static const struct pass {
    const char *name;
    void (*run)(graph_t *graph);
} PASSES[] = {
    {FRONT_END, take_program},
    {"lookup tables", pack_lookup_tables},
    {"gathers", make_gathers},
    {"edge tests", find_edge_tests},
    {"components", find_components},
    {"temporaries", simplify_temporaries},
    {"component order", order_components},
    {"sweeps", fuse_into_sweeps},
    {"reduction motion", move_reductions},
    {"hoisting", hoist_invariants},
    {"materialisation", materialise_terms},
    {"fusion", fuse_statements}, /* statements become nodes */
    {"fission", split_kernels},
    {"dead stores", eliminate_dead_stores},
    {"temporal blocking", block_time_steps},
    {"kernels", finish_kernels}, /* fusion groups become kernels */
    {"prepare section", lower_prepare_section},
    {"column temporaries", keep_column_temporaries},
    {"predication", predicate_control},
    {"scalar code", add_scalar_code},
    {"dependencies", graph_link},
    {"buffer reuse", reuse_buffers},
};

graph_t *graph_build(arena_t *arena, program_t *program, target_t target,
                     const struct pass_observer *observer)
{
    const char *verify = getenv("SUNDOG_VERIFY_IR");
    graph_t *graph = ARENA_NEW(arena, graph_t, 1);
    *graph = (graph_t){.arena = arena, .program = program, .target = target};
    for (const struct pass *pass = PASSES; pass < PASSES + COUNT_OF(PASSES); pass++) {
        pass->run(graph);
        if (observer)
            observer->after_pass(graph, pass->name, observer->data);
        if (verify && strcmp(verify, "1") == 0 && !graph_verify(graph, pass->name))
            return NULL;
    }
    return graph;
}
