/* Writing a graph of coordinates (cf/variable.h) to a new netCDF file. Each dimension and variable
 * is defined when it is first needed. It keeps its name if that is free, and the attributes that
 * refer to it get whatever name it has in the end. */
#ifndef SUNDOG_RUNTIME_IO_INPUT_GRAPH_WRITER_H
#define SUNDOG_RUNTIME_IO_INPUT_GRAPH_WRITER_H

#include "runtime/io/cf/variable.h"
#include "runtime/io/ncfile.h"
#include "stencils/region.h"

typedef struct substitute {
    const cf_variable_t *old, *new;
} substitute_t;

typedef LIST(substitute_t) substitutes_t;

/* The variable that stands for one, which is itself unless the list has another. */
const cf_variable_t *substitute_for(const substitutes_t *substitutes,
                                    const cf_variable_t *variable);

/* The part of each axis that a file has, as in sundog_output_options; {0} for all of it. */
typedef struct crop {
    int begin[AXIS_COUNT], end[AXIS_COUNT];
} crop_t;

/* The indices that are kept of a dimension along some axis, or along none. */
range_t crop_range(const crop_t *crop, int axis, int size);

typedef struct written_name {
    const void *thing; /* a dimension or a variable */
    const char *name;
    bool written; /* or only reserved */
} written_name_t;

/* It starts with its first four members. */
typedef struct graph_writer {
    ncfile_t *file;
    bool marks_are_removed; /* a name that is taken gets CF_MARK and a number, in place of "_2" */
    substitutes_t substitutes;
    crop_t crop;
    LIST(written_name_t) names;
} graph_writer_t;

/* Keeps a variable's name for it, so that others give way. */
void graph_reserve(graph_writer_t *writer, const cf_variable_t *variable);

/* These return the name in the file. A variable without values is the caller's to define. */
const char *graph_write_dimension(graph_writer_t *writer, const cf_dimension_t *dimension);
const char *graph_write_variable(graph_writer_t *writer, const cf_variable_t *variable);

/* Gives netCDF's variable `id` the attributes of one of the graph, and writes all that they name.
 */
void graph_write_attributes(graph_writer_t *writer, const cf_variable_t *variable, int id);

#endif
