/* This folder holds what the CF conventions say of a netCDF variable, apart from any run:
 *
 *   attributes   its attributes in memory, and the axis that they stand for
 *   decoding     its packing and its missing values
 *   variable     its coordinates and all that they refer to, as a graph in memory
 *   alignment    the order in which it must be read to lie where other variables do
 *   atlas        the coordinates of all the inputs of a run
 *
 * The caller of a function that takes a netCDF id holds the netCDF lock. */
#ifndef SUNDOG_RUNTIME_IO_CF_ATTRIBUTES_H
#define SUNDOG_RUNTIME_IO_CF_ATTRIBUTES_H

#include <netcdf.h>

#include "stencils/field.h"
#include "support/units.h"

/* Extra dimension n has the axis AXIS_COUNT + n. */
enum { MOST_DIMENSIONS = AXIS_COUNT + MOST_EXTRA_DIMS };
enum { AXIS_NONE = -1, AXIS_TIME = MOST_DIMENSIONS };

typedef struct attribute {
    const char *name;
    nc_type type;
    const char *text; /* without blanks at its ends; NULL if it is numeric */
    number_list_t numbers;
} attribute_t;

typedef LIST(attribute_t) attributes_t;

static inline bool type_is_numeric(nc_type type)
{
    return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR;
}

static inline bool type_is_real(nc_type type)
{
    return type == NC_FLOAT || type == NC_DOUBLE;
}

/* Several strings become one text. Attributes of a file's own types are left out. */
attributes_t attributes_read(arena_t *arena, int netcdf, int variable);
attributes_t attributes_copy(arena_t *arena, const attributes_t *attributes);

/* These give NULL and "" for one that is absent. */
const attribute_t *attributes_find(const attributes_t *attributes, const char *name);
const char *attributes_text(const attributes_t *attributes, const char *name);

void attributes_set_text(arena_t *arena, attributes_t *attributes, const char *name,
                         const char *text);

/* Removes those whose names are among some that have spaces between them. */
void attributes_remove(attributes_t *attributes, const char *names);

/* What a coordinate runs along: AXIS_I, AXIS_J, AXIS_K, AXIS_TIME or AXIS_NONE. */
int attributes_axis(const attributes_t *attributes);

#endif
