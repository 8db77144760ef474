/* Comparing two horizontal grids of which at least one is curvilinear, so that its coordinates have
 * two dimensions. Points are compared as positions in space, which spares longitudes and the poles
 * any special case. One grid may be the other reversed along i or j, or rotated along i. */
#ifndef SUNDOG_RUNTIME_IO_CF_SURFACE_H
#define SUNDOG_RUNTIME_IO_CF_SURFACE_H

#include "runtime/io/cf/line.h"

typedef struct surface {
    const cf_variable_t *coordinates[2]; /* longitudes and latitudes, or else x and y */
    const cf_dimension_t *dimensions[2]; /* along i and j */
    bool on_sphere, curvilinear;
    bool flattened;       /* a sphere is taken as a plane of longitudes and latitudes */
    double factors[2];    /* that give radians or metres */
    size_t strides[2][2]; /* of each coordinate, along i and j */
} surface_t;

/* False unless the field has two dimensions and two such coordinates. */
bool surface_find(const cf_variable_t *field, surface_t *surface);

/* As line_compare, with an order along each of i and j. */
relation_t surface_compare(const surface_t *old, const surface_t *new, const int_list_t *shifts,
                           int *const orders[2]);

#endif
