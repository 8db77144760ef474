/* Random expressions whose values stay finite and whose reads stay in the grid. */
#include "tests/driver/random_writer.h"

/* What a part of an expression may read, given all that stands around it. */
typedef struct request {
    const place_t *place;
    int depth;
    unsigned axes;
    int room[3][2];  /* between the region and each edge */
    int shift[3][2]; /* how far the shifts around it go towards each edge */
    bool moved[3];   /* shifted at all, or held to a level */
    bool at_level, in_reduction;
    reads_t *reads;
} request_t;

static void write_term(writer_t *writer, request_t request);

static request_t request_at(const writer_t *writer, const place_t *place, unsigned axes,
                            reads_t *reads)
{
    request_t request = {.place = place, .depth = 2, .axes = axes, .reads = reads};
    *reads = (reads_t){0};
    for (int axis = 0; axis < 3; axis++) {
        for (int side = 0; side < 2; side++) {
            int room = room_to_edge(writer, place, axis, side);
            request.room[axis][side] = room < 0 ? 0 : room;
            reads->extent[axis][side] = -ANY_DISTANCE;
        }
    }
    return request;
}

/* ---- Reads ---- */

static bool may_read(const request_t *request, const name_t *name)
{
    const reads_t *reads = &name->reads;
    bool sideways = request->moved[0] || request->moved[1], upward = request->moved[AXIS_K];
    if ((reads->axes & ~request->axes) || (reads->fields & request->place->changing))
        return false;
    if (reads->pinned && (sideways || upward || request->in_reduction))
        return false;
    if (reads->fields_sideways & request->place->swept)
        return false;
    if ((reads->fields & request->place->swept) && (sideways || (upward && name->is_let)))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        for (int side = 0; side < 2; side++) {
            if (reads->extent[axis][side] + request->shift[axis][side] > request->room[axis][side])
                return false;
        }
    }
    return true;
}

static void add_read(const request_t *request, const reads_t *read)
{
    reads_t *all = request->reads;
    all->axes |= request->at_level ? read->axes & AXES_IJ : read->axes;
    all->fields |= read->fields;
    all->fields_sideways |=
        request->moved[0] || request->moved[1] ? read->fields : read->fields_sideways;
    all->pinned |= read->pinned;
    for (int axis = 0; axis < (request->at_level ? 2 : 3); axis++) {
        for (int side = 0; side < 2; side++) {
            int extent = read->extent[axis][side] + request->shift[axis][side];
            if (extent > all->extent[axis][side])
                all->extent[axis][side] = extent;
        }
    }
}

/* Mostly one point along one axis; sometimes diagonal, or wider than any block. */
static void draw_shift(writer_t *writer, request_t *request, int shift[3])
{
    static const int distances[] = {-1, -1, -1, -1, 1, 1, 1, 1, -2, 2, -2, 2, -3, 4, -7, 11};
    do {
        shift[draw(writer, writer->axis_count)] = 1;
    } while (one_in(writer, 3));
    for (int axis = 0; axis < 3; axis++) {
        shift[axis] *= writer->family ? distances[draw(writer, 10)] : DRAW_FROM(writer, distances);
        request->shift[axis][0] -= shift[axis];
        request->shift[axis][1] += shift[axis];
        request->moved[axis] |= shift[axis] != 0;
    }
}

static void write_shift(writer_t *writer, const int shift[3])
{
    int written = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (shift[axis])
            EMIT(writer, "%s%c%+d", written++ ? ", " : "[", "ijk"[axis], shift[axis]);
    }
    EMIT(writer, "%s", written ? "]" : "");
}

static bool try_read(writer_t *writer, request_t request, const name_t *name, bool shifted)
{
    int shift[3] = {0};
    if (shifted)
        draw_shift(writer, &request, shift);
    if (!may_read(&request, name))
        return false;
    add_read(&request, &name->reads);
    EMIT(writer, "%s", name->text);
    write_shift(writer, shift);
    return true;
}

/* Returns false if nothing turns up that may be read here. */
static bool write_read(writer_t *writer, const request_t *request)
{
    for (int attempt = 0; attempt < 12; attempt++) {
        /* A let or a temp is there to be read. */
        int position = draw(writer, writer->name_count);
        if (writer->name_count > writer->field_count && one_in(writer, 3))
            position = writer->name_count - 1;
        if (try_read(writer, *request, &writer->names[position], !one_in(writer, 3)))
            return true;
    }
    return false;
}

void write_shifted_name(writer_t *writer, const place_t *place, const name_t *name)
{
    reads_t reads;
    request_t request = request_at(writer, place, writer->axes, &reads);
    for (int attempt = 0; attempt < 6; attempt++) {
        if (try_read(writer, request, name, true))
            return;
    }
    EMIT(writer, "%s", name->text);
}

static void write_leaf(writer_t *writer, request_t request)
{
    static const char *const numbers[] = {"s0", "s1", "s0", "s1", "step_number",
                                          "p",  "pi", "2",  "0.1"};
    if (!one_in(writer, 5) && write_read(writer, &request))
        return;
    int axis = draw(writer, 5);
    if (request.axes & 1U << axis) {
        EMIT(writer, "%c", "ijk"[axis]);
        if (axis != AXIS_K || !request.at_level)
            request.reads->axes |= 1U << axis;
    } else {
        EMIT(writer, "%s", request.place->changing ? "p" : DRAW_FROM(writer, numbers));
    }
}

/* ---- Operations ---- */

/* Writes a pattern with a new term in place of each '@'. */
static void write_pattern(writer_t *writer, request_t request, const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            write_term(writer, request);
        else
            fputc(*pattern, writer->out);
    }
}

static void write_shifted(writer_t *writer, request_t request)
{
    int shift[3] = {0};
    draw_shift(writer, &request, shift);
    write_pattern(writer, request, "(@ - @)");
    write_shift(writer, shift);
}

static void write_difference(writer_t *writer, request_t request)
{
    int axis = draw(writer, writer->axis_count);
    request.shift[axis][0]++;
    request.shift[axis][1]++;
    request.moved[axis] = true;
    write_pattern(writer, request, "difference(@");
    EMIT(writer, ", %c)", "ijk"[axis]);
}

static void write_at_level(writer_t *writer, request_t request)
{
    int size = writer->size[AXIS_K], level = draw(writer, size);
    request.axes |= AXES_K;
    request.at_level = request.moved[AXIS_K] = true;
    request.shift[AXIS_K][0] = request.shift[AXIS_K][1] = 0;
    request.room[AXIS_K][0] = level;
    request.room[AXIS_K][1] = size - 1 - level;
    write_pattern(writer, request, "(@)");
    EMIT(writer, "[k=%d]", one_in(writer, 2) ? level : level - size);
}

static void write_reduction_of_depth(writer_t *writer, const place_t *place, int depth)
{
    static const char *const patterns[] = {"sum(@)", "minval(@)", "maxval(@)", "sum(@)"};
    bool empty = false;
    for (int axis = 0; axis < 3; axis++)
        empty |= room_to_edge(writer, place, axis, 0) < 0;
    reads_t reads;
    request_t request = request_at(writer, place, writer->axes, &reads);
    request.depth = depth;
    request.in_reduction = true;
    write_pattern(writer, request, empty ? patterns[0] : DRAW_FROM(writer, patterns));
}

void write_reduction(writer_t *writer, const place_t *place)
{
    write_reduction_of_depth(writer, place, 1);
}

static void write_term(writer_t *writer, request_t request)
{
    static const char *const common[] = {"(@ + @)",           "(@ - @)",       "(@ + @ - @)",
                                         "(0.3 * @ + @)",     "(0.2 * @ * @)", "(@ / (1 + @^2))",
                                         "min(@, @)",         "max(@, @, @)",  "(@ < @ ? @ : @)",
                                         "(@ >= 0 ? @ : -@)", "(@ + @)",       "(@ - 0.7 * @)"};
    static const char *const rare[] = {"sin(@)",
                                       "cos(@)",
                                       "tanh(@)",
                                       "exp(-abs(@))",
                                       "log(1 + abs(@))",
                                       "sqrt(abs(@))",
                                       "atan2(@, @)",
                                       "floor(@)",
                                       "ceil(@)",
                                       "(@ % -2.5)",
                                       "(1 + abs(@))^-2",
                                       "abs(@)^0.7",
                                       "isnan(sqrt(@))",
                                       "(@ <= @)",
                                       "(!floor(@))",
                                       "(@ > 0 && @ < 1)",
                                       "(@ > 1 || @ == @)",
                                       "(floor(@) != 1)",
                                       "tan(squash(@) / 3)",
                                       "asin(squash(@) / 5)",
                                       "acos(squash(@) / 5)",
                                       "atan(@)",
                                       "sinh(squash(@))",
                                       "cosh(squash(@))",
                                       "log10(1 + @^2)",
                                       "(1.5^squash(@))",
                                       "(0.1 * @^3)",
                                       "(@ % (1 + abs(@)))"};
    int choice = request.depth-- > 0 ? draw(writer, 40) : 0;
    if (writer->family && (choice == 17 || (choice >= 8 && choice < 11)))
        choice = 0; /* a reduction would end the kernel, and functions take long to compile */
    if (choice < 8)
        write_leaf(writer, request);
    else if (choice < 11)
        write_pattern(writer, request, DRAW_FROM(writer, rare));
    else if (choice < 13)
        write_shifted(writer, request);
    else if (choice < 15)
        write_difference(writer, request);
    else if (choice < 17 && writer->axis_count == 3)
        write_at_level(writer, request);
    else if (choice == 17 && !request.place->in_sweep)
        write_reduction_of_depth(writer, request.place, request.depth);
    else
        write_pattern(writer, request, DRAW_FROM(writer, common));
}

reads_t write_expression(writer_t *writer, const place_t *place, unsigned axes, purpose_t purpose)
{
    reads_t reads;
    request_t request = request_at(writer, place, axes, &reads);
    if (purpose == FOR_LET) {
        /* It has no region, and is checked again wherever it is read. */
        for (int axis = 0; axis < 3; axis++)
            request.room[axis][0] = request.room[axis][1] = one_in(writer, 4);
    }
    /* A bare read makes a copy, which a planner may treat apart. */
    if (one_in(writer, 6))
        write_leaf(writer, request);
    else
        write_pattern(writer, request, one_in(writer, 2) ? "fold(@)" : "squash(@)");
    return reads;
}

reads_t write_form(writer_t *writer, const place_t *place, unsigned axes, int depth,
                   const char *pattern)
{
    reads_t reads;
    request_t request = request_at(writer, place, axes, &reads);
    request.depth = depth;
    write_pattern(writer, request, pattern);
    return reads;
}

reads_t write_condition(writer_t *writer, const place_t *place, unsigned axes)
{
    reads_t reads;
    request_t request = request_at(writer, place, axes, &reads);
    request.depth = 1;
    write_pattern(writer, request, one_in(writer, 2) ? "@ > @" : "@ % 2 < 1");
    return reads;
}
