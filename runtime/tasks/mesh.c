#include "runtime/tasks/mesh.h"

#include "halo/mesh/blocks.h"
#include "runtime/tasks/arrays.h"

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

/* How the elements of a field are held. */
typedef struct holding {
    const field_t *field;
    const numbering_t *numbering;
    const array_shape_t *shape;
    box_t whole;
} holding_t;

static holding_t holding_of(const tasks_t *tasks, int number)
{
    const plan_t *plan = &tasks->plan;
    const field_t *field = &plan->graph->fields.items[number];
    return (holding_t){field, &plan_mesh_blocks(plan)->partition->of[axes_location(field->axes)],
                       plan_shape(plan, number), domain_points(plan->decomp->domain, field->axes)};
}

static int64_t position_of(const holding_t *holding, int index, int level)
{
    return holding->shape->origin + index * holding->shape->stride[AXIS_I] + level;
}

/* The rank that gives an element out. */
static int rank_of_element(const tasks_t *tasks, const holding_t *holding, int element)
{
    return (int)((((int64_t)element + 1) * tasks->context->rank_count - 1) /
                 holding->whole.along[AXIS_I].end);
}

void mesh_copy_in(engine_t *engine, int field, box_t box, const double *values)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (!is_on_elements(tasks, field)) {
        arrays_copy_in(engine, field, box, values);
        return;
    }
    holding_t holding = holding_of(tasks, field);
    FOR_EACH (block, tasks->blocks) {
        void *array = buffer_acquire(*array_of(tasks, block, field), STARPU_RW);
        const int *start = &holding.numbering->start[block->number];
        for (int place = start[0]; place < start[1]; place++) {
            int element = holding.numbering->order[place];
            for (int k = box.along[AXIS_K].begin;
                 k < box.along[AXIS_K].end && range_has(box.along[AXIS_I], element); k++)
                element_store(holding.field->type, array,
                              position_of(&holding, place - start[0], k),
                              values[box_position(box, element, 0, k)]);
        }
        starpu_data_release(*array_of(tasks, block, field));
    }
}

/* Columns in the order of the ranks that they go to or come from, and then of their places. */
typedef struct columns {
    int *counts, *starts;
    double *columns;
} columns_t;

static void columns_allocate(arena_t *arena, columns_t *all, int ranks, int levels)
{
    all->starts = ARENA_NEW(arena, int, ranks + 1);
    for (int rank = 0; rank < ranks; rank++)
        all->starts[rank + 1] = all->starts[rank] + all->counts[rank];
    all->columns = ARENA_NEW(arena, double, (size_t)all->starts[ranks] * (size_t)levels);
}

static columns_t columns_to_send(arena_t *arena, tasks_t *tasks, int field)
{
    holding_t holding = holding_of(tasks, field);
    const int *order = holding.numbering->order;
    int ranks = tasks->context->rank_count, levels = holding.whole.along[AXIS_K].end;
    columns_t all = {.counts = ARENA_NEW(arena, int, ranks)};
    FOR_EACH (block, tasks->blocks) {
        const int *start = &holding.numbering->start[block->number];
        for (int place = start[0]; place < start[1]; place++)
            all.counts[rank_of_element(tasks, &holding, order[place])]++;
    }
    columns_allocate(arena, &all, ranks, levels);
    int *next = arena_copy(arena, all.starts, sizeof(int) * (size_t)ranks);
    FOR_EACH (block, tasks->blocks) {
        const void *array = buffer_acquire(*array_of(tasks, block, field), STARPU_R);
        const int *start = &holding.numbering->start[block->number];
        for (int place = start[0]; place < start[1]; place++) {
            double *column =
                all.columns +
                (ptrdiff_t)levels * next[rank_of_element(tasks, &holding, order[place])]++;
            for (int k = 0; k < levels; k++)
                column[k] = element_load(holding.field->type, array,
                                         position_of(&holding, place - start[0], k));
        }
        starpu_data_release(*array_of(tasks, block, field));
    }
    return all;
}

void mesh_field_wanted(engine_t *engine, int field)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (!is_on_elements(tasks, field))
        return;
    holding_t holding = holding_of(tasks, field);
    int ranks = tasks->context->rank_count, levels = holding.whole.along[AXIS_K].end;
    arena_t scratch = {0};
    arena_free(&tasks->gathered.arena);
    columns_t out = columns_to_send(&scratch, tasks, field),
              in = {.counts = ARENA_NEW(&scratch, int, ranks)};
    MPI_Alltoall(out.counts, 1, MPI_INT, in.counts, 1, MPI_INT, tasks->context->ranks);
    columns_allocate(&tasks->gathered.arena, &in, ranks, levels);
    MPI_Datatype column;
    MPI_Type_contiguous(levels, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Alltoallv(out.columns, out.counts, out.starts, column, in.columns, in.counts, in.starts,
                  column, tasks->context->ranks);
    MPI_Type_free(&column);
    arena_free(&scratch);

    /* Ranks have their places in order, so that is the order in which the columns arrive. */
    range_t own = engine->functions->subdomain(engine, field, true).along[AXIS_I];
    const double **columns = tasks->gathered.columns =
        ARENA_NEW(&tasks->gathered.arena, const double *, range_count(own));
    for (int place = 0, arrived = 0; place < holding.whole.along[AXIS_I].end; place++)
        if (range_has(own, holding.numbering->order[place]))
            columns[holding.numbering->order[place] - own.begin] =
                in.columns + (ptrdiff_t)levels * arrived++;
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

void mesh_finish_copies(engine_t *engine, int field)
{
    (void)engine, (void)field;
}
