#include "runtime/calls/routine.h"

#include <dlfcn.h>
#include <omp.h>

#include "graph/bytes.h"
#include "runtime/jit/aot.h"
#include "runtime/jit/compile.h"
#include "runtime/jit/cpu_module.h"

/* ---- Names ---- */

static bool find_array(routine_t *routine, const sundog_call_array *array, int number)
{
    components_t *found = &routine->arrays[number];
    if (!components_find(routine->program, array->field, found))
        return false;
    for (const components_t *earlier = routine->arrays; earlier < found; earlier++)
        if (earlier->first < found->first + found->count &&
            found->first < earlier->first + earlier->count)
            return fail_call("the field '%s' is given two arrays", found->name);
    sundog_type type = routine->program->fields.items[found->first].type;
    return array->type == type ||
           fail_call("the field '%s' is %s, and its array is %s", found->name, type_name(type),
                     (unsigned)array->type > SUNDOG_I32 ? "not" : type_name(array->type));
}

bool routine_create(routine_t *routine, program_t *program, const sundog_call_arguments *arguments)
{
    arena_t *arena = &program->arena;
    *routine = (routine_t){program, ARENA_NEW(arena, int, arguments->scalar_count),
                           ARENA_NEW(arena, components_t, arguments->array_count),
                           .assigned = find_assigned_boxes(arena, program)};
    program->sections[SECTION_INIT] = program->sections[SECTION_REPORT] = (statement_list_t){0};
    if (domain_lacks(&program->domain, FEATURE_AOT) || program->point_lists.count)
        return fail_call(
            "a program with a mesh or with lists of points cannot be called; give it a run");
    for (int n = 0; n < arguments->scalar_count; n++)
        if ((routine->scalars[n] = program_find_scalar(program, arguments->scalars[n].name)) < 0)
            return false;
    for (int n = 0; n < arguments->array_count; n++)
        if (!find_array(routine, &arguments->arrays[n], n))
            return false;
    return true;
}

/* ---- Kernels ---- */

static void choose_variant(const node_t *node, uint64_t hash, variant_list_t *variants, void *form)
{
    (void)node;
    (void)hash;
    variants->count = 1;
    if (((const code_form_t *)form)->one_row)
        variants->items->rows = 1;
}

static bool load_modules(routine_t *routine, module_list_t modules)
{
    arena_t *arena = &routine->plan.arena;
    compile_job_t *jobs = ARENA_NEW(arena, compile_job_t, modules.count);
    for (int n = 0; n < modules.count; n++)
        jobs[n].source = modules.items[n];
    if (!compile_all(arena, jobs, modules.count, (compile_target_t){0}, omp_get_num_procs()))
        return false;
    for (int n = 0; n < modules.count; n++) {
        void *library = cpu_module_load(jobs[n].path);
        if (!library)
            return false;
        LIST_PUSH(arena, routine->libraries, library);
    }
    return true;
}

static bool prepare_node(routine_t *routine, const node_t *node, const kernel_source_t *source)
{
    plan_t *plan = &routine->plan;
    prepared_node_t *prepared = &routine->nodes[node->number];
    exchange_t halos = {.requirements = plan->requirements[node->number]};
    if (halos.requirements.count)
        prepared->halos = exchange_of_rank(&plan->arena, plan, &halos, 0);
    if (node->kind == NODE_SPREAD)
        prepared->spread =
            exchange_of_rank(&plan->arena, plan, &(exchange_t){.spread = node->statement}, 0);
    if (node->kind != NODE_KERNEL)
        return true;
    const function_source_t *function = source->functions.items;
    prepared->box = plan_points(plan, node, 0, NULL);
    prepared->bytes = node_bytes(plan->graph, node, prepared->box);
    prepared->code = (loaded_kernel_t){
        function, cpu_module_find(routine->libraries.items[function->module], function->name)};
    return prepared->code.function;
}

bool routine_compile(routine_t *routine, code_form_t *form)
{
    enum { MOST_ROWS_TOGETHER = 4 };
    plan_t *plan = &routine->plan;
    plan->target.steps_per_pass = 1;
    if (!aot_prepare(plan, routine->program) ||
        !plan_make(plan, routine->program, 1, (const int[]){1, 1}, 1))
        return false;
    if (!form->is_chosen)
        *form = (code_form_t){true, plan->target.large,
                              routine->program->domain.size[AXIS_J] < MOST_ROWS_TOGETHER};
    plan->target.large = form->large;
    aot_add_arguments(plan);
    routine->block = plan->decomp->functions->block_box(plan->decomp, 0);
    routine->footprints = find_footprints(&plan->arena, plan);

    sources_t sources = sources_generate(&plan->arena, plan, choose_variant, form);
    if (!load_modules(routine, sources.modules))
        return false;
    routine->nodes = ARENA_NEW(&plan->arena, prepared_node_t, plan->graph->nodes.count);
    FOR_EACH (node, plan->graph->nodes)
        if (!prepare_node(routine, *node, &sources.kernels[(*node)->number]))
            return false;
    if (sources.lines >= 0)
        routine->reduce_lines =
            cpu_module_find(routine->libraries.items[sources.lines], LINES_KERNEL);
    return sources.lines < 0 || routine->reduce_lines;
}

void routine_destroy(routine_t *routine)
{
    FOR_EACH (library, routine->libraries)
        dlclose(*library);
    arena_free(&routine->plan.arena);
}
