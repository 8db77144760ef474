/* Loading the graph of a field's coordinates (variable.h) from a netCDF file. A coordinate that is
 * absent, empty or of no use to the field is left out, as it would be by other readers. */
#ifndef SUNDOG_RUNTIME_IO_CF_LOAD_H
#define SUNDOG_RUNTIME_IO_CF_LOAD_H

#include "runtime/io/cf/groups.h"
#include "runtime/io/cf/variable.h"

/* What becomes of a dimension of the file. */
typedef struct cf_binding {
    int id;
    cf_dimension_t *dimension; /* or NULL, if only `index` is taken */
    size_t index;

    /* If `count` is not 0, the dimension has just so many values of the file, from `index` on, as
     * its points from `lead` on. Its other points get coordinates by extrapolation. */
    size_t count;
    ptrdiff_t stride;
    int lead;

    bool barred; /* nothing that runs along it is loaded */
    bool moves;  /* forcing goes on along it, so what is loaded at `index` does not stay true */
} cf_binding_t;

/* It starts with its first three members and the bindings of the field's dimensions. */
typedef struct cf_loader {
    arena_t *arena;
    int netcdf; /* the group of the field */
    const char *path;
    LIST(cf_binding_t) bindings;
    bool marked;             /* names may end in CF_MARK and a number, which are no part of them */
    cf_variables_t loaded;   /* all but the field */
    LIST(cf_place_t) places; /* of those */
    bool failed;
} cf_loader_t;

#define CF_MARK "@"

/* Gives `field`, which has its dimensions, the attributes and coordinates of this variable. */
bool cf_load(cf_loader_t *loader, int variable, cf_variable_t *field);

#endif
