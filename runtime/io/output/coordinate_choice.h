/* The state in which a file's coordinates are chosen, by the rules of coordinates.h. Each field
 * that the file needs is placed: it becomes a variable of the atlas's graph, with dimensions
 * (coordinate_dimensions.c) and with references to other variables (coordinate_references.c). */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_COORDINATE_CHOICE_H
#define SUNDOG_RUNTIME_IO_OUTPUT_COORDINATE_CHOICE_H

#include "runtime/io/output/coordinates.h"

/* A field of the program, as a variable of the graph. */
typedef struct node {
    ncvar_t stored;
    const site_t *site; /* whose points it has, or NULL */
    bool implied;       /* see coordinate_field_is_implied */
    double *values;     /* if it is a coordinate that never changes */
    bool wanted;        /* in the file */

    cf_variable_t *variable;   /* NULL until it has been placed */
    cf_dimension_t *dimension; /* that it is the coordinate variable of, or NULL */
} node_t;

struct file_coordinates {
    arena_t *arena;
    const inputs_t *inputs;
    bool numbered;
    LIST(node_t) nodes;  /* all the program's fields, and then the components that are asked for */
    int_list_t recorded; /* the nodes that the caller writes, in its order */
    LIST(cf_dimension_t *) plain; /* the dimensions without any coordinate but their indices */
    substitutes_t substitutes;
    LIST(const cf_variable_t *) reached;
};

typedef file_coordinates_t chooser_t;

/* ---- coordinate_dimensions.c ---- */

/* By the name of a field; or NULL. */
node_t *chooser_node(const chooser_t *chooser, const char *name);
attributes_t chooser_descriptions(const chooser_t *chooser, const node_t *node);

/* The dimension of a variable that stands for one of a field's, or NULL. */
cf_dimension_t *chooser_counterpart(const cf_variable_t *variable, const dimension_t *own);

/* The first input for which `lends` holds: by preference one that is aligned, and on the centres of
 * the cells along `axes`. NULL if there is none. */
typedef bool (*lends_t)(const site_t *site, const void *wish);
const site_t *chooser_lender(const chooser_t *chooser, axes_t axes, lends_t lends,
                             const void *wish);

/* A constant may serve fields on different dimensions, and is then copied for each. */
cf_variable_t *chooser_fit(const chooser_t *chooser, cf_variable_t *constant,
                           const cf_variable_t *user);

cf_dimension_t *chooser_dimension(chooser_t *chooser, node_t *node, const dimension_t *own);

/* ---- coordinate_references.c ---- */

/* Makes a field a variable of the graph, once. A constant takes the dimensions of the `user` that
 * first refers to it, if there is one. */
cf_variable_t *chooser_place(chooser_t *chooser, node_t *node, const cf_variable_t *user,
                             bool as_bounds);

#endif
