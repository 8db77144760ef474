/* Axes, and sets of grid points: strided ranges along one axis, and their products. */
#ifndef SUNDOG_STENCILS_REGION_H
#define SUNDOG_STENCILS_REGION_H

#include <stdbool.h>
#include <stdint.h>

enum { AXIS_I, AXIS_J, AXIS_K, AXIS_COUNT };

/* A set of axes has the bit 1 << axis for each. */
typedef unsigned axes_t;
enum { AXES_I = 1, AXES_J = 2, AXES_K = 4, AXES_HORIZONTAL = 3, AXES_ALL = 7 };

/* On a mesh, i runs over the cells, the edges or the vertices, and j has one index. What has them
 * also has the bit of its location, so a value that mixes locations has several. */
enum { AXES_CELLS = 8, AXES_EDGES = 16, AXES_VERTICES = 32, AXES_LOCATIONS = 56, AXES_SETS = 64 };

static inline axes_t location_axes(int location)
{
    return AXES_HORIZONTAL | (axes_t)AXES_CELLS << location;
}

/* The first location among the axes, numbered as in mesh/mesh.h; or -1. */
static inline int axes_location(axes_t axes)
{
    return __builtin_ffs((int)((axes & AXES_LOCATIONS) / AXES_CELLS)) - 1;
}

/* Visits the axes of a set, in ascending order. */
#define FOR_EACH_AXIS(axis, axes)                                                                  \
    for (int left_ = (int)(axes), axis; (axis = __builtin_ffs(left_) - 1) >= 0; left_ &= left_ - 1)

static inline bool axes_have(axes_t axes, int axis)
{
    return (axes >> axis) & 1U;
}

static inline char axis_letter(int axis)
{
    return "ijk"[axis];
}

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

/* The remainder in 0..size-1. */
static inline int wrap_index(int index, int size)
{
    return index % size + (index % size < 0 ? size : 0);
}

typedef struct grid {
    axes_t axes;          /* i and j, and perhaps k */
    int size[AXIS_COUNT]; /* 1 along k on a grid without it */
    bool periodic[AXIS_COUNT];
    axes_t resizable; /* along which code must serve other sizes too; see graph/resizable.h */

    /* On a mesh, the size along i is the largest of the counts of elements. */
    struct connectivity *connectivity; /* NULL on a rectangular grid */
    int elements[3];
} grid_t;

/* The size along an axis of something that has these axes: 1 if it lacks that one. */
static inline int grid_size(const grid_t *grid, axes_t axes, int axis)
{
    if (!axes_have(axes, axis))
        return 1;
    bool located = axis == AXIS_I && axes & AXES_LOCATIONS;
    return located ? grid->elements[axes_location(axes)] : grid->size[axis];
}

/* The indices begin, begin + stride, ... up to and including end - 1. Each set has one form, which
 * range_make gives: the stride is 1 for fewer than two indices, and the empty range is {0, 0, 1}.
 */
typedef struct range {
    int begin, end, stride;
} range_t;

range_t range_make(int begin, int end, int stride); /* stride > 0 */
int range_count(range_t range);
bool range_has(range_t range, int index);
bool range_covers(range_t outer, range_t inner);
range_t range_intersect(range_t a, range_t b);
range_t range_shift(range_t range, int offset);

/* The indices between the ends of `range` from which a shift leaves an axis of this size. */
range_t range_past_edge(range_t range, int offset, int size);

/* The smallest range of stride 1 that holds both. */
range_t range_hull(range_t a, range_t b);

typedef struct region {
    range_t along[AXIS_COUNT];
} region_t;

/* A box is a region whose strides are all 1. */
typedef region_t box_t;

/* Every point of something that has these axes: the one index 0 along the others. */
box_t region_whole(const grid_t *grid, axes_t axes);
box_t region_nothing(void);

/* The region for something that has only these axes: the one index 0 along the others. */
region_t region_project(region_t region, axes_t axes);

bool region_is_empty(region_t region);
int64_t region_count(region_t region);
bool region_covers(region_t outer, region_t inner);
region_t region_intersect(region_t a, region_t b);
box_t region_hull(region_t a, region_t b);

/* Visits the rows of a box, j fastest. */
#define FOR_EACH_ROW(j, k, box)                                                                    \
    for (int k = (box).along[AXIS_K].begin; k < (box).along[AXIS_K].end; k++)                      \
        for (int j = (box).along[AXIS_J].begin; j < (box).along[AXIS_J].end; j++)

/* Where a point lies in an array that holds just this box, i fastest. */
int64_t box_position(box_t box, int i, int j, int k);

/* Copies `part` between two such arrays. */
void box_copy(double *to, box_t to_box, const double *from, box_t from_box, box_t part);

#endif
