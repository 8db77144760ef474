/* What a kernel on a mesh finds once for all levels of an element: its neighbours, and the values
 * of fields without levels. */
#ifndef SUNDOG_STENCILS_GENERATOR_MESH_COLUMN_H
#define SUNDOG_STENCILS_GENERATOR_MESH_COLUMN_H

#include "stencils/generator/body.h"
#include "stencils/generator/mesh_reuse.h"

typedef struct column_value {
    const char *type, *name;
    const char *code; /* an element of an array */
    bool direct;      /* its index needs no other value */
} column_value_t;

typedef struct column {
    generator_t *generator;
    int_list_t paths;
    read_list_t reads;
    LIST(column_value_t) values; /* each after those that its code names */
} column_t;

column_t column_of(generator_t *generator, const loop_nest_t *nests, int count);

/* Adds the elements at which the layers are read. */
void column_add_buffers(column_t *column, const mesh_reuse_t *reuse);

/* Follows the opening of a block with a variable i. */
void column_declare(const column_t *column);

/* The body of a pass, with the column's values. A layer's are read at `buffer_place`. */
body_t column_body(const column_t *column, const loop_nest_t *nest);

/* The pass that computes a layer. */
loop_nest_t buffer_nest(const generator_t *generator, const mesh_reuse_buffer_t *buffer, box_t box);

/* The variable that points to the layer's column at the end of one of its paths. */
const char *buffer_place(const generator_t *generator, const mesh_reuse_buffer_t *buffer, int use);

/* Whether the levels of a column can be computed side by side, and are stored. */
bool levels_are_parallel(const kernel_t *kernel);

#endif
