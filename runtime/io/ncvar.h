/* How fields are stored in netCDF files. A plain field or a whole field array is one variable. Its
 * dimensions are the extra dimensions, and then k, j and i as conventions.h names them. */
#ifndef SUNDOG_RUNTIME_IO_NCVAR_H
#define SUNDOG_RUNTIME_IO_NCVAR_H

#include "runtime/io/cf/attributes.h"
#include "runtime/io/conventions.h"

typedef struct dimension {
    const char *name;
    int axis, size;       /* extra dimension n has the axis AXIS_COUNT + n */
    const table_t *table; /* whose slots it runs over, or NULL */
    bool is_subset;       /* a file may have more, from which its points are picked by name */
} dimension_t;

/* A plain field, a field array or one component, as a variable. */
typedef struct ncvar {
    const program_t *program;
    const char *name;
    int first, count; /* its fields */
    sundog_type type;
    axes_t axes;
    box_t whole; /* the points of each field */
    int dimension_count;
    dimension_t dimensions[MOST_DIMENSIONS]; /* slowest first */
} ncvar_t;

typedef LIST(ncvar_t) ncvar_list_t;

/* Every declared field, with each field array once. */
ncvar_list_t ncvar_all(arena_t *arena, const program_t *program);

/* By the name of a field, a field array or a component. Fails as program_find_field does. */
bool ncvar_find(const program_t *program, const char *name, ncvar_t *stored);

/* The indices that a box of one of the fields takes up along the dimension with this axis. */
range_t ncvar_range(const ncvar_t *stored, int field, box_t box, int axis);

/* Whether a component stands for a neighbour that this element lacks. Files may hold anything in
 * such slots, and fields hold 0. */
bool ncvar_is_empty_slot(const program_t *program, int field, int element);

/* Whether inputs say anything of this dimension; a mesh has its own coordinates and its own order.
 */
bool dimension_is_free(const ncvar_t *stored, const dimension_t *own);

nc_type ncvar_type(const ncvar_t *stored);

/* Whether a section of the program may write one of its fields. */
bool ncvar_is_written(const ncvar_t *stored, section_t section);

/* Returns the variable's id. `leading` is a dimension that comes before its own, or -1. */
int ncvar_define(ncfile_t *file, const ncvar_t *stored, int leading);

/* The attributes of the program's `describe` statements on a field, or on "time". */
attributes_t ncvar_descriptions(arena_t *arena, const program_t *program, const char *subject);

/* Gives those to a variable; but not the ones that name other variables (see coordinates.h). */
void ncvar_describe(ncfile_t *file, int variable, const program_t *program, const char *subject);

/* These write the metadata of --write and --output: first the conventions, the model and its
 * domain, and later the attributes of each field. */
void ncvar_describe_file(ncfile_t *file, const program_t *program);
void ncvar_describe_field(ncfile_t *file, int variable, const ncvar_t *stored);

/* The declared scalar called `time`, which gives the times of output records; or -1. */
int ncvar_time_scalar(const program_t *program);

/* The model signature, with a line for each entry. Files keep it in the attribute "model". */
const char *ncvar_signature(arena_t *arena, const program_t *program);

/* ---- Tiles: a field moves in pieces, so that buffers stay small ---- */

/* Steps through the tiles of a box, i fastest, from a `tile` that starts as region_nothing(). Those
 * at the far edges may be smaller than `shape`. False after the last. */
bool tile_next(box_t whole, const int shape[AXIS_COUNT], box_t *tile);

/* The same for slabs: tiles of at most so many points, each contiguous in an array of the box. */
bool slab_next(box_t whole, int most_points, box_t *slab);

#endif
