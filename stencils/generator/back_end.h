/* A back end writes kernels for one target and one way of finding neighbours: by a shift of the
 * index, as on a grid, or through tables, as on a mesh. Shared code calls the back end that
 * generator_select has chosen, and does not ask which it is. The table of back ends is in
 * generator.c, and its functions are declared here, so that nothing in this folder includes a
 * header of cpu/ or gpu/. */
#ifndef SUNDOG_STENCILS_GENERATOR_BACK_END_H
#define SUNDOG_STENCILS_GENERATOR_BACK_END_H

#include "stencils/generator/generator.h"

/* Adds the variants that are worth a trial, the default first. */
typedef void list_variants_t(arena_t *arena, const generator_t *generator,
                             variant_list_t *variants);

/* Adds the kernel's function with its loops, and may leave blocks open. */
typedef launch_t write_loops_t(generator_t *generator);

/* Opens the function of a point statement, and in it a block for the row `first` of its table. */
typedef void open_points_t(generator_t *generator);

/* The position of the current point, or of the end of a path, in a field's array. It may name
 * variables, which a declare_positions_t declares. */
typedef const char *position_t(const generator_t *generator, int field, int path);
typedef void declare_positions_t(generator_t *generator, const int_list_t *fields);

/* The index that an OP_INDEX or OP_INSIDE stands for, as an int or a vector of them. */
typedef const char *index_leaf_t(const generator_t *generator, const expr_t *leaf, bool vector);

typedef struct back_end {
    int lane_axis;
    list_variants_t *list_variants;
    write_loops_t *write_loops;
    open_points_t *open_points;
    position_t *position;
    declare_positions_t *declare_positions;
    index_leaf_t *index_leaf;
} back_end_t;

list_variants_t cpu_grid_variants, cpu_mesh_variants, gpu_grid_variants, gpu_mesh_variants;
write_loops_t cpu_grid_loops, cpu_mesh_loops, gpu_grid_loops, gpu_mesh_loops;
write_loops_t gpu_scalars_alone;
open_points_t cpu_open_points, gpu_open_points;
position_t grid_position, mesh_position;
declare_positions_t grid_declare_positions, mesh_declare_positions;
index_leaf_t grid_index, mesh_index;

#endif
