/* The atlas holds the coordinates of all that a run has read, in the order of the run's own axes. A
 * new input is aligned with it, and outputs and checkpoints are written from it, so no input file
 * is needed again. Each coordinate is held once, however many inputs have it. */
#ifndef SUNDOG_RUNTIME_IO_CF_ATLAS_H
#define SUNDOG_RUNTIME_IO_CF_ATLAS_H

#include "runtime/io/cf/variable.h"

/* Where the values of one field lie. */
typedef struct site {
    const char *field, *origin; /* the program's name for it, and where it came from in words */
    const char *path;           /* of its file; "" if the program computes these coordinates */
    cf_variable_t variable;     /* under its name in that file */
    bool apart;                 /* it was not aligned, so nothing is compared with it */
    int shift;                  /* the index along i in its file of the field's first point */
} site_t;

/* It starts as {0}. The oldest sites come first, and a field's latest is its own. */
typedef struct atlas {
    arena_t arena;
    LIST(site_t) sites;
    LIST(cf_dimension_t *) dimensions;
    cf_variables_t variables;
} atlas_t;

/* Copies a site into the atlas, with those of its coordinates that are new. */
void atlas_add(atlas_t *atlas, const site_t *site);

/* The site of the input that a field, or its whole field array, was last read from; or NULL. */
const site_t *atlas_find(const atlas_t *atlas, const char *field);

#endif
