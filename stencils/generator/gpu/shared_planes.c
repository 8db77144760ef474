/* 2.5-D blocking in shared memory. A thread block that marches through the levels of a parallel
 * kernel keeps its tile of the fields that are read at many points, with their halos, in a ring of
 * planes. The next level is copied in while one is computed. */
#include "stencils/generator/gpu/gpu.h"

enum {
    FEWEST_READS = 7, /* of a field, to pay for its copy */
    COPY_BYTES = 16   /* that sd_copy_in takes */
};

static bool is_in_plane(const expr_t *read)
{
    return read->op == OP_READ && read->axes == AXES_ALL;
}

/* Along i and j the points of a plane, and along k the planes of a ring. */
static int extent(const planes_t *planes, const variant_t *variant, int axis)
{
    const int own[] = {variant->columns, variant->threads / variant->columns * variant->rows, 2};
    return own[axis] + range_count(planes->shifts.along[axis]) - 1;
}

static int plane_points(const planes_t *planes, const variant_t *variant)
{
    return extent(planes, variant, AXIS_I) * extent(planes, variant, AXIS_J);
}

/* Widens `shifts` to the reads of a field, and counts them. */
static int count_reads(const dag_t *dag, int field, box_t *shifts)
{
    int count = 0;
    FOR_EACH (term, dag->terms) {
        if (!is_in_plane(term->expr) || term->expr->symbol != field)
            continue;
        count++;
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            shifts->along[axis] = range_hull(
                shifts->along[axis], range_shift(range_make(0, 1, 1), term->expr->offset[axis]));
    }
    return count;
}

planes_t planes_find(arena_t *arena, const generator_t *generator, const variant_t *variant)
{
    /* The copies need aligned rows, and margins. */
    if (generator->rows.alignment != ROWS_ALIGNED_ALIKE)
        return (planes_t){0};
    dag_t dag = nest_dag(generator, kernel_main_nest(generator->kernel));
    planes_t planes = {0};
    FOR_EACH (field, generator->kernel->fields) {
        box_t shifts = planes.shifts;
        int reads = count_reads(&dag, *field, &shifts);
        if (reads < FEWEST_READS)
            continue;
        int bytes = type_size(generator->fields[*field].type);
        if (planes.fields.count && bytes != planes.element_bytes)
            continue;
        LIST_PUSH(arena, planes.fields, *field);
        planes.shifts = shifts;
        planes.reads += reads;
        planes.element_bytes = bytes;
    }
    if (!planes.fields.count)
        return planes;

    range_t *along_i = &planes.shifts.along[AXIS_I];
    int together = COPY_BYTES / planes.element_bytes;
    *along_i =
        range_make(along_i->begin & -together, 1 + ((along_i->end + together - 2) & -together), 1);
    double bytes = planes.fields.count * planes.element_bytes;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        bytes *= extent(&planes, variant, axis);
    if (bytes > target_shared_bytes(&generator->target, variant->occupancy))
        return (planes_t){0};
    planes.bytes = (int)bytes;
    return planes;
}

/* Copies the plane that is `shift` levels from k into a place of the ring. */
static void copy_plane(generator_t *generator, const planes_t *planes, const char *shift,
                       const char *place)
{
    const variant_t *variant = &generator->variant;
    const range_t *shifts = planes->shifts.along;
    int points = plane_points(planes, variant), width = extent(planes, variant, AXIS_I);
    int levels = level_count(generator), together = COPY_BYTES / planes->element_bytes;
    EMIT("SD_UNROLL for (int turn = 0; turn < %d; turn++) {",
         (points / together + variant->threads - 1) / variant->threads);
    EMIT("const int n = (turn * %d + thread) * %d, from = %s;", variant->threads, together,
         generator->pool->domain->periodic[AXIS_K]
             ? FORMAT("((k + %s) %% %d + %d) %% %d", shift, levels, levels, levels)
             : FORMAT("sd_level(k + %s, %d)", shift, levels));
    EMIT("const int i = corner_i + n %% %d, j = corner_j + n / %d;", width, width);
    EMIT("if (n < %d && i > b.i_begin%s && i < b.i_end%s && j < b.j_end%s) {", points,
         plus(generator, shifts[AXIS_I].begin - together), plus(generator, shifts[AXIS_I].end - 1),
         plus(generator, shifts[AXIS_J].end - 1));
    EMIT("const int k = from;");
    FOR_EACH (field, planes->fields)
        EMIT("sd_copy_in(&ring_%s[%s * %d + n], &%s[%s]);", array_name(generator, *field), place,
             points, array_name(generator, *field), position_code(generator, *field, AXES_ALL));
    close_blocks(generator, generator->code.depth - 2);
}

void planes_fill(generator_t *generator, const planes_t *planes)
{
    if (!planes->fields.count)
        return;
    const range_t *shifts = planes->shifts.along;
    EMIT("SD_SHARED_ARRAY(shared_memory, %d);", planes->bytes / 8);
    int start = 0;
    FOR_EACH (field, planes->fields) {
        const char *type = element_name(generator, *field);
        EMIT("SD_LOCAL %s *const ring_%s = (SD_LOCAL %s *)&shared_memory[%d];", type,
             array_name(generator, *field), type, start);
        start += planes->bytes / 8 / planes->fields.count;
    }
    EMIT("const int thread = SD_THREAD(y) * %d + SD_THREAD(x);", generator->variant.columns);
    EMIT("const int corner_i = i - SD_THREAD(x)%s;", plus(generator, shifts[AXIS_I].begin));
    EMIT("const int corner_j = first - SD_THREAD(y) * %d%s;", generator->variant.rows,
         plus(generator, shifts[AXIS_J].begin));
    EMIT("#pragma unroll 1");
    EMIT("for (int place = 0; place < %d; place++) {", range_count(shifts[AXIS_K]));
    copy_plane(generator, planes, FORMAT("place%s", plus(generator, shifts[AXIS_K].begin)),
               "place");
    EMIT("}");
}

void planes_advance(generator_t *generator, const planes_t *planes)
{
    if (!planes->fields.count)
        return;
    const variant_t *variant = &generator->variant;
    int ring = extent(planes, variant, AXIS_K);
    EMIT("sd_copies_end();");
    EMIT("SD_BARRIER();");
    EMIT("if (level < %d && k + 1 < b.k_end) {", variant->levels - 1);
    copy_plane(generator, planes, FORMAT("%d", planes->shifts.along[AXIS_K].end),
               FORMAT("(level + %d) %% %d", ring - 1, ring));
    EMIT("}");
    for (int n = 0; n < ring - 1; n++)
        EMIT("const int plane%d = (level + %d) %% %d * %d + SD_THREAD(y) * %d + SD_THREAD(x);", n,
             n, ring, plane_points(planes, variant),
             variant->rows * extent(planes, variant, AXIS_I));
}

const char *planes_value(const generator_t *generator, const planes_t *planes, const expr_t *read)
{
    if (!is_in_plane(read) || list_find(&planes->fields, read->symbol) < 0)
        return NULL;
    int at[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        at[axis] = read->offset[axis] - planes->shifts.along[axis].begin;
    return FORMAT("ring_%s[plane%d + %d]", array_name(generator, read->symbol), at[AXIS_K],
                  at[AXIS_J] * extent(planes, &generator->variant, AXIS_I) + at[AXIS_I]);
}
