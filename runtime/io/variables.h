/* How fields lie in netCDF files. A plain field or a whole family is one variable, whose dimensions
 * are the further axes and then k, j and i. */
#ifndef SUNDOG_RUNTIME_IO_VARIABLES_H
#define SUNDOG_RUNTIME_IO_VARIABLES_H

#include "stencils/program.h"

/* Here the further axes are numbered on from the grid's. */
enum { MOST_DIMENSIONS = AXIS_COUNT + MOST_EXTRA_DIMS };

/* The attribute and its text for a variable that is no field. CDO would take that for one on a grid
 * of its own, and many of its operators refuse a file with two grids. */
#define HIDDEN_FROM_CDO "cdi", "ignore"

typedef struct dimension {
    const char *name;
    int axis, size;
    int given_size; /* of a neighbourhood in the mesh's file, with slots that are never used; or 0
                     */
} dimension_t;

typedef struct stored {
    const program_t *program;
    const char *name;
    int first, count; /* its fields */
    sundog_type type;
    box_t whole;  /* of each */
    int location; /* on a mesh, whose one dimension takes the place of j and i; or -1 */
    int dimension_count;
    dimension_t dimensions[MOST_DIMENSIONS]; /* slowest first */
} stored_t;

typedef LIST(stored_t) stored_list_t;

/* Every declared field, each family once. */
stored_list_t stored_all(arena_t *arena, const program_t *program);

/* By the name of a field, a family or one of its members. Fails as program_find_field does. */
bool stored_find(const program_t *program, const char *name, stored_t *stored);

/* The indices along one of the dimensions that a box of one of the fields takes up. */
range_t stored_range(const stored_t *stored, int field, box_t box, int axis);

/* Whether a field stands for a neighbour that this element of the mesh lacks. Files hold anything
 * in such slots, and fields hold 0. */
bool stored_is_empty_slot(const program_t *program, int field, int element);

/* These give netCDF's status. A dimension is shared with earlier variables that have its name.
 * `leading` is the number of a dimension that comes before the others, or -1. */
int stored_define_dimension(int file, dimension_t dimension, int *number);
int stored_define(int file, const stored_t *stored, int leading, int *variable);

/* Gives a variable the attributes that the program describes. */
int stored_describe(int file, int variable, const program_t *program, const char *subject);

/* What every file of fields but a checkpoint says of its conventions and its domain, before any
 * field is defined; the most bytes that this takes; and what it says of each field. */
int stored_describe_file(int file, const program_t *program);
int64_t stored_description_bytes(const program_t *program);
int stored_describe_field(int file, int variable, const stored_t *stored);

/* The traits of the program, a line for each. */
const char *stored_model(arena_t *arena, const program_t *program);

int stored_put_text(int file, int variable, const char *attribute, const char *text);

#endif
