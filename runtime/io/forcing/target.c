#include "runtime/io/forcing/target.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Finding one ---- */

static ncvar_t small_field(const program_t *program, const char *name, int number, int length)
{
    return (ncvar_t){.program = program,
                     .name = name,
                     .first = number,
                     .count = 1,
                     .type = SUNDOG_F64,
                     .whole = {{{0, 1, 1}, {0, 1, 1}, {0, length, 1}}}};
}

static bool find_column(input_target_t *target, const program_t *program, const char *name)
{
    size_t length = strcspn(name, ".");
    FOR_EACH (each, program->point_lists) {
        point_list_t *list = *each;
        for (int n = 0; n < list->declared_columns; n++)
            if (strcmp(list->columns.items[n], name) == 0)
                return fail_call("'%s' is a column of points; name it as %s.%s", name, list->name,
                                 name);
        if (strlen(list->name) != length || strncmp(list->name, name, length) != 0)
            continue;
        for (int n = 0; n < list->declared_columns && name[length]; n++) {
            if (strcmp(list->columns.items[n], name + length + 1) != 0)
                continue;
            *target = (input_target_t){.kind = TARGET_COLUMN,
                                       .stored = small_field(program, name, n, list->points.count),
                                       .list = list};
            target->stored.dimensions[target->stored.dimension_count++] =
                (dimension_t){"points", AXIS_K, list->points.count, .is_subset = true};
            return true;
        }
        return fail_call("'%s' is no column of the points '%s'; name one as in %s.%s", name,
                         list->name, list->name,
                         list->declared_columns ? list->columns.items[0] : "COLUMN");
    }
    return false;
}

bool target_find(input_target_t *target, const program_t *program, const char *name)
{
    *target = (input_target_t){.kind = TARGET_FIELDS};
    FOR_EACH (parameter, program->parameters)
        if (strcmp(parameter->name, name) == 0)
            return fail_call(
                "'%s' is a parameter, and so constant; to read it, declare it as a scalar", name);
    int scalar = program_find_scalar(program, name);
    if (scalar < 0)
        return ncvar_find(program, name, &target->stored) || find_column(target, program, name);
    target->kind = TARGET_SCALAR;
    target->stored = small_field(program, program->scalars.items[scalar].name, scalar, 1);
    return true;
}

bool target_covers(const input_target_t *whole, const input_target_t *part)
{
    const ncvar_t *a = &whole->stored, *b = &part->stored;
    return whole->kind == part->kind && whole->list == part->list && b->first >= a->first &&
           b->first + b->count <= a->first + a->count;
}

/* ---- The stand-in ---- */

static void write_column(const input_target_t *target, const double *values)
{
    point_list_t *lists[] = {target->list, target->list->spread[0], target->list->spread[1]};
    for (int n = 0; n < COUNT_OF(lists); n++)
        for (int m = 0; lists[n] && m < lists[n]->points.count; m++) {
            const point_t *point = &lists[n]->points.items[m];
            ((double *)point->values)[target->stored.first] = values[point->origin];
        }
}

static box_t subdomain(engine_t *stand_in, int number, bool once)
{
    const input_target_t *target = (input_target_t *)stand_in;
    (void)number;
    return once && !target->is_root ? region_nothing() : target->stored.whole;
}

static bool wait_for_nothing(engine_t *stand_in)
{
    (void)stand_in;
    return true;
}

static void copy_in(engine_t *stand_in, int number, box_t box, const double *values)
{
    const input_target_t *target = (input_target_t *)stand_in;
    engine_t *engine = target->clock->engine;
    if (target->kind == TARGET_SCALAR)
        engine->functions->set_scalar(engine, number, values[0]);
    else
        memcpy(&target->column[box.along[AXIS_K].begin], values,
               sizeof(double) * (size_t)range_count(box.along[AXIS_K]));
}

static void note_change(engine_t *stand_in, int number)
{
    const input_target_t *target = (input_target_t *)stand_in;
    engine_t *engine = target->clock->engine;
    if (target->kind == TARGET_SCALAR) {
        clock_note_change(target->clock, number);
        return;
    }
    write_column(target, target->column);
    if (engine->functions->points_changed)
        engine->functions->points_changed(engine, target->list->number);
}

void target_attach(input_target_t *target, arena_t *arena, run_clock_t *clock, bool is_root)
{
    static const engine_functions_t functions = {.wait = wait_for_nothing,
                                                 .subdomain = subdomain,
                                                 .copy_in = copy_in,
                                                 .field_changed = note_change};
    target->stand_in.functions = &functions;
    target->engine = target->kind == TARGET_FIELDS ? clock->engine : &target->stand_in;
    target->clock = clock;
    target->is_root = is_root;
    if (target->kind != TARGET_COLUMN)
        return;
    int count = target->list->points.count;
    target->declared = ARENA_NEW(arena, double, count);
    for (int n = 0; n < count; n++)
        target->declared[n] = target->list->points.items[n].values[target->stored.first];
    target->column = arena_copy(arena, target->declared, sizeof(double) * (size_t)count);
}

void target_detach(input_target_t *target)
{
    if (target->declared)
        write_column(target, target->declared);
}

void target_take_over(input_target_t *target, const input_target_t *earlier)
{
    if (target->declared)
        memcpy(target->declared, earlier->declared,
               sizeof(double) * (size_t)target->list->points.count);
}

/* ---- The names of points ---- */

typedef struct station {
    const char *name;
    int place;
} station_t;

static int compare_stations(const void *a, const void *b)
{
    return strcasecmp(((const station_t *)a)->name, ((const station_t *)b)->name);
}

/* The variable of text along the stations: the one that CF's role marks, or else the first. */
static int find_names(arena_t *arena, int group, const choice_t *stations)
{
    int found = -1, rank = 0, dimensions[NC_MAX_VAR_DIMS];
    nc_type type = NC_NAT;
    for (int id = 0; !nc_inq_var(group, id, NULL, &type, &rank, dimensions, NULL); id++)
        if (((type == NC_CHAR && rank == 2) || (type == NC_STRING && rank == 1)) &&
            dimensions[0] == stations->dimension &&
            (found < 0 || files_text(arena, group, id, "cf_role")[0]))
            found = id;
    return found;
}

/* Without the blanks that pad it. */
static const char *read_name(arena_t *arena, int group, int id, size_t index)
{
    int dimensions[2] = {0, -1};
    size_t width = 0;
    char *string = NULL, *name;
    nc_inq_vardimid(group, id, dimensions);
    if (dimensions[1] >= 0 && !nc_inq_dimlen(group, dimensions[1], &width)) {
        name = ARENA_NEW(arena, char, width + 1);
        nc_get_vara_text(group, id, (size_t[]){index, 0}, (size_t[]){1, width}, name);
    } else {
        nc_get_var1_string(group, id, &index, &string);
        name = arena_format(arena, "%s", string ? string : "");
        nc_free_string(1, &string);
    }
    for (size_t length = strlen(name); length && name[length - 1] == ' ';)
        name[--length] = '\0';
    return name;
}

/* A point that is given no name has its place, from 1. */
static bool has_names(const point_list_t *list)
{
    FOR_EACH (point, list->points)
        if (strtol(point->name, NULL, 10) != point - list->points.items + 1)
            return true;
    return false;
}

bool target_order_points(const input_target_t *target, collection_t *collection, orders_t *orders)
{
    arena_t *arena = &collection->file.arena;
    const choice_t *along = choice_along(&collection->selection, AXIS_K);
    int group = selection_group(&collection->selection, &collection->file);
    int id = along && !collection->selection.as_stored ? find_names(arena, group, along) : -1;
    size_t count = along ? along->length : 1;
    if (id < 0 || !has_names(target->list))
        return count == (size_t)target->list->points.count ||
               fail("'%s' has %zu stations for the %d points '%s'. Name the points as the file "
                    "does, "
                    "or choose a range of '%s'",
                    collection->file.path, count, target->list->points.count, target->list->name,
                    along ? along->name : "");
    station_t *stations = ARENA_NEW(arena, station_t, count);
    for (size_t n = 0; n < count; n++)
        stations[n] = (station_t){
            read_name(arena, group, id, along->index + n * (size_t)along->slice.stride), (int)n};
    qsort(stations, count, sizeof(station_t), compare_stations);
    int *order = ARENA_NEW(&collection->arena, int, target->list->points.count);
    FOR_EACH (point, target->list->points) {
        const station_t *found = bsearch(&(station_t){point->name, 0}, stations, count,
                                         sizeof(station_t), compare_stations);
        if (!found)
            return fail("'%s' has no station '%s' of the points '%s'; to take its stations in "
                        "their order, add ,as_stored",
                        collection->file.path, point->name, target->list->name);
        order[point - target->list->points.items] = found->place;
    }
    orders->along[AXIS_K] = order;
    return true;
}
