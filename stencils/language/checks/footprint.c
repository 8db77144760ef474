#include "stencils/language/checks/footprint.h"

#include <stdlib.h>

/* The work on one axis. */
typedef struct tracer {
    checker_t *checker;
    location_t at;
    const field_t *field;
    footprint_t *footprint;
    int axis, size;
} tracer_t;

static int sign_of(int number)
{
    return (number > 0) - (number < 0);
}

static void add_piece(const tracer_t *tracer, range_t range, int side)
{
    if (range_count(range))
        LIST_PUSH(&tracer->checker->scratch, tracer->footprint->along[tracer->axis], {range, side});
}

/* Reflected indices come one by one, and are gathered into ranges again. */
static void add_index(const tracer_t *tracer, int index, int side, int stride)
{
    piece_list_t *pieces = &tracer->footprint->along[tracer->axis];
    checker_spend(tracer->checker, tracer->at, 1 + pieces->count);
    FOR_EACH (piece, *pieces)
        if (piece->side == side && range_has(piece->range, index))
            return;
    FOR_EACH (piece, *pieces) {
        range_t range = piece->range;
        bool adjoins = range.begin - index == stride || index - (range.end - 1) == stride;
        if (piece->side == side && adjoins && (range.stride == stride || range_count(range) == 1)) {
            piece->range =
                range_make(min_int(range.begin, index), max_int(range.end, index + 1), stride);
            return;
        }
    }
    add_piece(tracer, range_make(index, index + 1, 1), side);
}

static void trace_range(const tracer_t *tracer, range_t range, int offset);

/* The columns across a seam count for all the rows, as a footprint is a product. */
static void trace_seam(const tracer_t *tracer, seam_map_t map)
{
    footprint_t *footprint = tracer->footprint;
    FOR_EACH (known, footprint->seams)
        if (known->reversed == map.reversed && known->shift == map.shift)
            return;
    if (!footprint->seams.count)
        footprint->near_columns = footprint->along[AXIS_I].count;
    LIST_PUSH(&tracer->checker->scratch, footprint->seams, map);
    tracer_t along_i = *tracer;
    along_i.axis = AXIS_I;
    along_i.size = domain_size(tracer->checker->domain, tracer->field->axes, AXIS_I);
    for (int n = 0; n < footprint->near_columns; n++)
        trace_range(&along_i, seam_map_range(map, footprint->along[AXIS_I].items[n].range), 0);
}

/* Where one index leads, or -1 if not to a point. */
static int trace_index(const tracer_t *tracer, int index)
{
    landing_t landing = field_land(tracer->checker->domain, tracer->field, tracer->axis, index);
    footprint_t *footprint = tracer->footprint;
    if (landing.kind == LANDS_NOWHERE && !footprint->escapes) {
        footprint->escapes = true;
        footprint->escape_axis = tracer->axis;
        footprint->escape_side = landing.index < 0 ? SIDE_LOW : SIDE_HIGH;
        footprint->escape_index = index;
    }
    if (landing.kind == LANDS_ON_POINT && seam_map_moves(landing.across))
        trace_seam(tracer, landing.across);
    return landing.kind == LANDS_ON_POINT ? landing.index : -1;
}

static void trace_outside(const tracer_t *tracer, range_t indices, int offset)
{
    for (int n = 0; n < range_count(indices); n++) {
        int index = indices.begin + n * indices.stride, point = trace_index(tracer, index);
        checker_spend(tracer->checker, tracer->at, 1 + abs(offset) / tracer->size / 16);
        if (point >= 0)
            add_index(tracer, point, sign_of(point - (index - offset)), indices.stride);
    }
}

static range_t range_between(range_t range, int64_t begin, int64_t end)
{
    begin = begin > range.begin ? begin : range.begin;
    end = end < range.end ? end : range.end;
    return begin < end ? range_intersect(range, range_make((int)begin, (int)end, 1))
                       : range_make(0, 0, 1);
}

static void trace_range(const tracer_t *tracer, range_t range, int offset)
{
    int size = tracer->size;
    range_t indices = range_shift(range, offset);
    if (!tracer->checker->domain->periodic[tracer->axis]) {
        add_piece(tracer, range_between(indices, 0, size), sign_of(offset));
        trace_outside(tracer, range_between(indices, indices.begin, 0), offset);
        trace_outside(tracer, range_between(indices, size, indices.end), offset);
    } else if (indices.end - indices.begin > size) {
        add_piece(tracer, range_make(0, size, 1), 0);
    } else {
        int64_t first_lap = indices.begin - wrap_index(indices.begin, size);
        for (int64_t lap = first_lap; lap < indices.end; lap += size)
            add_piece(tracer, range_shift(range_between(indices, lap, lap + size), (int)-lap),
                      sign_of(offset - (int)lap));
    }
}

static void trace_fixed_level(const tracer_t *tracer, range_t levels, int level)
{
    int point = trace_index(tracer, level);
    if (point < 0)
        return;
    range_t only = range_make(point, point + 1, 1);
    if (levels.end - 1 > point)
        add_piece(tracer, only, -1);
    if (range_has(levels, point))
        add_piece(tracer, only, 0);
    if (levels.begin < point)
        add_piece(tracer, only, 1);
}

static footprint_t trace(checker_t *checker, location_t at, const expr_t *read, region_t region)
{
    arena_free(&checker->scratch);
    checker_spend(checker, at, 1);
    footprint_t footprint = {0};
    tracer_t tracer = {checker, at, checker_field(checker, read->symbol), &footprint,
                       .axis = AXIS_I};
    for (; tracer.axis < AXIS_COUNT; tracer.axis++) {
        range_t range = region.along[tracer.axis];
        tracer.size = domain_size(checker->domain, tracer.field->axes, tracer.axis);
        if (!axes_have(tracer.field->axes & ~checker->domain->indirect, tracer.axis))
            add_piece(&tracer, range, 0);
        else if (tracer.axis == AXIS_K && read->looked_up)
            add_piece(&tracer, range_make(0, tracer.size, 1), 0);
        else if (tracer.axis == AXIS_K && read->fixed_level)
            trace_fixed_level(&tracer, range, read->offset[AXIS_K]);
        else
            trace_range(&tracer, range, read->offset[tracer.axis]);
    }
    return footprint;
}

footprint_t footprint_of_read(checker_t *checker, const lowered_t *lowered, const expr_t *read)
{
    const region_t *within = use_site_of(checker, read)->within;
    return trace(checker, lowered->node->at, read, within ? *within : lowered->region);
}

footprint_t footprint_of_box(checker_t *checker, const lowered_t *lowered, int field, box_t box)
{
    return trace(checker, lowered->node->at, &(expr_t){.op = OP_READ, .symbol = field}, box);
}

axes_t read_passes_edge(const checker_t *checker, const lowered_t *lowered, const expr_t *read)
{
    return read->axes & field_passes_edge(checker->domain, checker_field(checker, read->symbol),
                                          read->offset, lowered->region);
}

int footprint_region_count(const footprint_t *footprint)
{
    int64_t count = 1;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        count *= footprint->along[axis].count;
    return count < LIMIT_WORK ? (int)count : LIMIT_WORK; /* visiting more would be refused anyway */
}

region_t footprint_region(const footprint_t *footprint, int number, int *level_side)
{
    region_t region;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        const piece_list_t *pieces = &footprint->along[axis];
        piece_t piece = pieces->items[number % pieces->count];
        number /= pieces->count;
        region.along[axis] = piece.range;
        *level_side = piece.side;
    }
    return region;
}
