#include "runtime/tasks/mesh.h"

#include "runtime/tasks/arrays.h"

bool elements_share_out(tasks_t *tasks, const mesh_t *mesh)
{
    sundog_context *context = tasks->context;
    int *ranks = context->rank ? ARENA_NEW(&tasks->arena, int, mesh->count[CELLS])
                               : mesh_cell_ranks(&tasks->arena, mesh, context->rank_count);
    if (!context_agree(context, ranks))
        return false;
    MPI_Bcast(ranks, mesh->count[CELLS], MPI_INT, 0, context->ranks);
    tasks->plan.cell_ranks = ranks;
    return true;
}

void elements_fill_tables(tasks_t *tasks)
{
    FOR_EACH (block, tasks->blocks) {
        starpu_data_handle_t tables = *array_of(tasks, block, tasks->plan.graph->tables);
        mesh_blocks_fill_tables(tasks->plan.mesh_blocks, block->number,
                                buffer_acquire(tables, STARPU_W));
        starpu_data_release(tables);
    }
}

/* ---- The host's access ---- */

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
    return (holding_t){field, &plan->mesh_blocks->partition->of[axes_location(field->axes)],
                       &plan->storage.of[field->axes],
                       domain_points(plan->mesh_blocks->domain, field->axes)};
}

static int64_t position_of(const holding_t *holding, int index, int level)
{
    return holding->shape->origin + index * holding->shape->stride[AXIS_I] + level;
}

/* The rank that gives an element out. */
static int giver_of(const tasks_t *tasks, const holding_t *holding, int element)
{
    return (int)((((int64_t)element + 1) * tasks->context->rank_count - 1) /
                 holding->whole.along[AXIS_I].end);
}

box_t elements_share(const tasks_t *tasks, int field, bool once)
{
    box_t subdomain = holding_of(tasks, field).whole;
    int64_t count = subdomain.along[AXIS_I].end, rank = tasks->context->rank;
    if (once)
        subdomain.along[AXIS_I] =
            range_make((int)(count * rank / tasks->context->rank_count),
                       (int)(count * (rank + 1) / tasks->context->rank_count), 1);
    return region_is_empty(subdomain) ? region_nothing() : subdomain;
}

void elements_copy_in(tasks_t *tasks, int field, box_t box, const double *values)
{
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
typedef struct deal {
    int *counts, *starts;
    double *columns;
} deal_t;

static void deal_start(arena_t *arena, deal_t *deal, int ranks, int levels)
{
    deal->starts = ARENA_NEW(arena, int, ranks + 1);
    for (int rank = 0; rank < ranks; rank++)
        deal->starts[rank + 1] = deal->starts[rank] + deal->counts[rank];
    deal->columns = ARENA_NEW(arena, double, (size_t)deal->starts[ranks] * (size_t)levels);
}

static deal_t deal_out(arena_t *arena, tasks_t *tasks, int field)
{
    holding_t holding = holding_of(tasks, field);
    const int *order = holding.numbering->order;
    int ranks = tasks->context->rank_count, levels = holding.whole.along[AXIS_K].end;
    deal_t deal = {.counts = ARENA_NEW(arena, int, ranks)};
    FOR_EACH (block, tasks->blocks) {
        const int *start = &holding.numbering->start[block->number];
        for (int place = start[0]; place < start[1]; place++)
            deal.counts[giver_of(tasks, &holding, order[place])]++;
    }
    deal_start(arena, &deal, ranks, levels);
    int *next = arena_copy(arena, deal.starts, sizeof(int) * (size_t)ranks);
    FOR_EACH (block, tasks->blocks) {
        const void *array = buffer_acquire(*array_of(tasks, block, field), STARPU_R);
        const int *start = &holding.numbering->start[block->number];
        for (int place = start[0]; place < start[1]; place++) {
            double *column =
                deal.columns + (ptrdiff_t)levels * next[giver_of(tasks, &holding, order[place])]++;
            for (int k = 0; k < levels; k++)
                column[k] = element_load(holding.field->type, array,
                                         position_of(&holding, place - start[0], k));
        }
        starpu_data_release(*array_of(tasks, block, field));
    }
    return deal;
}

void elements_gather(engine_t *engine, int field)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (!is_on_elements(tasks, field))
        return;
    holding_t holding = holding_of(tasks, field);
    int ranks = tasks->context->rank_count, levels = holding.whole.along[AXIS_K].end;
    arena_t scratch = {0};
    arena_free(&tasks->gathered.arena);
    deal_t out = deal_out(&scratch, tasks, field), in = {.counts = ARENA_NEW(&scratch, int, ranks)};
    MPI_Alltoall(out.counts, 1, MPI_INT, in.counts, 1, MPI_INT, tasks->context->ranks);
    deal_start(&tasks->gathered.arena, &in, ranks, levels);
    MPI_Datatype column;
    MPI_Type_contiguous(levels, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Alltoallv(out.columns, out.counts, out.starts, column, in.columns, in.counts, in.starts,
                  column, tasks->context->ranks);
    MPI_Type_free(&column);
    arena_free(&scratch);

    /* Ranks have their places in order, so that is the order in which the columns arrive. */
    range_t own = elements_share(tasks, field, true).along[AXIS_I];
    const double **columns = tasks->gathered.columns =
        ARENA_NEW(&tasks->gathered.arena, const double *, range_count(own));
    for (int place = 0, arrived = 0; place < holding.whole.along[AXIS_I].end; place++)
        if (range_has(own, holding.numbering->order[place]))
            columns[holding.numbering->order[place] - own.begin] =
                in.columns + (ptrdiff_t)levels * arrived++;
}

void elements_copy_out(tasks_t *tasks, int field, box_t box, double *values)
{
    int first = elements_share(tasks, field, true).along[AXIS_I].begin;
    FOR_EACH_ROW (j, k, box)
        for (int i = box.along[AXIS_I].begin; i < box.along[AXIS_I].end; i++)
            *values++ = tasks->gathered.columns[i - first][k];
}
