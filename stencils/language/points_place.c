/* Where listed points are: the forms in which a position is given, and the indices and weights that
 * follow from it. */
#include <math.h>
#include <string.h>

#include "mesh/locate.h"
#include "stencils/language/declare.h"

/* An index that is computed, such as 0.3 / 0.1, may miss a whole number by its rounding. */
static const double ROUNDING = 1e-9;

static const double DEGREE = M_PI / 180;

/* ---- Forms ---- */

static const char *const NAMES[POINT_FORM_COUNT][2] = {[BY_INDICES] = {"i", "j"},
                                                       [BY_CELL] = {"cell"},
                                                       [BY_ANGLES] = {"lon", "lat"},
                                                       [BY_X_AND_Y] = {"x", "y"}};

int point_forms(const checker_t *checker, point_form_t forms[MOST_POINT_FORMS])
{
    const mesh_t *mesh = checker->program->mesh;
    forms[0] = mesh ? BY_CELL : BY_INDICES;
    forms[1] = mesh && mesh->planar ? BY_X_AND_Y : BY_ANGLES;
    return mesh ? 2 : 1;
}

int point_horizontal_count(const point_list_t *list)
{
    return NAMES[list->form][1] ? 2 : 1;
}

static int position_count(const checker_t *checker, const point_list_t *list)
{
    return point_horizontal_count(list) + axes_have(checker->domain->axes, AXIS_K);
}

int point_number_count(const checker_t *checker, const point_list_t *list)
{
    return position_count(checker, list) + list->declared_columns;
}

const char *point_number_name(const checker_t *checker, const point_list_t *list, int number)
{
    int column = number - position_count(checker, list);
    if (column >= 0)
        return list->columns.items[column];
    return number < point_horizontal_count(list) ? NAMES[list->form][number] : "k";
}

const char *point_number_names(checker_t *checker, const point_list_t *list)
{
    text_t names = {.arena = &checker->arena};
    for (int n = 0; n < point_number_count(checker, list); n++)
        text_add(&names, "%s%s", n ? ", " : "", point_number_name(checker, list, n));
    return text_string(&names);
}

/* ---- One point ---- */

static double position_on_axis(checker_t *checker, location_t at, double index, int axis)
{
    int size = checker->domain->size[axis];
    index = fabs(index - round(index)) <= ROUNDING ? round(index) + 0.0 : index;
    if (checker->domain->periodic[axis] && index > -1 && index < size)
        return index < 0 ? fmod(index + size, size) : index;
    if (!(index >= 0 && index <= size - 1))
        refuse(checker, at, "this point is outside the %s: %c is %.15g, and runs from 0 to %d",
               checker->program->mesh ? "mesh" : "grid", axis_letter(axis), index, size - 1);
    return index;
}

static void check_cell(checker_t *checker, location_t at, double cell)
{
    const mesh_t *mesh = checker->program->mesh;
    if (cell != floor(cell) || cell < 0 || cell >= mesh->count[CELLS])
        refuse(checker, at,
               "%.15g is not the number of a cell: those are whole, and run from 0 to %d. A point "
               "can also be given by %s%s",
               cell, mesh->count[CELLS] - 1, mesh->planar ? "x and y" : "longitude and latitude",
               axes_have(checker->domain->axes, AXIS_K) ? ", and then its level" : "");
}

static void check_coordinates(checker_t *checker, location_t at, point_form_t form,
                              const double *numbers)
{
    if (form == BY_ANGLES ? !(fabs(numbers[0]) <= 360 && fabs(numbers[1]) <= 90)
                          : !isfinite(numbers[0] + numbers[1]))
        refuse(checker, at, "(%.15g, %.15g) is not %s", numbers[0], numbers[1],
               form == BY_ANGLES ? "a longitude and then a latitude, in degrees" : "a point");
}

void add_point(checker_t *checker, point_list_t *list, const char *name, const double *numbers,
               const location_t *places)
{
    arena_t *arena = &checker->program->arena;
    if (strlen(name) > LIMIT_NAME_LENGTH)
        refuse(checker, places[0], "the name of this point is too long: the limit is %d bytes",
               LIMIT_NAME_LENGTH);
    int horizontal = point_horizontal_count(list), count = position_count(checker, list);
    point_t point = {.name = *name ? arena_format(arena, "%s", name)
                                   : arena_format(arena, "%d", list->points.count + 1),
                     .values = arena_copy(arena, numbers + count,
                                          sizeof(double) * (size_t)list->declared_columns),
                     .origin = list->points.count,
                     .at = places[0]};
    if (list->form == BY_CELL)
        check_cell(checker, places[0], numbers[0]);
    else if (list->form != BY_INDICES)
        check_coordinates(checker, places[0], list->form, numbers);
    for (int n = 0; n < count; n++) {
        int axis = n < horizontal ? n : AXIS_K;
        point.position[axis] = numbers[n];
        if (axis != AXIS_K && list->form > BY_CELL)
            continue;
        point.position[axis] = position_on_axis(checker, places[n], numbers[n], axis);
        point.index[axis] = (int)point.position[axis];
        list->between |= (axes_t)(point.index[axis] != point.position[axis]) << axis;
    }
    LIST_PUSH(arena, list->points, point);
}

/* ---- Finding cells ---- */

static _Noreturn void refuse_outside(checker_t *checker, const surface_t *surface,
                                     const point_t *point, vector_t place)
{
    const mesh_t *mesh = surface->mesh;
    int cell = surface_nearest_cell(surface, place);
    double unit = mesh->planar ? 1 : DEGREE;
    refuse(checker, point->at,
           "the point '%s' at (%.10g, %.10g) is outside mesh '%s'. The nearest cell is number %d, "
           "whose centre is at (%.10g, %.10g)",
           point->name, point->position[0], point->position[1], mesh->name, cell,
           surface_position(surface, CELLS, cell, 0) / unit,
           surface_position(surface, CELLS, cell, 1) / unit);
}

static void find_cells(checker_t *checker, point_list_t *list)
{
    const mesh_t *mesh = checker->program->mesh;
    arena_t *scratch = &checker->scratch;
    const point_t *first = list->points.items;
    if (!mesh->longitude[VERTICES])
        refuse(checker, first->at,
               "mesh '%s' has no coordinates, so give each point the number of its cell",
               mesh->name);
    surface_t surface = surface_make(scratch, mesh);
    if (!surface_is_unfolded(&surface))
        refuse(checker, first->at, "%s", failure_cause(scratch));
    double unit = mesh->planar ? 1 : DEGREE;
    vector_t *places = ARENA_NEW(scratch, vector_t, list->points.count);
    int *cells = ARENA_NEW(scratch, int, list->points.count);
    FOR_EACH (point, list->points)
        places[point->origin] =
            surface_point(mesh, point->position[0] * unit, point->position[1] * unit);
    surface_locate(&surface, places, list->points.count, cells);
    FOR_EACH (point, list->points) {
        point->index[AXIS_I] = cells[point->origin];
        if (point->index[AXIS_I] == NO_NEIGHBOUR)
            refuse_outside(checker, &surface, point, places[point->origin]);
    }
}

/* ---- Weights ---- */

static void add_own_column(checker_t *checker, point_list_t *list, const char *what)
{
    const char *name = arena_format(&checker->program->arena, "%s.%s", list->name, what);
    checker_add_scalar(checker, name);
    LIST_PUSH(&checker->program->arena, list->columns, name);
}

/* A record reads each point's index and the next. So a point on the last index that the list needs
 * counts as a whole step past the one before, or that read could pass an edge. */
static void keep_reads_inside(point_list_t *list, int axis)
{
    int last = 0;
    FOR_EACH (point, list->points)
        last = max_int(last, (int)ceil(point->position[axis]));
    FOR_EACH (point, list->points)
        point->index[axis] = min_int(point->index[axis], last - 1);
}

static void add_fractions(checker_t *checker, point_list_t *list)
{
    FOR_EACH_AXIS (axis, list->between) {
        add_own_column(checker, list, checker_format(checker, "past_%c", axis_letter(axis)));
        keep_reads_inside(list, axis);
    }
    add_own_column(checker, list, "weight");
    FOR_EACH (point, list->points) {
        double *values = ARENA_NEW(&checker->program->arena, double, list->columns.count);
        memcpy(values, point->values, sizeof(double) * (size_t)list->declared_columns);
        point->values = values;
        values += list->declared_columns;
        FOR_EACH_AXIS (axis, list->between)
            *values++ = point->position[axis] - point->index[axis];
    }
}

void place_points(checker_t *checker, point_list_t *list)
{
    list->axes = AXES_ALL | (list->form == BY_INDICES ? 0 : location_axes(CELLS));
    if (list->form > BY_CELL)
        find_cells(checker, list);
    if (list->between)
        add_fractions(checker, list);
}
