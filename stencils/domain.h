/* The domain: where a program's fields live. It is a rectangular grid or an unstructured mesh, and
 * code that is not part of one kind asks these functions, never which kind it has.
 *
 * A domain has one or more sets of points. A field's `axes` pick its set: the axes that it has, and
 * perhaps a location, such as the edges of a mesh. So every question about points, here and in the
 * tables below, takes the axes of what it is about.
 *
 * Along an axis of n cells, a staggered field is on the faces: face m lies before cell m, and
 * unless the axis is periodic there are n + 1. If any field has that last face, so has the domain's
 * index space, in which kernels loop and arrays are laid out. Fields on cells and on faces can
 * therefore share a kernel. For one on cells, the index n is simply the first point past its edge.
 *
 * Each later folder adds what it alone knows, as one table with a row for each kind:
 *
 *   stencils/language/declare.h     the syntax of its fields and neighbours
 *   stencils/generator/back_end.h   the loops over its points
 *   halo/decomposition.h            its blocks, their neighbours and their halos
 *   explain/domains.h               its description in a plan
 *   runtime/io/conventions.h        its description in files
 *   runtime/tasks/engine/create.c   how a field goes in and out of its blocks */
#ifndef SUNDOG_STENCILS_DOMAIN_H
#define SUNDOG_STENCILS_DOMAIN_H

#include "stencils/region.h"
#include "support/text.h"

typedef enum { DOMAIN_GRID, DOMAIN_MESH, DOMAIN_KIND_COUNT } domain_kind_t;

/* A set of points that has horizontal sizes of its own. */
typedef struct domain_location {
    const char *singular, *plural;
    int size[2];
} domain_location_t;

/* One that starts as {.axes = ..., .size = ...} is a grid. */
typedef struct domain {
    axes_t axes;          /* i and j, and perhaps k */
    int size[AXIS_COUNT]; /* the largest of any location; 1 along k if there is no such axis */
    bool periodic[AXIS_COUNT];
    axes_t staggered; /* along which `size` counts a last face, after the cells */
    axes_t resizable; /* along which code must serve other sizes too; see graph/resizable.h */

    domain_kind_t kind;
    domain_location_t locations[MOST_LOCATIONS];

    /* Along these axes points have no order, and their neighbours are found in tables. Along the
     * others a neighbour is at a shift of the index. */
    axes_t indirect;
    struct connectivity *connectivity; /* those tables, if there are any */
} domain_t;

/* ---- Points ---- */

/* The location of something that has these axes, or NULL if it has none. */
static inline const domain_location_t *domain_location(const domain_t *domain, axes_t axes)
{
    return axes & AXES_LOCATIONS ? &domain->locations[axes_location(axes)] : NULL;
}

/* The size of an axis as the program declares it. */
static inline int domain_cells(const domain_t *domain, int axis)
{
    return domain->size[axis] - axes_have(domain->staggered, axis);
}

/* The axes of a field that is on faces along `faces`, and on cells along its other axes. */
static inline axes_t domain_place(const domain_t *domain, axes_t axes, axes_t faces)
{
    return axes_plain(axes) | (faces & axes & AXES_ALL) * AXES_FIRST_FACE |
           (axes & domain->staggered ? AXES_PLACED : 0);
}

/* Its size along an axis: 1 if it lacks that one. Without a placement it fills the index space. */
static inline int domain_size(const domain_t *domain, axes_t axes, int axis)
{
    bool own = axis != AXIS_K && axes & AXES_LOCATIONS;
    const int *size = own ? domain_location(domain, axes)->size : domain->size;
    axes_t on_cells = axes & AXES_PLACED ? ~axes_on_faces(axes) : 0;
    return axes_have(axes, axis) ? size[axis] - axes_have(domain->staggered & on_cells, axis) : 1;
}

/* All its points, with the one index 0 along the axes that it lacks. */
box_t domain_points(const domain_t *domain, axes_t axes);

/* Adds one of them in words, such as "i = 3, k = 0" or "edge 17, k = 0". Unless `numbered`, an
 * element is just "some edge". */
void domain_name_point(text_t *text, const domain_t *domain, axes_t axes,
                       const int index[AXIS_COUNT], bool numbered);

/* ---- Neighbours ---- */

static inline bool domain_is_indirect(const domain_t *domain, axes_t axes)
{
    return axes & domain->indirect;
}

/* How far a read goes in the horizontal, in steps from neighbour to neighbour. */
int domain_distance(const domain_t *domain, const int offset[AXIS_COUNT], int path);

/* ---- What not every kind has ---- */

typedef enum domain_feature {
    FEATURE_PERIODIC,
    FEATURE_TIME_BLOCKS,
    FEATURE_SPECULATION,
    FEATURE_GIVEN_SUBDOMAINS,
    FEATURE_WEIGHTS,
    FEATURE_HOST_ARRAYS, /* for kernels to compute in; copies are always possible */
    FEATURE_AOT,
    FEATURE_COUNT
} domain_feature_t;

/* NULL if the domain has the feature; or else the message for a user who asks for it. */
const char *domain_lacks(const domain_t *domain, domain_feature_t feature);

/* Fails with that message, as a wrong call. */
bool domain_require(const domain_t *domain, domain_feature_t feature);

#endif
