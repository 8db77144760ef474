#include "stencils/generator/workload.h"

enum { MOST_ROW_LOADS = 56 };

/* The totals for so many rows that are computed together. */
static workload_t measure(const generator_t *generator, int rows)
{
    arena_t *arena = generator->code.arena;
    body_t body = body_of((generator_t *)generator, kernel_main_nest(generator->kernel));
    body.rows = range_make(0, rows, 1);
    dag_t dag = body_dag(&body);
    workload_t work = {.rows = 1};
    int_list_t fields = {0}, rows_read = {0};
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        work.cost += operations[read->op].cost;
        if (read->op != OP_READ)
            continue;
        work.loads++;
        work.deep |= read->offset[AXIS_K] && !read->fixed_level;
        if (axes_have(read->axes, AXIS_I)) {
            list_include(arena, &fields, read->symbol);
            list_include(arena, &rows_read, read_key(read, AXIS_J));
        }
    }
    work.fields = fields.count;

    work.live_rows = fields.count + rows_read.count;
    return work;
}

workload_t workload_of(const generator_t *generator)
{
    workload_t work = measure(generator, 1);
    for (int rows = 2; rows <= 4 && axes_have(generator->kernel->axes, AXIS_J); rows *= 2) {
        workload_t more = measure(generator, rows);
        if (more.loads > MOST_ROW_LOADS || more.cost > MOST_ROW_COST)
            break;
        work.rows = rows;
        work.rows_cost = more.cost / rows;
        work.rows_pay = more.cost < 0.85 * rows * work.cost;
    }
    const loop_nest_t *nest = kernel_main_nest(generator->kernel);
    reuse_t reuse = reuse_find(generator->code.arena, generator->pool, nest, REUSE_PRICE);

    work.reuse_cost = reuse_cost(generator->pool, &reuse);
    work.reuse_pays = 2 * work.reuse_cost <= work.cost;
    FOR_EACH (buffer, reuse.buffers)
        work.buffer_rows += reuse_rows(buffer);
    return work;
}
