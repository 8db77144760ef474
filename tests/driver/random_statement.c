/* Random statements of every kind. A function that returns false has written nothing, because its
 * kind of statement cannot stand at that place. */
#include "tests/driver/common.h"
#include "tests/driver/random_writer.h"

static void new_line(writer_t *writer, const place_t *place)
{
    EMIT(writer, "\n%*s", 4 * place->depth, "");
}

static bool outside_kernels(const place_t *place)
{
    return !place->masked && !place->in_sweep;
}

static void write_short_block(writer_t *writer, place_t place)
{
    write_block(writer, place, 1 + draw(writer, 3));
}

/* ---- Regions ---- */

static void keep_indices(const writer_t *writer, place_t *place, int axis, int first, int last,
                         int stride)
{
    for (int index = 0; index < writer->size[axis]; index++)
        place->left_out[axis][index] |= index < first || index > last || (index - first) % stride;
}

static void write_slice(writer_t *writer, place_t *place, int axis)
{
    int size = writer->size[axis];
    if (one_in(writer, 6)) {
        int index = draw(writer, size);
        keep_indices(writer, place, axis, index, index, 1);
        EMIT(writer, "%c[%d]", "ijk"[axis], one_in(writer, 2) ? index : index - size);
        return;
    }
    int first = draw(writer, one_in(writer, 5) ? size : 1 + (size > 2) + (size > 6));
    int cut = draw(writer, one_in(writer, 8) ? size : 1 + (size > 1) + (size > 6));
    int stride = one_in(writer, 4) ? 2 + draw(writer, 2) : 1, last = size - 1 - cut;
    keep_indices(writer, place, axis, first, last, stride);
    if (first <= last && one_in(writer, 8))
        EMIT(writer, "%c[%d:%d:%d]", "ijk"[axis], last - (last - first) % stride, first - 1 - size,
             -stride);
    else /* "%.0d" prints nothing for 0 */
        EMIT(writer, "%c[%.0d:%.0d%s%.0d]", "ijk"[axis], first, -cut, stride > 1 ? ":" : "",
             stride > 1 ? stride : 0);
}

void write_region(writer_t *writer, place_t *place)
{
    unsigned axes = 1 + draw(writer, (int)writer->axes);
    if (place->in_sweep && one_in(writer, 2))
        axes = AXES_K;
    place->in_region = true;
    for (int axis = 0, written = 0; axis < writer->axis_count; axis++) {
        if (axes & 1U << axis) {
            EMIT(writer, "%s", written++ ? ", " : "on ");
            write_slice(writer, place, axis);
        }
    }
}

static bool write_on(writer_t *writer, place_t place)
{
    write_region(writer, &place);
    EMIT(writer, " ");
    write_short_block(writer, place);
    return true;
}

/* ---- Assignments ---- */

static const name_t *draw_target(writer_t *writer, const place_t *place)
{
    const name_t *name = &writer->names[draw(writer, writer->name_count)];
    bool allowed = !name->is_let && (!place->in_sweep || (name->reads.fields & place->swept));
    return allowed ? name : NULL;
}

/* Writes `on` with one index of each of these axes, from the region if it has any. */
static void write_single_indices(writer_t *writer, place_t *place, unsigned axes)
{
    for (int axis = 0, written = 0; axis < writer->axis_count; axis++) {
        if (!(axes & 1U << axis))
            continue;
        int index = draw(writer, writer->size[axis]);
        while (room_to_edge(writer, place, axis, 0) >= 0 && place->left_out[axis][index])
            index = draw(writer, writer->size[axis]);
        keep_indices(writer, place, axis, index, index, 1);
        EMIT(writer, "%s%c[%d]", written++ ? ", " : "on ", "ijk"[axis], index);
    }
}

static bool write_assignment(writer_t *writer, place_t place)
{
    const name_t *target = draw_target(writer, &place);
    if (!target)
        return false;
    unsigned axes = target->reads.axes | (place.in_sweep ? AXES_K : 0);
    unsigned wished = place.in_sweep ? 0 : (unsigned)draw(writer, 8);
    unsigned single = (place.mask_axes | wished) & writer->axes & ~axes;
    if (single && place.in_sweep)
        return false;
    write_single_indices(writer, &place, single);

    /* Mostly the old value goes into the new, so that a wrong one shows at the end of the run. */
    EMIT(writer, "%s%s = ", single ? " { " : "", target->text);
    if (one_in(writer, 12)) {
        write_shifted_name(writer, &place, target);
    } else {
        if (!one_in(writer, 4))
            EMIT(writer, "0.5 * %s + ", target->text);
        write_expression(writer, &place, axes | single, FOR_STATEMENT);
    }
    EMIT(writer, "%s", single ? " }" : "");
    return true;
}

static bool write_scalar_assignment(writer_t *writer, place_t place)
{
    if (!outside_kernels(&place))
        return false;
    unsigned single = one_in(writer, 5) ? writer->axes : 0;
    write_single_indices(writer, &place, single);
    EMIT(writer, "%ss%d = ", single ? " { " : "", draw(writer, SCALAR_COUNT));
    if (single || one_in(writer, 3)) {
        write_expression(writer, &place, single, FOR_STATEMENT);
    } else {
        EMIT(writer, "fold(");
        write_reduction(writer, &place);
        EMIT(writer, ")");
    }
    EMIT(writer, "%s", single ? " }" : "");
    return true;
}

static bool write_swap(writer_t *writer, place_t place)
{
    for (int attempt = 0; attempt < 8 && outside_kernels(&place) && !place.in_region; attempt++) {
        const name_t *a = draw_target(writer, &place);
        const name_t *b = draw_target(writer, &place);
        if (a && b && a != b && a->type == b->type && a->reads.axes == b->reads.axes) {
            EMIT(writer, "swap %s, %s", a->text, b->text);
            return true;
        }
    }
    return false;
}

/* ---- New names ---- */

/* Brings a name into scope, and writes assignments, which are likely to read the newest names. */
static void write_uses(writer_t *writer, place_t place, const name_t *name)
{
    writer->names[writer->name_count++] = *name;
    do {
        new_line(writer, &place);
        while (!write_assignment(writer, place))
            continue;
    } while (one_in(writer, 2));
}

/* Often a chain of lets, each likely to read the one before. */
static bool write_let(writer_t *writer, place_t place)
{
    if (writer->name_count == MOST_NAMES)
        return false;
    name_t let = {.is_let = true};
    snprintf(let.text, sizeof let.text, "x%d", writer->serial++);
    EMIT(writer, "let %s = ", let.text);
    let.reads = write_expression(writer, &place, writer->axes, FOR_LET);
    if (writer->name_count + 1 == MOST_NAMES || !one_in(writer, 3)) {
        write_uses(writer, place, &let);
        return true;
    }
    writer->names[writer->name_count++] = let;
    new_line(writer, &place);
    return write_let(writer, place);
}

static void write_fill(writer_t *writer, place_t place, const name_t *temp)
{
    EMIT(writer, "{ %s = ", temp->text);
    write_expression(writer, &place, temp->reads.axes, FOR_STATEMENT);
    EMIT(writer, " }");
}

/* Writes a temp at every point of the region, in two parts. */
static void write_fill_in_parts(writer_t *writer, place_t place, const name_t *temp)
{
    if (one_in(writer, 2)) {
        EMIT(writer, "if ");
        write_condition(writer, &place, temp->reads.axes);
        EMIT(writer, " ");
        write_fill(writer, place, temp);
        EMIT(writer, " else ");
    } else {
        char axis = "ij"[draw(writer, 2)];
        bool interleaved = one_in(writer, 2);
        EMIT(writer, "on %c[%s] ", axis, interleaved ? "::2" : ":3");
        write_fill(writer, place, temp);
        EMIT(writer, "; on %c[%s] ", axis, interleaved ? "1::2" : "3:");
    }
    write_fill(writer, place, temp);
}

/* The temp is kept out of scope until every point that the block can read is written. */
static bool write_temp(writer_t *writer, place_t place)
{
    if (writer->name_count == MOST_NAMES)
        return false;
    bool whole = outside_kernels(&place) && !place.in_region;
    unsigned axes = whole && one_in(writer, 4) ? AXES_IJ : writer->axes;
    name_t temp = *write_declaration(writer, "temp", axes, 4 * place.depth);
    writer->name_count--;
    temp.reads.pinned = !whole;

    new_line(writer, &place);
    if (whole && (axes & AXES_K) && one_in(writer, 2)) {
        const char *name = temp.text;
        EMIT(writer, "forward { on k[0] { %s = i - j }; on k[1:] { %s = 0.5 * %s[k-1] + ", name,
             name, name);
        place_t sweep = place;
        sweep.in_sweep = true;
        write_expression(writer, &sweep, axes, FOR_STATEMENT);
        EMIT(writer, " } }");
    } else if (one_in(writer, 3)) {
        write_fill_in_parts(writer, place, &temp);
    } else {
        EMIT(writer, "%s = ", temp.text);
        write_expression(writer, &place, axes, FOR_STATEMENT);
    }
    write_uses(writer, place, &temp);
    return true;
}

/* Makes a new stage to suit the place of its call. It sees only the declared fields, one of them
 * through its argument. */
static bool write_call(writer_t *writer, place_t place)
{
    int stage = writer->serial++, field = draw(writer, writer->field_count);
    EMIT(writer, "stage%d(%s)", stage, writer->names[field].text);

    char *text;
    size_t length;
    writer_t inner = *writer;
    inner.out = allocated(open_memstream(&text, &length));
    inner.name_count = inner.field_count;
    snprintf(inner.names[field].text, sizeof inner.names[field].text, "a%d", stage);
    for (int n = 0; n < inner.field_count; n++) {
        if (n != field)
            snprintf(inner.names[n].text, sizeof inner.names[n].text, "f%d", n);
    }
    place.depth = 0;
    write_short_block(&inner, place);
    fclose(inner.out);
    fprintf(writer->declarations, "\nstage stage%d(a%d) %s\n", stage, stage, text);
    free(text);

    writer->state = inner.state;
    writer->serial = inner.serial;
    writer->statements_left = inner.statements_left;
    return true;
}

/* ---- Conditions and loops ---- */

static bool write_if(writer_t *writer, place_t place)
{
    EMIT(writer, "if ");
    unsigned axes = one_in(writer, 3) ? 0 : writer->axes;
    place.mask_axes |= write_condition(writer, &place, axes).axes;
    place.masked = place.mask_axes != 0;
    EMIT(writer, " ");
    write_short_block(writer, place);
    if (one_in(writer, 2)) {
        EMIT(writer, " else ");
        if (one_in(writer, 4))
            return write_if(writer, place);
        write_short_block(writer, place);
    }
    return true;
}

static bool write_repeat(writer_t *writer, place_t place)
{
    EMIT(writer, "repeat %d ", one_in(writer, 8) ? 0 : 1 + draw(writer, 3));
    write_short_block(writer, place);
    return true;
}

static bool write_while(writer_t *writer, place_t place)
{
    if (!outside_kernels(&place))
        return false;
    int counter = writer->serial++;
    fprintf(writer->declarations, "scalar n%d = 0\n", counter);
    EMIT(writer, "n%d = 0; while n%d < 3 && (n%d < 1 || ", counter, counter, counter);
    write_reduction(writer, &place);
    EMIT(writer, " %% 2 < 1.5) { n%d = n%d + 1; repeat 1 ", counter, counter);
    write_short_block(writer, place);
    EMIT(writer, " }");
    return true;
}

static bool write_sweep(writer_t *writer, place_t place)
{
    if (place.in_sweep || writer->axis_count < 3)
        return false;
    /* A stage called in the sweep needs a declared field to write. */
    while (place.swept % (1U << writer->field_count) == 0) {
        for (int n = 0; n < writer->name_count; n++) {
            const name_t *name = &writer->names[n];
            if (!name->is_let && (name->reads.axes & AXES_IJ) == AXES_IJ && one_in(writer, 2))
                place.swept |= name->reads.fields;
        }
    }
    /* Columns share a field that lacks i or j, so the language refuses some of these. */
    if (one_in(writer, 6))
        place.swept |= 1U << (writer->field_count - 1);
    place.in_sweep = true;
    EMIT(writer, "%s ", one_in(writer, 2) ? "forward" : "backward");
    write_block(writer, place, 1 + draw(writer, 4));
    return true;
}

void write_block(writer_t *writer, place_t place, int count)
{
    typedef bool (*kind_t)(writer_t *, place_t);
    static const kind_t simple[] = {
        write_assignment, write_assignment, write_assignment, write_assignment,
        write_let,        write_temp,       write_swap,       write_scalar_assignment};
    static const kind_t nesting[] = {write_on,    write_on,     write_on,    write_if,
                                     write_if,    write_sweep,  write_sweep, write_sweep,
                                     write_while, write_repeat, write_call,  write_call};
    int names_outside = writer->name_count;
    EMIT(writer, "{");
    place.depth++;
    for (int n = 0; n < count; n++) {
        new_line(writer, &place);
        writer->statements_left--;
        kind_t kind;
        do {
            bool nest = writer->statements_left > 0 && one_in(writer, 1 + (place.depth + 2) / 2);
            kind = nest ? DRAW_FROM(writer, nesting) : DRAW_FROM(writer, simple);
        } while (!kind(writer, place));
    }
    place.depth--;
    new_line(writer, &place);
    EMIT(writer, "}");
    writer->name_count = names_outside;
}
