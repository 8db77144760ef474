#include "runtime/tasks/mesh.h"

#include "mesh/partition.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/drain.h"
#include "runtime/tasks/mesh_columns.h"
#include "stencils/connectivity.h"

bool mesh_agree_on_partition(tasks_t *tasks, const domain_t *domain)
{
    const mesh_t *mesh = domain->connectivity->mesh;
    sundog_context *context = tasks->context;
    int *ranks = context->rank ? ARENA_NEW(&tasks->arena, int, mesh->count[CELLS])
                               : mesh_cell_ranks(&tasks->arena, mesh, context->rank_count);
    if (!context_agree(context, ranks))
        return false;
    MPI_Bcast(ranks, mesh->count[CELLS], MPI_INT, 0, context->ranks);
    tasks->plan.cell_ranks = ranks;
    return true;
}

static bool is_on_elements(const tasks_t *tasks, int field)
{
    return domain_is_indirect(tasks->plan.decomp->domain,
                              tasks->plan.graph->fields.items[field].axes);
}

/* ---- Ranges of numbers ---- */

void mesh_copy_in(engine_t *engine, int field, box_t box, const double *values)
{
    const sundog_host_array array = {.data = (double *)values,
                                     .type = SUNDOG_F64,
                                     .stride = {1, 0, range_count(box.along[AXIS_I])}};
    if (is_on_elements((tasks_t *)engine, field))
        columns_send((tasks_t *)engine, &(columns_t){field, box, .array = array});
    else
        arrays_copy_in(engine, field, box, values);
}

void mesh_finish_copies(engine_t *engine, int field)
{
    if (is_on_elements((tasks_t *)engine, field))
        columns_finish_sending((tasks_t *)engine);
}

void mesh_field_wanted(engine_t *engine, int field)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (!is_on_elements(tasks, field))
        return;
    box_t box =
        domain_points(tasks->plan.decomp->domain, tasks->plan.graph->fields.items[field].axes);
    box.along[AXIS_I] = engine->functions->subdomain(engine, field, true).along[AXIS_I];
    arena_t *arena = &tasks->gathered.arena;
    arena_free(arena);
    int count = range_count(box.along[AXIS_I]), levels = box.along[AXIS_K].end;
    double *values = ARENA_NEW(arena, double, region_count(box));
    const sundog_host_array array = {.data = values, .type = SUNDOG_F64, .stride = {levels, 0, 1}};
    columns_fetch(tasks, &(columns_t){field, box, .array = array});
    tasks->gathered.columns = ARENA_NEW(arena, const double *, count);
    for (int n = 0; n < count; n++)
        tasks->gathered.columns[n] = values + (ptrdiff_t)n * levels;
}

void mesh_copy_out(engine_t *engine, int field, box_t box, double *values)
{
    const tasks_t *tasks = (tasks_t *)engine;
    if (!is_on_elements(tasks, field)) {
        arrays_copy_out(engine, field, box, values);
        return;
    }
    int first = engine->functions->subdomain(engine, field, true).along[AXIS_I].begin;
    FOR_EACH_ROW (j, k, box)
        for (int i = box.along[AXIS_I].begin; i < box.along[AXIS_I].end; i++)
            *values++ = tasks->gathered.columns[i - first][k];
}

/* ---- A host model's arrays ---- */

/* A field without elements, which every block holds whole. */
static void copy_profile(tasks_t *tasks, const columns_t *profile, bool inward)
{
    const sundog_host_array *array = &profile->array;
    arena_t scratch = {0};
    int levels = range_count(profile->box.along[AXIS_K]);
    double *values = ARENA_NEW(&scratch, double, levels);
    if (!inward)
        arrays_copy_out(&tasks->base, profile->field, profile->box, values);
    for (int k = 0; k < levels; k++)
        if (inward)
            values[k] = element_load(array->type, array->data, columns_position(profile, 0, k));
        else
            element_store(array->type, array->data, columns_position(profile, 0, k), values[k]);
    if (inward)
        arrays_copy_in(&tasks->base, profile->field, profile->box, values);
    arena_free(&scratch);
}

void mesh_copy_host_array(tasks_t *tasks, const host_array_t *wrapped, bool inward)
{
    const host_elements_t *host = tasks->plan.decomp->domain->connectivity->mesh->host;
    columns_t columns = {wrapped->field, wrapped->points, .array = wrapped->array};
    tasks_drain(tasks);
    if (!is_on_elements(tasks, wrapped->field)) {
        copy_profile(tasks, &columns, inward);
        return;
    }
    if (host) {
        host += axes_location(tasks->plan.graph->fields.items[wrapped->field].axes);
        columns.numbers = host->numbers;
        columns.sent = host->owned;
    }
    (inward ? columns_send : columns_fetch)(tasks, &columns);
}
