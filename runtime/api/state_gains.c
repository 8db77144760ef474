#include "runtime/api/state_gains.h"

#include <math.h>

#include "runtime/io/ncvar.h"
#include "stencils/access.h"

enum { SLAB_POINTS = 1 << 18 };

static int64_t point_count(const state_history_t *history, int field)
{
    const program_t *program = history->program;
    return region_count(domain_points(&program->domain, program->fields.items[field].axes));
}

static int64_t count(const state_history_t *history, int field, map_kind_t kind)
{
    return point_map_count(history->ranks, &history->fields[field].maps[kind]);
}

static bool is_full(const state_history_t *history, int field, map_kind_t kind)
{
    return count(history, field, kind) == point_count(history, field);
}

/* ---- Values ---- */

typedef struct census {
    int64_t nans, bulk, finite_bulk; /* numbers of points */
} census_t;

/* This brings the field to main memory, so it is only for cases that the maps leave in doubt. */
static census_t take_census(const state_history_t *history, int field)
{
    engine_t *engine = history->engine;
    arena_t scratch = {0};
    double *values = ARENA_NEW(&scratch, double, SLAB_POINTS);
    box_t own = engine->functions->subdomain(engine, field, true);
    int64_t counts[3] = {0};
    engine_want_field(engine, field);
    for (box_t slab = region_nothing();
         !region_is_empty(own) && slab_next(own, SLAB_POINTS, &slab);) {
        engine->functions->copy_out(engine, field, slab, values);
        const double *value = values;
        FOR_EACH_POINT (point, slab) {
            bool in_bulk = bulk_has(&history->state.items[field].bulk, point);
            counts[0] += isnan(*value) != 0;
            counts[1] += in_bulk;
            counts[2] += in_bulk && isfinite(*value);
            value++;
        }
    }
    arena_free(&scratch);
    MPI_Allreduce(MPI_IN_PLACE, counts, COUNT_OF(counts), MPI_INT64_T, MPI_SUM, history->ranks);
    return (census_t){counts[0], counts[1], counts[2]};
}

/* A running minimum may be reset to its infinity at any time, so only its NaNs count, and they are
 * only held to the size of its mask. */
static int64_t count_unbounded_gains(const state_history_t *history, int field)
{
    int64_t size = count(history, field, history->start ? MAP_START : MAP_FIRST);
    if (history->start && history->mask_sizes[field] > size)
        size = history->mask_sizes[field];
    int64_t nans = count(history, field, MAP_NOW) > size ? take_census(history, field).nans : 0;
    return nans > size ? nans - size : 0;
}

/* ---- Fields that have nothing left to compute ---- */

/* A bulk of less than a quarter of the field says too little. */
static bool has_lost_its_bulk(const state_history_t *history, int field, int64_t lost)
{
    int64_t quarter = point_count(history, field) / 4;
    if (lost < quarter || lost < bulk_least_size(&history->state.items[field].bulk))
        return false;
    census_t census = take_census(history, field);
    return census.bulk > quarter && !census.finite_bulk;
}

/* A mask may cover whole components of a field array, such as layers that no column reaches. */
static bool is_masked_component(const state_history_t *history, int field)
{
    const field_array_t *array = history->program->fields.items[field].field_array;
    if (!array || !is_full(history, field, MAP_START))
        return false;
    for (int other = array->first; other < array->first + array->count; other++)
        if (history->state.items[other].live && !is_full(history, other, MAP_START))
            return true;
    return false;
}

/* If it starts with no finite value and is computed from itself, those that it has later can only
 * be constants, as on land or at an edge. */
static bool has_blown_up_early(const state_history_t *history, int field, int64_t lost)
{
    const state_variable_t *variable = &history->state.items[field];
    if (!variable->written || history->fields[field].input ||
        state_may_be_unset(&history->state, field) || is_masked_component(history, field))
        return false;
    return has_lost_its_bulk(history, field, lost) ||
           (variable->start != START_UNSET && list_find(&variable->sources, field) >= 0 &&
            is_full(history, field, MAP_START));
}

/* ---- Masks ---- */

int64_t state_mask_size(const state_history_t *history, int field)
{
    const point_map_t *maps = history->fields[field].maps;
    if (history->state.items[field].start == START_INFINITE)
        return count(history, field, MAP_FIRST);
    int64_t size = count(history, field, MAP_START);
    return is_full(history, field, MAP_FIRST)
               ? size
               : size + point_map_excess(history->ranks, &maps[MAP_FIRST], &maps[MAP_START]);
}

/* A checkpoint may have caught a field without some of its mask, as just after a running mean has
 * been reset. Where that part lay is not known, so as many points may come back anywhere. */
static bool regains_its_mask(const state_history_t *history, int field, int64_t lost)
{
    int64_t size = history->mask_sizes[field];
    return history->start > 0 && lost <= size && count(history, field, MAP_START) < size;
}

/* Fields for which this is the same have the same points in a level. */
static axes_t plane_of(axes_t axes)
{
    return axes & ~(axes_t)(AXES_K | AXES_K * AXES_FIRST_FACE | AXES_PLACED);
}

/* Allows a field the masks of a source, which may be itself, if it has taken them on whole. */
static void take_on_masks(state_history_t *history, int field, int source)
{
    const field_t *fields = history->program->fields.items;
    point_map_t *maps = history->fields[field].maps;
    const point_map_t *masks = history->fields[source].maps;
    if (!masks->words || plane_of(fields[source].axes) != plane_of(fields[field].axes) ||
        (masks->levels > 1 && masks->levels != maps->levels))
        return;
    for (map_kind_t kind = MAP_START; kind <= MAP_FIRST; kind++)
        if ((kind == MAP_START || !is_full(history, source, kind)) &&
            (source == field || !point_map_excess(history->ranks, &masks[kind], &maps[MAP_NOW])))
            point_map_add(&maps[MAP_ALLOWED], &masks[kind]);
}

/* This is the usual case, and takes no time if the engine has found the maps to be the same. */
static bool keeps_to_a_mask(const state_history_t *history, int field)
{
    const point_map_t *maps = history->fields[field].maps;
    map_kind_t mask = count(history, field, MAP_FIRST) && !is_full(history, field, MAP_FIRST)
                          ? MAP_FIRST
                          : MAP_START;
    return !point_map_excess(history->ranks, &maps[MAP_NOW], &maps[mask]);
}

static int64_t count_unallowed(const state_history_t *history, int field)
{
    const point_map_t *maps = history->fields[field].maps;
    return point_map_excess(history->ranks, &maps[MAP_NOW], &maps[MAP_ALLOWED]);
}

static int64_t count_beyond_masks(state_history_t *history, int field, const bool *upstream)
{
    take_on_masks(history, field, field);
    int64_t gains = count_unallowed(history, field);
    for (int source = 0; source < history->program->fields.count && gains; source++) {
        if (!upstream[source] || source == field)
            continue;
        take_on_masks(history, field, source);
        gains = count_unallowed(history, field);
    }
    return gains;
}

static bool has_input_among(const state_history_t *history, const bool *upstream, int field)
{
    for (int source = 0; source < history->program->fields.count; source++)
        if (upstream[source] && source != field && history->fields[source].input)
            return true;
    return false;
}

/* A field that only follows inputs, such as a copy of the last record, gains none: its gaps come
 * and go with theirs. */
int64_t state_count_gains(state_history_t *history, int field)
{
    const state_variable_t *variable = &history->state.items[field];
    if (variable->start == START_INFINITE && variable->written)
        return count_unbounded_gains(history, field);
    int64_t lost = count(history, field, MAP_NOW), gains = 0;
    if (!lost)
        return 0;
    arena_t scratch = {0};
    bool feeds_back = false;
    const bool *upstream = state_upstream(&scratch, &history->state, field, &feeds_back);
    if (feeds_back || !has_input_among(history, upstream, field)) {
        if (has_blown_up_early(history, field, lost))
            gains = lost;
        else if (!keeps_to_a_mask(history, field) && !regains_its_mask(history, field, lost))
            gains = count_beyond_masks(history, field, upstream);
    }
    arena_free(&scratch);
    return gains;
}
