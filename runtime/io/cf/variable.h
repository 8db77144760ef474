/* A variable with all that says where its values lie, as a graph in memory. It has dimensions, a
 * dimension may have a coordinate variable, and attributes such as `coordinates`, `bounds` and
 * `formula_terms` refer to further variables. Such references are edges of the graph, so whatever
 * is written from it is complete under any names. */
#ifndef SUNDOG_RUNTIME_IO_CF_VARIABLE_H
#define SUNDOG_RUNTIME_IO_CF_VARIABLE_H

#include "runtime/io/cf/attributes.h"

#define REFERRING_ATTRIBUTES                                                                       \
    "coordinates bounds grid_mapping formula_terms cell_measures ancillary_variables climatology " \
    "edges"

typedef struct cf_variable cf_variable_t;

typedef struct cf_dimension {
    const char *name;
    int size;
    cf_variable_t *coordinate; /* or NULL */

    /* The dimension of a field that it stands for. Others, such as the corners of cell bounds, have
     * AXIS_NONE and "". */
    int axis;
    const char *own_name;
    bool on_faces, periodic;

    const struct cf_dimension *same; /* an earlier one with the same points, or NULL */
} cf_dimension_t;

typedef struct cf_reference {
    const char *attribute;
    const char *key;    /* the word before it, such as "ps:"; or "" */
    const char *ending; /* ":" after the name of a grid mapping that has a list; or "" */
    const cf_variable_t *variable;
} cf_reference_t;

typedef LIST(cf_reference_t) cf_references_t;

struct cf_variable {
    const char *name;
    nc_type type;
    attributes_t attributes; /* but those that refer, and those that decoding has used up */
    LIST(cf_dimension_t *) dimensions;
    cf_references_t references;
    double *values; /* decoded, the last dimension fastest; NULL for a field */

    const cf_variable_t *same; /* an earlier one with the same points, or NULL */
};

typedef LIST(cf_variable_t *) cf_variables_t;

size_t cf_count(const cf_variable_t *variable);

/* These give NULL if there is none. */
cf_dimension_t *cf_dimension_along(const cf_variable_t *variable, int axis);
const cf_variable_t *cf_referred(const cf_variable_t *variable, const char *attribute);

/* Whether a variable runs along no dimension of fields that `whole` lacks. */
bool cf_fits(const cf_variable_t *variable, const cf_variable_t *whole);

/* AXIS_I for true longitudes, AXIS_J for true latitudes, and otherwise AXIS_NONE. */
int cf_geographic_axis(const char *name, const attributes_t *attributes);

bool cf_is_monotonic(const cf_variable_t *variable);

/* Turns an attribute's text into references, for which `find` gives the variables or NULL. A list
 * does without those that are not found, and a formula is dropped if it lacks one. */
typedef const cf_variable_t *(*cf_finder_t)(void *data, const char *attribute, const char *name);
void cf_refer(arena_t *arena, cf_variable_t *variable, const char *attribute, const char *text,
              cf_finder_t find, void *data);

/* Puts the values along a dimension in another order: index n gets what was at order[n]. */
void cf_permute(cf_variable_t *variable, const cf_dimension_t *dimension, const int *order);

#endif
