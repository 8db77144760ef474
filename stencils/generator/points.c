#include "stencils/generator/points.h"

#include "stencils/generator/mesh_column.h"

enum { THREADS = 64 };

launch_t generate_points(generator_t *generator)
{
    const statement_t *statement = generator->kernel->statements.items[0];
    int width = POINT_COLUMNS + statement->points->columns.count;
    generator->variant = (variant_t){.columns = THREADS, .threads = THREADS};
    generator->lane_axis = NO_LANES;
    add_comment(generator);
    generator->back_end->open_points(generator);
    EMIT("const int end = first + (int)table[first * %d + %d];", width, POINT_COUNT);
    EMIT("for (int n = first; n < end; n++) {");
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        EMIT("const int %c = (int)table[n * %d + %d];", axis_letter(axis), width, axis);
    for (int column = 0; column < statement->points->columns.count; column++)
        EMIT("const double uniform%d = table[n * %d + %d]; /* %s */",
             generator->kernel->uniforms.count + column, width, POINT_COLUMNS + column,
             statement->points->columns.items[column]);
    const loop_nest_t *nest = generator->kernel->nests.items;
    bool indirect = domain_is_indirect(generator->pool->domain, generator->kernel->axes);
    column_t column = indirect ? column_of(generator, nest, 1) : (column_t){.generator = generator};
    column_declare(&column);
    body_t body = column_body(&column, nest);
    const char *value = body_values(&body)[0];
    EMIT("%s = %s;",
         statement->target < 0 ? "samples[n]" : target_code(generator, statement->target, 0),
         value);
    close_blocks(generator, 0);
    return (launch_t){.threads = {THREADS, 1}, .tile = {THREADS, 1, 1}};
}
