/* Axes, and sets of grid points: strided ranges along one axis, and their products. */
#ifndef SUNDOG_STENCILS_REGION_H
#define SUNDOG_STENCILS_REGION_H

#include <stdbool.h>
#include <stdint.h>

enum { AXIS_I, AXIS_J, AXIS_K, AXIS_COUNT };

/* A set of axes has the bit 1 << axis for each. */
typedef unsigned axes_t;
enum { AXES_I = 1, AXES_J = 2, AXES_K = 4, AXES_HORIZONTAL = 3, AXES_ALL = 7 };

/* What lies at a location of its domain also has that location's bit, so a value that mixes
 * locations has several. On a mesh, i then runs over the cells, edges or vertices. */
enum { MOST_LOCATIONS = 3, AXES_FIRST_LOCATION = 8, AXES_LOCATIONS = 8 * 7 };

/* The axes of a field, but never those of an expression or a kernel, also have its placement: a bit
 * for each axis along which it is on faces, and AXES_PLACED if it is on cells along the others. See
 * domain.h. */
enum { AXES_FIRST_FACE = 64, AXES_FACES = 64 * 7, AXES_PLACED = 512, AXES_SETS = 1024 };

static inline axes_t axes_plain(axes_t axes)
{
    return axes & ~(axes_t)(AXES_FACES | AXES_PLACED);
}

/* The axes along which a field is on faces. */
static inline axes_t axes_on_faces(axes_t axes)
{
    return (axes & AXES_FACES) / AXES_FIRST_FACE;
}

static inline axes_t location_axes(int location)
{
    return AXES_HORIZONTAL | (axes_t)AXES_FIRST_LOCATION << location;
}

/* The first location among the axes, or -1. */
static inline int axes_location(axes_t axes)
{
    return __builtin_ffs((int)((axes & AXES_LOCATIONS) / AXES_FIRST_LOCATION)) - 1;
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

int greatest_common_divisor(int a, int b);

/* The remainder in 0..size-1. */
static inline int wrap_index(int index, int size)
{
    return index % size + (index % size < 0 ? size : 0);
}

/* The indices begin, begin + stride, ... up to and including end - 1. range_make gives each set one
 * form: the stride is 1 for fewer than two indices, and the empty range is {0, 0, 1}. */
typedef struct range {
    int begin, end, stride;
} range_t;

range_t range_make(int begin, int end, int stride); /* stride > 0 */
int range_count(range_t range);
bool range_has(range_t range, int index);
bool range_covers(range_t outer, range_t inner);
range_t range_intersect(range_t a, range_t b);
range_t range_shift(range_t range, int offset);

/* The indices between the ends of `range` from which a shift leaves an axis of this size. Even
 * without a shift, a range of faces may pass the last cell. */
range_t range_past_edge(range_t range, int offset, int size);

/* The smallest range of stride 1 that holds both. */
range_t range_hull(range_t a, range_t b);

typedef struct region {
    range_t along[AXIS_COUNT];
} region_t;

/* A box is a region whose strides are all 1. */
typedef region_t box_t;

box_t region_nothing(void);

/* The region for something that has only these axes: the one index 0 along the others. */
region_t region_project(region_t region, axes_t axes);

bool region_is_empty(region_t region);
int64_t region_count(region_t region);
bool region_has_point(const region_t *region, const int point[AXIS_COUNT]);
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
