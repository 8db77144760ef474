/* What both back ends for meshes share. A kernel there takes one element's column at a time. Before
 * the loop over its levels it looks up the neighbours, and loads the fields without levels. */
#ifndef SUNDOG_STENCILS_GENERATOR_MESH_COLUMN_H
#define SUNDOG_STENCILS_GENERATOR_MESH_COLUMN_H

#include "stencils/generator/body.h"
#include "stencils/generator/mesh.h"
#include "stencils/generator/reuse.h"

typedef struct mesh_reuse_buffer {
    int symbol;          /* of its reads, which have one of the paths */
    const expr_t *value; /* at the element that they end on */
    int_list_t paths;
} mesh_reuse_buffer_t;

typedef struct mesh_reuse {
    LIST(mesh_reuse_buffer_t) buffers; /* none reads another */
    loop_nest_t nest;
} mesh_reuse_t;

/* `price` is as for reuse_find. */
mesh_reuse_t mesh_reuse_find(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price);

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

/* Adds the elements at which the reuse buffers are read. */
void column_add_buffers(column_t *column, const mesh_reuse_t *reuse);

/* Follows the opening of a block with a variable i. */
void column_declare(const column_t *column);

/* The body of a nest, with the column's values. Reuse buffers are read at `buffer_place`. */
body_t column_body(const column_t *column, const loop_nest_t *nest);

/* The loop nest that fills a reuse buffer. */
loop_nest_t buffer_nest(const generator_t *generator, const mesh_reuse_buffer_t *buffer, box_t box);

/* The variable that points to the buffer's column at the end of one of its paths. */
const char *buffer_place(const generator_t *generator, const mesh_reuse_buffer_t *buffer, int use);

/* Whether the levels of a column can be computed side by side, and are stored. */
bool levels_are_parallel(const kernel_t *kernel);

#endif
